import fc from 'fast-check';
import { indexOf, pick, shareOf, snapshot } from '../../test/fleet';
import { HELD_STATES, STATES } from '../states';
import { WINDOW_NS } from '../window';
import { FleetFold } from './fold';
import { fillWindowPart, GPU_COLUMNS, newPart } from './part';
import { Tally } from './read/tally';
import { Sums } from './store/sums';

const S = 1e9;
const NOW_MS = 1_001_000_000;
const sum = (values) => values.reduce((a, b) => a + Number(b), 0);

/** The `slot`th window of a GPU that one job holds. What `ns` leaves out is unknown. */
function windowOf(slot, ns, { job = 'train', rank = 0, ...fields } = {}) {
  const held = pick(HELD_STATES, ns);
  const smWeightedNs = 'smWeightedNs' in fields ? fields.smWeightedNs : held.compute;
  const heldNs = sum(Object.values(held));
  return {
    incarnation: 'a',
    sequence: slot,
    cluster: 'east',
    node: 'n0',
    gpuUuid: 'g0',
    gpuModel: 'H100',
    startSeconds: 1_000_000 + 10 * slot,
    stateNs: { ...pick(STATES, ns), unknown: WINDOW_NS - heldNs - (ns.free ?? 0) },
    smWeightedNs,
    shares: heldNs > 0 ? [{ job, rank, heldNs, stateNs: held, smWeightedNs, kernels: 1 }] : [],
    ...fields,
  };
}

function fold(windows, maxRows) {
  const fleet = new FleetFold(maxRows);
  for (const window of windows) fleet.add(window, NOW_MS);
  const { skipped, evictedRows } = fleet.counts;
  // Counters alone remember the order in which reports came.
  const text = JSON.stringify(snapshot([fleet], NOW_MS), (key, value) =>
    key === 'countersNs' ? undefined : value,
  );
  return { ...JSON.parse(text), stats: { refused: skipped, evictedRows } };
}

const seconds = ({ stateNs }) =>
  Object.fromEntries(
    Object.entries(stateNs).flatMap(([state, ns]) => (ns === '0' ? [] : [[state, ns / S]])),
  );

const cut = fc.oneof(fc.integer({ min: 0, max: WINDOW_NS }), fc.constantFrom(0, WINDOW_NS));
const anyStates = fc.array(cut, { minLength: 6, maxLength: 6 }).map((cuts) => {
  const edges = [0, ...cuts.sort((a, b) => a - b), WINDOW_NS];
  return Object.fromEntries(STATES.map((state, i) => [state, edges[i + 1] - edges[i]]));
});
const shuffled = (items) => fc.shuffledSubarray(items, { minLength: items.length });

test('every view equals a plain sum, whatever the order and the duplicates', () => {
  const logs = fc
    .array(fc.tuple(anyStates, fc.nat(5), fc.nat(2)), { minLength: 1, maxLength: 80, size: 'max' })
    .map((rows) =>
      rows.map(([ns, gpu, job], slot) =>
        windowOf(slot, ns, {
          gpuUuid: `g${gpu}`,
          node: `n${gpu % 3}`,
          cluster: `c${gpu % 2}`,
          job: `j${job}`,
          rank: gpu,
        }),
      ),
    )
    .chain((windows) => fc.tuple(fc.constant(windows), shuffled([...windows, ...windows])));

  fc.assert(
    fc.property(logs, ([windows, log]) => {
      const { fleet, clusters, nodes, gpus, jobs, stats } = fold(log);
      const expectSum = (view, states, parts) =>
        expect(Object.values(view.total.stateNs)).toEqual(
          states.map((state) => String(sum(parts.map((part) => part.stateNs[state])))),
        );
      const within = (view) =>
        windows.filter((window) =>
          ['cluster', 'node', 'gpuUuid'].every(
            (key) => !(key in view) || view[key] === window[key],
          ),
        );
      for (const view of [fleet, ...clusters, ...nodes, ...gpus]) {
        expectSum(view, STATES, within(view));
      }
      for (const { job, cluster, ranks, total } of jobs) {
        for (const view of [{ total }, ...ranks]) {
          const shares = within({ ...view, cluster }).flatMap((window) => window.shares);
          expectSum(
            view,
            HELD_STATES,
            shares.filter((share) => share.job === job),
          );
        }
      }
      const heldNs = windows.flatMap(({ shares }) => shares.map((share) => share.heldNs));
      expect(sum(jobs.map((job) => job.total.heldNs))).toBe(sum(heldNs));
      expect(stats.refused).toEqual({ duplicate: windows.length, overlap: 0 });
    }),
    { numRuns: 40 },
  );
});

