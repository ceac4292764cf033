import { marginNs, type Lane } from './lane';
import {
  COMMUNICATION,
  CONTINUED,
  FILL_SHIFT,
  FROM_HOST,
  MIN_INPUT_WAIT_NS,
  ROW_LENGTH,
  STATE_MASK,
  TRANSFER,
} from './row-layout';
import type { Run } from './runs';

// Most operations run alone, or overlap only the tail of the one before, as a graph's kernels do.
// Those add up in one pass, without the sweep's bookkeeping.

/** The totals of consecutive rows of one run. */
export interface Stretch {
  /** The first row that is not in it. */
  readonly next: number;
  readonly busyNs: number;
  readonly communicationNs: number;
  readonly transferNs: number;
  readonly filledSmNs: number;
  readonly unsizedNs: number;
  readonly marginsNs: number;
  readonly kernels: number;
  readonly kernelEndNs: number;
}

/**
 * The last of the overlapping rows from `first` on, if they are sized kernels of one state that end
 * in order and by the limit, and at most two run at once. Otherwise `first`.
 */
function lastOfChain(rows: Float64Array, first: number, limitNs: number): number {
  const kind = rows[first + 2]! & STATE_MASK;
  let previousEndNs = -Infinity;
  for (let at = first; at + ROW_LENGTH < rows.length; at += ROW_LENGTH) {
    const endNs = rows[at + 1]!;
    const tag = rows[at + 2]! | 0;
    const nextStartNs = rows[at + ROW_LENGTH]!;
    if ((tag & (STATE_MASK | CONTINUED)) !== kind || tag >> FILL_SHIFT === 0) break;
    if (endNs >= limitNs || endNs < previousEndNs || nextStartNs < previousEndNs) break;
    if (endNs <= nextStartNs) return at;
    previousEndNs = endNs;
  }
  return first;
}

/**
 * Adds up the run's next rows that end before `untilNs`, for as long as they are simple. A copy that
 * ends a wait for input is not. Rows are `shiftNs` behind the sweep's clock.
 */
export function takeStretch(
  { rows, next: first }: Run,
  shiftNs: number,
  quietSinceNs: number,
  untilNs: number,
  lane: Lane,
  smCount: number,
): Stretch {
  const limitNs = untilNs - shiftNs;
  let kernelEndNs = lane.kernelEndNs - shiftNs;
  let busyNs = 0;
  let communicationNs = 0;
  let transferNs = 0;
  let filledSmNs = 0;
  let unsizedNs = 0;
  let marginsNs = 0;
  let kernels = 0;
  let chainLast = first;
  let at = first;
  for (const last = rows.length - ROW_LENGTH; at < last; at += ROW_LENGTH) {
    const startNs = rows[at]!;
    const endNs = rows[at + 1]!;
    const tag = rows[at + 2]! | 0;
    if (endNs >= limitNs || tag & CONTINUED) break;
    const fill = Math.min(tag >> FILL_SHIFT, smCount);
    const overlapNs = endNs - rows[at + ROW_LENGTH]!;
    // Time that it shares with the next is counted with that one.
    let lengthNs = endNs - startNs;
    if (overlapNs > 0) {
      if (at >= chainLast && (chainLast = lastOfChain(rows, at, limitNs)) === at) break;
      const nextFill = Math.min(rows[at + ROW_LENGTH + 2]! >> FILL_SHIFT, smCount);
      filledSmNs += overlapNs * Math.min(fill, smCount - nextFill);
      lengthNs -= overlapNs;
    }
    if ((tag & STATE_MASK) === TRANSFER) {
      if (tag & FROM_HOST) {
        const sinceNs = at === first ? quietSinceNs - shiftNs : rows[at - ROW_LENGTH + 1]!;
        if (startNs - sinceNs >= MIN_INPUT_WAIT_NS) break;
      }
      busyNs += lengthNs;
      transferNs += lengthNs;
      continue;
    }
    busyNs += lengthNs;
    if ((tag & STATE_MASK) === COMMUNICATION) communicationNs += lengthNs;
    if (tag >> FILL_SHIFT === 0) unsizedNs += lengthNs;
    kernels++;
    marginsNs += marginNs(startNs - kernelEndNs);
    kernelEndNs = endNs;
    filledSmNs += lengthNs * fill;
  }
  return {
    next: at,
    busyNs,
    communicationNs,
    transferNs,
    filledSmNs,
    unsizedNs,
    marginsNs,
    kernels,
    kernelEndNs,
  };
}
