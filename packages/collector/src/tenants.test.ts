// Whatever one process sends, it costs only its own data, or that of its tenant.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { ActivityKind, ContextField, DeviceField, KernelField } from '@warpwatch/catalog';
import { eventually, fakeGpu, fakeKernel } from '@warpwatch/testing';
import { listen, MS, scratchFile, startApp } from '../test/harness';
import { runTenant, startTenant } from '../test/tenant';

const MIB = 2 ** 20;
const IN_TIME_NAMESPACE = ['unshare', '--map-root-user', '--fork', '--time'];
const hasTimeNamespaces = spawnSync('env', [...IN_TIME_NAMESPACE, 'true']).status === 0;
const testIf = (condition) => (condition ? test : test.skip);
const testWithUids = testIf(process.getuid() === 0);

const listenWith = (options) => listen(undefined, {}, options);
const incidentsOf = ({ server }) => Object.fromEntries(server.incidents);
const ofJob = ({ events }, job) => events.filter(({ process }) => process.job === job);

async function expectBystanderTraced(agent) {
  const script = [fakeGpu(), fakeKernel(1, 2, { NAME: 'x'.repeat(20_000) })];
  startApp(agent.socketPath, script, { WARPWATCH_JOB: 'bystander' });
  await eventually(() => ofJob(agent, 'bystander').at(-1)?.type === 'exit');
  const [{ names, columns }] = ofJob(agent, 'bystander').filter(({ type }) => type === 'kernel');
  expect(names[columns.nameId[0]]).toHaveLength(20_000);
}

test('a writer that dies at any step leaves whole messages, a gap, and no descriptor', async () => {
  const agent = await listen();
  const countDescriptors = () => readdirSync('/proc/self/fd').length;
  const before = countDescriptors();
  await runTenant(
    agent,
    `
connect().close()
connect().send(b'WWR')
parts = [process(b'dying'), string(1, b'name'), notice(b'one'), progress(), notice(b'two')]
for whole in range(len(parts)):
    done = b''.join(parts[:whole])
    for torn in (0, 5, len(parts[whole])):
        offer(done + parts[whole][:torn], written=len(done)).close()`,
  );
  await agent.exited(12);
  expect(agent.ofType('gap').map(({ reason }) => reason)).toEqual(Array(12).fill('abrupt_exit'));
  expect(agent.ofType('notice').map(({ message }) => message)).toEqual(Array(6).fill('one'));
  expect(incidentsOf(agent)).toEqual({ bad_hello: 1 });
  await eventually(() => countDescriptors() <= before);
});

const kernelAt = (time) =>
  `table(${ActivityKind.CONCURRENT_KERNEL}, [{${KernelField.START}: ${time}, ${KernelField.END}: ${time}}])`;
const gpus = `table(${ActivityKind.DEVICE}, [{${DeviceField.ID}: i, ${DeviceField.UUID}: os.urandom(16)} for i in range(256)])`;

test.each([
  ['corrupt_ring', 1, "offer(process(b'a') + b'\\xff' * 64)"],
  ['wrong_version', 1, "connect().send(b'WWTP\\x09\\0\\0\\0secret')"],
  ['other_clock', 1, "offer(process(b'a', since=time.time_ns()))"],
  ['too_many_notices', 1, "offer(process(b'a') + notice(b'again') * 10000)"],
])('%s is counted, and the next process is traced', async (reason, count, code) => {
  const agent = await listen();
  await runTenant(agent, code);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ [reason]: count });
  expect(ofJob(agent, 'a').length).toBeLessThan(40);
});

test('work with times from the wall clock is lost, and its time is not idle', async () => {
  const agent = await listen();
  await runTenant(agent, `offer(process(b'a') + ${kernelAt('time.time_ns()')} + farewell())`);
  await agent.exited();
  const [gap] = agent.ofType('gap');
  expect([agent.delivered(), agent.lost('invalid'), gap.endNs > gap.atNs]).toEqual([0, 1, true]);
});

testIf(hasTimeNamespaces).each([-5, 5000])('a clock shifted by %i s is refused', async (shift) => {
  const agent = await listen();
  await runTenant(agent, "offer(process(b'a'))", [...IN_TIME_NAMESPACE, `--monotonic=${shift}`]);
  expect([incidentsOf(agent), agent.events]).toEqual([{ other_clock: 1 }, []]);
});

