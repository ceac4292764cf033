// Whatever goes wrong around the built collector, the workload's output and status are its own.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import {
  COLLECTOR_PATH,
  eventually,
  FAKE_APP,
  fakeGpu,
  fakeKernel,
  fakeScript,
  runProgram,
} from '@warpwatch/testing';
import { listen, MS, scratchFile, startApp, traceScript } from '../test/harness';

const FINISH = [fakeGpu(), fakeKernel(1, 2), 'print done', 'exit 7'];
const storm = (count) => `repeat ${count} 2 ${fakeKernel(0, 1)}`;

/** CUPTI keeps all their buffers until then. */
const withheld = (count, untilMs) => `repeat ${count} 0 ${fakeKernel(0, untilMs * MS)}`;

/** The buffers are told from other memory by having no huge pages, and their swap reserved. */
function residentBufferMib(pid) {
  const smaps = readFileSync(`/proc/${pid}/smaps`, 'utf8');
  return [...smaps.matchAll(/^Rss: +(\d+) kB$.*?^VmFlags:(.*?)$/gms)]
    .filter(([, , flags]) => flags.includes(' nh') && !flags.includes(' nr'))
    .reduce((sum, [, kib]) => sum + Number(kib) / 1024, 0);
}

test('it exports the injection entries and one function, and needs no C++ runtime', () => {
  const symbols = execFileSync('nm', ['-D', '--defined-only', '-j', COLLECTOR_PATH]).toString();
  expect(symbols.trim().split('\n')).toEqual([
    'InitializeInjection',
    'InitializeInjectionNvtx2',
    'warpwatch_set_traceparent',
  ]);
  expect(execFileSync('readelf', ['-d', COLLECTOR_PATH]).toString()).not.toMatch(/stdc\+\+|libgcc/);
});

test('with no agent, it says nothing', async () => {
  const result = await startApp(scratchFile('nobody.sock'), FINISH).ended;
  expect(result).toMatchObject({ status: 7, stdout: expect.stringMatching(/done\n$/), stderr: '' });
});

test.each([
  [{ FAKE_CUPTI_VERSION: '17' }, 'CUPTI API version 17 is too old'],
  [{ FAKE_CUPTI_FAIL: 'cuptiGetVersion' }, 'CUPTI would not give its version'],
  [{ FAKE_CUPTI_FAIL: 'cuptiActivityRegisterCallbacks' }, 'CUPTI would not take our buffers'],
  [{ FAKE_CUPTI_FAIL: 'cuptiActivityEnable' }, 'CUPTI would not enable concurrent_kernel records'],
  [{ WARPWATCH_RING_MIB: '1.5' }, 'WARPWATCH_RING_MIB must be a whole number'],
  [{ WARPWATCH_SOCKET: 'x'.repeat(200) }, 'WARPWATCH_SOCKET is longer'],
])('with %j, it gives up in one line', async (env, reason) => {
  const { status, stdout, stderr } = await startApp(scratchFile('a.sock'), FINISH, env).ended;
  expect([status, stdout.endsWith('done\n')]).toEqual([7, true]);
  expect(stderr).toMatch(new RegExp(`^warpwatch: not tracing process \\d+: ${reason}.*\n$`));
});

test.each([
  ['a small file size limit', 'ulimit -f 1; exec "$0"', {}],
  ['a broken standard error', 'exec 2> >(:); wait $!; exec "$0"', { FAKE_CUPTI_VERSION: '1' }],
])('%s raises no signal', async (_, shell, env) => {
  const result = await runProgram(['bash', '-c', shell, FAKE_APP], {
    input: 'exit 7\n',
    env: { CUDA_INJECTION64_PATH: COLLECTOR_PATH, WARPWATCH_SOCKET: scratchFile('a.sock'), ...env },
  });
  expect(result.status).toBe(7);
});

test('forked children exit cleanly, and leave the ring to their parent', async () => {
  const forks = Array.from({ length: 8 }, (_, i) => [fakeKernel(i, i + 1), 'fork']).flat();
  const run = await traceScript([fakeGpu(), ...forks]);
  expect(run.result.stdout.match(/child 0\n/g)).toHaveLength(8);
  expect([run.delivered(), run.ofType('exit').length, run.ofType('gap').length]).toEqual([8, 1, 0]);
});

