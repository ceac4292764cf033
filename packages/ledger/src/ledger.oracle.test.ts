import { bruteForce, bruteForceWindows } from '@warpwatch/testing';
import fc from 'fast-check';
import { anyReadings } from '../test/readings';
import { sampledScenario, scenario } from '../test/scenarios';
import { Ledger } from './ledger';
import { HELD_STATES, TRACED_STATES } from './states';
import { WINDOW_NS, type GpuWindow } from './window';

const LABELS = { incarnation: 'i', cluster: 'c', node: 'n' };

const sum = (values) => values.reduce((a, b) => a + b, 0);

function expectBalanced(
  { stateNs, smWeightedNs, shares }: GpuWindow,
  unchargedNs = 0,
  toleranceNs = 0,
) {
  const parts = shares.flatMap((s) => [...Object.values(s.stateNs), s.smWeightedNs ?? 0]);
  const figures = [...Object.values(stateNs), ...parts];
  expect(figures.filter((ns) => !Number.isInteger(ns) || ns < 0)).toEqual([]);
  expect(sum(Object.values(stateNs))).toBe(WINDOW_NS);
  for (const state of HELD_STATES) {
    const restNs = stateNs[state] - sum(shares.map((share) => share.stateNs[state]));
    if (state !== 'untraced' || unchargedNs === 0) expect(restNs).toBe(0);
    else expect(Math.abs(restNs - unchargedNs)).toBeLessThanOrEqual(toleranceNs);
  }
  expect(sum(shares.map((share) => share.smWeightedNs))).toBe(smWeightedNs ?? 0);
  for (const share of shares) {
    expect(share.heldNs).toBeGreaterThanOrEqual(sum(Object.values(share.stateNs)));
  }
}

function coverageOf({ heldNs, pausedNs }) {
  return pausedNs > 0 ? { tracedNs: heldNs - pausedNs, pausedNs } : undefined;
}

const worstErrorNs = (actual, expected) =>
  Math.max(...Object.keys(expected).map((state) => Math.abs(actual[state] - expected[state])));

/** The ledger rounds each estimate to whole nanoseconds, which `toleranceNs` allows for. */
function expectSame(
  window: GpuWindow,
  expected: ReturnType<typeof bruteForceWindows>[number],
  toleranceNs: number,
) {
  expectBalanced(window, expected.unchargedNs, toleranceNs);
  expect(worstErrorNs(window.stateNs, expected.stateNs)).toBeLessThanOrEqual(toleranceNs);
  expect(window.stateNs).toMatchObject({ unknown: expected.stateNs.unknown, free: 0 });
  expect(window.coverage).toEqual(coverageOf(expected));
  expect(window.smWeightedNs === null).toBe(expected.smWeightedNs === null);
  expect(Math.abs(window.smWeightedNs! - expected.smWeightedNs!)).toBeLessThan(0.501 + toleranceNs);
  expect(window.shares).toHaveLength(expected.shares.length);
  for (const truth of expected.shares) {
    const { job, rank, heldNs, kernels, stateNs, smWeightedNs } = truth;
    const share = window.shares.find((s) => s.job === job && s.rank === rank)!;
    expect([share.heldNs, share.kernels, share.coverage]).toEqual([
      heldNs,
      kernels,
      coverageOf(truth),
    ]);
    expect(share.collectiveNs ?? 0).toBe(truth.collectiveNs);
    expect(worstErrorNs(share.stateNs, stateNs)).toBeLessThan(1 + toleranceNs);
    if (window.smWeightedNs === null) expect(share.smWeightedNs).toBeNull();
    else expect(Math.abs(share.smWeightedNs! - smWeightedNs)).toBeLessThan(1.5 + toleranceNs);
  }
}

function run(ledger: Ledger, events, collectEvery: number): GpuWindow[] {
  const windows = events.flatMap((event, i) => {
    ledger.push(event);
    // A GPU does not wait for a process that has yet to attach, or so far holds only another GPU.
    const arriving = event.type === 'attach' || event.type === 'hold';
    return !arriving && i % collectEvery === 0 ? ledger.collect() : [];
  });
  return [...windows, ...ledger.finish()];
}

