// What `demo` and `top` both make of the API's usage.
import type { JobUsage, State } from '@warpwatch/ledger';
import { formatDuration, paint } from '@warpwatch/report';

interface Held extends Pick<
  JobUsage,
  'heldNs' | 'busyNs' | 'utilization' | 'smWeightedUtilization'
> {
  readonly stateNs: Readonly<Record<string, string>>;
}

/** The part of a job's own time in which multiprocessors did nothing. A neighbour's is not its own. */
export function wastedNs({ stateNs, busyNs, utilization, smWeightedUtilization }: Held): number {
  const fill = utilization ? (smWeightedUtilization ?? utilization) / utilization : 1;
  return Number(stateNs['idle'] ?? 0) + Number(busyNs) * (1 - fill);
}

export function wastedCell(usage: Held, color: boolean): string {
  if (usage.utilization === null) return '-';
  const wasted = formatDuration(wastedNs(usage));
  return wastedNs(usage) > Number(usage.heldNs) / 2 ? paint(wasted, 'red', color) : wasted;
}

export function timeByState(usage: {
  stateNs: Readonly<Record<string, string>>;
}): Partial<Record<State, number>> {
  return Object.fromEntries(
    Object.entries(usage.stateNs).map(([state, ns]) => [state, Number(ns)]),
  );
}
