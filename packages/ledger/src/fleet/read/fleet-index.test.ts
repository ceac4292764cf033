import fc from 'fast-check';
import { EVERYTHING, indexOf, shareOf, snapshot, windowAt } from '../../../test/fleet';
import { fleetFolds } from '../fold';
import { PERIODS } from '../reader';

const S = 1e9;
/** The start of a day's step, and so of an hour's. */
const SLOT = 1440 * 120_000;
const BUSY = { compute: 10 * S };
const IDLE = { idle: 10 * S };
const ALWAYS = { watch: 'always' };

const ms = (slots) => 10_000 * (SLOT + slots);
const at = (slots, ns, fields) => windowAt(SLOT + slots, ns, fields);
const held = (slots, ns, job, share, fields) =>
  at(slots, ns, { shares: [shareOf(job, ns, share)], ...fields });
const seconds = (hours) => Math.round(hours * 3600 * 1e6) / 1e6;

function foldOf(windows) {
  const fold = fleetFolds.create();
  for (const window of windows) fold.add(window, 1000 * window.startSeconds + 10_000);
  return fold;
}

describe('silence', () => {
  const fleetAt = (windows, slots) => snapshot([foldOf(windows)], ms(slots)).fleet;
  const unknown = (windows, slots) => fleetAt(windows, slots).total.stateNs.unknown / S;

  test('is unknown once it is overdue, until the GPU is retired', () => {
    const log = [at(0, BUSY, ALWAYS)];
    expect([13, 14, 50, 103, 9999].map((slots) => unknown(log, slots))).toEqual([
      0, 10, 370, 900, 900,
    ]);
    expect(fleetAt(log, 50)).toMatchObject({ gpus: 1, staleGpus: 1, countersNs: { unknown: '0' } });
    expect(fleetAt(log, 92)).toMatchObject({ gpus: 0, staleGpus: 0, retiredGpus: 1 });
    const silences = (slots) => [...indexOf([foldOf(log)]).gpuEvidence(ms(slots))];
    expect([13, 50, 92].map(silences)).toMatchObject([[], [{ silentSeconds: 490 }], []]);
  });

  test('is nothing after a farewell, or without a watch', () => {
    expect(unknown([at(0, BUSY, { watch: 'farewell' }), at(50, BUSY)], 999)).toBe(0);
    expect(fleetAt([at(0, BUSY)], 999)).toMatchObject({ gpus: 1, staleGpus: 1 });
  });

  test('is all that a spool dropped, but not all the time that a node was off', () => {
    const back = (fields) => [at(0, BUSY, ALWAYS), at(1001, BUSY, { ...ALWAYS, ...fields })];
    expect(unknown(back({ sequence: 1001 }), 1002)).toBe(10_000);
    expect(unknown(back({ incarnation: 'b' }), 1002)).toBe(900);
  });

  test('stays in the oldest gap when that closes, and no time counts twice', () => {
    const evens = Array.from({ length: 300 }, (_, i) => at(2 * i, BUSY, ALWAYS));
    const { total } = fleetAt([...evens, ...evens, at(1, IDLE), at(597, IDLE)], 600);
    expect(total.stateNs).toMatchObject({ compute: '3000000000000', idle: `${10 * S}` });
    expect(total.stateNs.unknown / S).toBe(2980);
  });
});

test('the hour and the day start at their stated edges', () => {
  const fold = foldOf([-8640, -7200, -360, -270, -1].map((slots) => at(slots, BUSY)));
  const spans = (nowMs) => {
    const { hour, day } = snapshot([fold], nowMs).fleet;
    return [hour, day].map((one) => [one.fromSeconds / 10 - SLOT, one.busyNs / S]);
  };
  expect(spans(ms(0)).flat()).toEqual([-360, 30, -8640, 50]);
  expect(spans(ms(0) + 1).flat()).toEqual([-270, 20, -7200, 40]);
  // A reader whose clock is behind the log's is told the span that it gets.
  expect(spans(ms(-500)).flat()).toEqual([-360, 30, -8640, 50]);
  expect(spans(ms(8640)).flat()).toEqual([8280, 0, 0, 0]);
});

