/** With less of the work than this in windows that have a figure, it says too little of the rest. */
const MIN_WEIGHED_FRACTION = 0.5;

export interface SmTime {
  readonly smWeightedNs: number;
  /** `baseNs`, less the busy time of the windows that have no figure. */
  readonly smKnownNs: number;
  readonly busyNs: number;
  /** Known time, or a holder's held time. */
  readonly baseNs: number;
}

/**
 * Work without a figure is taken to fill the multiprocessors as the rest does. Leaving its windows
 * out would skew the ratio, since they are seldom as busy as the others.
 */
export function smWeightedUtilization(time: SmTime): number | null {
  const { smWeightedNs, smKnownNs, busyNs, baseNs } = time;
  if (baseNs === 0) return null;
  const weighedNs = busyNs - (baseNs - smKnownNs);
  if (weighedNs < MIN_WEIGHED_FRACTION * busyNs) return null;
  return Math.min(1, (smWeightedNs / baseNs) * (busyNs > 0 ? busyNs / weighedNs : 1));
}
