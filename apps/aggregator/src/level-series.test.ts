import { FleetFold, fleetFolds, FleetIndex } from '@warpwatch/ledger';
import fc from 'fast-check';
import { endMs, windowOf } from '../test/windows';
import { LevelSeries } from './level-series';

function setUp() {
  const fold = fleetFolds.create();
  const index = new FleetIndex(() => null);
  index.set(0, fold);
  const add = (slot, computeNs, fields) => fold.add(windowOf(slot, computeNs, fields), endMs(slot));
  const work = (slot, computeNs, job) => add(slot, computeNs, { job, gpuUuid: job });
  /** Seconds by the series' identity. */
  function scrape(series, slot, state = 'compute') {
    const { views, overflow } = series.read(index, endMs(slot));
    const own = views.map(({ job, countersNs }) => [job, Number(countersNs[state]) / 1e9]);
    const rest = overflow && [overflow.sinceMs, Number(overflow.countersNs.get(state)) / 1e9];
    return Object.fromEntries(rest ? [...own, rest] : own);
  }
  return { add, work, scrape };
}

test('rows past the cap share one series, until a stale row makes room', () => {
  const { work, scrape } = setUp();
  const series = new LevelSeries('job', 2);
  const overflow = endMs(0);
  for (const job of 'abcd') work(0, 1e9, job);
  expect(scrape(series, 0)).toEqual({ a: 1, b: 1, [overflow]: 2 });

  for (const job of 'bcd') work(20, 3e9, job);
  expect(scrape(series, 20)).toEqual({ b: 4, c: 4, [overflow]: 8 });
});

test('a counter waits, and does not fall, when a second report lowers a total', () => {
  const { add, scrape } = setUp();
  const series = new LevelSeries('job', 1);
  add(0, 2e9);
  expect(scrape(series, 0, 'idle')).toEqual({ train: 8 });
  add(0, 5e9, { incarnation: 'b' });
  expect(scrape(series, 0, 'idle')).toEqual({ train: 8 });
  add(1, 0);
  expect(scrape(series, 1, 'idle')).toEqual({ train: 13 });
});

test('no series falls through changes of exporter, and one exporter loses no growth', () => {
  const step = fc.record({
    jobs: fc.subarray([...'abcdef']),
    slots: fc.constantFrom(1, 20),
    isNewExporter: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
      const { work, scrape } = setUp();
      const highest = {};
      let [series, last, slot] = [null, null, 0];
      for (const job of 'abcdef') work(slot, 1e9, job);
      for (const { jobs, slots, isNewExporter } of steps) {
        if (isNewExporter || !series) [series, last] = [new LevelSeries('job', 2), null];
        slot += slots;
        for (const job of jobs) work(slot, 1e9, job);
        const now = scrape(series, slot);
        expect(Object.keys(now)).toHaveLength(3);
        let growth = 0;
        for (const [name, seconds] of Object.entries(now)) {
          expect(seconds).toBeGreaterThanOrEqual(highest[name] ?? 0);
          highest[name] = seconds;
          growth += seconds - (last?.[name] ?? seconds);
        }
        if (last) expect(growth).toBe(jobs.length);
        last = now;
      }
    }),
    { numRuns: 50 },
  );
});

test('a counter does not fall when one partition forgets its part of a job', () => {
  const [small, other] = [new FleetFold(10), fleetFolds.create()];
  const index = new FleetIndex(() => null);
  [small, other].forEach((fold, partition) => index.set(partition, fold));
  const series = new LevelSeries('job', 100);
  const work = (fold, slot, fields) => fold.add(windowOf(slot, 1e9, fields), endMs(slot));
  function secondsAt(slot) {
    const train = series.read(index, endMs(slot)).views.find(({ job }) => job === 'train');
    return [train.total.stateNs.compute / 1e9, train.countersNs.compute / 1e9];
  }

  work(small, 0, {});
  work(other, 0, { gpuUuid: 'GPU-1' });
  expect(secondsAt(0)).toEqual([2, 2]);
  for (let slot = 1; slot <= 10; slot++) work(small, slot, { job: `next-${slot}` });
  expect(secondsAt(10)).toEqual([1, 2]);
  work(other, 11, { gpuUuid: 'GPU-1' });
  expect(secondsAt(11)).toEqual([2, 3]);
});