test('a GPU is exact past 2^53, in every period and level', () => {
  const month = 259_200;
  const log = Array.from({ length: 5 }, (_, i) =>
    at((i - 4) * month, { compute: 1 }, { ...ALWAYS, sequence: i * month }),
  );
  const { fleet, nodes, gpus } = snapshot([foldOf(log)], ms(0));
  for (const { total, day } of [fleet, ...nodes, ...gpus]) {
    expect(total.stateNs.unknown).toBe(String(BigInt(4 * month + 1) * 10n ** 10n - 5n));
    expect(day.stateNs.unknown).toBe(String(7201n * 10n ** 10n - 1n));
    expect(seconds(total.gpuHours)).toBeCloseTo(40 * month + 10);
  }
});

test('slices have their own figures, and count by size in wider ones', () => {
  const slice = (sevenths) => ({
    parentUuid: 'p',
    profile: `${sevenths}g`,
    fraction: sevenths / 7,
  });
  const thirds = { compute: 3_333_333_333, transfer: 3_333_333_333, untraced: 3_333_333_334 };
  const owner = { isJobVerified: true };
  const folds = [
    foldOf([held(0, thirds, 'a', { owner }, { gpuUuid: 'm3', slice: slice(3) })]),
    foldOf([held(0, IDLE, 'b', {}, { gpuUuid: 'm4', slice: slice(4) })]),
  ];
  const { fleet, nodes, gpus, jobs } = snapshot(folds, ms(1));
  for (const usage of [fleet.total, fleet.recent, nodes[0].hour]) {
    expect(usage).toMatchObject({ knownNs: `${10 * S}`, busyNs: '4285714286' });
  }
  expect(gpus).toMatchObject([
    { slice: slice(3), holders: [{ job: 'a', owner }], total: { busyNs: `${10 * S}` } },
    { slice: slice(4), total: { utilization: 0 } },
  ]);
  for (const { total } of [gpus[0], jobs[0], jobs[0].ranks[0]]) {
    expect(seconds(total.cost)).toBeCloseTo((3 * 30) / 7);
  }
});

describe('cost', () => {
  const owner = { isJobVerified: true, namespace: 'ml', user: 'ada', labels: { team: 'vision' } };

  test("a claimed name adds to no bill but its own namespace's", () => {
    const { jobs, namespaces, users, labels } = snapshot(
      [
        foldOf([held(0, IDLE, 'train', { owner: { namespace: 'guest' } }, { gpuUuid: 'g1' })]),
        foldOf([held(0, BUSY, 'train', { owner })]),
      ],
      ms(1),
    );
    const bill = ({ total }) => [total.cost, total.idleCost, total.unpricedGpuHours].map(seconds);
    expect(jobs[0].owner).toEqual(owner);
    expect(jobs.map(bill)).toEqual([[30, 0, 10]]);
    expect([...namespaces, ...users, ...labels].flatMap(bill)).toEqual([
      30, 30, 0, 30, 0, 0, 30, 0, 0, 30, 0, 0,
    ]);
  });

  test('pods that share a GPU split its hours, known or not, and keep their own owners', () => {
    const shares = [1, 2, 4].map((busy) =>
      shareOf(`j${busy}`, { compute: busy * S }, { heldNs: 10 * S, owner: { pod: `p${busy}` } }),
    );
    const { fleet, jobs } = snapshot([foldOf([at(0, { compute: 7 * S }, { shares })])], ms(1));
    expect(jobs.map(({ total, ranks }) => [total.utilization, ranks[0].owner.pod])).toEqual([
      // They split the 3 s that are unknown by the 9, 8 and 6 s that each has no state for.
      [expect.closeTo(1 / (10 - (3 * 9) / 23), 9), 'p1'],
      [expect.closeTo(2 / (10 - (3 * 8) / 23), 9), 'p2'],
      [expect.closeTo(4 / (10 - (3 * 6) / 23), 9), 'p4'],
    ]);
    expect(seconds(jobs.reduce((sum, { total }) => sum + total.gpuHours, 0))).toBe(10);
    expect(fleet.total.smActivity).toBeNull();
  });

  test('is null for a model without a price', () => {
    const { total } = snapshot([foldOf([at(0, IDLE, { gpuModel: 'T4' })])], ms(1)).fleet;
    expect(total).toMatchObject({ cost: null, idleCost: null, unpricedGpuHours: 10 / 3600 });
  });
});

