// Other tools' traces, through the built command.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { replay } from '@warpwatch/agent';
import { InProcessBus } from '@warpwatch/bus';
import {
  AGENT_CSV,
  copyCsv,
  eventually,
  kernelCsv,
  KINETO_START_US,
  kinetoSample,
} from '@warpwatch/testing';
import { findInputs } from '@warpwatch/traces';
import {
  COMMAND,
  replayed,
  reportOf,
  scratchFile,
  start,
  startWarpwatch,
  warpwatch,
} from './harness';

function fileOf(content, name = 'trace') {
  const path = scratchFile(name);
  writeFileSync(path, content);
  return path;
}

function emptyFolder() {
  const folder = scratchFile('folder');
  mkdirSync(folder);
  return folder;
}

const SECRET = 'hunter2';

async function nsightWithSecrets(padBytes = 0) {
  const path = scratchFile('trace.sqlite');
  const sql = `CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
    INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'TOKEN=${SECRET}');
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, demangledName, globalPid);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1000, 1400, 0, 1, 7 << 24);
    CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
    INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', '${SECRET}-host'), ('DeviceEnvironment', 'RANK=3;TOKEN=${SECRET}');
    CREATE TABLE META_DATA_CAPTURE (name, value);
    INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'TOKEN=${SECRET}');
    CREATE TABLE PROCESSES (globalPid, pid, name);
    INSERT INTO PROCESSES VALUES (7 << 24, 7, '/home/${SECRET}/train --key ${SECRET}');
    CREATE TABLE padding AS SELECT randomblob(${padBytes});`;
  const script =
    'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())';
  expect((await start(['python3', '-c', script, path], { input: sql }).ended).stderr).toBe('');
  return readFileSync(path);
}

const kinetoWithSecrets = () =>
  kinetoSample(3, 0, {
    host_name: `${SECRET}-host`,
    traceName: `/home/${SECRET}/trace.json`,
    metadata: { environ: { TOKEN: SECRET } },
  });

