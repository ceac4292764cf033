// Turns a packed slot back into the reports that it was made from.
import { THROTTLE_REASONS } from '@warpwatch/records';
import { HELD_STATES, STATES } from '../states';
import type { JobShare } from '../window';
import type { Report } from './combine';
import type { RankLabels } from './labels';
import { COLLECTIVE, GPM_COVERED, GPM_SM, GPM_TENSOR, HELD, INPUT_WAIT, KERNELS } from './part';
import { type Part, PAUSED, SM_WEIGHTED, THROTTLED, TRACED } from './part';
import { HAS_COVERAGE, HAS_SM, IS_SHARE, type SlotReader } from './slots';
import type { Ref } from './store/names';

export interface SignedReport {
  readonly incarnation: number;
  readonly report: Report;
}

export function byColumn<K extends string>(
  keys: readonly K[],
  part: Part,
  first = 0,
): Record<K, number> {
  const values = {} as Record<K, number>;
  keys.forEach((key, i) => (values[key] = part[first + i]!));
  return values;
}

export function flagsOf({ smWeightedNs, coverage }: Report | JobShare): number {
  return (smWeightedNs === null ? 0 : HAS_SM) | (coverage ? HAS_COVERAGE : 0);
}

export function readReports(
  reader: SlotReader,
  labelsOf: (rank: Ref) => RankLabels | undefined,
): SignedReport[] {
  const reports: SignedReport[] = [];
  let shares: JobShare[] = [];
  while (reader.next()) {
    const { flags, part, incarnation } = reader;
    const smWeightedNs = flags & HAS_SM ? part[SM_WEIGHTED]! : null;
    const coverage =
      flags & HAS_COVERAGE ? { tracedNs: part[TRACED]!, pausedNs: part[PAUSED]! } : undefined;
    if (!(flags & IS_SHARE)) {
      const device = {
        gpm: { coveredNs: part[GPM_COVERED]!, smNs: part[GPM_SM]!, tensorNs: part[GPM_TENSOR]! },
        throttledNs: byColumn(THROTTLE_REASONS, part, THROTTLED),
      };
      shares = [];
      const stateNs = byColumn(STATES, part);
      reports.push({ incarnation, report: { stateNs, smWeightedNs, coverage, device, shares } });
      continue;
    }
    // Only a window with more shares than a table has rows can lose one.
    const labels = labelsOf(reader.refs[0]);
    if (!labels) continue;
    shares.push({
      job: labels.job,
      rank: labels.rank,
      owner: labels.owner ?? undefined,
      heldNs: part[HELD]!,
      stateNs: byColumn(HELD_STATES, part),
      smWeightedNs,
      kernels: part[KERNELS]!,
      coverage,
      collectiveNs: part[COLLECTIVE]!,
      inputWaitNs: part[INPUT_WAIT]!,
    });
  }
  // What counts comes first, and is itself the report if there is only one.
  return reports.length > 1 ? reports.slice(1) : reports;
}
