import { join } from 'node:path';
import { detailValue, pcSamplesOf } from '@warpwatch/records';
import { eventually, FAKE_APP, fakeGpu, fakeKernel, fakeRecord } from '@warpwatch/testing';
import { listen, MS, rowsOf, scratchFile, startApp, traceScript } from '../test/harness';
import { RingDecoder } from './ring-decoder';

/** The collector drops a lease this long after it last saw a new serial. */
const LEASE_MS = 3000;
// As orders, these words are sent once, as by an agent that then hangs.
const LEASE = { lease: 1 };
const pcsFor = (ms) => ({ ...LEASE, pcs: 7, pcs_ms: ms });
const STANDBY = { WARPWATCH_LEVEL: 'standby' };
const OPTED_IN = { WARPWATCH_STALLS: 'true' };

afterEach(() => jest.restoreAllMocks());

async function startLeased(orders, env, ...lines) {
  const decode = jest.spyOn(RingDecoder.prototype, 'decode');
  const statuses = () => decode.mock.calls.flatMap(([{ status }]) => status ?? []);
  const agent = await listen(undefined, orders);
  const app = startApp(agent.socketPath, null, env);
  app.send(fakeGpu(), ...lines);
  const reaches = async (pcs) => {
    await eventually(() => statuses().some((it) => it.pcs === pcs));
    return statuses().find((it) => it.pcs === pcs);
  };
  const end = async (...last) => {
    app.send(...last, 'exit 0');
    const { status, stdout } = await app.ended;
    expect(status).toBe(0);
    return stdout;
  };
  return { agent, app, reaches, end };
}

test("a lease comes before a process's own standby, adds calls, and lapses by itself", async () => {
  const at = (ms) => [
    `until ${ms * MS}`,
    fakeKernel(ms * MS, ms * MS + 1),
    fakeRecord('RUNTIME', { CBID: ms }),
  ];
  const lateMs = LEASE_MS + 900;
  const script = [fakeGpu(), ...at(400), ...at(lateMs), `until ${(lateMs + 100) * MS}`];
  const run = await traceScript(script, STANDBY, LEASE);
  expect(rowsOf(run).map(({ startNs }) => startNs)).toEqual([400 * MS]);
  const calls = run.ofType('detail').filter(({ kind }) => kind === 'RUNTIME');
  expect(calls.map((batch) => detailValue(batch, 'CBID', 0))).toEqual([400]);
  expect(run.ofType('gap').at(-1).reason).toBe('standby');
});

test('ranges of an NVTX that started at standby are seen under a lease', async () => {
  const socketPath = scratchFile('agent.sock');
  const app = startApp(socketPath, null, STANDBY);
  app.send(fakeGpu(), 'nvtx', 'push before', 'calls');
  await app.printed(/calls 0/);
  const agent = await listen(socketPath, LEASE);
  await eventually(() => agent.ofType('detail').some(({ kind }) => kind === 'CONTEXT'));
  // The fake aborts at a pop that has no push.
  app.send('push during', 'pop', 'pop', 'exit 0');
  expect((await app.ended).status).toBe(0);
  await agent.exited();
  const markers = agent.ofType('detail').filter(({ kind }) => kind === 'MARKER');
  const names = markers.flatMap((it) => [...it.fields.NAME.values].map((id) => it.names[id]));
  expect(names).toEqual(['during', '']);
});

test('PCs are sampled and switched off while two threads launch', async () => {
  const launcher = `launcher ${MS}`;
  const run = await startLeased(pcsFor(200), OPTED_IN, launcher, launcher);
  expect(await run.reaches('done')).toMatchObject({ pcsId: 7, tracing: 'on', cuptiResult: 0 });
  expect(await run.end('sampling')).toContain('sampling 0');
  const rows = run.agent.ofType('detail').flatMap((batch) => [...pcSamplesOf(batch)]);
  const turns = rows[0].samples;
  expect(turns).toBeGreaterThan(1);
  expect(rows.map((row) => Object.values({ ...row, samples: row.samples / turns }))).toEqual([
    ['', 0, 'dropped', '', 0, 1],
    ['', 0, 'unattributed', '', 0, 3],
    ['chase', 0x70, 'long_scoreboard', '/src/chase.cu', 7, 88],
    ['chase', 0x70, 'selected', '/src/chase.cu', 7, 2],
    ['plain', 0x10, 'long_scoreboard', '', 0, 10],
    ['chase', 0x30, 'selected', '/src/chase.cu', 3, 6],
  ]);
});

test.each([
  ['not_opted_in', {}, 0],
  ['no_rights', { ...OPTED_IN, FAKE_PCS_RESULT: '35' }, 35],
  ['gpu_busy', { ...OPTED_IN, FAKE_PCS_RESULT: '26' }, 26],
  ['unsupported', { ...OPTED_IN, FAKE_CUPTI_VERSION: '21' }, 0],
  ['failed', { ...OPTED_IN, FAKE_CUPTI_FAIL: 'cuptiPCSamplingGetStallReasons' }, 15],
])('the refusal %s leaves the workload running', async (refusal, env, cuptiResult) => {
  const run = await startLeased(pcsFor(200), env);
  expect(await run.reaches(refusal)).toMatchObject({ pcsId: 7, cuptiResult });
  expect(await run.end(`call ${MS}`, 'sampling')).toContain('sampling 0');
});

test('sampling ends when the agent goes', async () => {
  const run = await startLeased(pcsFor(60_000), OPTED_IN, `launcher ${MS}`);
  await run.reaches('sampling');
  run.agent.server.close();
  const asking = setInterval(() => run.app.send('sampling'), 50);
  await run.app.printed(/sampling 0/).finally(() => clearInterval(asking));
  await run.end();
});

test('a thread that stays in the driver keeps sampling on, and holds up no other', async () => {
  const run = await startLeased(pcsFor(60_000), OPTED_IN);
  await run.reaches('sampling');
  run.app.send(`launcher ${600_000 * MS}`, 'print stuck');
  await run.app.printed(/stuck/);
  run.agent.server.close();
  const calls = Array(20).fill(`call ${50 * MS}`);
  expect(await run.end(...calls, 'sampling')).toContain('sampling 1');
});

test('a context may end while it is sampled', async () => {
  const run = await startLeased(pcsFor(1000), OPTED_IN);
  await run.reaches('sampling');
  run.app.send('destroy', 'sampling');
  await run.app.printed(/sampling 0/);
  await run.reaches('done');
  await run.end();
});

test('a context that ends during a long turn is never used again', async () => {
  const env = { ...OPTED_IN, FAKE_PCS_TURN_MS: '2800' };
  const run = await startLeased(pcsFor(60_000), env, `until ${500 * MS}`, 'destroy');
  await run.end(`until ${3500 * MS}`);
});

test('CUPTI keeps its buffer if sampling cannot be turned off', async () => {
  const env = { ...OPTED_IN, FAKE_CUPTI_FAIL: 'cuptiPCSamplingDisable' };
  const run = await startLeased(pcsFor(100), env);
  const { cuptiResult } = await run.reaches('done');
  await run.end('destroy');
  expect(cuptiResult).toBe(15);
});

test('another profiler gets the subscription, even in the middle of sampling', async () => {
  const load = `load ${join(FAKE_APP, '../libfake_profiler.so')}`;
  const run = await startLeased(pcsFor(60_000), OPTED_IN, load, `until ${400 * MS}`);
  await run.reaches('sampling');
  run.app.send('profile', fakeKernel(1, 2), 'unprofile', 'sampling');
  await run.reaches('other_profiler');
  expect(await run.end()).toContain('profiled 1\nsampling 0');
});
