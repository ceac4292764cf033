import { Schedule } from './schedule';

/** When it is next due, while messages keep coming or after they have stopped. */
function dueMs(schedule, quietMs = 0) {
  let nowMs = 0;
  while (!schedule.isDue(nowMs, quietMs)) nowMs += 100;
  return nowMs;
}

function after(roundCostMs, phase = 0) {
  const schedule = new Schedule(10_000, phase, 0);
  schedule.wrote(0, roundCostMs, true);
  return schedule;
}

test('the first comes at the end of the log, or at its slot in a backlog', () => {
  expect(dueMs(new Schedule(10_000, 0, 0))).toBe(0);
  expect(dueMs(new Schedule(10_000, 0, 0), null)).toBe(10_000);
});

test('partitions take turns', () => {
  expect([0.25, 0.5, 0].map((phase) => dueMs(after(1, phase)))).toEqual([2500, 5000, 10_000]);
});

test('a quiet log brings only a cheap one forward', () => {
  expect([1, 100, 500].map((costMs) => dueMs(after(costMs), 500))).toEqual([1000, 5000, 10_000]);
});

test('costly ones come later, up to three intervals', () => {
  expect([2000, 1e6].map((costMs) => dueMs(after(costMs)))).toEqual([20_000, 30_000]);
});

test('costly ones take turns over their whole period', () => {
  expect([0.25, 0.5].map((phase) => dueMs(after(1e6, phase)))).toEqual([7500, 15_000]);
});

test('in the first backlog they come at every interval, whatever they cost', () => {
  const schedule = new Schedule(10_000, 0, 0);
  schedule.wrote(0, 1e6, false);
  expect(dueMs(schedule, null)).toBe(10_000);
});
