const START_SECONDS = 1_700_000_000;

/** When the `slot`th window ends. */
export const endMs = (slot) => (START_SECONDS + 10 * (slot + 1)) * 1000;

/** The `slot`th window of a GPU on which one job computes for `computeNs`, and idles otherwise. */
export function windowOf(slot, computeNs, { job = 'train', share = {}, ...fields } = {}) {
  const held = { compute: computeNs, communication: 0, transfer: 0, untraced: 0 };
  const stateNs = { ...held, idle: 1e10 - computeNs };
  return {
    incarnation: 'a',
    sequence: slot,
    cluster: 'east',
    node: 'n0',
    gpuUuid: 'GPU-0',
    gpuModel: 'H100',
    startSeconds: START_SECONDS + 10 * slot,
    stateNs: { ...stateNs, free: 0, unknown: 0 },
    smWeightedNs: null,
    shares: [{ job, rank: 0, heldNs: 1e10, stateNs, smWeightedNs: null, kernels: 1, ...share }],
    ...fields,
  };
}

export const range = (length) => Array.from({ length }, (_, i) => i);

export const PRICES = { currency: 'EUR', byModel: new Map([['H100', 4]]), default: 1 };

/** Six minutes, so each GPU has 0.1 hours. */
export const OFFICE_SLOTS = 36;

/** Job, busy seconds in ten, cluster, node, GPU, model, namespace and user. */
const OFFICE = [
  ['train', 9, 'east', 'n0', 0, 'H100', 'research', 'ada'],
  ['train', 9, 'east', 'n0', 1, 'H100', 'research', 'ada'],
  ['notebook', 0, 'east', 'n1', 2, 'H100', 'research', 'bob'],
  ['serve', 5, 'west', 'n2', 3, 'L4', 'prod', 'cy'],
] as const;

/** A small fleet with every field of a window in use. Its notebook holds a GPU idle. */
export const office = () =>
  range(OFFICE_SLOTS).flatMap((slot) =>
    OFFICE.map(([job, seconds, cluster, node, rank, gpuModel, namespace, user]) => {
      const totalNs = seconds * 1e9;
      const pod = { pod: `${job}-${rank}`, container: 'main', workload: `Job/${job}` };
      const owner = { isJobVerified: true, namespace, user, labels: { team: user }, ...pod };
      const kernelTimes = seconds > 0 ? [{ name: `${job}_gemm`, launches: 1, totalNs }] : undefined;
      return windowOf(slot, totalNs, {
        ...{ job, cluster, node, gpuModel, gpuUuid: `GPU-${rank}`, watch: 'always' },
        device: { gpm: { coveredNs: 1e10, smNs: totalNs, tensorNs: totalNs / 2 } },
        share: { rank, owner, kernelTimes },
      });
    }),
  );
