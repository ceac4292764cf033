// `warpwatch capture`, through the built command, against the fake CUPTI.
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { COLLECTOR_PATH, eventually, FAKE_APP, fakeGpu, fakeKernel } from '@warpwatch/testing';
import { fakeRecord, fakeScript } from '@warpwatch/testing';
import { COMMAND, MS, reportOf, scratchFile, start, startService } from './harness';
import { startWarpwatch, warpwatch } from './harness';

jest.setTimeout(90_000);

const STEP_NS = 20 * MS;
const CONTROL = { WARPWATCH_CONTROL_TOKEN: 'steer' };

/** Each step has a range, a launch, a wait, and 25 ms later its kernel, which has its number. */
function* step(id) {
  const at = (afterNs) => ({ atNs: id * STEP_NS + afterNs });
  const call = { CORRELATION_ID: id, THREAD_ID: 9, START: at(10), END: at(20) };
  const marker = { ID: id, THREAD_ID: 9 };
  yield `until ${id * STEP_NS}`;
  yield fakeRecord('MARKER', { ...marker, FLAGS: 2, TIMESTAMP: at(0), NAME: 'step' });
  yield fakeRecord('RUNTIME', { ...call, CBID: 211 });
  yield fakeRecord('SYNCHRONIZATION', { TYPE: 3, START: at(30), END: at(40) });
  yield fakeRecord('MARKER', { ...marker, FLAGS: 4, TIMESTAMP: at(50) });
  const startNs = id * STEP_NS + 25 * MS;
  yield `stream 1 0 ${fakeKernel(startNs, startNs + 19 * MS, { CORRELATION_ID: id })}`;
}
const STEPS = Array.from({ length: 3000 }, (_, i) => [...step(i + 1)].join('\n'));
const SCRIPT = fakeScript(fakeGpu(), 'nvtx', ...STEPS);

async function startAgent(
  flags = ['--level', 'standby'],
  env = {},
  socket = scratchFile('a.sock'),
) {
  const agent = await startService(['agent', '--socket', socket, ...flags], { env });
  const capture = (...args) => ['capture', '--socket', socket, ...args];
  return { ...agent, socket, capture };
}

/** Once the agent has it. `as` is a command that starts it. */
async function startJob(agent, env = {}, { input = SCRIPT, as = [] } = {}) {
  const injection = { CUDA_INJECTION64_PATH: COLLECTOR_PATH, WARPWATCH_SOCKET: agent.socket };
  const job = start([...as, FAKE_APP], { input, env: { ...injection, ...env } });
  const pid = `${job.child.pid}`;
  const last = agent.capture('--last', '--pid', pid, '-o', scratchFile('last.wwr'));
  await eventually(async () => (await warpwatch(last)).status === 0);
  return { ...job, pid };
}

