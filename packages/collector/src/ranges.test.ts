import { dirname, join } from 'node:path';
import { detailRows } from '@warpwatch/records/testing';
import {
  eventually,
  FAKE_APP,
  fakeGpu,
  fakeKernel,
  fakeRecord,
  ROW_NUMBER,
} from '@warpwatch/testing';
import { listen, MS, scratchFile, startApp, traceScript } from '../test/harness';

const [CUDA_MALLOC, CUDA_LAUNCH_KERNEL, CU_MEM_ALLOC, CU_LAUNCH_KERNEL] = [20, 211, 243, 307];
const REQUEST = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;

const call = (kind, CBID, CORRELATION_ID) => fakeRecord(kind, { CBID, CORRELATION_ID });
/** A launch and another call through each API, numbered from `first`. */
const calls = (first) => [
  call('RUNTIME', CUDA_LAUNCH_KERNEL, first),
  call('DRIVER', CU_LAUNCH_KERNEL, first + 1),
  call('RUNTIME', CUDA_MALLOC, first + 2),
  call('DRIVER', CU_MEM_ALLOC, first + 3),
];
const recordedCalls = ({ events }) =>
  ['RUNTIME', 'DRIVER']
    .flatMap((kind) => detailRows(events, kind))
    .map((row) => row.CORRELATION_ID)
    .sort((a, b) => a - b);

test('launches alone are recorded, from the first range on', async () => {
  const script = [fakeGpu(), ...calls(10), 'nvtx', `until ${300 * MS}`, ...calls(20)];
  const run = await traceScript([...script, 'range step', `until ${600 * MS}`, ...calls(30)]);
  expect(recordedCalls(run)).toEqual([30, 31]);
  expect(detailRows(run.events, 'MARKER')).toMatchObject([{ NAME: 'step' }]);
});

test("the first range's own launch is recorded", async () => {
  const launch = call('RUNTIME', CUDA_LAUNCH_KERNEL, 1);
  expect(recordedCalls(await traceScript([fakeGpu(), 'nvtx', 'range a', launch]))).toEqual([1]);
});

test('calls that were asked for stay whole', async () => {
  const script = [fakeGpu(), 'nvtx', 'range step', `until ${300 * MS}`, ...calls(10)];
  const run = await traceScript(script, { WARPWATCH_KINDS: 'runtime' });
  expect(recordedCalls(run)).toEqual([10, 11, 12]);
});

test('an agent at `full` gets all calls, and the next at `kernels` only launches', async () => {
  const socketPath = scratchFile('agent.sock');
  let agent = await listen(socketPath, { level: 'kernels' });
  const app = startApp(socketPath, null, { WARPWATCH_LEVEL: '' });
  app.send(fakeGpu(), 'nvtx', 'range step');
  await eventually(() => detailRows(agent.events, 'MARKER').length > 0);
  for (const [level, expected] of [
    ['full', [10, 11, 12, 13]],
    ['kernels', [10, 11]],
  ]) {
    agent.server.close();
    agent = await listen(socketPath, { level });
    await eventually(() => agent.ofType('progress').length > 4);
    app.send(...calls(10));
    await eventually(() => recordedCalls(agent).length >= expected.length);
    expect(recordedCalls(agent)).toEqual(expected);
  }
});

test('launch records stop between bursts', async () => {
  const kernel = fakeKernel(0, 1000, { CORRELATION_ID: ROW_NUMBER });
  const agent = await listen();
  // So small that the pause outlasts the test.
  const app = startApp(agent.socketPath, null, { WARPWATCH_BUDGET: '0.01' });
  app.send(fakeGpu(), 'nvtx', 'range step', `stream 4000 50000 ${kernel}`);
  await eventually(() => agent.ofType('gap').some(({ reason }) => reason === 'sampled'));
  app.send(...calls(10), 'range late', 'exit 0');
  await agent.exited();
  expect(recordedCalls(agent)).toEqual([]);
  expect(detailRows(agent.events, 'MARKER').map((row) => row.NAME)).toEqual(['step', 'late']);
});

test('warpwatch_set_traceparent opens a range, and ends the one before', async () => {
  const set = `traceparent ${REQUEST}`;
  const run = await traceScript([fakeGpu(), 'traceparent', set, set, 'traceparent', 'traceparent']);
  const markers = detailRows(run.events, 'MARKER');
  expect(markers.map(({ ID, NAME }) => [ID, NAME])).toEqual([
    [1, 'traceparent'],
    [1, ''],
    [2, 'traceparent'],
    [2, ''],
  ]);
  expect(String(markers[2].TRACEPARENT)).toBe(REQUEST);
});

test('at standby, ranges and requests never call CUPTI', async () => {
  const script = ['nvtx', 'range step', `traceparent ${REQUEST}`, 'traceparent', 'calls'];
  const { result } = await traceScript(script, { WARPWATCH_LEVEL: 'standby' });
  expect(result.stdout).toMatch(/calls 0\n$/);
});

test("requests in another profiler's turn keep their names, and so leave the aliases free", async () => {
  const range = `range traceparent=${REQUEST}`;
  const agent = await listen();
  const app = startApp(agent.socketPath, null);
  const profiler = join(dirname(FAKE_APP), 'libfake_profiler.so');
  app.send(fakeGpu(), 'nvtx', `load ${profiler}`, 'print loaded');
  await app.printed(/loaded/);
  // The collector notices a new library at its next tick.
  const loadedNs = BigInt(Date.now()) * BigInt(MS);
  await eventually(() => agent.ofType('progress').filter(({ atNs }) => atNs > loadedNs).length > 1);
  app.send('profile', Array(16_384).fill(range).join('\n'), 'unprofile');
  await app.printed(/profiled/);
  await eventually(() => {
    app.send('range resumed');
    return detailRows(agent.events, 'MARKER').length > 0;
  });
  // Each alias is a new string to CUPTI, where one name three times would be one.
  app.send('strings', range, range, range, 'strings');
  const [, before, after] = await app.printed(/strings (\d+)\nstrings (\d+)\n/);
  expect(after - before).toBe(3);
});

test('endless requests and numbered ranges leave room for requests and kernels', async () => {
  const requestOf = (number) => `00-${String(number).padStart(32, '0')}-${'b'.repeat(16)}-01`;
  const agent = await listen();
  const app = startApp(agent.socketPath, null);
  const count = () =>
    agent.ofType('detail').reduce((sum, it) => sum + (it.kind === 'MARKER' ? it.count : 0), 0);
  app.send(fakeGpu(), 'nvtx');
  // Either half is more than a process's 16 MiB of names.
  for (let round = 0; round < 9; round++) {
    const numbers = Array.from({ length: 10_000 }, (_, i) => round * 10_000 + i + 1);
    app.send(
      ...numbers.map((n) => `range traceparent=${requestOf(n)}\nrange step_${requestOf(n)}`),
    );
    await eventually(() => count() === (round + 1) * 20_000);
  }
  app.send(fakeKernel(1, 2, { NAME: 'late_kernel' }));
  await eventually(() => agent.delivered() === 1);

  // CUPTI keeps the numbered ranges' names, and only aliases of the requests'.
  app.send('strings');
  await app.printed(/strings 106\d{3}\n/);
  const [{ names, columns }] = agent.ofType('kernel');
  expect(names[columns.nameId[0]]).toBe('late_kernel');
  const markers = detailRows(agent.ofType('detail').slice(-2), 'MARKER').slice(-2);
  expect(markers.map(({ NAME }) => NAME)).toEqual(['traceparent', '(too many names)']);
  expect(String(markers[0].TRACEPARENT)).toBe(requestOf(90_000));
});
