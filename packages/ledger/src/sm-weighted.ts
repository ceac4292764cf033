/** With less of the work than this weighed, its fill says too little of the rest. */
const MIN_WEIGHED_FRACTION = 0.8;

interface SmTime {
  readonly smWeightedNs: number;
  readonly busyNs: number;
  /** The part of `busyNs` that has no SM-weighted figure. */
  readonly unweighedNs: number;
}

/**
 * SM-weighted time over busy time, or null if too little of that was weighed. Utilization times
 * this is the SM-weighted one. Leaving out whole windows would skew it, since those without a
 * figure are seldom as busy as the others.
 */
export function smFill({ smWeightedNs, busyNs, unweighedNs }: SmTime): number | null {
  if (busyNs === 0) return 0;
  const weighedNs = busyNs - unweighedNs;
  if (weighedNs < MIN_WEIGHED_FRACTION * busyNs) return null;
  // Jobs that overlap split busy time equally and SM time by their grids, so one can have more.
  return Math.min(1, smWeightedNs / weighedNs);
}