function readTrace(path) {
  const bytes = readFileSync(path);
  const trace = JSON.parse((path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString());
  const of = (cat) => trace.traceEvents.filter((event) => event.cat === cat);
  const endNs = BigInt(trace.warpwatch.events.findLast(({ type }) => type === 'progress').atNs);
  return { of, endNs, endUs: Number(endNs - BigInt(trace.baseTimeNanoseconds)) / 1000 };
}

function expectWhole(path, durationMs) {
  const { of, endUs } = readTrace(path);
  const kernels = of('kernel');
  const ids = kernels.map(({ args }) => args.correlation);
  expect(ids).toEqual(ids.map((_, i) => ids[0] + i));
  const startUs = endUs - durationMs * 1000;
  expect(kernels.filter(({ ts, dur }) => ts >= endUs || ts + dur < startUs - 1)).toEqual([]);
  // A loaded machine delays the script, and so thins it out.
  expect(ids.length).toBeGreaterThan(durationMs / 80);
  const calls = of('cuda_runtime');
  expect(calls[0].args.correlation).toBe(ids[0]);
  expect(calls[0].ts).toBeLessThan(startUs);
  for (const phase of ['s', 'f']) {
    const arrows = of('ac2g').filter(({ ph }) => ph === phase);
    expect(arrows.map(({ id }) => id).sort((a, b) => a - b)).toEqual(ids);
  }
  return of;
}

/** Asks the fake CUPTI itself: a collector at standby does not call it. */
async function isLeased(job) {
  const count = async () => {
    job.child.stdin.write('calls\n');
    return (await once(job.child.stdout, 'data')).toString();
  };
  const before = await count();
  await sleep(600);
  return (await count()) !== before;
}

test.each([
  ['standby', ['--level', 'standby']],
  ['between bursts', ['--budget', '0.01']],
])('from %s, overlapping captures each have every kernel and its launch', async (_, flags) => {
  const recording = scratchFile('agent.wwr');
  const agent = await startAgent([...flags, '--record', recording]);
  const { pid } = await startJob(agent);
  const [long, short] = [scratchFile('long.json'), scratchFile('short.json.gz')];
  const results = await Promise.all([
    warpwatch(agent.capture('--pid', pid, '--duration', '1.5', '-o', long)),
    warpwatch(agent.capture('--pid', `${process.pid}`, '--duration', '500ms', '-o', short)),
  ]);
  for (const { status, stderr } of results) {
    expect([status, stderr]).toEqual([0, expect.not.stringContaining('warning')]);
  }
  expectWhole(short, 500);
  const of = expectWhole(long, 1500);
  expect(Math.min(of('cuda_sync').length, of('user_annotation').length)).toBeGreaterThan(10);
  const { gpus, warnings } = await reportOf(long);
  expect([gpus[0].kernels, gpus[0].busyNs, warnings]).toEqual([
    of('kernel').length,
    of('kernel').length * 19 * MS,
    [],
  ]);

  // The agent's own ledger counts the leased kernels, and each only once.
  await agent.stop();
  const [whole] = (await reportOf(recording)).gpus;
  expect(whole.kernels).toBeGreaterThanOrEqual(gpus[0].kernels);
  expect(whole.computeNs).toBe(whole.kernels * 19 * MS);
});

test('the lease ends when the command is killed or stopped, or the agent is killed', async () => {
  const agent = await startAgent();
  const job = await startJob(agent, {}, { input: null });
  job.child.stdin.write(fakeScript(fakeGpu()));
  const folder = scratchFile('out');
  mkdirSync(folder);
  const fates = [
    ['30', (command) => command.child.kill('SIGKILL')],
    ['1', (command) => command.child.kill('SIGSTOP')],
    ['30', () => agent.child.kill('SIGKILL')],
  ];
  let command;
  for (const [duration, strike] of fates) {
    command = startWarpwatch(agent.capture('--pid', job.pid, '--duration', duration), {
      cwd: folder,
    });
    await command.printed(/capturing/);
    if (duration === '30') expect(await isLeased(job)).toBe(true);
    expect(readdirSync(folder)).toEqual([]);
    strike(command);
    await eventually(async () => !(await isLeased(job)), duration === '30' ? 10_000 : 25_000);
  }
  expect(await command.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('the connection was lost'),
  });
});

