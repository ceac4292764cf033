// A busy node fills 50 MB of columns a second. Left to the garbage collector, they swell the agent
// past its goal, so live batches borrow their buffer and the last holder gives it back.
import { carveColumns, type Column, type Columns, type Schema } from './batch';

const MAX_SPARE_BYTES = 16 << 20;
const MAX_SPARES = 256;
const MAX_OVERSIZE = 1.5;

interface Held {
  readonly columns: { readonly startNs: Column };
}

const holderCounts = new WeakMap<ArrayBufferLike, number>();
/** All zero. The most recent is last. */
const spares: ArrayBuffer[] = [];
let spareBytes = 0;

/** To four sizes in each doubling, so that spares fit again. */
function roundUp(sizeBytes: number): number {
  const stepBytes = 2 ** Math.max(0, 29 - Math.clz32(sizeBytes));
  return Math.ceil(sizeBytes / stepBytes) * stepBytes;
}

function borrow(sizeBytes: number): ArrayBuffer {
  const index = spares.findLastIndex(
    ({ byteLength }) => sizeBytes <= byteLength && byteLength <= sizeBytes * MAX_OVERSIZE,
  );
  const buffer = index < 0 ? new ArrayBuffer(roundUp(sizeBytes)) : spares.splice(index, 1)[0]!;
  if (index >= 0) spareBytes -= buffer.byteLength;
  holderCounts.set(buffer, 1);
  return buffer;
}

/** Zeroed columns that the caller holds. If nobody releases them, they are like any others. */
export function borrowColumns<S extends Schema>(schema: S, count: number): Columns<S> {
  return carveColumns(schema, (type) => type, count, borrow) as Columns<S>;
}

/** Keeps a batch's columns as they are, until a `releaseBatch`, or else for good. */
export function holdBatch({ columns: { startNs } }: Held): void {
  const holders = holderCounts.get(startNs.buffer);
  if (holders !== undefined) holderCounts.set(startNs.buffer, holders + 1);
}

export function releaseBatch({ columns: { startNs } }: Held): void {
  const buffer = startNs.buffer as ArrayBuffer;
  const holders = holderCounts.get(buffer);
  if (holders === undefined) return;
  holderCounts.set(buffer, holders - 1);
  if (holders > 1) return;
  holderCounts.delete(buffer);
  // Now, so that a stage that forgot to hold the batch fails every test, and not just a busy node.
  new Uint8Array(buffer).fill(0);
  spares.push(buffer);
  spareBytes += buffer.byteLength;
  while (spareBytes > MAX_SPARE_BYTES || spares.length > MAX_SPARES) {
    spareBytes -= spares.shift()!.byteLength;
  }
}
