// Each finding from windows, through the bus and the fold, to the API, beside a healthy twin.
import { json, setClock, startWith } from '../test/service';
import { endMs, range, windowOf } from '../test/windows';

const S = 1e9;
const SLOTS = 36;
const ALL_REDUCE = 'ncclDevKernel_AllReduce_Sum_f32_RING_LL';

/** A window that a rank holds throughout, idle but for `busyNs`. Null `busyNs` is a free GPU. */
function windowWith(slot, rank, { busyNs, share = {}, ...fields }) {
  const place = { gpuUuid: `GPU-${rank}`, node: `n${rank}`, watch: 'always', ...fields };
  const window = windowOf(slot, 0, { ...place, share: { rank, ...share } });
  if (busyNs === null) {
    return { ...window, stateNs: { ...window.stateNs, idle: 0, free: 10 * S }, shares: [] };
  }
  const idle = Object.values(busyNs).reduce((ns, busy) => ns - busy, 10 * S);
  for (const { stateNs } of [window, ...window.shares]) Object.assign(stateNs, busyNs, { idle });
  return window;
}

const computing = (seconds, fields = {}) => ({ busyNs: { compute: seconds * S }, ...fields });
const filling = (smNs) => computing(10, { smWeightedNs: smNs, share: { smWeightedNs: smNs } });
const untraced = (smNs) => ({
  busyNs: { untraced: 10 * S },
  device: { gpm: { coveredNs: 10 * S, smNs, tensorNs: 0 } },
});
const reducing = (compute, communication, collective = communication) => ({
  busyNs: { compute: compute * S, communication: communication * S },
  share: { collectiveNs: collective * S },
});
const stuckIn = (kernel, rank) =>
  computing(10, {
    stuck: [{ job: 'train', rank, streamId: 7, kernel, sinceSeconds: endMs(SLOTS - 11) / 1000 }],
  });
const throttled = (throttledNs) => computing(9, { device: { throttledNs } });

/** `of` gives each of three ranks' windows, or null for none. */
async function findingsOf(of) {
  const server = await startWith([]);
  for (const slot of range(SLOTS)) {
    setClock(endMs(slot));
    for (const rank of range(3)) {
      const fields = of(rank, slot);
      if (fields) server.bus.publish([windowWith(slot, rank, fields)]);
    }
  }
  expect((await json(server, 'status')).windows).toMatchObject({ skipped: { unbalanced: 0 } });
  const { ready, items } = await json(server, 'findings');
  expect(ready).toBe(true);
  return items;
}

test.each([
  {
    finding: { type: 'stuck', rank: 1, evidence: { kernel: 'spin', stuckSeconds: 100 } },
    sick: (rank) => stuckIn(rank === 1 ? 'spin' : ALL_REDUCE, rank),
    well: (rank, slot) => (slot < SLOTS - 1 ? stuckIn('spin', rank) : computing(10)),
  },
  {
    finding: { type: 'silent', node: 'n2', evidence: { silentSeconds: 150, silentGpus: 1 } },
    sick: (rank, slot) => (rank === 2 && slot > 20 ? null : computing(9)),
    well: (rank, slot) =>
      rank === 2 && slot > 20
        ? null
        : computing(9, { watch: rank === 2 && slot === 20 ? 'farewell' : 'always' }),
  },
  {
    finding: { type: 'straggler', rank: 2, evidence: { othersCollectiveFraction: 0.5 } },
    sick: (rank) => (rank === 2 ? reducing(4, 1) : reducing(4, 5)),
    well: (rank) => (rank === 2 ? reducing(7, 1.5) : reducing(7, 2)),
  },
  {
    finding: { type: 'throttled', gpuUuid: 'GPU-0', evidence: { throttledFraction: 0.3 } },
    sick: (rank) => throttled(rank === 0 ? { thermal: 3 * S } : {}),
    well: () => throttled({ power_cap: 3 * S }),
  },
  {
    finding: { type: 'idle', rank: 1, evidence: { idleGpus: 1, gpus: 3, idleSeconds: 360 } },
    sick: (rank) => computing(rank === 1 ? 0 : 9),
    well: (rank, slot) => computing(rank === 1 && slot !== 10 ? 0 : 9),
  },
  {
    finding: { type: 'starved', job: 'train', evidence: { inputWaitFraction: 0.6 } },
    sick: () => computing(3, { share: { inputWaitNs: 6 * S } }),
    well: () => computing(3, { share: { inputWaitNs: 1 * S } }),
  },
  {
    finding: { type: 'hollow', evidence: { hollowGpus: 3, smFraction: expect.closeTo(0.01) } },
    sick: () => filling(0.1 * S),
    well: () => filling(8 * S),
  },
  {
    // The GPU's activity is of the whole minute, of which these jobs had only half.
    finding: { type: 'hollow', evidence: { hollowGpus: 3, smFraction: expect.closeTo(0.08) } },
    sick: (_, slot) => (slot < SLOTS - 3 ? { ...untraced(0), busyNs: null } : untraced(0.8 * S)),
    well: (_, slot) => (slot < SLOTS - 3 ? { ...untraced(0), busyNs: null } : untraced(1.8 * S)),
  },
  {
    finding: { type: 'communication_bound', evidence: { exposedFraction: 0.6 } },
    sick: () => reducing(3, 6),
    well: () => reducing(9, 1, 6),
  },
])('$finding.type is served, and not for its healthy twin', async ({ finding, sick, well }) => {
  expect(await findingsOf(sick)).toMatchObject([
    { ...finding, nextStep: expect.stringMatching(/\w/) },
  ]);
  expect(await findingsOf(well)).toEqual([]);
});