(process.getuid() === 0 ? test : test.skip)('a user captures only their own', async () => {
  const folder = mkdtempSync('/tmp/capture-test-');
  chmodSync(folder, 0o777);
  try {
    const agent = await startAgent(undefined, {}, `${folder}/a.sock`);
    const as = (uid) => ['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'];
    const env = { WARPWATCH_JOB: 'shared' };
    const [mine, theirs] = await Promise.all(
      [41_001, 41_002].map((uid) => startJob(agent, env, { as: as(uid) })),
    );
    const run = (uid, ...args) =>
      start([...as(uid), ...COMMAND, ...agent.capture(...args)], { cwd: folder }).ended;
    for (const mode of [[], ['--last'], ['--stalls']]) {
      const foreign = await run(41_001, '--pid', theirs.pid, ...mode);
      const absent = await run(41_001, '--pid', '999999999', ...mode);
      expect(foreign.status).toBe(1);
      expect(foreign.stderr.replace(theirs.pid, '999999999')).toBe(absent.stderr);
    }
    const pidsFor = async (uid) => {
      await run(uid, '--job', 'shared', '--duration', '100ms', '-o', `${uid}.json`);
      const { events } = JSON.parse(readFileSync(`${folder}/${uid}.json`, 'utf8')).warpwatch;
      return events.flatMap(({ type, identity }) => (type === 'attach' ? `${identity.pid}` : []));
    };
    expect(await pidsFor(41_001)).toEqual([mine.pid]);
    expect((await pidsFor(0)).sort()).toEqual([mine.pid, theirs.pid].sort());
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('over the network, only the control token opens it', async () => {
  const read = { WARPWATCH_TOKEN: 'read' };
  const [off, on] = await Promise.all([
    startAgent([], read),
    startAgent([], { ...read, ...CONTROL }),
  ]);
  const post = (agent, token, body = '{"version":2}') =>
    fetch(`${agent.url}/api/v1/capture`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body,
    });
  const metrics = fetch(`${on.url}/metrics`, { headers: { authorization: 'Bearer steer' } });
  const long = JSON.stringify('x'.repeat(5000));
  const refused = [post(off, 'read'), post(on, 'read'), post(on, 'steer', long), metrics];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 401, 413, 401]);
  expect(await (await post(on, 'steer')).text()).toContain('upgrade the agent');
  const args = ['capture', '--job', 'x', '--agent', off.url];
  expect((await warpwatch(args, { env: CONTROL })).stderr).toContain('over the network is off');
  expect((await warpwatch(args)).status).toBe(2);
});

test("a job's ranks on two agents share one interval, in a folder that report reads", async () => {
  const agents = await Promise.all(
    ['a', 'b'].map((node) => startAgent(['--level', 'standby', '--node', node], CONTROL)),
  );
  await Promise.all(agents.map((it, i) => startJob(it, { WARPWATCH_JOB: 'llm', RANK: `${i}` })));
  // The nodes' names stand for the ports, and one of them is no name.
  const nodes = [...agents.map(({ url }) => new URL(url).port), '1/?'];
  const ranks = nodes.map((node) => ({ node, stale: false, owner: null }));
  const aggregator = createServer((_, reply) =>
    reply.end(JSON.stringify({ items: [{ cluster: 'default', ranks }] })),
  );
  await once(aggregator.listen(0, '127.0.0.1'), 'listening');
  const folder = scratchFile('ranks');
  const { status, stderr } = await warpwatch(
    [
      ...['capture', '--job', 'llm', '--duration', '1s', '-o', folder],
      ...['--aggregator', `http://127.0.0.1:${aggregator.address().port}`],
      ...['--agent-url', 'http://127.0.0.1:{node}'],
    ],
    { env: CONTROL },
  );
  aggregator.close();
  expect([status, stderr]).toEqual([1, expect.stringContaining('"1/?": that is not a host name')]);
  expect(readdirSync(folder).sort()).toEqual(['a.rank0.json.gz', 'b.rank1.json.gz']);
  const paths = readdirSync(folder).map((name) => `${folder}/${name}`);
  for (const path of paths) expectWhole(path, 1000);
  expect(readTrace(paths[0]).endNs).toBe(readTrace(paths[1]).endNs);
  const { gpus, warnings } = await reportOf(folder);
  expect([gpus.map(({ rank }) => rank).sort(), warnings.length]).toEqual([[0, 1], 1]);
});

test("it finds a stand-alone run by the run's pid, and says what was lost or ended", async () => {
  const run = startWarpwatch(['run', '--', FAKE_APP], { input: null });
  run.child.stdin.write(fakeScript(fakeGpu(), fakeKernel(0, 1000)));
  await run.printed(/origin/);
  const [pid, last, path] = [`${run.child.pid}`, scratchFile('last.json'), scratchFile('t.json')];
  await eventually(async () => {
    await warpwatch(['capture', '--last', '--pid', pid, '-o', last]);
    return existsSync(last) && readFileSync(last, 'utf8').includes('"cat":"kernel"');
  });
  const command = startWarpwatch(['capture', '--pid', pid, '--duration', '30', '-o', path]);
  await command.printed(/capturing/);
  await sleep(300);
  run.child.stdin.end(fakeScript('drop 7'));
  const { status, stderr } = await command.ended;
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(/7 records lost[^]*it ended .* into/),
  ]);
});

