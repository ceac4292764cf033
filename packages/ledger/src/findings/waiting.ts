// Rules about ranks that wait: for a kernel, for each other, or for the network.
import { describeKernel } from '@warpwatch/kernels';
import { sumOf } from '../sum';
import type { RankEvidence } from './evidence';
import { only, type Verdict } from './rule';
import { counted, lasting, nameOf, percent } from './words';

/** The others must spend this much more of their time in collectives, and twice as much. */
const MIN_EXTRA_WAIT = 0.1;
const MIN_WAIT_RATIO = 2;
const MIN_EXPOSED_COMMUNICATION = 0.3;

export function findStuck(ranks: readonly RankEvidence[]): Verdict | null {
  const streams = ranks
    .flatMap((rank) => rank.stuck.map((stream) => ({ ...stream, of: rank })))
    .sort((a, b) => a.sinceSeconds - b.sinceSeconds);
  if (streams.length === 0) return null;
  // One hung rank leaves all others in a collective, so one that is in something else is the cause.
  const own = streams.find(({ kernel }) => describeKernel(kernel).kernelClass !== 'collective');
  const { of: culprit, kernel, streamId, sinceSeconds } = own ?? streams[0]!;
  const stuckRanks = new Set(streams.map((stream) => stream.of)).size;
  const absent = own ? undefined : ranks.find(({ stuck }) => stuck.length === 0);
  const stuckSeconds = Math.max(0, culprit.lastEndSeconds - sinceSeconds);
  const place = streamId < 0 ? 'a kernel that has no record' : kernel;
  const others = stuckRanks > 1 ? `, and ${counted(stuckRanks - 1, 'other rank')} too` : '';
  let nextStep = 'Look for an endless loop or a deadlock in that kernel, and for Xid errors.';
  if (absent) nextStep = `See what ${nameOf(absent)} is doing: it has not joined the collective.`;
  else if (!own)
    nextStep = 'Look for a rank that has exited, a dead link, or mismatched collectives.';
  return {
    type: 'stuck',
    culprit,
    message: `${nameOf(culprit)} has been stuck in ${place} for ${lasting(stuckSeconds)}${others}`,
    evidence: { kernel, streamId, stuckSeconds, stuckRanks, absentRank: absent?.rank ?? null },
    nextStep,
  };
}

/** Ranks leave a collective together, so the one that comes last spends the least time in it. */
export function findStraggler(ranks: readonly RankEvidence[]): Verdict | null {
  const [first, ...others] = ranks
    // One with no collectives at all, such as an evaluator, keeps nobody waiting.
    .filter(({ collectiveNs, tracedNs }) => collectiveNs > 0 && tracedNs > 0)
    .map((rank) => ({ rank, fraction: rank.collectiveNs / rank.tracedNs }))
    .sort((a, b) => a.fraction - b.fraction);
  const median = others[(others.length - 1) >> 1]?.fraction;
  if (!first || median === undefined) return null;
  const isAwaited = ({ fraction }: typeof first): boolean =>
    median - fraction >= MIN_EXTRA_WAIT && median >= MIN_WAIT_RATIO * fraction;
  if (!isAwaited(first)) return null;

  const { rank, fraction } = first;
  const computeOf = ({ stateNs, heldNs }: RankEvidence): number => stateNs.compute / heldNs;
  const computeFraction = computeOf(rank);
  const othersComputeFraction =
    others.reduce((sum, o) => sum + computeOf(o.rank), 0) / others.length;
  const isOnGpu = computeFraction - othersComputeFraction >= (median - fraction) / 2;
  return {
    type: 'straggler',
    culprit: rank,
    message:
      `the others wait for ${nameOf(rank)}: it spends ${percent(fraction)} of its time ` +
      `in collectives, and they ${percent(median)}`,
    evidence: {
      collectiveFraction: fraction,
      othersCollectiveFraction: median,
      computeFraction,
      othersComputeFraction,
      slowRanks: 1 + others.filter(isAwaited).length,
    },
    nextStep: isOnGpu
      ? 'Its kernels take longer: check that GPU for throttling, and that rank for larger batches.'
      : 'Its kernels take no longer, so look at its host: the data loader, CPU contention, logging.',
  };
}

export function findCommunicationBound(ranks: readonly RankEvidence[]): Verdict | null {
  const heldNs = sumOf(ranks, (rank) => rank.heldNs);
  const exposedFraction = sumOf(ranks, (rank) => rank.stateNs.communication) / heldNs;
  if (!(exposedFraction >= MIN_EXPOSED_COMMUNICATION)) return null;
  return {
    type: 'communication_bound',
    culprit: only(ranks),
    message: `only collectives run for ${percent(exposedFraction)} of the time`,
    evidence: { exposedFraction, computeFraction: sumOf(ranks, (r) => r.stateNs.compute) / heldNs },
    nextStep: 'Overlap communication with compute, or give each rank more work; check the links.',
  };
}
