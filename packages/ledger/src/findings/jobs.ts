import type { JobEvidence } from './evidence';
import type { Finding } from './finding';
import type { Verdict } from './rule';
import { findCommunicationBound, findStraggler, findStuck } from './waiting';
import { findHollow, findIdle, findStarved } from './waste';

/** How much of a rank's time a rule must have seen. */
export interface MinEvidence {
  readonly heldNs: number;
  readonly tracedNs: number;
}

/** Less than this is a job's start or end, or a single burst of tracing. */
const FLEET_EVIDENCE: MinEvidence = { heldNs: 30e9, tracedNs: 2e9 };

function verdictsOn({ ranks }: JobEvidence, min: MinEvidence): (Verdict | null)[] {
  // A hang explains whatever else the job shows, as a straggler explains long collectives.
  const stuck = findStuck(ranks);
  if (stuck) return [stuck];
  const seen = ranks.filter(({ heldNs }) => heldNs > 0 && heldNs >= min.heldNs);
  const traced = seen.filter(({ tracedNs }) => tracedNs >= min.tracedNs);
  return [
    findStraggler(traced) ?? findCommunicationBound(seen),
    findIdle(ranks),
    findStarved(traced),
    findHollow(seen),
  ];
}

export function jobFindings(evidence: JobEvidence, min = FLEET_EVIDENCE): Finding[] {
  const { cluster, namespace, job } = evidence;
  return verdictsOn(evidence, min).flatMap((verdict) => {
    if (!verdict) return [];
    const { type, culprit, message, ...rest } = verdict;
    const { rank = null, node = null, gpuUuid = null } = culprit ?? {};
    const subject = { cluster, namespace, job, rank, node, gpuUuid };
    return { type, ...subject, message: `Job ${job}: ${message}.`, ...rest };
  });
}
