// A made-up fleet, whose windows have uneven nanoseconds at every level.
import { createHash } from 'node:crypto';

export const WINDOW_NS = 1e10;
export const HELD = ['compute', 'communication', 'transfer', 'untraced', 'idle'];
export const STATES = [...HELD, 'free', 'unknown'];
const START_SECONDS = 1_700_000_000;

export const range = (count) => Array.from({ length: count }, (_, i) => i);
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Gives whole numbers below its argument. `TEST_SEED` picks another series. */
export function seeded(name) {
  const seed = `${process.env.TEST_SEED ?? 1} ${name}`;
  let state = createHash('sha256').update(seed).digest().readUInt32LE() % 2147483646;
  state++;
  const { floor } = Math;
  return (limit) => floor(((state = (state * 48271) % 2147483647) / 2147483647) * limit);
}

export function shuffled(items, below) {
  const keyed = items.map((item) => [below(2 ** 30), item]);
  return keyed.sort(([a], [b]) => a - b).map(([, item]) => item);
}

/** Makes one round of windows after another, and keeps them all. */
export class MadeUpFleet {
  windows = [];
  private below = seeded('fleet');

  constructor(private gpuCount) {}

  round(watch = 'always') {
    const sequence = this.windows.length / this.gpuCount;
    const round = range(this.gpuCount).map((gpu) => this.window(gpu, sequence, watch));
    this.windows.push(...round);
    return round;
  }

  /** After this round, the totals no longer depend on the clock. */
  farewell() {
    return this.round('farewell');
  }

  /** The whole life of the fleet. */
  lasting(rounds) {
    range(rounds - 1).forEach(() => this.round());
    this.farewell();
    return this.windows;
  }

  private window(gpu, sequence, watch) {
    const node = gpu >> 3;
    const isSlice = gpu % 8 === 7;
    // Half of a slice's time is then a whole number, so the oracle needs no rule for rounding.
    const part = (ns) => (isSlice ? 2 * this.below(ns / 2) : this.below(ns));
    const holders = range(gpu % 3);
    const stateNs = {};
    let leftNs = WINDOW_NS;
    for (const state of ['unknown', ...HELD]) {
      stateNs[state] = state === 'unknown' || holders.length > 0 ? part(leftNs / 2) : 0;
      leftNs -= stateNs[state];
    }
    stateNs.free = leftNs;

    const heldNs = sum(HELD.map((state) => stateNs[state]));
    const hasSm = this.below(5) > 0;
    const firstNs = HELD.map((state) => (holders[1] ? part(stateNs[state]) : stateNs[state]));
    const shares = holders.map((rank) => {
      const job = (node + rank + (sequence >> 4)) % 5;
      const ownNs = HELD.map((state, i) => (rank ? stateNs[state] - firstNs[i] : firstNs[i]));
      const kernel = { name: `kernel_${this.below(6)}`, launches: 7, totalNs: ownNs[0] };
      return {
        job: `job-${job}`,
        rank: gpu,
        heldNs,
        stateNs: Object.fromEntries(HELD.map((state, i) => [state, ownNs[i]])),
        smWeightedNs: hasSm ? part(ownNs[0]) : null,
        kernels: this.below(5000),
        owner: {
          isJobVerified: true,
          namespace: `namespace-${job % 3}`,
          pod: `pod-${job}-${node}`,
          user: `user-${job % 2}`,
          labels: { team: `team-${job % 4}` },
        },
        ...(!isSlice && (sequence + gpu) % 6 === 0 && { kernelTimes: [kernel] }),
      };
    });
    return {
      incarnation: `agent-${node}`,
      sequence,
      cluster: node % 2 ? 'west' : 'east',
      node: `node-${node}`,
      gpuUuid: `${isSlice ? 'MIG' : 'GPU'}-${gpu}`,
      gpuModel: node % 3 ? 'NVIDIA H100' : 'NVIDIA L4',
      startSeconds: START_SECONDS + 10 * sequence,
      stateNs,
      smWeightedNs: hasSm ? sum(shares.map((share) => share.smWeightedNs)) : null,
      shares,
      ...(isSlice && { slice: { parentUuid: `GPU-${gpu}`, profile: '4g.40gb', fraction: 0.5 } }),
      watch,
    };
  }
}
