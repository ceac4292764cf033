import { DURATION_BOUNDARIES_SECONDS, type HistogramValue } from '@warpwatch/telemetry';
import { SECOND_NS } from './seconds';

export const BOUNDARIES_NS = Float64Array.from(
  [...DURATION_BOUNDARIES_SECONDS, Infinity],
  (seconds) => Math.round(seconds * SECOND_NS),
);

/** By a 32-bit duration's count of leading zeros, the first bucket that it can be in. */
export const FIRST_BUCKETS = Uint8Array.from({ length: 33 }, (_, zeros) =>
  BOUNDARIES_NS.findIndex((boundaryNs) => boundaryNs >= 2 ** (31 - zeros)),
);

export function bucketOf(durationNs: number): number {
  // A longer duration wraps around, and so merely starts too low.
  let bucket = FIRST_BUCKETS[Math.clz32(durationNs)]!;
  while (durationNs > BOUNDARIES_NS[bucket]!) bucket++;
  return bucket;
}

/** A histogram in whole nanoseconds, so that its sum is exact. */
export class Durations {
  private readonly counts = new Float64Array(BOUNDARIES_NS.length);
  private sumNs = 0;

  get value(): HistogramValue {
    return { counts: Array.from(this.counts), sum: this.sumNs / SECOND_NS };
  }

  add(durationNs: number): void {
    this.counts[bucketOf(durationNs)]!++;
    this.sumNs += durationNs;
  }
}
