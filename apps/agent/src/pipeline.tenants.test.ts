// A process that makes up GPUs and names, beside a neighbour that comes later.
import { InProcessBus } from '@warpwatch/bus';
import { fleetFolds, Ledger } from '@warpwatch/ledger';
import { kernelBatch, testGpu, testProcess } from '@warpwatch/records/testing';
import {
  COLLECTOR_PATH,
  eventually,
  FAKE_APP,
  fakeGpu,
  fakeKernel,
  fakeScript,
  NATIVE_FOLDER,
  runProgram,
  scratchPaths,
} from '@warpwatch/testing';
import { Accountant } from './accountant';
import { startAgent } from './agent';

const scratchFile = scratchPaths(afterAll);
const range = (length) => Array.from({ length }, (_, i) => i);
const at = (seconds) => BigInt(1_700_000_000 + seconds) * 10n ** 9n;
const pointsOf = (sources, name) =>
  sources.flatMap((source) => [...source.points()]).filter(({ metric }) => metric.name === name);

afterEach(() => jest.useRealTimers());

test("a flood of kernel names overflows alone, and the neighbour's are kept", async () => {
  const socketPath = scratchFile('agent.sock');
  const publisher = new InProcessBus();
  publisher.subscribe(() => {});
  let exits = 0;
  const agent = await startAgent({
    ...{ node: 'n', cluster: 'c', version: '0', otlpUrl: undefined, spanBudget: 'none' },
    ...{ socketPath, nativeFolder: NATIVE_FOLDER, orders: {}, publisher },
    sink: { push: ({ type }) => (exits += Number(type === 'exit')) },
    warn() {},
  });
  const run = async (job, gpus) => {
    const lines = range(gpus).flatMap((device) => [
      fakeGpu(device),
      ...range(200).map((i) => fakeKernel(1, 2, { NAME: `step_${i}_x`, DEVICE_ID: device })),
    ]);
    const env = {
      ...{ CUDA_INJECTION64_PATH: COLLECTOR_PATH, WARPWATCH_SOCKET: socketPath },
      ...{ WARPWATCH_LEVEL: 'kernels', WARPWATCH_JOB: job },
    };
    const before = exits;
    await runProgram([FAKE_APP], { input: fakeScript(...lines), env });
    await eventually(() => exits > before);
    const points = pointsOf(agent.sources, 'gpu.kernel.duration').filter(
      ({ attributes }) => attributes['gpu.job.name'] === job,
    );
    return {
      names: points.filter(({ attributes }) => attributes['gpu.kernel.name'] !== '(other)').length,
      kernels: points.flatMap(({ value }) => value.counts).reduce((a, b) => a + b),
    };
  };
  try {
    expect(await run('flood', 30)).toEqual({ names: 2000, kernels: 6000 });
    expect(await run('neighbour', 2)).toEqual({ names: 400, kernels: 400 });
  } finally {
    await agent.close();
  }
});

/** A process that runs a kernel for a second on each GPU. */
function work(ledger, uuids, seconds) {
  const process = testProcess();
  ledger.push({ type: 'attach', process, atNs: at(seconds) });
  for (const [device, uuid] of uuids.entries()) {
    const origin = { process, gpu: testGpu({ device, uuid }) };
    ledger.push({ type: 'hold', ...origin, atNs: at(seconds) });
    ledger.push(kernelBatch({ ...origin, baseNs: at(seconds) }, [{ durationNs: 1e9 }]));
  }
  ledger.push({ type: 'exit', process, atNs: at(seconds + 1) });
}

test('GPUs that were made up over time cost a real one neither windows nor series', () => {
  jest.useFakeTimers();
  const fleet = fleetFolds.create();
  const real = [];
  const publish = (windows) => {
    for (const window of windows) fleet.add(window, (window.startSeconds + 10) * 1000);
    real.push(...windows.filter(({ gpuUuid }) => gpuUuid.startsWith('real')));
  };
  const stats = { in: 0, delivered: 0, dropped: 0, queued: 0 };
  const accountant = new Accountant('c', { publish, stats });
  const ledger = accountant.open('n');
  const round = (i, uuids) => {
    jest.advanceTimersByTime(300_000);
    work(ledger, uuids, 300 * i);
    ledger.publishDue(at(300 * i + 20));
  };
  round(0, ['real-0']);
  for (const i of range(9)) {
    const madeUp = range(512).map((id) => `made-up-${i}-${id}`);
    round(i + 1, madeUp);
  }
  round(10, ['real-0', 'real-1']);

  expect(real.map(({ stateNs }) => stateNs.compute)).toEqual([1e9, 1e9, 1e9]);
  expect(fleet.counts.counted).toBe(9 * 512 + 3);
  expect(Object.values(fleet.counts.skipped).filter((count) => count > 0)).toEqual([]);
  const ids = new Set([...accountant.points()].map(({ attributes }) => attributes['hw.id']));
  expect([ids.has('real-0'), ids.has('real-1'), ids.has('(other)')]).toEqual([true, true, false]);
});

test("backlogs on made-up GPUs are bounded together, and the neighbour's is left alone", () => {
  const backlogLimits = { compactAt: 4000, max: 4000 };
  const ledger = new Ledger({ incarnation: 'i', cluster: 'c', node: 'n', backlogLimits });
  const queue = (process, device, count, seconds = 0) => {
    const rows = range(count).map((i) => ({ startNs: i * 1000, durationNs: 1 }));
    ledger.push(kernelBatch({ process, gpu: testGpu({ device }), baseNs: at(seconds) }, rows));
  };
  const [flood, neighbour] = [testProcess(), testProcess()];
  for (const device of range(30)) queue(flood, device, 3000);
  queue(neighbour, 100, 10, 1);
  ledger.collect(at(2));
  queue(neighbour, 100, 10);
  expect(ledger.stats).toMatchObject({ recordsIn: 90_020, late: 0, invalid: 0 });
  expect(ledger.stats.queued).toBeLessThan(8 * 4000);
});
