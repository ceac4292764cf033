import { constants, createGunzip, gunzipSync } from 'node:zlib';

const CHUNK_BYTES = 1 << 20;
/** Another thread unpacks this far ahead, while the importer parses. */
const AHEAD_BYTES = 4 * CHUNK_BYTES;
/** It unpacks to at most a thousand times that. */
const PACKED_HEAD_BYTES = 16 * 1024;

export const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

const damaged = ({ message }: Error): Error =>
  new Error(`its gzip data is damaged (${message}); copy the file again`);

export function gunzipHead(head: Uint8Array): Buffer {
  try {
    return gunzipSync(head.subarray(0, PACKED_HEAD_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
  } catch (error) {
    throw damaged(error as Error);
  }
}

/** Unpacks every member. Data that was cut off gives what it holds, with a warning. */
export async function* gunzip(
  chunks: AsyncIterable<Uint8Array>,
  warn: (message: string) => void,
): AsyncGenerator<Uint8Array> {
  const options = { chunkSize: CHUNK_BYTES, readableHighWaterMark: AHEAD_BYTES };
  const stream = createGunzip(options);
  // zlib drops the output of the write in which it finds the cut, so the end gets a write of its own.
  async function feed(): Promise<void> {
    for await (const chunk of chunks) {
      await new Promise((resolve) => stream.write(chunk, resolve));
      if (stream.destroyed) return;
    }
    stream.end();
  }
  feed().catch((error: unknown) => stream.destroy(error as Error));
  try {
    yield* stream as AsyncIterable<Buffer>;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'Z_BUF_ERROR') throw code?.startsWith('Z_') ? damaged(error as Error) : error;
    // In Node 26, one read gives one chunk and not all that is left.
    for (let rest: unknown; (rest = stream.read()) !== null;) yield rest as Buffer;
    warn('its gzip data is cut off; what came before the cut was read');
  }
}
