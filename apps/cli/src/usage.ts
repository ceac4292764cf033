// What `demo` and `top` both make of the API's usage.
import type { JobUsage, State } from '@warpwatch/ledger';
import { formatDuration, paint } from '@warpwatch/report';

interface Held extends Pick<JobUsage, 'heldNs' | 'utilization' | 'smWeightedUtilization'> {
  readonly stateNs: Readonly<Record<string, string>>;
}

/** The part of a job's own time in which multiprocessors did nothing. A neighbour's is not its own. */
export function wastedNs(usage: Held): number {
  const { utilization, smWeightedUtilization } = usage;
  const { idle = 0, ...busy } = timeByState(usage);
  const busyNs = Object.values(busy).reduce((sum, ns) => sum + ns, 0);
  const fill = utilization ? (smWeightedUtilization ?? utilization) / utilization : 1;
  return idle + busyNs * (1 - fill);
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
