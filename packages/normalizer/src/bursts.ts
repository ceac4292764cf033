import type { Extent } from '@warpwatch/records';
import { SECOND_NS, SecondClock } from './seconds';

/** How much is remembered of past seconds, counted in start times. */
const MIN_REMEMBERED_STARTS = 1 << 18;
const STARTS_PER_BURST_OVERHEAD = 16;

/** What one owner's second has spent. Its instants count from the start of the second. */
export class Burst {
  /** The latest start that can still be among the earliest. */
  cutoffNs = Infinity;
  starts: number[] = [];
  /** The operations that were kept beside the earliest. */
  outliers = 0;
  ofRequests = 0;
  /** What `Bursts` has counted for it. */
  size = 0;
  /** How many more operations that start exactly at the cutoff belong. */
  private atCutoff = 0;
  private taken = 0;

  constructor(private readonly limit: number) {}

  /** Moves the cutoff as far forward as `starts` allow. */
  trim(): void {
    if (this.starts.length <= this.limit) return;
    // Rows come nearly in order, so few lie before the latest of the first `limit`.
    let boundNs = -Infinity;
    for (let i = 0; i < this.limit; i++) boundNs = Math.max(boundNs, this.starts[i]!);
    const early: number[] = [];
    for (const startNs of this.starts) if (startNs <= boundNs) early.push(startNs);
    const earliest = new Float64Array(early).sort().subarray(0, this.limit);
    this.cutoffNs = earliest.at(-1)!;
    this.atCutoff = this.limit - earliest.indexOf(this.cutoffNs);
    this.starts.length = this.limit;
    for (let i = 0; i < this.limit; i++) this.starts[i] = earliest[i]!;
  }

  take(startNs: number): boolean {
    if (this.taken === this.limit || startNs > this.cutoffNs) return false;
    if (startNs === this.cutoffNs && this.atCutoff-- <= 0) return false;
    this.taken++;
    return true;
  }
}

/** The bursts of recent seconds, for every owner. */
export class Bursts {
  /** By owner and second, oldest first. */
  private readonly bursts = new Map<string, Burst>();
  private rememberedStarts = 0;

  constructor(private readonly limit: number) {}

  at(owner: string, second: number): Burst {
    const key = `${owner}@${second}`;
    let burst = this.bursts.get(key);
    if (!burst) {
      this.bursts.set(key, (burst = new Burst(this.limit)));
      this.trim(burst);
    }
    return burst;
  }

  /** After starts were added to it. */
  trim(burst: Burst): void {
    burst.trim();
    const size = burst.starts.length + STARTS_PER_BURST_OVERHEAD;
    this.rememberedStarts += size - burst.size;
    burst.size = size;
  }

  forgetOldest(): void {
    const limit = Math.max(MIN_REMEMBERED_STARTS, 32 * this.limit);
    for (const [key, burst] of this.bursts) {
      if (this.rememberedStarts <= limit) return;
      this.rememberedStarts -= burst.size;
      this.bursts.delete(key);
    }
  }
}

/** Finds the bursts of one batch's rows, with no lookup while they stay in one second. */
export class BurstCursor {
  /** The offset at which the second of the last `seek` starts. */
  fromNs = Infinity;
  private burst: Burst | undefined;
  private readonly clock: SecondClock;

  constructor(
    private readonly bursts: Bursts,
    private readonly owner: string,
    baseNs: bigint,
  ) {
    this.clock = new SecondClock(baseNs);
  }

  /** Whether all of it lies in one second, past the cutoff. */
  isAllLate({ firstNs, lastNs }: Extent): boolean {
    const { cutoffNs } = this.seek(firstNs);
    return firstNs - this.fromNs > cutoffNs && lastNs - this.fromNs < SECOND_NS;
  }

  /** The first row from `row` on that is not in the last `seek`'s second, past its cutoff. */
  skipLate(startsNs: Float64Array, row: number, count: number): number {
    if (!this.burst) return row;
    const afterNs = this.fromNs + this.burst.cutoffNs;
    const beforeNs = this.fromNs + SECOND_NS;
    while (row < count && startsNs[row]! > afterNs && startsNs[row]! < beforeNs) row++;
    return row;
  }

  seek(offsetNs: number): Burst {
    if (offsetNs < this.fromNs || offsetNs >= this.fromNs + SECOND_NS) {
      const second = this.clock.secondOf(offsetNs);
      this.fromNs = offsetNs - this.clock.nsAfter(second, offsetNs);
      this.burst = this.bursts.at(this.owner, second);
    }
    return this.burst!;
  }
}