test('a step of the wall clock bends no duration, and no distance', async () => {
  const agent = await listen();
  const app = startApp(agent.socketPath, null);
  app.send(fakeGpu(), fakeKernel(0, MS));
  await eventually(agent.delivered);
  const { clock } = agent.server;
  clock.readEpochMs = () => Date.now() + 3_600_000;
  const [steppedNs, offsetNs] = [clock.monotonicNs, clock.offsetNs];
  await eventually(() => clock.offsetNs > offsetNs);
  app.send(fakeKernel(2 * MS, 3 * MS), 'exit 0');
  await agent.exited();
  const [first, second] = agent.ofType('kernel').map(({ baseNs, columns }) => {
    expect(columns.durationNs[0]).toBe(MS);
    return baseNs + BigInt(columns.startNs[0]);
  });
  expect(second - first - BigInt(2 * MS)).toBeLessThan((clock.monotonicNs - steppedNs) / 1999n);
});

testWithUids("the names of one uid's processes share a quota", async () => {
  const agent = await listenWith({ limits: { nameBytes: 2 * MIB } });
  await startTenant(
    agent,
    `
os.seteuid(1001)
names = b''.join(string(i + 1, b'%1000d' % i) for i in range(2000))
kept = [offer(process(b'a') + names + ${kernelAt('now()')} + progress()) for _ in range(4)]
stay()`,
  ).printed(/ready/);
  await eventually(() => agent.delivered() === 4);
  const names = agent.ofType('kernel').flatMap((batch) => batch.names);
  expect(names.join('').length).toBeLessThan(1.1 * MIB);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ too_many_names: 4 });
});

testWithUids('a uid that makes up GPUs leaves room for real ones', async () => {
  const agent = await listen();
  await runTenant(agent, `os.seteuid(1001)\nfor _ in range(5): offer(process(b'a') + ${gpus})`);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ too_many_gpus: 3 });
});

test("a process that floods names leaves room for its sibling's", async () => {
  const agent = await listenWith({ limits: { nameBytes: 2 * MIB } });
  const names = "b''.join(string(i + 1, b'%1000d' % i) for i in range(2000))";
  await startTenant(agent, `kept = offer(process(b'a') + ${names})\nstay()`).printed(/ready/);
  await eventually(() => incidentsOf(agent).too_many_names);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ too_many_names: 1 });
});

test('made-up GPUs are given back, some time after their processes have gone', async () => {
  const agent = await listenWith({ limits: { gpus: 512 } });
  await runTenant(agent, `for _ in range(2): offer(process(b'a') + ${gpus})`);
  await agent.exited(2);
  expect(incidentsOf(agent)).toEqual({ too_many_gpus: 1 });
  const now = performance.now.bind(performance);
  const later = jest.spyOn(performance, 'now').mockImplementation(() => now() + 300_000);
  try {
    await expectBystanderTraced(agent);
  } finally {
    later.mockRestore();
  }
});

test("one process cannot use up its tenant's GPU ids", async () => {
  const agent = await listen();
  const held = "message(10, os.urandom(16) + struct.pack('<I', i) + bytes(512))";
  const more = `b''.join(${held} for i in range(256))`;
  await runTenant(agent, `offer(process(b'a') + ${gpus} + ${more})`);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ too_many_gpus: 1 });
});

test("a pod's cgroups share one quota, and another pod with the same uid has its own", async () => {
  const procFolder = scratchFile('proc');
  const agent = await listenWith({ procFolder, limits: { connections: 16 } });
  const pod = (digit) => `/kubepods/pod${digit.repeat(32)}`;
  const flood = `
kept = []
for i in range(20):
    enter('${procFolder}', f'${pod('a')}/{i:064x}/pod{i:032x}')
    kept.append(offer(process(b'flood')))
enter('${procFolder}', '${pod('b')}')
kept.append(offer(process(b'neighbour')))
stay()`;
  await startTenant(agent, flood).printed(/ready/);
  await eventually(() => ofJob(agent, 'neighbour').length);
  expect(incidentsOf(agent)).toEqual({ too_many_connections: 12 });
});

const context = `table(${ActivityKind.CONTEXT}, [{${ContextField.DEVICE_ID}: 0}])`;

testWithUids.each([
  ['tiny messages', 'progress() * 1_000_000', 'progress', 1_000_000],
  ['contexts', `${context} * 100_000`, 'detail', 100_000],
])('endless %s take turns with another uid', async (_, data, type, total) => {
  let [seen, longestRun] = [0, 0];
  const others = [];
  const push = (event) => {
    if (event.process.job !== 'hog') others.push(seen);
    else if (event.type === type) seen++;
  };
  const agent = await listenWith({ sink: { push } });
  await runTenant(
    agent,
    `
os.seteuid(1001)
hog = offer(process(b'hog') + ${data})
os.seteuid(0)
offer(process(b'other') + farewell())`,
  );
  while (seen < total) {
    const seenAtTurn = seen;
    await new Promise(setImmediate);
    longestRun = Math.max(longestRun, seen - seenAtTurn);
  }
  await eventually(() => others.length);
  expect(others.at(-1)).toBeLessThan(total);
  expect(longestRun).toBeLessThan(total / 2);
});