test('totals stay exact past 2^53', () => {
  const one = newPart();
  fillWindowPart(one, windowOf(0, { compute: WINDOW_NS - 1, idle: 1 }));
  const sums = new Sums(GPU_COLUMNS);
  for (let i = 0; i < 1_000_002; i++) sums.add(0, one, 1);
  sums.add(0, one, -1);
  const total = new Tally(false);
  total.addRow(sums, null, 0, null);
  const count = 1_000_001n;
  expect(total.usage()).toMatchObject({
    busyNs: String(count * BigInt(WINDOW_NS - 1)),
    knownNs: String(count * BigInt(WINDOW_NS)),
  });
});

describe('SM-weighted utilization, where some windows have no figure', () => {
  const full = (slot) => windowOf(slot, { compute: 10 * S }, { smWeightedNs: 9 * S });
  const blind = (slot, ns) => windowOf(slot, ns, { smWeightedNs: null });
  const ratiosOf = (windows) => {
    const { fleet, jobs } = fold(windows);
    return [fleet.total, jobs[0].total].map((usage) => usage.smWeightedUtilization);
  };

  test("counts a job's idle start, in which NVML saw a moment of work", () => {
    const start = blind(0, { untraced: 1e6, idle: 5 * S - 1e6, free: 5 * S });
    const [fleet, job] = ratiosOf([start, full(1)]);
    expect(fleet).toBeCloseTo(9 / 20, 3);
    expect(job).toBeCloseTo(9 / 15, 3);
  });

  test.each(['untraced', 'compute'])('is not 0 for %s work after an idle window', (state) => {
    const windows = [windowOf(0, { idle: 10 * S }), blind(1, { [state]: 4 * S, idle: 6 * S })];
    expect(ratiosOf(windows)).toEqual([null, null]);
  });

  test('is null for an untraced job beside a traced one, and never above utilization', () => {
    const heldNs = WINDOW_NS;
    const shares = [
      shareOf('big', { compute: 4.8 * S }, { heldNs, smWeightedNs: 9 * S }),
      shareOf('small', { compute: 4.8 * S }, { heldNs, smWeightedNs: 0.1 * S }),
      shareOf('untraced', { untraced: 0.4 * S }, { heldNs, smWeightedNs: 0 }),
    ];
    const ns = { compute: 9.6 * S, untraced: 0.4 * S };
    const { jobs } = fold([windowOf(0, ns, { shares, smWeightedNs: 9.1 * S })]);
    expect(jobs.map(({ total }) => total.smWeightedUtilization)).toEqual([
      0.48,
      expect.closeTo(0.01, 9),
      null,
    ]);
  });

  test('is 0 if nothing ran', () => {
    expect(ratiosOf([blind(0, { idle: 10 * S })])).toEqual([0, 0]);
  });

  test('is the truth if all work fills alike and 80% of it is traced, else null', () => {
    const window = fc.record({
      busySeconds: fc.integer({ min: 0, max: 10 }),
      isTraced: fc.nat(5).map(Boolean),
    });
    const property = fc.property(fc.array(window, { minLength: 1 }), (given) => {
      const windows = given.map(({ busySeconds, isTraced }, slot) => {
        const [busyNs, idle] = [busySeconds * S, (10 - busySeconds) * S];
        return isTraced
          ? windowOf(slot, { compute: busyNs, idle }, { smWeightedNs: busyNs / 4 })
          : blind(slot, { untraced: busyNs, idle });
      });
      const busyOf = (some) => sum(some.map(({ busySeconds }) => busySeconds));
      const isEnough = 5 * busyOf(given.filter(({ isTraced }) => isTraced)) >= 4 * busyOf(given);
      const truth = isEnough ? expect.closeTo(busyOf(given) / 4 / (10 * given.length), 9) : null;
      expect(ratiosOf(windows)).toEqual([truth, truth]);
    });
    fc.assert(property);
  });
});