describe.each([
  ["PyTorch's trace", kinetoWithSecrets],
  ["Nsight's export", nsightWithSecrets],
])('%s', (_, contentOf) => {
  test('its host name and environment reach no output', async () => {
    const content = await contentOf();
    expect(content.includes(SECRET)).toBe(true);
    const [path, page, exported] = [fileOf(content), scratchFile('a.html'), scratchFile('a.json')];
    const results = [
      await warpwatch(['report', '--json', '--html', page, path]),
      await warpwatch(['report', path]),
      await warpwatch(['export', path, '-o', exported]),
    ];
    expect(results.map(({ status }) => status)).toEqual([0, 0, 0]);
    const { spans, metrics } = await replayed(path);
    const outputs = [
      ...results.slice(0, 2).map(({ stdout, stderr }) => stdout + stderr),
      ...[page, exported].map((file) => readFileSync(file, 'utf8')),
      JSON.stringify([spans, metrics], (_, it) => (typeof it === 'bigint' ? String(it) : it)),
    ];
    for (const output of outputs) {
      expect(output).toContain('gemm');
      expect(output).not.toContain(SECRET);
    }
  });

  test('gzipped on standard input, it gives the same report, and leaves no file behind', async () => {
    const content = await contentOf();
    const env = { TMPDIR: emptyFolder() };
    const { gpus } = await reportOf(fileOf(content));
    const { stdout } = await warpwatch(['report', '--json', '-'], {
      input: gzipSync(content),
      env,
    });
    expect(JSON.parse(stdout).gpus).toEqual([{ ...gpus[0], source: '-' }]);
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});

describe('a database on standard input', () => {
  test('its temporary file is removed at Ctrl-C', async () => {
    const env = { TMPDIR: emptyFolder() };
    const { child, ended } = startWarpwatch(['report', '-'], { input: null, env });
    child.stdin.write(await nsightWithSecrets(100_000));
    await eventually(() => readdirSync(env.TMPDIR).length > 0);
    child.kill('SIGINT');
    expect((await ended).signal).toBe('SIGINT');
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });

  test('a disk without room for it is a clear error', async () => {
    const env = { TMPDIR: emptyFolder() };
    const limited = ['sh', '-c', 'ulimit -f 16; exec "$@"', 'sh', ...COMMAND, 'report', '-'];
    const { status, stderr } = await start(limited, {
      input: await nsightWithSecrets(100_000),
      env,
    }).ended;
    expect([status, stderr]).toEqual([1, expect.stringMatching(/file too large; set TMPDIR/)]);
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});

describe('report', () => {
  test('--baseline compares with another file, which must have GPU activity', async () => {
    const path = fileOf(kinetoSample());
    expect((await reportOf(path, '--baseline', path)).baseline.sources).toEqual([path]);
    const empty = fileOf(kinetoSample(0));
    expect(await warpwatch(['report', path, '--baseline', empty])).toMatchObject({
      status: 1,
      stderr: `warpwatch: no GPU activity in ${empty}\n`,
    });
  });

  test("--json escapes a name's 8-bit terminal controls too", async () => {
    const path = fileOf(kinetoSample().replaceAll('gemm', '\u009b2J'));
    const { stdout } = await warpwatch(['report', '--json', path]);
    expect(stdout).not.toContain('\u009b');
    expect(JSON.parse(stdout).gpus[0].topKernels[0].fullName).toContain('\u009b2J');
  });

  test('--html does not write over an input', async () => {
    const path = fileOf(kinetoSample());
    expect((await warpwatch(['report', path, '--html', path])).status).toBe(2);
    expect(readFileSync(path, 'utf8')).toBe(kinetoSample());
  });
});

describe('replay', () => {
  /** Two processes of rocprofv3's, of which the second starts 2 us later. */
  const folder = emptyFolder();
  for (const [pid, fromNs] of [
    [7, 5e12],
    [8, 5e12 + 2000],
  ]) {
    writeFileSync(join(folder, `${pid}_agent_info.csv`), AGENT_CSV);
    writeFileSync(join(folder, `${pid}_kernel_trace.csv`), kernelCsv(fromNs));
    writeFileSync(join(folder, `${pid}_memory_copy_trace.csv`), copyCsv(fromNs));
  }

  test("a ROCm trace becomes spans and metrics that end at the present, its ranks' times kept", async () => {
    const beganNs = BigInt(Date.now()) * 1_000_000n;
    const { spans, metrics } = await replayed(folder);
    spans.sort((a, b) => Number(a.startNs - b.startNs));
    const firstNs = spans[0].startNs;
    expect(spans.map((it) => [it.startNs - firstNs, it.endNs - firstNs].join('-')).join(' ')).toBe(
      '0-400 500-700 1000-1100 2000-2400 2500-2700 3000-3100',
    );
    expect(spans[5].endNs).toBeGreaterThanOrEqual(beganNs);
    expect(spans[5].endNs).toBeLessThanOrEqual(BigInt(Date.now()) * 1_000_000n);
    const gpuIds = [...new Set(spans.map(({ attributes }) => attributes['hw.id']))];
    expect(gpuIds).toEqual([expect.stringMatching(/^replay-/), expect.stringMatching(/^replay-/)]);
    const compute = metrics.filter(
      ({ name, attributes }) =>
        /gpu\.time$/.test(name) && Object.values(attributes).includes('compute'),
    );
    expect(compute.map(({ value }) => value)).toEqual([500e-9, 500e-9]);
  });

  test("a ROCm trace becomes the fleet's windows", async () => {
    const publisher = new InProcessBus();
    const windows = [];
    publisher.subscribe((it) => void windows.push(...[it].flat()));
    const options = { node: 'n0', version: 'test', spanBudget: 'all', toPresent: null };
    const warn = jest.fn();
    await replay(await findInputs([folder], { warn }), { ...options, publisher, warn });
    const totalNs = (state) => windows.reduce((sum, { stateNs }) => sum + stateNs[state], 0);
    expect(['compute', 'transfer', 'idle'].map(totalNs)).toEqual([1000, 400, 800]);
    expect(windows[0]).toMatchObject({ cluster: 'replay', gpuModel: 'AMD Instinct MI300X' });
    expect(warn).not.toHaveBeenCalled();
  });

  test('a trace with an epoch keeps its times, and a second replay makes the same spans', async () => {
    const path = fileOf(kinetoSample());
    const idsOf = ({ spans }) => spans.map((it) => it.traceId + it.spanId);
    const first = await replayed(path);
    expect(first.spans[0].startNs).toBe(BigInt(KINETO_START_US) * 1000n);
    expect(idsOf(await replayed(fileOf(gzipSync(kinetoSample()))))).toEqual(idsOf(first));
  });

  test.each([[[]], [['--now']]])(
    'an export of several replays as they do, with %j',
    async (flags) => {
      const inputs = [fileOf(kinetoSample(3, 0)), fileOf(kinetoSample(2, 1)), folder];
      const exported = scratchFile('all.json');
      await warpwatch(['export', ...inputs, '-o', exported]);
      async function workOf(...paths) {
        const beganNs = BigInt(Date.now()) * 1_000_000n;
        const { spans } = await replayed(...flags, ...paths);
        const lastNs = spans.reduce((last, { endNs }) => (endNs > last ? endNs : last), 0n);
        expect(lastNs).toBeGreaterThanOrEqual(beganNs);
        expect(lastNs).toBeLessThanOrEqual(BigInt(Date.now()) * 1_000_000n);
        const timeOf = (atNs) => (atNs < beganNs - 10n ** 9n ? atNs : atNs - lastNs);
        return spans.map((it) => `${it.attributes['hw.id']} ${timeOf(it.startNs)}`).sort();
      }
      const work = await workOf(...inputs);
      expect(new Set(work.map((it) => it.split(' ')[0])).size).toBe(4);
      expect(await workOf(exported)).toEqual(work);
    },
  );

  test('a trace without GPU activity is a failure', async () => {
    expect(await warpwatch(['replay', fileOf(kinetoSample(0))])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('no GPU activity'),
    });
  });
});
