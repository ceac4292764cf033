import { fakeGpu, fakeKernel, ROW_NUMBER } from '@warpwatch/testing';
import { MS, rowsOf, traceScript } from '../test/harness';

const FIRST_NS = 50 * MS;
const RUN_NS = 4000 * MS;
const PERIOD_NS = 50_000;
const LAUNCHED = RUN_NS / PERIOD_NS;

/** Kernels at a steady pace, each its own launch. */
function stream(count, firstNs, durationNs) {
  const kernel = fakeKernel(firstNs, firstNs + durationNs, { CORRELATION_ID: ROW_NUMBER });
  return `stream ${count} ${PERIOD_NS} ${kernel}`;
}

async function trace(script, budget) {
  const run = await traceScript([fakeGpu(), ...script], { WARPWATCH_BUDGET: budget });
  const pauses = run.ofType('gap').map(({ reason, atNs, endNs }) => {
    expect(reason).toBe('sampled');
    return [Number(atNs - run.originNs), Number(endNs - run.originNs)];
  });
  return { rows: rowsOf(run), pauses, stdout: run.result.stdout };
}

const traceSteady = (durationNs, budget) =>
  trace([stream(LAUNCHED, FIRST_NS, durationNs), `until ${FIRST_NS + RUN_NS}`], budget);

/** How many kernels, of so many that were due from `FIRST_NS` on, are both or neither seen and paused. */
function countHidden({ rows, pauses, stdout }, launched) {
  const seen = new Set(rows.map(({ startNs }) => startNs));
  const delays = [...stdout.matchAll(/^late (\d+) (\d+)$/gm)];
  const delayNsByDueNs = new Map(delays.map(([, dueNs, delayNs]) => [+dueNs, +delayNs]));
  let [hidden, lateNs] = [0, 0];
  for (let dueNs = FIRST_NS; dueNs < FIRST_NS + launched * PERIOD_NS; dueNs += PERIOD_NS) {
    lateNs += delayNsByDueNs.get(dueNs) ?? 0;
    const startNs = dueNs + lateNs;
    const isPaused = pauses.some(([fromNs, toNs]) => fromNs <= startNs && startNs < toNs);
    if (seen.has(startNs) === isPaused) hidden++;
  }
  return hidden;
}

// At 20,000 a second, the GPU's part of the cost is 0.6%, and the host's 16%.
test('a job that keeps the GPU waiting is traced in bursts, and no kernel is unaccounted for', async () => {
  const run = await traceSteady(20_000, '3');
  const { rows, pauses } = run;
  // The budget of the run and the allowance, 210 ms, pays for 25,301 kernels. A burst overruns a little.
  expect(rows.length).toBeGreaterThan(10_000);
  expect(rows.length).toBeLessThan(LAUNCHED / 2);
  expect(new Set(rows.map(({ durationNs }) => durationNs))).toEqual(new Set([20_000]));

  expect(countHidden(run, LAUNCHED)).toBe(0);
  const bursts = pauses.filter(([fromNs], i) => fromNs !== pauses[i - 1]?.[1]);
  expect(bursts.length).toBeGreaterThan(1);
});

test('no kernel is unaccounted for when the launching thread is held up as a burst ends', async () => {
  // The first 200 overspend the budget, and the rest are due long before they are launched.
  const [early, late] = [FIRST_NS, FIRST_NS + 10 * MS].map((atNs) => stream(200, atNs, 20_000));
  const run = await trace(
    [early, `until ${500 * MS}`, late, `until ${FIRST_NS + 20 * MS}`],
    '0.01',
  );
  expect(run.rows.length).toBeGreaterThan(0);
  expect(run.rows.length).toBeLessThanOrEqual(200);
  expect(countHidden(run, 400)).toBe(0);
});

test.each([
  ['a GPU-bound job', 49_000, '1'],
  ['any job with no budget', 20_000, 'off'],
])('%s is traced whole', async (_, durationNs, budget) => {
  const { rows, pauses } = await traceSteady(durationNs, budget);
  expect([rows.length, pauses]).toEqual([LAUNCHED, []]);
});
