// Rules about GPUs that are held and do little.
import { sumOf } from '../sum';
import type { RankEvidence } from './evidence';
import { gpuCount, only, type Verdict } from './rule';
import { counted, lasting, percent } from './words';

const MIN_IDLE_SECONDS = 300;
const MIN_INPUT_WAIT = 0.25;
const MIN_HOLLOW_WORK = 0.7;
const MAX_HOLLOW_FILL = 0.1;

export function findIdle(ranks: readonly RankEvidence[]): Verdict | null {
  const working = ranks.filter(({ idleSeconds }) => idleSeconds < MIN_IDLE_SECONDS);
  // A job's helper may sleep on a GPU that another of its processes uses.
  const used = new Set(working.map(({ gpuUuid }) => gpuUuid));
  const idle = ranks.filter(({ gpuUuid }) => !used.has(gpuUuid));
  if (idle.length === 0) return null;
  const idleSeconds = idle.reduce((least, rank) => Math.min(least, rank.idleSeconds), Infinity);
  const [idleGpus, gpus] = [gpuCount(idle), gpuCount(ranks)];
  const which = idleGpus === gpus ? counted(gpus, 'GPU') : `${idleGpus} of its ${gpus} GPUs`;
  return {
    type: 'idle',
    culprit: only(idle),
    message: `it has held ${which} idle for ${lasting(idleSeconds)}`,
    evidence: { idleGpus, gpus, idleSeconds },
    nextStep:
      idleGpus === gpus
        ? 'Ask its owner whether it is still needed, or scale it down.'
        : 'Request fewer GPUs, or check that the work is spread over all of them.',
  };
}

export function findStarved(ranks: readonly RankEvidence[]): Verdict | null {
  const tracedNs = sumOf(ranks, (rank) => rank.tracedNs);
  const idleFraction = sumOf(ranks, (r) => r.stateNs.idle) / sumOf(ranks, (r) => r.heldNs);
  // A sampled job may wait in its bursts, and be busy between them.
  const inputWaitFraction = Math.min(idleFraction, sumOf(ranks, (r) => r.inputWaitNs) / tracedNs);
  if (!(inputWaitFraction >= MIN_INPUT_WAIT)) return null;
  return {
    type: 'starved',
    culprit: only(ranks),
    message: `it waits for input from the host for ${percent(inputWaitFraction)} of the time`,
    evidence: { inputWaitFraction, idleFraction },
    nextStep:
      'Add loader workers, prefetch, or use faster storage. A server may just lack requests.',
  };
}

/** The part of the SMs in use while it is busy. Both sources can only overstate it. */
function fillOf({ heldNs, stateNs, smWeightedNs, smKnownNs, smActivity }: RankEvidence): number {
  const kernelFraction = (stateNs.compute + stateNs.untraced + stateNs.communication) / heldNs;
  // Work without a figure may have filled the GPU.
  const byGrids = (smWeightedNs + heldNs - smKnownNs) / heldNs;
  return Math.min(byGrids, smActivity ?? Infinity) / kernelFraction;
}

export function findHollow(ranks: readonly RankEvidence[]): Verdict | null {
  // Collectives use few SMs by design, so they don't count as work here.
  const workNs = ({ stateNs }: RankEvidence): number => stateNs.compute + stateNs.untraced;
  const hollow = ranks.filter(
    (rank) => workNs(rank) >= MIN_HOLLOW_WORK * rank.heldNs && fillOf(rank) <= MAX_HOLLOW_FILL,
  );
  if (hollow.length === 0) return null;
  const busyFraction = sumOf(hollow, workNs) / sumOf(hollow, (rank) => rank.heldNs);
  const smFraction = sumOf(hollow, fillOf) / hollow.length;
  const hollowGpus = gpuCount(hollow);
  return {
    type: 'hollow',
    culprit: only(hollow),
    message:
      `it keeps ${counted(hollowGpus, 'GPU')} busy for ${percent(busyFraction)} of the time, ` +
      `on ${percent(smFraction)} of the multiprocessors`,
    evidence: { busyFraction, smFraction, hollowGpus },
    nextStep: 'Look at its top kernels for a spin or tiny grids. Batch more, or use a smaller GPU.',
  };
}