test("a holder's unknown time is not idle: it is on neither side of its ratios", () => {
  const heldBy = (jobs, ns, gpuUuid) => {
    const fields = { heldNs: WINDOW_NS, smWeightedNs: ns.compute ?? 0 };
    return windowOf(0, ns, { gpuUuid, shares: jobs.map((job) => shareOf(job, ns, fields)) });
  };
  const windows = [
    heldBy(['a-unseen'], {}, 'g0'),
    heldBy(['b-steady'], { compute: 8 * S, idle: 2 * S }, 'g1'),
    heldBy(['c-gap'], { compute: 5 * S }, 'g2'),
    heldBy(['d-shared', 'e-shared'], {}, 'g3'),
  ];
  const figures = fold(windows).jobs.map(({ total }) => [
    total.utilization,
    total.smWeightedUtilization,
    total.unknownNs / S,
  ]);
  expect(figures).toEqual([
    [null, null, 10],
    [0.8, 0.8, 0],
    [1, 1, 5],
    [null, null, 5],
    [null, null, 5],
  ]);

  const fleet = new FleetFold();
  for (const window of windows) fleet.add(window, NOW_MS);
  for (const period of ['recent', 'total']) {
    const query = { sort: { by: 'utilization', period }, offset: 0, limit: 2 };
    const { items } = indexOf([fleet]).list('job', query, NOW_MS);
    expect(items.map(({ job }) => job)).toEqual(['c-gap', 'b-steady']);
  }
});

test('ratios leave out what is not known, and are null when nothing is', () => {
  const { fleet, jobs } = fold([
    windowOf(0, { compute: 3.5 * S, idle: 2 * S, free: 4 * S }, { smWeightedNs: 1.75 * S }),
    windowOf(1, { transfer: S / 4, untraced: S / 4 }, { smWeightedNs: null }),
  ]);
  expect(fleet.total).toMatchObject({ utilization: 0.4, smWeightedUtilization: 0.2 });
  expect(jobs[0].total).toMatchObject({ utilization: 4 / 6, smWeightedUtilization: 2 / 6 });
  expect(jobs[0].total).toMatchObject({ idleGpuSeconds: 2, kernels: 2 });
  for (const log of [[], [windowOf(0, {})]]) {
    expect(fold(log).fleet.total).toMatchObject({ utilization: null, smWeightedUtilization: null });
  }
});

test("recent figures cover each GPU's own last minute, until it goes silent", () => {
  const fleet = new FleetFold();
  for (let slot = 0; slot < 20; slot++) {
    fleet.add(windowOf(slot, slot < 15 ? { idle: 10 * S } : { compute: 10 * S }), NOW_MS + 60_000);
  }
  fleet.add(
    windowOf(0, { transfer: S }, { gpuUuid: 'old', startSeconds: 10, job: 'replay' }),
    NOW_MS,
  );

  expect(seconds(snapshot([fleet], NOW_MS + 60_000).fleet.recent)).toEqual({
    compute: 50,
    idle: 10,
    transfer: 1,
    unknown: 9,
  });
  const later = snapshot([fleet], NOW_MS + 121_000);
  expect(later.fleet).toMatchObject({ gpus: 2, staleGpus: 1, recent: { utilization: 5 / 6 } });
  expect(later.jobs[0]).toMatchObject({
    job: 'replay',
    stale: true,
    recent: { utilization: null },
    total: { utilization: 1 },
  });
});

