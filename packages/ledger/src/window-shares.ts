import { apportion } from './apportion';
import { HELD_STATES, type HeldState } from './states';
import { ShareTally, type Tally } from './tally';
import { MAX_SHARES, WINDOW_NS, type GpuWindow, type JobShare } from './window';

const OTHER_JOBS = '(other)';
const SUMS = ['filledSmNs', 'kernels', 'inputWaitNs'] as const;
/** Several shares can be in these at once. */
const OVERLAPPING = ['heldNs', 'pausedNs', 'collectiveNs'] as const;

export function coverageField({
  heldNs,
  pausedNs,
}: Tally | ShareTally): Pick<GpuWindow, 'coverage'> {
  return pausedNs > 0 ? { coverage: { tracedNs: heldNs - pausedNs, pausedNs } } : {};
}

function chargedNsOf({ stateNs }: ShareTally): number {
  return HELD_STATES.reduce((sumNs, state) => sumNs + stateNs[state], 0);
}

/** Past the limit, those that were charged least become one. */
function bounded(shares: ShareTally[]): ShareTally[] {
  if (shares.length <= MAX_SHARES) return shares;
  const other = new ShareTally({ job: OTHER_JOBS, rank: null });
  for (const share of shares
    .sort((a, b) => chargedNsOf(b) - chargedNsOf(a))
    .splice(MAX_SHARES - 1)) {
    for (const state of HELD_STATES) other.stateNs[state] += share.stateNs[state];
    for (const sum of SUMS) other[sum] += share[sum];
    for (const sum of OVERLAPPING) other[sum] = Math.min(WINDOW_NS, other[sum] + share[sum]);
  }
  return [...shares, other];
}

/** The tally's shares in whole nanoseconds, which sum to the window's figures less what is no job's. */
export function wholeShares(tally: Tally, smWeightedNs: number | null): JobShare[] {
  const shares = bounded(
    [...tally.shares.values()].filter((s) => s.heldNs > 0 || s.operations > 0),
  );
  const chargedNs: Record<HeldState, number> = {
    ...tally.stateNs,
    untraced: tally.stateNs.untraced - tally.unchargedNs.untraced,
    idle: Math.max(0, tally.idleNs - tally.unchargedNs.idle),
  };
  const stateNs = shares.map((share) => ({ ...share.stateNs }));
  for (const state of HELD_STATES) {
    const weights = shares.map((share) => share.stateNs[state]);
    apportion(chargedNs[state], weights).forEach((partNs, i) => (stateNs[i]![state] = partNs));
  }
  const fills = shares.map((share) => share.filledSmNs);
  const smParts = smWeightedNs === null ? null : apportion(smWeightedNs, fills);
  return shares.map((share, i) => {
    const { job, rank, owner, heldNs, kernels, collectiveNs } = share;
    // A wait may have begun in an earlier window, or have been shared with other holders.
    const inputWaitNs = Math.min(share.inputWaitNs, stateNs[i]!.idle);
    return {
      job,
      rank,
      heldNs,
      stateNs: stateNs[i]!,
      smWeightedNs: smParts?.[i] ?? null,
      kernels,
      ...coverageField(share),
      ...(owner && { owner }),
      ...(collectiveNs > 0 && { collectiveNs }),
      ...(inputWaitNs > 0 && { inputWaitNs }),
    };
  });
}
