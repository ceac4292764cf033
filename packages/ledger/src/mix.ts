import { apportion } from './apportion';
import { FILLED_SM, MARGIN, UNSIZED, WORK_LENGTH } from './lane';
import { TRACED_STATES } from './states';
import type { ShareTally, Tally } from './tally';

/** How many samples with traced work a mix remembers. */
const RECENT_SAMPLES = 16;
/** Tracing slows a launch-bound job, so the same work can read this much busier without it. */
const MAX_SPEEDUP = 1.5;
/** A kernel that never ends reads 99 or 100. */
const MIN_FULL_PERCENT = 95;

function busyNsOf(work: Float64Array): number {
  return TRACED_STATES.reduce((sumNs, _, state) => sumNs + work[state]!, 0);
}

/** What kind of work a process's recent bursts showed. It says nothing of how much there was. */
export class Mix {
  private readonly recent: { work: Float64Array; busyPercent: number }[] = [];
  private readonly sums = new Float64Array(WORK_LENGTH);

  get isKnown(): boolean {
    return this.recent.length > 0;
  }

  /** Takes a lane's work during one sample. */
  add(work: Float64Array, busyPercent: number): void {
    const { recent, sums } = this;
    if (busyNsOf(work) === 0) return;
    if (recent.push({ work, busyPercent }) > RECENT_SAMPLES) recent.shift();
    sums.forEach((_, i) => (sums[i] = recent.reduce((sum, each) => sum + each.work[i]!, 0)));
  }

  /**
   * The part of `seenNs`, which a sample of `busyPercent` counts as busy, that was not margins. What
   * is far beyond the bursts' samples is some other work, and stays whole.
   */
  withoutMargins(seenNs: number, busyPercent: number): number {
    const { recent, sums } = this;
    const alikePercent = MAX_SPEEDUP * Math.max(...recent.map((each) => each.busyPercent));
    // The bursts' work cannot fill the GPU. What does may be one kernel, which has no margins.
    if (busyPercent > alikePercent && busyPercent >= MIN_FULL_PERCENT) return seenNs;
    const alikeNs = busyPercent > alikePercent ? (seenNs * alikePercent) / busyPercent : seenNs;
    return seenNs - Math.round((alikeNs * sums[MARGIN]!) / (busyNsOf(sums) + sums[MARGIN]!));
  }

  /** Counts busy time as work of this mix. */
  charge(busyNs: number, smCount: number, tally: Tally, share: ShareTally): void {
    const { sums } = this;
    const partsNs = apportion(busyNs, [...sums.subarray(0, TRACED_STATES.length)]);
    const filledSmNs = busyNs * Math.min(smCount, sums[FILLED_SM]! / busyNsOf(sums));
    for (const account of [tally, share]) {
      TRACED_STATES.forEach((state, i) => (account.stateNs[state] += partsNs[i]!));
      account.filledSmNs += filledSmNs;
    }
    if (busyNs > 0 && sums[UNSIZED]! > 0) tally.unsized = true;
  }
}
