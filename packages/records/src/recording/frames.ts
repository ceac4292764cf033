// The bytes of a recording: segments, each a signature and then frames. See docs/formats.md.
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';

const RECORDING_VERSION = 1;

// Like PNG's, it is spoiled by a transfer that changes line endings or the top bit.
const MAGIC = Buffer.from('\x89WWR\r\n\x1a\n', 'latin1');
const SIGNATURE_BYTES = MAGIC.length + 4;
const PREFIX_BYTES = 16;
const MAX_HEADER_BYTES = 1 << 20;
const MAX_BODY_BYTES = 64 << 20;

export interface Frame {
  readonly type: 'frame';
  readonly offsetBytes: number;
  readonly header: Buffer;
  readonly deflatedBody: Buffer;
}

export type Piece =
  Frame | { readonly type: 'segment' } | { readonly type: 'torn'; readonly offsetBytes: number };

export function encodeSignature(): Buffer {
  const signature = Buffer.concat([MAGIC], SIGNATURE_BYTES);
  signature.writeUInt32LE(RECORDING_VERSION, MAGIC.length);
  return signature;
}

export function encodeFrame(header: object, body?: Uint8Array): Buffer {
  const json = Buffer.from(JSON.stringify(header));
  const deflated = body ? deflateRawSync(body, { level: 3 }) : Buffer.alloc(0);
  const frame = Buffer.concat([Buffer.alloc(PREFIX_BYTES), json, deflated]);
  frame.writeUInt32LE(json.length, 0);
  frame.writeUInt32LE(deflated.length, 4);
  frame.writeUInt32LE(crc32(frame.subarray(PREFIX_BYTES)), 8);
  frame.writeUInt32LE(crc32(frame.subarray(0, 12)), 12);
  return frame;
}

export function inflateBody(frame: Frame): Buffer {
  return inflateRawSync(frame.deflatedBody, { maxOutputLength: MAX_BODY_BYTES });
}

export function damaged(offsetBytes: number, cause: string): Error {
  return new Error(`the recording is damaged at byte ${offsetBytes}: ${cause}`);
}

/** The unread part of a stream of chunks. */
class Input {
  bytes: Buffer = Buffer.alloc(0);
  offsetBytes = 0;

  constructor(private readonly chunks: AsyncIterator<Uint8Array>) {}

  /** False if the stream ends first. */
  async fill(sizeBytes: number): Promise<boolean> {
    const parts: Uint8Array[] = [this.bytes];
    let haveBytes = this.bytes.length;
    while (haveBytes < sizeBytes) {
      const next = await this.chunks.next();
      if (next.done) break;
      parts.push(next.value);
      haveBytes += next.value.length;
    }
    if (parts.length > 1) this.bytes = Buffer.concat(parts);
    return haveBytes >= sizeBytes;
  }

  skip(sizeBytes: number): void {
    this.bytes = this.bytes.subarray(sizeBytes);
    this.offsetBytes += sizeBytes;
  }

  atMagic(): boolean {
    return this.bytes.subarray(0, MAGIC.length).equals(MAGIC);
  }
}

/** Reads a frame, or says how many bytes the thing that is not one claims. */
async function readFrame(input: Input): Promise<Frame | number> {
  if (!(await input.fill(PREFIX_BYTES))) return PREFIX_BYTES;
  if (input.bytes.readUInt32LE(12) !== crc32(input.bytes.subarray(0, 12))) return PREFIX_BYTES;
  const { offsetBytes } = input;
  const headerBytes = input.bytes.readUInt32LE(0);
  const bodyBytes = input.bytes.readUInt32LE(4);
  if (headerBytes > MAX_HEADER_BYTES || bodyBytes > MAX_BODY_BYTES) {
    throw damaged(offsetBytes, `a frame is over the limit of ${MAX_BODY_BYTES >> 20} MiB`);
  }
  const sizeBytes = PREFIX_BYTES + headerBytes + bodyBytes;
  if (!(await input.fill(sizeBytes))) return sizeBytes;
  const payload = input.bytes.subarray(PREFIX_BYTES, sizeBytes);
  if (input.bytes.readUInt32LE(8) !== crc32(payload)) return sizeBytes;
  input.skip(sizeBytes);
  const header = payload.subarray(0, headerBytes);
  return { type: 'frame', offsetBytes, header, deflatedBody: payload.subarray(headerBytes) };
}

/**
 * Skips a frame that its writer did not finish. What follows is the end of the file, the segment
 * of a later writer, or the zeros that a file system leaves after a power cut.
 */
async function skipTornFrame(input: Input, claimedBytes: number): Promise<void> {
  const { offsetBytes } = input;
  await input.fill(claimedBytes + MAGIC.length);
  const segmentAt = input.bytes.indexOf(MAGIC, 1);
  const hasSegment = segmentAt > 0 && segmentAt < claimedBytes;
  if (hasSegment || input.bytes.length < claimedBytes) {
    input.skip(hasSegment ? segmentAt : input.bytes.length);
    return;
  }

  input.skip(claimedBytes - 1);
  const zeroFilled = input.bytes[0] === 0;
  while ((await input.fill(1)) && input.bytes[0] === 0) {
    const nonZeroAt = input.bytes.findIndex((byte) => byte !== 0);
    input.skip(nonZeroAt < 0 ? input.bytes.length : nonZeroAt);
  }
  await input.fill(MAGIC.length);
  if (!zeroFilled || (input.bytes.length > 0 && !input.atMagic())) {
    throw damaged(offsetBytes, 'a checksum is wrong');
  }
}

export async function* readPieces(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Piece> {
  const iterator = chunks[Symbol.asyncIterator]();
  const input = new Input(iterator);
  try {
    if (!(await input.fill(1))) throw new Error('it is empty');
    if (!(await input.fill(SIGNATURE_BYTES)) || !input.atMagic()) {
      throw new Error('it is not a warpwatch recording (.wwr)');
    }
    while ((await input.fill(SIGNATURE_BYTES)) || input.bytes.length > 0) {
      if (input.atMagic() && input.bytes.length >= SIGNATURE_BYTES) {
        const version = input.bytes.readUInt32LE(MAGIC.length);
        if (version !== RECORDING_VERSION) {
          throw new Error(`it has format version ${version}; upgrade warpwatch to read it`);
        }
        input.skip(SIGNATURE_BYTES);
        yield { type: 'segment' };
        continue;
      }
      const { offsetBytes } = input;
      const frame = await readFrame(input);
      if (typeof frame === 'number') await skipTornFrame(input, frame);
      yield typeof frame === 'number' ? { type: 'torn', offsetBytes } : frame;
    }
  } finally {
    await iterator.return?.();
  }
}
