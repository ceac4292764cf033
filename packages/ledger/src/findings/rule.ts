import type { RankEvidence } from './evidence';
import type { Finding } from './finding';

/** What a rule says of a job, and the rank that it points at, if one. */
export interface Verdict extends Pick<Finding, 'type' | 'message' | 'evidence' | 'nextStep'> {
  readonly culprit: RankEvidence | null;
}

export function gpuCount(ranks: readonly RankEvidence[]): number {
  return new Set(ranks.map(({ gpuUuid }) => gpuUuid)).size;
}

/** The rank, if there is just one. */
export function only(ranks: readonly RankEvidence[]): RankEvidence | null {
  return ranks.length === 1 ? ranks[0]! : null;
}