test('a sort sees the rows that a job has gained since the last one', () => {
  const idle = (job, gpuUuid, seconds) => held(0, { idle: seconds * S }, job, {}, { gpuUuid });
  const index = indexOf([foldOf([idle('a', 'g0', 2), idle('b', 'g1', 3)])]);
  const sort = { by: 'idleGpuHours', period: 'total' };
  const top = () => index.list('job', { sort, offset: 0, limit: 1 }, ms(1)).items[0].job;
  expect(top()).toBe('b');
  index.set(1, foldOf([idle('a', 'g2', 2)]));
  expect(top()).toBe('a');
});

test('a page is that part of a plain sort, for any names', () => {
  const name = fc.string({ unit: fc.constantFrom('a', 'b', '\0', '\x01'), maxLength: 2 });
  const logs = fc.array(fc.tuple(name, name, fc.nat(3), fc.nat(500)), {
    maxLength: 40,
    size: 'max',
  });
  const sorts = fc.record({
    by: fc.constantFrom('gpuHours', 'idleGpuHours', 'utilization'),
    period: fc.constantFrom(...PERIODS),
  });
  const levels = fc.constantFrom('node', 'gpu', 'job');
  fc.assert(
    fc.property(logs, levels, sorts, fc.nat(5), (log, level, sort, offset) => {
      const windows = log.map(([cluster, node, busy, age], i) => {
        const ns = { compute: busy * S, idle: (3 - busy) * S };
        return held(
          age % 2 ? 0 : -age,
          ns,
          node,
          {},
          { cluster, node, gpuUuid: `g${i}`, ...ALWAYS },
        );
      });
      const index = indexOf([0, 1].map((p) => foldOf(windows.filter((_, i) => i % 2 === p))));
      const all = index.list(level, EVERYTHING, ms(1)).items;
      const names = all.map((view) => [view.cluster, view.node ?? view.job]);
      const compare = (a, b) => (a < b ? -1 : Number(a > b));
      expect(names).toEqual(names.toSorted((a, b) => compare(a[0], b[0]) || compare(a[1], b[1])));
      const pairs = new Set(log.map(([cluster, node]) => JSON.stringify([cluster, node])));
      expect(all).toHaveLength(level === 'gpu' ? log.length : pairs.size);

      const value = (view) => view[sort.period][sort.by] ?? -1;
      const sorted = all.toSorted((a, b) => value(b) - value(a));
      const page = index.list(level, { sort, offset, limit: 3 }, ms(1));
      expect(page).toEqual({ count: all.length, items: sorted.slice(offset, offset + 3) });
      expect(index.rows(level, { sort }, ms(1)).map((row) => row.view())).toEqual(sorted);
    }),
    { numRuns: 50 },
  );
});

test('follows a live fold, and a GPU that moves leaves its time with its old node', () => {
  const fold = foldOf([at(0, BUSY)]);
  const index = indexOf([fold]);
  fold.add(at(1, IDLE, { node: 'n1', gpuModel: null }), ms(2));
  const list = (level, filter) => index.list(level, { ...EVERYTHING, filter }, ms(2)).items;
  expect(list('node', { job: 'ignored' })).toMatchObject([
    { node: 'n0', gpus: 0, total: { utilization: 1 } },
    { node: 'n1', gpus: 1, total: { utilization: 0 } },
  ]);
  expect(list('gpu', { node: 'n0' })).toEqual([]);
  expect(list('gpu', { node: 'n1' })).toMatchObject([
    { gpuModel: 'H100', total: { utilization: 0.5 } },
  ]);
});

test('a stream of short jobs stays within the table, and their namespace keeps their time', () => {
  const owner = { namespace: 'ml' };
  const log = Array.from({ length: 9000 }, (_, i) => held(i, BUSY, `j${i}`, { owner }));
  const index = indexOf([foldOf(log)]);
  const list = (level, filter) => index.list(level, { filter, offset: 0, limit: 1 }, ms(9000));
  expect(list('job').count).toBeLessThanOrEqual(8192);
  expect(list('job', { job: 'j8999' }).items).toMatchObject([{ day: { busyNs: `${10 * S}` } }]);
  expect(list('namespace').items[0].total.busyNs).toBe(`${90_000 * S}`);
});

