import { TRACEPARENT_BYTES } from '@warpwatch/records';
import type { Account } from './tenancy';

const MAX_RING_ID = 1 << 17;
const MAX_NAME_BYTES = 32 << 10;
const MAX_TABLE_BYTES = 16 << 20;
/** Ranges are often numbered, and must leave room for the kernels. */
const MAX_RANGE_BYTES = 4 << 20;
/** Outside the quota, so that every process can name its GPUs and first kernels. */
const FREE_BYTES = 16 << 10;
const ENTRY_OVERHEAD_BYTES = 128;
const OVERFLOW_INDEX = 1;
const UNUSED = 2 ** 32 - 1;
const REQUEST = /^traceparent=(00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2})$/;

const bytesOf = (name: string): number => name.length + ENTRY_OVERHEAD_BYTES;

/** Returns the first row whose name has no index yet. A loop without calls is twice as fast. */
function translateKnown(ids: Uint32Array, row: number, indexByRingId: Uint32Array): number {
  for (const [count, known] = [ids.length, indexByRingId.length]; row < count; row++) {
    const ringId = ids[row]!;
    const index = ringId < known ? indexByRingId[ringId]! : OVERFLOW_INDEX;
    if (index === UNUSED) break;
    ids[row] = index;
  }
  return row;
}

/** The names of one process. The ring may reuse its ids; indexes into `names` hold for good. */
export class NameTable {
  readonly names = ['', '(too many names)'];
  private readonly indexByName = new Map([['', 0]]);
  private indexByRingId = new Uint32Array(256);
  /** What has not entered `names` yet, by ring id. A request's name never does. */
  private readonly unused = new Map<number, string>();
  private sizeBytes = 0;
  private rangeBytes = 0;

  constructor(private readonly account: Account) {}

  define(ringId: number, bytes: Buffer): void {
    if (ringId === 0 || ringId >= MAX_RING_ID) throw new Error(`a string has the id ${ringId}`);
    if (ringId >= this.indexByRingId.length) {
      if (!this.grow((ringId * 2 - this.indexByRingId.length) * 4)) return;
      const grown = new Uint32Array(ringId * 2);
      grown.set(this.indexByRingId);
      this.indexByRingId = grown;
    }
    this.takeUnused(ringId);
    const name = bytes.toString('utf8', 0, MAX_NAME_BYTES);
    const index =
      this.indexByName.get(name) ?? (this.grow(bytesOf(name)) ? UNUSED : OVERFLOW_INDEX);
    if (index === UNUSED) this.unused.set(ringId, name);
    this.indexByRingId[ringId] = index;
  }

  /** Turns ring ids into indexes, in place. */
  translate(ids: Uint32Array): Uint32Array {
    const { indexByRingId } = this;
    for (let row = 0; (row = translateKnown(ids, row, indexByRingId)) < ids.length;) {
      indexByRingId[ids[row]!] = this.intern(this.takeUnused(ids[row]!));
    }
    return ids;
  }

  /**
   * The same for the names of ranges. A server has a new one for each request, so those all become
   * `traceparent`, and their values are returned, by row. Null if there is no request.
   */
  translateRanges(ids: Uint32Array): Uint8Array | null {
    let traceparents: Buffer | null = null;
    for (let row = 0; row < ids.length; row++) {
      const ringId = ids[row]!;
      const name = this.unused.get(ringId);
      const traceparent = name && REQUEST.exec(name)?.[1];
      if (traceparent) {
        traceparents ??= Buffer.alloc(ids.length * TRACEPARENT_BYTES);
        traceparents.write(traceparent, row * TRACEPARENT_BYTES, 'latin1');
        ids[row] = this.intern('traceparent');
        continue;
      }
      if (name !== undefined)
        this.indexByRingId[ringId] = this.internRange(this.takeUnused(ringId));
      ids[row] = this.indexByRingId[ringId] ?? OVERFLOW_INDEX;
    }
    return traceparents;
  }

  private takeUnused(ringId: number): string {
    const name = this.unused.get(ringId);
    if (name === undefined) return '';
    this.unused.delete(ringId);
    this.sizeBytes -= bytesOf(name);
    return name;
  }

  private internRange(name: string): number {
    this.rangeBytes += bytesOf(name);
    if (this.rangeBytes <= MAX_RANGE_BYTES) return this.intern(name);
    this.account.report('too_many_names');
    return OVERFLOW_INDEX;
  }

  private intern(name: string): number {
    let index = this.indexByName.get(name);
    if (index !== undefined) return index;
    if (!this.grow(bytesOf(name))) return OVERFLOW_INDEX;
    index = this.names.push(name) - 1;
    this.indexByName.set(name, index);
    return index;
  }

  private grow(byBytes: number): boolean {
    const sizeBytes = this.sizeBytes + byBytes;
    const hasRoom =
      sizeBytes <= FREE_BYTES ||
      (sizeBytes <= MAX_TABLE_BYTES && this.account.nameBytes.resize(sizeBytes - FREE_BYTES));
    if (hasRoom) this.sizeBytes = sizeBytes;
    else this.account.report('too_many_names');
    return hasRoom;
  }
}
