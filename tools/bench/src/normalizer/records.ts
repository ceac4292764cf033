import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  batchEndNs,
  earlier,
  isBatch,
  later,
  readRecording,
  RecordingWriter,
  type Batch,
  type RecordEvent,
} from '@warpwatch/records';

/** Part of a real recording of one process, which can be played again after itself. */
export interface Tile {
  /** What comes before the first batch. */
  readonly opening: readonly RecordEvent[];
  readonly body: readonly (Batch | Extract<RecordEvent, { type: 'progress' }>)[];
  readonly startNs: bigint;
  readonly lengthNs: bigint;
}

export function rowsIn(events: readonly RecordEvent[]): number {
  return events.filter(isBatch).reduce((sum, { count }) => sum + count, 0);
}

export function batchStartNs({ baseNs, columns }: Batch): bigint {
  return baseNs + BigInt(columns.startNs.reduce((a, b) => Math.min(a, b)));
}

export function refuse(message: string): never {
  throw new Error(message);
}

/** The batches of a shipped recording that end in its first seconds. */
export async function readTile(folder: string, name: string, seconds: number): Promise<Tile> {
  const events: RecordEvent[] = [];
  const file = createReadStream(join(folder, `${name}.wwr`));
  for await (const event of readRecording(file, refuse)) events.push(event);
  const startNs = events.filter(isBatch).map(batchStartNs).reduce(earlier);
  const limitNs = startNs + BigInt(seconds * 1e9);
  const batches = new Set(events.filter(isBatch).filter((batch) => batchEndNs(batch) <= limitNs));
  const endNs = [...batches].map(batchEndNs).reduce(later);
  const body = events.filter((event): event is Tile['body'][number] =>
    isBatch(event)
      ? batches.has(event)
      : event.type === 'progress' && startNs <= event.atNs && event.atNs <= endNs,
  );
  const opening = events.filter(({ type }) => type === 'attach' || type === 'hold');
  return { opening, body, startNs, lengthNs: endNs - startNs };
}

/** The life of a process that does the tile's work that many times. */
export function repeat({ opening, body, startNs, lengthNs }: Tile, times: number): RecordEvent[] {
  const events = [...opening];
  for (let turn = 0n; turn < times; turn++) {
    const shiftNs = turn * lengthNs;
    for (const event of body) {
      if (isBatch(event)) events.push({ ...event, baseNs: event.baseNs + shiftNs });
      else events.push({ ...event, atNs: event.atNs + shiftNs });
    }
  }
  const atNs = startNs + BigInt(times) * lengthNs;
  return [...events, { type: 'exit', process: opening[0]!.process, atNs }];
}

/** The bytes of a recording. */
export async function framesOf(events: readonly RecordEvent[]): Promise<Buffer> {
  const output = new PassThrough();
  const frames = buffer(output);
  const writer = new RecordingWriter(output);
  for (const event of events) writer.push(event);
  await writer.close();
  return frames;
}
