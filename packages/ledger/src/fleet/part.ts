// A part is what one window, or one share of it, adds to a row: whole numbers, in columns.
import { STATES } from '../states';
import { type JobShare, shareCoverage, WINDOW_NS, windowCoverage } from '../window';
import type { Combined } from './combine';

export type Part = Float64Array;

// The first columns are the states, in the order of STATES.
export const IDLE = STATES.indexOf('idle');
export const UNKNOWN = STATES.indexOf('unknown');
export const SM_WEIGHTED = 7;
export const SM_KNOWN = 8;
export const ESTIMATED = 9;
export const TRACED = 10;
export const PAUSED = 11;

export const GPM_COVERED = 12;
export const GPM_SM = 13;
export const GPM_TENSOR = 14;
/** The `unknown` time for which no window came. */
export const SILENT = 15;
export const GPU_COLUMNS = 16;
/** Only the last minute keeps these, one for each of THROTTLE_REASONS. */
export const THROTTLED = 16;
export const PART_COLUMNS = 19;

/** A share is never `free` or `unknown`. This is its part of the GPU's held but `unknown` time. */
export const HELD_UNKNOWN = 5;
export const HELD = 6;
export const KERNELS = 12;
export const SHARE_COLUMNS = 13;
/** Only the last minute keeps these. */
export const COLLECTIVE = 13;
export const INPUT_WAIT = 14;

export function newPart(): Part {
  return new Float64Array(PART_COLUMNS);
}

export function fillWindowPart(part: Part, window: Combined): void {
  const { stateNs, device } = window;
  fillShared(part, window, WINDOW_NS - stateNs.unknown, window.estimated);
  const { tracedNs, pausedNs } = windowCoverage(window);
  part[IDLE + 1] = stateNs.free;
  part[UNKNOWN] = stateNs.unknown;
  part[TRACED] = tracedNs;
  part[PAUSED] = pausedNs;
  part[GPM_COVERED] = device?.gpm?.coveredNs ?? 0;
  part[GPM_SM] = device?.gpm?.smNs ?? 0;
  part[GPM_TENSOR] = device?.gpm?.tensorNs ?? 0;
  part[SILENT] = 0;
  part[THROTTLED] = device?.throttledNs?.power_cap ?? 0;
  part[THROTTLED + 1] = device?.throttledNs?.thermal ?? 0;
  part[THROTTLED + 2] = device?.throttledNs?.hardware ?? 0;
}

export function fillSharePart(
  part: Part,
  share: JobShare,
  heldUnknownNs: number,
  { estimated }: Combined,
): void {
  fillShared(part, share, share.heldNs, estimated);
  const { tracedNs, pausedNs } = shareCoverage(share);
  part[HELD_UNKNOWN] = heldUnknownNs;
  part[HELD] = share.heldNs;
  part[TRACED] = tracedNs;
  part[PAUSED] = pausedNs;
  part[KERNELS] = share.kernels;
  part[COLLECTIVE] = share.collectiveNs ?? 0;
  part[INPUT_WAIT] = share.inputWaitNs ?? 0;
  for (let column = INPUT_WAIT + 1; column < PART_COLUMNS; column++) part[column] = 0;
}

function fillShared(
  part: Part,
  { stateNs, smWeightedNs }: Pick<JobShare, 'stateNs' | 'smWeightedNs'>,
  baseNs: number,
  isEstimated: boolean | undefined,
): void {
  part[0] = stateNs.compute;
  part[1] = stateNs.communication;
  part[2] = stateNs.transfer;
  part[3] = stateNs.untraced;
  part[IDLE] = stateNs.idle;
  part[SM_WEIGHTED] = smWeightedNs ?? 0;
  // Even without a figure, time in which nothing ran is known to have used no multiprocessor.
  const busyNs = part[0] + part[1] + part[2] + part[3];
  part[SM_KNOWN] = baseNs - (smWeightedNs === null ? busyNs : stateNs.untraced);
  part[ESTIMATED] = isEstimated ? baseNs : 0;
}

const weighed = newPart();

/**
 * A slice's part in whole GPUs, valid until the next call. States are rounded as a running sum, so
 * that they still make up the whole.
 */
export function weigh(part: Part, fraction: number, isShare: boolean): Part {
  if (fraction === 1) return part;
  const states = isShare ? HELD : STATES.length;
  for (let column = 0, sumNs = 0, beforeNs = 0; column < states; column++) {
    sumNs += part[column]!;
    weighed[column] = Math.round(sumNs * fraction) - beforeNs;
    beforeNs += weighed[column]!;
  }
  for (let column = states; column < GPU_COLUMNS; column++) {
    weighed[column] = Math.round(part[column]! * fraction);
  }
  if (isShare) weighed[KERNELS] = part[KERNELS]!;
  return weighed;
}
