// A checkpoint is a head, which is JSON, and then the pages that the head lists: see docs/rollups.md.
import { crc32 } from 'node:zlib';
import { MAX_CHUNK_BYTES } from '../log-fold';

const MAGIC = 'WWFC';
const VERSION = 1;
const PREFIX_BYTES = 16;

interface Head {
  readonly checksums: number[];
  readonly values: unknown[];
}

/** `load` takes what `save` gave, in the same order. */
export interface Stored {
  save(out: CheckpointWriter): void;
  load(input: CheckpointReader): void;
}

/** Chunks never change, so each is summed once. */
const checksums = new WeakMap<Uint8Array, number>();

function checksumOf(chunk: Uint8Array): number {
  let checksum = checksums.get(chunk);
  if (checksum === undefined) checksums.set(chunk, (checksum = crc32(chunk)));
  return checksum;
}

export function splitChunks(bytes: Uint8Array): Uint8Array[] {
  return Array.from({ length: Math.ceil(bytes.length / MAX_CHUNK_BYTES) }, (_, i) =>
    bytes.subarray(i * MAX_CHUNK_BYTES, (i + 1) * MAX_CHUNK_BYTES),
  );
}

export class CheckpointWriter {
  private readonly values: unknown[] = [];
  private readonly chunks: Uint8Array[] = [];
  private readonly numbers = new Map<object, number>();

  value(value: unknown): void {
    this.values.push(value);
  }

  /** Returns the chunk's number. A page that several tables share is written once. */
  chunk(chunk: Uint8Array, page: object = {}): number {
    let number = this.numbers.get(page);
    if (number === undefined) this.numbers.set(page, (number = this.chunks.push(chunk) - 1));
    return number;
  }

  finish(): Uint8Array[] {
    const head: Head = { checksums: this.chunks.map(checksumOf), values: this.values };
    const text = JSON.stringify(head);
    const bytes = Buffer.alloc(PREFIX_BYTES + Buffer.byteLength(text));
    bytes.write(MAGIC);
    bytes.write(text, PREFIX_BYTES);
    bytes.writeUInt32LE(VERSION, 4);
    bytes.writeUInt32LE(bytes.length, 8);
    bytes.writeUInt32LE(crc32(bytes.subarray(PREFIX_BYTES)), 12);
    return [...splitChunks(bytes), ...this.chunks];
  }
}

export class CheckpointReader {
  readonly chunks: readonly Uint8Array[];
  private readonly values: Iterator<unknown, unknown>;
  private readonly pages = new Map<number, unknown>();

  constructor(chunks: readonly Uint8Array[]) {
    const prefix = Buffer.from(chunks[0]?.subarray(0, PREFIX_BYTES) ?? []);
    if (prefix.length < PREFIX_BYTES || prefix.toString('latin1', 0, 4) !== MAGIC) {
      throw damaged('it has no head');
    }
    const version = prefix.readUInt32LE(4);
    if (version > VERSION) {
      throw new Error(
        `the checkpoint has version ${version}, and this program reads ${VERSION}: upgrade it`,
      );
    }
    const sizeBytes = prefix.readUInt32LE(8);
    const headChunks = Math.ceil(sizeBytes / MAX_CHUNK_BYTES);
    const bytes = Buffer.concat(chunks.slice(0, headChunks));
    const text = bytes.subarray(PREFIX_BYTES);
    if (version < 1 || bytes.length !== sizeBytes || crc32(text) !== prefix.readUInt32LE(12)) {
      throw damaged('its head fails its checksum');
    }

    const head = JSON.parse(text.toString()) as Head;
    this.chunks = chunks.slice(headChunks);
    if (this.chunks.length !== head.checksums.length) {
      throw damaged(`it has ${this.chunks.length} pages, not ${head.checksums.length}`);
    }
    const bad = this.chunks.findIndex((chunk, i) => checksumOf(chunk) !== head.checksums[i]);
    if (bad >= 0) throw damaged(`page ${bad} fails its checksum`);
    this.values = head.values.values();
  }

  value(): unknown {
    return this.values.next().value;
  }

  /** Tables that shared a page share it again. */
  page<Page>(number: number, open: (chunk: Uint8Array) => Page): Page {
    if (!this.pages.has(number)) this.pages.set(number, open(this.chunks[number]!));
    return this.pages.get(number) as Page;
  }
}

function damaged(why: string): Error {
  return new Error(`the checkpoint is damaged: ${why}`);
}
