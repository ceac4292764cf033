import type { Batch, Column } from '@warpwatch/records';

// Each name has a mark that about one in fifty of its operations passes. It rises by a bounded
// step, so one outlier does not hide the next, and it follows a name whose work changes for good.

const FACTOR = 5;
/** Below this, a long operation is noise. */
const MIN_OUTLIER_NS = 50_000;
const LEARNING_OPERATIONS = 32;
const LEARNING_RISE = 2;
const RISE = 1.1;
const FALL = 1 - 1 / 512;
/** More than a process's table of names can hold. */
const MAX_NAMES = 1 << 17;
const DIRECTION_VALUES = 256;

/** One more, so that a mark of 0 can rise. */
const risen = (markNs: number): number => markNs * RISE + 1;

/** Knows how long the operations of one type, process and GPU usually take. */
export class Outliers {
  private marksNs = new Float64Array(0);
  private seen = new Uint8Array(0);

  /** 1 for each row that is far longer than is usual for its name; null if none is. */
  find(batch: Batch): Uint8Array | null {
    const isKernel = batch.type === 'kernel';
    this.grow(isKernel ? Math.min(batch.names.length, MAX_NAMES) : DIRECTION_VALUES);
    const keys = isKernel ? batch.columns.nameId : batch.columns.direction;
    const { count, columns } = batch;
    const { durationNs } = columns;
    let found: Uint8Array | null = null;
    for (let row = 0; (row = this.skipUsual(keys, durationNs, row, count)) < count; row++) {
      const key = keys[row]!;
      if (key >= this.seen.length) continue;
      if (this.seen[key]! < LEARNING_OPERATIONS) {
        this.learn(key, durationNs[row]!);
        continue;
      }
      (found ??= new Uint8Array(count))[row] = 1;
      this.marksNs[key] = risen(this.marksNs[key]!);
    }
    return found;
  }

  /** Moves the marks, up to the first row that is an outlier or has none yet. */
  private skipUsual(keys: Column, durationNs: Float64Array, row: number, count: number): number {
    const { marksNs, seen } = this;
    for (; row < count; row++) {
      const key = keys[row]!;
      if (key >= seen.length || seen[key]! < LEARNING_OPERATIONS) break;
      const ns = durationNs[row]!;
      const markNs = marksNs[key]!;
      if (ns >= MIN_OUTLIER_NS && ns > markNs * FACTOR) break;
      marksNs[key] = ns <= markNs ? markNs * FALL : risen(markNs);
    }
    return row;
  }

  /** A first run is often slow, so the second replaces it. */
  private learn(key: number, ns: number): void {
    const markNs = this.marksNs[key]!;
    if (this.seen[key]!++ < 2) this.marksNs[key] = ns;
    else if (ns > markNs) this.marksNs[key] = Math.min(ns, markNs * LEARNING_RISE + 1);
  }

  private grow(length: number): void {
    if (length <= this.seen.length) return;
    const grown = Math.min(2 * length, MAX_NAMES);
    const [marksNs, seen] = [new Float64Array(grown), new Uint8Array(grown)];
    marksNs.set(this.marksNs);
    seen.set(this.seen);
    [this.marksNs, this.seen] = [marksNs, seen];
  }
}