describe('two agents that report the same ten seconds', () => {
  const both = (a, b) => fold([windowOf(0, a), windowOf(0, b, { incarnation: 'b', job: 'other' })]);

  test.each([
    ['a restart', { compute: 4 }, { idle: 5 }, { compute: 4, idle: 5, unknown: 1 }, 0],
    ['sidecars', { compute: 3, idle: 7 }, { compute: 4, idle: 6 }, { compute: 7, idle: 3 }, 10],
    ['too much work', { compute: 10 }, { transfer: 10 }, { compute: 5, transfer: 5 }, 10],
    ['a holder', { free: 10 }, { compute: 1, idle: 9 }, { compute: 1, idle: 9 }, 10],
    [
      "seeing each other's work",
      { compute: 3, untraced: 4, idle: 3 },
      { compute: 4, untraced: 3, idle: 3 },
      { compute: 7, idle: 3 },
      10,
    ],
  ])('%s', (_, a, b, expected, estimatedSeconds) => {
    const ns = (states) => Object.fromEntries(Object.entries(states).map(([k, s]) => [k, s * S]));
    const { total } = both(ns(a), ns(b)).fleet;
    expect(seconds(total)).toEqual(expected);
    expect(total.estimatedNs / S).toBe(estimatedSeconds);
  });

  test("estimates of the whole GPU don't add up", () => {
    const coverage = { tracedNs: S, pausedNs: 9 * S };
    const reports = ['a', 'b'].map((job) =>
      windowOf(0, { compute: 6 * S, idle: 4 * S }, { incarnation: job, job, coverage }),
    );
    const { fleet, jobs } = fold(reports);
    expect(fleet.total).toMatchObject({ utilization: 0.6, coverage: 0.1 });
    expect(jobs.map(({ total }) => total.utilization)).toEqual([0.3, 0.3]);
  });

  test('always make ten seconds, which the jobs share exactly, in any order', () => {
    const logs = fc
      .array(fc.tuple(anyStates, fc.nat(2)), { minLength: 2, maxLength: 4 })
      .map((rows) =>
        rows.map(([ns, job], i) => windowOf(0, ns, { incarnation: `${i}`, job: `${job}` })),
      )
      .chain((windows) => fc.tuple(fc.constant(windows), shuffled(windows)));
    fc.assert(
      fc.property(logs, ([log, reordered]) => {
        const result = fold(log);
        const { stateNs } = result.fleet.total;
        expect(sum(Object.values(stateNs))).toBe(WINDOW_NS);
        expect(Math.min(...Object.values(stateNs))).toBeGreaterThanOrEqual(0);
        for (const state of HELD_STATES) {
          expect(sum(result.jobs.map((job) => job.total.stateNs[state]))).toBe(+stateNs[state]);
        }
        for (const { total } of result.jobs) expect(total.utilization).toBeLessThanOrEqual(1);
        expect(fold(reordered)).toEqual(result);
      }),
    );
  });

  test('a report too late to combine is refused, but one that fills a gap counts', () => {
    const busy = { compute: 10 * S };
    const log = Array.from({ length: 30 }, (_, i) => windowOf(i + 1, busy));
    const late = [0, 1].map((slot) => windowOf(slot, busy, { incarnation: 'b' }));
    const { fleet, stats } = fold([...log, ...late]);
    expect(seconds(fleet.total)).toEqual({ compute: 310 });
    expect(stats.refused.overlap).toBe(1);
  });
});

test("a forgotten incarnation's duplicates still do not count", () => {
  const log = Array.from({ length: 40 }, (_, i) =>
    windowOf(i, { idle: 10 * S }, { incarnation: `${i}` }),
  );
  expect(seconds(fold([...log, ...log]).fleet.total)).toEqual({ idle: 400 });
});

test('a full table forgets its stalest rows, and the fleet keeps their time', () => {
  const log = ['a', 'b', 'c'].map((job, slot) => windowOf(slot, { compute: S }, { job }));
  const second = windowOf(0, { compute: S }, { job: 'a', incarnation: 'b' });
  const { fleet, jobs, stats } = fold([...log, second], 2);
  expect(jobs.map(({ job, total }) => [job, seconds(total)])).toEqual([
    ['a', { compute: 2 }],
    ['c', { compute: 1 }],
  ]);
  expect(seconds(fleet.total).compute).toBe(4);
  expect(stats.evictedRows).toBe(4);
});