test.each([
  ['fully traced', scenario, 0, 300],
  ['sampled', sampledScenario, 50, 100],
])(
  '%s, it gives what a brute-force count gives, whenever it compacts and collects',
  (_, scenario, toleranceNs, numRuns) => {
    const compactAt = fc.constantFrom(0, 1e6);
    const collectEvery = fc.constantFrom(1, 7, 1000);
    fc.assert(
      fc.property(scenario, compactAt, collectEvery, ({ events, truth, records }, at, every) => {
        const ledger = new Ledger({ ...LABELS, backlogLimits: { compactAt: at, max: 1e6 } });
        const windows = run(ledger, events, every);
        for (const [uuid, gpu] of truth) {
          const actual = windows.filter(({ gpuUuid }) => gpuUuid === uuid);
          const expected = bruteForceWindows(gpu);
          expect(actual.map((w) => [w.sequence, w.startSeconds])).toEqual(
            expected.map((w, i) => [i, w.startSeconds]),
          );
          actual.forEach((window, i) => expectSame(window, expected[i], toleranceNs));
        }
        const nothingElse = { late: 0, invalid: 0, queued: 0 };
        expect(ledger.stats).toEqual({ recordsIn: records, folded: records, ...nothingElse });
      }),
      { numRuns },
    );
  },
);

test('short of memory, it stays balanced and never overstates busy or idle time', () => {
  fc.assert(
    fc.property(scenario, fc.integer({ min: 150, max: 400 }), ({ events, truth, records }, max) => {
      const ledger = new Ledger({ ...LABELS, backlogLimits: { compactAt: 0, max } });
      const windows = run(ledger, events, 5);
      const { folded, late, invalid, queued } = ledger.stats;
      expect([folded + late + invalid, queued]).toEqual([records, 0]);
      for (const window of windows) {
        expectBalanced(window);
        const startNs = BigInt(window.startSeconds) * 10n ** 9n;
        const range = { startNs, endNs: startNs + BigInt(WINDOW_NS) };
        const { compute, idle, unknown } = bruteForce(truth.get(window.gpuUuid)!, range).stateNs;
        expect(window.stateNs.compute).toBeLessThanOrEqual(compute);
        // A refused record's end is not believed, so its gap stops at the next progress.
        if (invalid === 0) expect(window.stateNs.idle).toBeLessThanOrEqual(idle + unknown);
      }
    }),
  );
});

test.each([
  ['fully traced', scenario],
  ['sampled', sampledScenario],
])('%s, whatever the readings say, windows add up and traced time is kept', (name, scenario) => {
  fc.assert(
    fc.property(scenario, anyReadings, fc.constantFrom(0, 1e6), ({ events }, readings, at) => {
      const options = { ...LABELS, backlogLimits: { compactAt: at, max: 1e6 } };
      const ledger = new Ledger(options);
      for (const reading of readings) ledger.observe(reading);
      const windows = run(ledger, events, 7);
      for (const { stateNs, shares, coverage } of windows) {
        const figures = [
          stateNs,
          coverage ?? {},
          ...shares.flatMap((s) => [s.stateNs, s.coverage ?? {}]),
        ];
        expect(
          figures.flatMap(Object.values).filter((ns) => !Number.isInteger(ns) || ns < 0),
        ).toEqual([]);
        expect(sum(Object.values(stateNs))).toBe(WINDOW_NS);
        expect(sum(Object.values(coverage ?? {}))).toBeLessThanOrEqual(WINDOW_NS - stateNs.free);
        for (const state of HELD_STATES) {
          expect(sum(shares.map((s) => s.stateNs[state]))).toBeLessThanOrEqual(stateNs[state]);
        }
        for (const { heldNs, stateNs } of shares) {
          expect(heldNs).toBeGreaterThanOrEqual(sum(Object.values(stateNs)));
          expect(heldNs).toBeLessThanOrEqual(WINDOW_NS);
        }
      }
      // Between bursts, these states are estimates, which readings refine.
      if (name === 'sampled') return;
      const traced = (all: GpuWindow[]) =>
        all
          .map((w) => [w.gpuUuid, w.startSeconds, ...TRACED_STATES.map((s) => w.stateNs[s])].join())
          .filter((line) => !line.endsWith(',0,0,0'))
          .sort();
      expect(traced(windows)).toEqual(traced(run(new Ledger(options), events, 7)));
    }),
    { numRuns: 40 },
  );
});
