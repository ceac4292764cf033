import { UNKNOWN_STREAM } from '@warpwatch/records';
import { kernelBatch, testGpu, testProcess } from '@warpwatch/records/testing';
import { BlindSpots } from './blind-spots';
import { withOwnBudget } from './orders';

const [process, gpu] = [testProcess(), testGpu()];
const at = (seconds) => BigInt(seconds * 1e9);

/** The seconds that get a gap, when NVML reads `sample` for each of the first six. */
function gapsAfter(first, sample = {}) {
  const gaps = [];
  const spots = new BlindSpots(
    {
      push: (it) =>
        it.reason === 'unexplained' && gaps.push([it.atNs, it.endNs].map((ns) => Number(ns) / 1e9)),
    },
    {},
  );
  for (const event of [{ type: 'hold', process, gpu, atNs: 0n }, ...first]) spots.push(event);
  for (let second = 0; second < 6; second++) {
    const time = { atNs: at(second), endNs: at(second + 1) };
    spots.push({
      type: 'sample',
      process,
      gpu,
      ...time,
      busyPercent: 100,
      processCount: 1,
      ...sample,
    });
    spots.push({ type: 'progress', process, atNs: at(second + 1) });
  }
  return gaps;
}

test('a GPU that stays busy after its last record, or its last pause, is not idle', () => {
  const kernel = kernelBatch({ process, gpu, baseNs: 0n }, [{}, { startNs: 0, durationNs: 2e9 }]);
  expect(gapsAfter([kernel])).toEqual([
    [4, 5],
    [5, 6],
  ]);
  const pause = { type: 'gap', process, atNs: 0n, endNs: at(3), lostRecords: 0, reason: 'sampled' };
  expect(gapsAfter([pause])).toEqual([[5, 6]]);
});

test('an idle GPU, another process or a stall explains it', () => {
  expect(gapsAfter([], { busyPercent: 3 })).toEqual([]);
  expect(gapsAfter([], { processCount: 2 })).toEqual([]);
  expect(gapsAfter([{ type: 'stall', process, gpu, atNs: 0n, streamId: 7 }])).toEqual([]);
});

const kernelAt = (second, on = gpu) =>
  kernelBatch({ process, gpu: on, baseNs: at(second) }, [{ startNs: 0, durationNs: 1000 }]);

/**
 * What is added to 100 s of a full GPU whose last kernel came at 10 s, in a pause that lasts from
 * then on. `changeAt` gives a second's other `reason`, `sample` or `events`.
 */
function addedTo(changeAt = () => ({}), orders = {}) {
  const [given, added] = [new Set(), []];
  let now = 0;
  const push = (it) => given.has(it) || added.push({ ...it, toldAt: now });
  const spots = new BlindSpots({ push }, orders);
  const give = (event) => given.add(event) && spots.push(event);
  give({ type: 'hold', process, gpu, atNs: 0n });
  for (; now < 100; now++) {
    const { reason = 'sampled', sample, events = [], isWithheld } = changeAt(now) ?? {};
    const time = { atNs: at(now), endNs: at(now + 1) };
    if (now <= 10) give(kernelAt(now));
    events.forEach(give);
    if (now >= 10 && reason) give({ type: 'gap', process, ...time, lostRecords: 0, reason });
    give({ type: 'sample', process, gpu, ...time, busyPercent: 99, processCount: 1, ...sample });
    if (!isWithheld) give({ type: 'progress', process, atNs: time.endNs });
  }
  return added;
}

const stallsOf = (...args) => addedTo(...args).filter(({ type }) => type !== 'gap');
const from = (first, change) => (second) => (second >= first ? change : null);
const once = (when, change) => (second) => (second === when ? change : null);
const claimed = (budget) => new Map([['WARPWATCH_BUDGET', budget]]);
const hang = { type: 'stall', gpu, ...UNKNOWN_STREAM, isStuck: true, atNs: at(10) + 1000n };

test('a long kernel that is not the last row of its batch explains its time', () => {
  const rows = [{ startNs: 0, durationNs: 20e9 }, {}];
  const events = [kernelBatch({ process, gpu, baseNs: at(10) }, rows)];
  const added = addedTo((second) => ({
    reason: null,
    isWithheld: second >= 10 && second < 30,
    events: second === 30 ? events : [],
    sample: second >= 30 && { busyPercent: 0 },
  }));
  expect(added).toEqual([]);
});

test.each([
  ['by default', {}, 40],
  ['as ordered', { stall: 5, budget: 10 }, 15],
  ["by the process's own budget", withOwnBudget({ budget: 10 }, claimed('0.5%')), 61],
  ['by the default for a malformed one', withOwnBudget({ budget: 0.1 }, claimed('1e-3')), 40],
  ['but not while a small budget could still be pausing', { stall: 5, budget: 0.5 }, 61],
])('a kernel from a pause is stuck after the stall time, %s', (_, orders, toldAt) => {
  expect(addedTo(undefined, orders)).toMatchObject([{ ...hang, toldAt }]);
});

test('it is stuck too if work on another stream or GPU has ended the pause', () => {
  const other = testGpu({ device: 1 });
  const changeAt = (second) => ({
    reason: second > 10 ? null : 'sampled',
    events: [second === 0 ? { type: 'hold', gpu: other, atNs: 0n } : kernelAt(second, other)],
  });
  expect(stallsOf(changeAt)).toMatchObject([{ ...hang, toldAt: 40 }]);
});

const named = { type: 'stall', process, gpu, atNs: at(10), streamId: 7 };

test.each([
  ['a record', { events: [kernelAt(80)] }],
  ['an idle sample', { sample: { busyPercent: 0 } }],
  ['a second process', { sample: { processCount: 2 } }],
  ["a profiler's turn", { reason: 'yielded' }],
  ['a named stall', { events: [named] }],
])('%s ends it', (_, change) => {
  const resume = { type: 'resume', gpu, streamId: hang.streamId, atNs: at(80) };
  expect(stallsOf(once(80, change))).toMatchObject([hang, resume]);
});

test.each([
  ['standby', from(20, { reason: 'standby' })],
  ["a profiler's turn", from(20, { reason: 'yielded' })],
  ['a profiler that was not noticed', from(0, { reason: null })],
  ['lost records', (second) => second % 20 === 0 && { reason: 'ring_full' }],
  ['a shared GPU', from(0, { sample: { processCount: 2 } })],
  ['a GPU that may be shared', from(0, { sample: { processCount: null } })],
  ['a GPU that is not full', from(0, { sample: { busyPercent: 90 } })],
  ['rare bursts', (second) => second % 25 === 0 && { events: [kernelAt(second)] }],
  ['a kernel with a name', once(20, { events: [named] })],
  [
    'work that began after the pause',
    (second) => ({ reason: second < 12 && 'sampled', sample: second < 20 && { busyPercent: 0 } }),
  ],
])('%s is no hang', (_, changeAt) => {
  expect(stallsOf(changeAt)).toEqual([]);
});

test('kernels that outlast every burst are no hang, while another GPU keeps the bursts coming', () => {
  const other = testGpu({ device: 1 });
  const changeAt = (second) => ({
    events: [second === 0 ? { type: 'hold', gpu: other, atNs: 0n } : kernelAt(second, other)],
  });
  expect(stallsOf(changeAt)).toEqual([]);
});

test('time without samples does not count towards a hang', () => {
  const changeAt = (second) => second >= 12 && second < 80 && { sample: { gpu: null } };
  expect(stallsOf(changeAt)).toEqual([]);
});