test("kernels add up over partitions, and a job's longest outlast a flood of short ones", () => {
  const timed = (slots, job, name, totalNs, fields) =>
    held(slots, BUSY, job, { kernelTimes: [{ name, launches: 1, totalNs }] }, fields);
  const flood = Array.from({ length: 40 }, (_, i) => timed(i + 1, 'a', `small${i}`, i));
  const index = indexOf([
    foldOf([timed(0, 'a', 'gemm', 500), ...flood]),
    foldOf([
      timed(0, 'a', 'gemm', 100, { gpuUuid: 'g1' }),
      timed(1, 'b', 'conv', 900, { gpuUuid: 'g1' }),
    ]),
  ]);
  const top = (filter) => index.kernels(filter, 2).map(({ name, totalNs }) => `${name} ${totalNs}`);
  expect(top({})).toEqual(['conv 900', 'gemm 600']);
  expect(top({ job: 'a' })).toEqual(['gemm 600', 'small39 39']);
  expect(top({ cluster: 'west' })).toEqual([]);
  expect(index.kernels({ job: 'a' }, 99)).toHaveLength(16);
});

test("evidence is each rank's last minute, and how long it has been idle", () => {
  const device = {
    gpm: { coveredNs: 8 * S, smNs: 2 * S, tensorNs: S },
    throttledNs: { thermal: S },
  };
  const stuck = [{ job: 'a', rank: 1, streamId: 7, kernel: 'spin', sinceSeconds: 1 }];
  const slots = Array.from({ length: 20 }, (_, i) => i);
  const share = { rank: 1, collectiveNs: S, inputWaitNs: 2 };
  const index = indexOf([
    foldOf(slots.map((i) => held(i, i < 5 ? BUSY : IDLE, 'a'))),
    foldOf(slots.map((i) => held(i, BUSY, 'a', share, { gpuUuid: 'g1', device, stuck }))),
  ]);
  const ranks = [
    { rank: 0, idleSeconds: 150, smActivity: null, stuck: [], stateNs: { idle: 60 * S } },
    { idleSeconds: 0, smActivity: 0.25, stuck, collectiveNs: 6 * S, inputWaitNs: 12 },
  ];
  expect([...index.jobEvidence(ms(21))]).toMatchObject([{ job: 'a', ranks }]);
  expect([...index.gpuEvidence(ms(21))]).toMatchObject([
    { gpuUuid: 'g1', jobs: ['a'], busyNs: 60 * S, throttledNs: { thermal: 6 * S, power_cap: 0 } },
  ]);
  expect(index.fleet(ms(21)).total).toMatchObject({ smActivity: 0.25, tensorActivity: 0.125 });
  expect([...index.jobEvidence(ms(40))]).toEqual([]);
});

test.each([3, 20, 200])('a GPU that changed partition %i windows ago reads as one', (slots) => {
  const log = Array.from({ length: 10 + slots }, (_, i) =>
    held(i, BUSY, i < 10 ? 'before' : 'after', {}, { ...ALWAYS, sequence: i }),
  );
  const nowMs = ms(log.length);
  const whole = snapshot([foldOf(log)], nowMs);
  const folds = [foldOf(log.slice(0, 10)), foldOf(log.slice(10))];
  for (const index of [indexOf(folds), indexOf(folds.toReversed())]) {
    const fleet = index.fleet(nowMs);
    expect(fleet).toMatchObject({ gpus: 1, staleGpus: 0, retiredGpus: 0 });
    expect(fleet.total).toEqual(whole.fleet.total);
    expect(fleet.recent.knownNs).toBe(String(Math.min(slots, 6) * 10 * S));
    expect(index.list('gpu', EVERYTHING, nowMs).items).toMatchObject([
      { retired: false, jobs: ['after'], lastEndSeconds: nowMs / 1000 },
    ]);
    expect([...index.gpuEvidence(nowMs)]).toEqual([]);
    expect([...index.gpuEvidence(nowMs + 200_000)]).toMatchObject([{ silentSeconds: 200 }]);
  }
});

test("claiming a job's name does not put its cost in the claimant's namespace", () => {
  const log = [
    held(0, BUSY, 'a', { owner: { namespace: 'real', isJobVerified: true } }),
    held(1, BUSY, 'a', { owner: { namespace: 'claimant' } }),
    held(2, BUSY, 'b', { owner: { namespace: 'claimant' } }),
  ];
  const index = indexOf([foldOf(log)]);
  const jobsOf = (namespace) =>
    index.list('job', { ...EVERYTHING, filter: { namespace } }, ms(3)).items.map(({ job }) => job);
  expect([jobsOf('real'), jobsOf('claimant')]).toEqual([['a'], ['b']]);
});