test('it finds stand-alone runs by their job, given or made up, and asks no other run', async () => {
  const job = `alone-${process.pid}`;
  const runs = [job, job, '', `${job}-stopped`].map((name, rank) => {
    const env = { WARPWATCH_JOB: name, RANK: `${rank}` };
    const run = startWarpwatch(['run', '--node', 'n', '--', FAKE_APP], { input: null, env });
    run.child.stdin.write(fakeScript(fakeGpu(0, rank + 1), fakeKernel(0, 1000)));
    return run;
  });
  async function taken(...target) {
    const path = scratchFile('last.wwr');
    const { status, stderr } = await warpwatch(['capture', '--last', ...target, '-o', path]);
    const report = status === 0 ? await warpwatch(['report', '--json', path]) : null;
    return { stderr, gpus: report?.status === 0 ? JSON.parse(report.stdout).gpus : [] };
  }
  const jobs = [];
  for (const { child } of runs) {
    jobs.push((await eventually(async () => (await taken('--pid', `${child.pid}`)).gpus[0])).job);
  }
  expect(jobs[2]).toMatch(/^fake-app-\d+@n$/);
  runs[3].child.kill('SIGSTOP');
  const [named, madeUp] = [await taken('--job', job), await taken('--job', jobs[2])];
  expect(named.gpus.map(({ rank }) => rank).sort()).toEqual([0, 1]);
  expect(madeUp.gpus.map(({ rank }) => rank)).toEqual([2]);
  expect(named.stderr + madeUp.stderr).not.toContain('warning');
});

test('records that a long kernel withholds are said to be missing', async () => {
  const agent = await startAgent(['--budget', 'off']);
  const input = fakeScript(
    fakeGpu(),
    `until ${400 * MS}`,
    fakeKernel(400 * MS, 60_000 * MS),
    `until ${60_000 * MS}`,
  );
  const { pid } = await startJob(agent, {}, { input });
  const path = scratchFile('t.json');
  const { stderr } = await warpwatch(agent.capture('--pid', pid, '--duration', '0.1', '-o', path));
  expect(stderr).toContain('100 ms not traced: its records did not come in time');
  const marks = readTrace(path).of('warpwatch');
  expect(marks).toMatchObject([{ name: 'not traced (withheld)', dur: 100_000 }]);
});

test('--stalls prints samples, or the refusal and its remedy', async () => {
  const agent = await startAgent();
  const plain = await startJob(agent);
  const refused = await warpwatch(agent.capture('--stalls', '--pid', plain.pid));
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('run --stalls')]);

  const input = fakeScript(fakeGpu(), `launcher ${MS}`, `until ${60_000 * MS}`);
  const { pid } = await startJob(agent, { WARPWATCH_STALLS: 'true' }, { input });
  const profile = scratchFile('stalls.pprof');
  const args = agent.capture('--stalls', '--json', '--pid', pid, '--duration', '300ms');
  for (const result of await Promise.all([warpwatch([...args, '-o', profile]), warpwatch(args)])) {
    const [{ name, reasons }] = JSON.parse(result.stdout).kernels;
    expect([result.status, name, reasons[0].reason]).toEqual([0, 'chase', 'long_scoreboard']);
  }
  expect(gunzipSync(readFileSync(profile)).includes('chase')).toBe(true);
});

test.each([[[]], [['--pid', '0']], [['--pod', 'a/b/c']], [['--job', 'a', '--duration', '61']]])(
  '%j is wrong usage',
  async (args) => expect((await warpwatch(['capture', ...args])).status).toBe(2),
);
