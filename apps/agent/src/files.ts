import { createReadStream, createWriteStream, fstatSync, ftruncateSync, openSync } from 'node:fs';
import {
  readRecording,
  RecordingWriter,
  type RecordEvent,
  type RecordSink,
} from '@warpwatch/records';
import { cannotRead, plainCause } from '@warpwatch/traces';

/** The events of a recording, or of standard input for `-`. Errors and warnings name the file. */
export async function* readEvents(
  path: string,
  warn: (message: string) => void,
): AsyncGenerator<RecordEvent> {
  const input = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
  try {
    yield* readRecording(input, (message) => warn(`${path}: ${message}`));
  } catch (cause) {
    throw cannotRead(path, cause);
  }
}

export interface Recorder extends RecordSink {
  /** Rejects if the recording is incomplete. */
  close(): Promise<void>;
}

/**
 * Throws at once if the file cannot be opened, but replaces it only at the first event or `close`.
 * If writing fails, it warns and stops.
 */
export function recordTo(
  path: string,
  mode: 'replace' | 'append',
  warn: (message: string) => void,
): Recorder {
  const failure = (cause: unknown): Error =>
    new Error(`cannot record to ${path}: ${plainCause(cause)}`, { cause });
  let fd: number;
  try {
    fd = openSync(path, 'a');
  } catch (cause) {
    throw failure(cause);
  }
  let writer: RecordingWriter | undefined;
  const begin = (): RecordingWriter => {
    if (mode === 'replace' && fstatSync(fd).isFile()) ftruncateSync(fd);
    const output = createWriteStream(path, { fd });
    return new RecordingWriter(output, (cause) => warn(failure(cause).message));
  };
  if (mode === 'append') writer = begin();
  return {
    push: (event) => (writer ??= begin()).push(event),
    close: () =>
      (writer ??= begin()).close().catch((cause: unknown) => Promise.reject(failure(cause))),
  };
}