test("a backlog does not hold up its sibling's ring", async () => {
  let seen = 0;
  const others = [];
  const push = (event) => (event.process.job === 'hog' ? seen++ : others.push(seen));
  const agent = await listenWith({ sink: { push } });
  await runTenant(
    agent,
    `
hog = offer(process(b'hog') + ${context} * 100_000)
offer(process(b'other') + farewell())`,
  );
  await eventually(() => others.length);
  expect(others.at(-1)).toBeLessThan(100_000);
});

test('siblings whose backlogs would not fit together wait, and lose nothing', async () => {
  const seen = { detail: 0, exit: 0 };
  const sink = { push: ({ type }) => seen[type]++ };
  const agent = await listenWith({ sink, limits: { backlogBytes: 4 * MIB } });
  const data = `process(b'a') + ${context} * 30_000 + farewell()`;
  await runTenant(agent, `for _ in range(3): offer(${data})`);
  await eventually(() => seen.exit === 3);
  expect([seen.detail, incidentsOf(agent)]).toEqual([90_000, {}]);
});

test('a backlog past the quota drops its process', async () => {
  const agent = await listenWith({ limits: { backlogBytes: MIB }, sink: { push() {} } });
  await runTenant(agent, "offer(process(b'a') + progress() * 1_000_000)");
  await eventually(() => agent.rejections.length);
  expect(incidentsOf(agent)).toEqual({ too_much_backlog: 1 });
});

test('a tap that never reads is closed, and its process is still traced', async () => {
  const agent = await listenWith({ limits: { tapBytes: MIB } });
  await startTenant(
    agent,
    `
kept = tap(b'secret')
offer(process(b'a', claims=b'WARPWATCH_RUN=secret') + progress() * 30_000 + farewell())
stay()`,
  ).printed(/ready/);
  await agent.exited();
  expect([incidentsOf(agent), agent.ofType('progress').length]).toEqual([{ slow_tap: 1 }, 30_000]);
});

testWithUids("many processes' connections leave room for another uid", async () => {
  const agent = await listen();
  const flood = `
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))
os.seteuid(1001)
kept = [socket.socket(socket.AF_UNIX) for _ in range(1500)]
for first in range(0, 1500, 30):
    if os.fork() == 0:
        for client in kept[first:first + 30]: client.connect(sys.argv[1])
        os._exit(0)
    os.wait()
stay()`;
  await startTenant(agent, flood).printed(/ready/);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent).too_many_connections).toBe(1500 - 512);
});

test.each([
  ['silent connections', 'connect()'],
  ['rings', "offer(process(b'flood'))"],
  ['rings that it hangs up on', "offer(process(b'flood')).close()"],
  ['taps', "tap(b'%d' % i)"],
])("a process's flood of %s leaves room for its sibling", async (_, open) => {
  const agent = await listenWith({ limits: { connections: 80 } });
  await startTenant(agent, `kept = [${open} for i in range(50)]\nstay()`).printed(/ready/);
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ too_many_connections: 50 - 32 });
});

test('with no descriptor to spare it waits, and then goes on', async () => {
  const agent = await listen();
  await runTenant(
    agent,
    `
pid, files = ${process.pid}, resource.RLIMIT_NOFILE
usual = resource.prlimit(pid, files)
used = {int(name) for name in os.listdir(f'/proc/{pid}/fd')}
first_free = min(set(range(len(used) + 1)) - used)
try:
    resource.prlimit(pid, files, (first_free + 1, usual[1]))
    offer(process(b'refused'))
    resource.prlimit(pid, files, (3, usual[1]))
    waiting = connect()
    time.sleep(0.2)
finally:
    resource.prlimit(pid, files, usual)`,
  );
  await expectBystanderTraced(agent);
  expect(incidentsOf(agent)).toEqual({ no_descriptors: 1 });
});

test('a later stage that throws on one process hears its exit, and the others go on', async () => {
  const events = [];
  const push = (event) => {
    events.push(event);
    if (event.process.job === 'poison' && event.type !== 'attach') throw new TypeError('bug');
  };
  const agent = await listenWith({ sink: { push } });
  await runTenant(agent, "offer(process(b'poison') + notice(b'hello'))");
  await expectBystanderTraced({ ...agent, events });
  expect(ofJob({ events }, 'poison').at(-1).type).toBe('exit');
  expect(incidentsOf(agent)).toEqual({ stage_error: 1 });
});