test.each([
  ['_exit 3', { status: 3 }],
  ['raise 9', { signal: 'SIGKILL' }],
  ['raise 15', { signal: 'SIGTERM' }],
])('after "%s", flushed work is kept and the tail is marked', async (ending, outcome) => {
  const agent = await listen();
  const app = startApp(agent.socketPath, null);
  app.send(fakeGpu(), fakeKernel(0, MS));
  await eventually(agent.delivered);
  app.send(ending);
  expect(await app.ended).toMatchObject(outcome);
  await agent.exited();
  const [gap, exit] = agent.events.slice(-2);
  expect(gap).toMatchObject({ type: 'gap', reason: 'abrupt_exit', endNs: exit.atNs });
});

test('a full ring drops and counts, and a late agent gets the rest', async () => {
  const socketPath = scratchFile('agent.sock');
  const app = startApp(socketPath, null, { WARPWATCH_RING_MIB: '1' });
  app.send(fakeGpu(), `until ${MS}`, storm(100_000), 'print stormed');
  await app.printed(/stormed/);
  const agent = await listen(socketPath);
  await eventually(() => agent.delivered() + agent.lost('ring_full') === 100_000);
  app.send(fakeKernel(5, 6, { NAME: 'after' }), 'exit 0');
  await agent.exited();

  expect(agent.lost('ring_full')).toBeGreaterThan(80_000);
  expect(agent.delivered() + agent.lost('ring_full')).toBe(100_001);
  const { names, columns } = agent.ofType('kernel').at(-1);
  expect(names[columns.nameId.at(-1)]).toBe('after');
});

test('a launch maps no memory for its buffers', async () => {
  const run = await traceScript([`forbid_mapping ${1 << 20}`, fakeGpu(), storm(5000)]);
  expect([run.result.status, run.delivered(), run.ofType('gap')]).toEqual([0, 5000, []]);
});

test('under a limit on address space, a launch that finds no buffer ready still gets one', async () => {
  const agent = await listen();
  const result = await runProgram(['bash', '-c', 'ulimit -v 100000; exec "$0"', FAKE_APP], {
    input: fakeScript(fakeGpu(), withheld(40_000, 500), `until ${500 * MS}`),
    env: {
      CUDA_INJECTION64_PATH: COLLECTOR_PATH,
      WARPWATCH_SOCKET: agent.socketPath,
      WARPWATCH_LEVEL: 'kernels',
    },
  });
  await agent.exited();
  expect(result).toMatchObject({ status: 0, stderr: '' });
  expect([agent.delivered(), agent.ofType('gap')]).toEqual([40_000, []]);
});

test("a burst's buffers are given back to the system", async () => {
  const agent = await listen();
  const app = startApp(agent.socketPath, null);
  app.send(fakeGpu(), withheld(50_000, 1500));
  await eventually(() => residentBufferMib(app.child.pid) > 8);
  await eventually(() => agent.delivered() === 50_000);
  await eventually(() => residentBufferMib(app.child.pid) < 4);
  expect(agent.ofType('gap')).toEqual([]);
});

test('buffers that our thread is too far behind to read are reported as lost', async () => {
  const run = await traceScript([fakeGpu(), `hang ${2500 * MS}`, storm(100_000), 'print done']);
  expect(run.result).toMatchObject({ status: 0, stdout: expect.stringMatching(/done\n$/) });
  expect(run.ofType('gap').map(({ reason }) => reason)).toEqual(['backlog']);
  expect(run.delivered()).toBeGreaterThan(50_000);
});

test('a ring that wraps many times loses nothing', async () => {
  const agent = await listen();
  const app = startApp(agent.socketPath, null, { WARPWATCH_RING_MIB: '1' });
  app.send(fakeGpu(), `until ${MS}`);
  for (let round = 1; round <= 8; round++) {
    app.send(storm(7001));
    await eventually(() => agent.delivered() === round * 7001);
  }
  const batches = agent.ofType('kernel');
  expect(batches.every(({ columns }) => columns.durationNs.every((it) => it === 1))).toBe(true);
});

test("after the agent restarts, tracing resumes with the GPU's and kernels' names", async () => {
  const first = await listen();
  const app = startApp(first.socketPath, null);
  app.send(fakeGpu(), fakeKernel(1, 2, { NAME: 'gemm' }));
  await eventually(first.delivered);
  first.server.close();

  const second = await listen(first.socketPath);
  await eventually(() => second.ofType('hold').length);
  app.send(fakeKernel(3, 4, { NAME: 'gemm' }), 'exit 0');
  await second.exited();
  const [{ gpu, names, columns }] = second.ofType('kernel');
  expect([gpu, names[columns.nameId[0]]]).toEqual([first.ofType('hold')[0].gpu, 'gemm']);
});
