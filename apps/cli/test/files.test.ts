import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { FAKE_CUPTI_FOLDER, FAKE_DRIVER_FOLDER, startOtlpReceiver } from '@warpwatch/testing';
import { replayed, reportOf, scratchFile, shipped, startWarpwatch, warpwatch } from './harness';

describe('replay', () => {
  test('it delivers one span for each operation that report counts, at its own time', async () => {
    const [gpu] = (await reportOf(shipped('training.wwr'))).gpus;
    const { spans } = await replayed(shipped('training.wwr'));
    const of = (operation) => spans.filter((it) => it.attributes['gpu.operation'] === operation);

    expect(gpu.kernels).toBeGreaterThan(10_000);
    expect(['kernel', 'memcpy', 'memset'].map((it) => of(it).length)).toEqual([
      gpu.kernels,
      gpu.memcpys,
      gpu.memsets,
    ]);
    expect(new Set(spans.map((it) => it.traceId + it.spanId)).size).toBe(spans.length);
    expect(of('kernel').reduce((sum, it) => sum + Number(it.endNs - it.startNs), 0)).toBe(
      gpu.kernelNs,
    );
    expect(
      spans.reduce((first, it) => (it.startNs < first ? it.startNs : first), spans[0].startNs),
    ).toBe(BigInt(gpu.start));
    expect(spans[0].attributes['hw.id']).toMatch(/^replay-/);
  });

  test('--now makes a file end at the present', async () => {
    const beganMs = Date.now();
    const { spans } = await replayed('--now', shipped('one-thread-spin.wwr'));
    const lastMs = Math.max(...spans.map(({ endNs }) => Number(endNs / 1_000_000n)));
    expect(lastMs).toBeGreaterThan(beganMs - 10);
    expect(lastMs).toBeLessThanOrEqual(Date.now());
  });

  test('a backend that refuses the data is a failure that names it', async () => {
    const receiver = await startOtlpReceiver({ fault: () => ({ status: 400 }) });
    const result = await warpwatch([
      'replay',
      '--otlp',
      receiver.url,
      shipped('one-thread-spin.wwr'),
    ]);
    await receiver.close();
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(receiver.url) });
  });
});

describe('report', () => {
  test('it reads folders and standard input', async () => {
    const { gpus } = await reportOf(shipped(''));
    expect(gpus.map(({ job }) => job)).toEqual([
      'graph-decoding',
      'one-thread-spin',
      'starved-loader',
      'training',
    ]);
    const input = readFileSync(shipped('one-thread-spin.wwr'));
    const { stdout } = await warpwatch(['report', '--json', '-'], { input });
    expect(JSON.parse(stdout).gpus).toEqual([{ ...gpus[1], source: '-' }]);
  });

  test('a file that was cut off gives what it holds, with a warning', async () => {
    const path = scratchFile('cut.wwr');
    writeFileSync(path, readFileSync(shipped('training.wwr')).subarray(0, 100_000));
    const { gpus, warnings } = await reportOf(path);
    expect(gpus[0].kernels).toBeGreaterThan(1000);
    expect(warnings[0]).toContain(`${path}: the recording was cut off at byte`);
  });
});

describe('demo', () => {
  const noGpu = { LD_LIBRARY_PATH: FAKE_DRIVER_FOLDER, FAKE_DRIVER_NO_GPU: '1' };

  test('the shipped recordings take at most 2 MB', () => {
    const sizes = readdirSync(shipped('')).map((name) => statSync(shipped(name)).size);
    expect(sizes.reduce((a, b) => a + b)).toBeLessThan(2e6);
  });

  test('with no GPU it says that it replays, and lists the most wasteful job first', async () => {
    const { status, stdout, stderr } = await warpwatch(['demo'], { env: noGpu });
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(/^This is a replay[^]*no device[^]*Cluster replay {2}4 GPUs on 2 nodes/);
    expect(stdout.match(/^\S+(?= +node-)/gm)).toEqual([
      'one-thread-spin',
      'starved-loader',
      'graph-decoding',
      'training',
    ]);
  });

  test('with --listen it is a live fleet with a past, which is as busy as report says', async () => {
    const demo = startWarpwatch(['demo', '--listen', '127.0.0.1:0'], { env: noGpu });
    const [, url] = await demo.printed(/Serving (\S+)\/metrics/);
    const itemsOf = async (path) => (await (await fetch(`${url}/api/v1/${path}`)).json()).items;
    const { gpus } = await reportOf(shipped(''));
    expect(
      (await itemsOf('jobs')).map(({ job, stale, total }) => [
        job,
        stale,
        total.heldNs > 160e9,
        total.utilization,
      ]),
    ).toEqual(gpus.map((it) => [it.job, false, true, expect.closeTo(it.busyNs / it.spanNs, 1.5)]));
    expect((await itemsOf('findings')).map(({ type }) => type)).toEqual(['starved', 'hollow']);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    for (const name of ['warpwatch_fleet_time_seconds_total', 'gpu_kernel_duration_seconds_sum'])
      expect(metrics).toContain(name);
    demo.child.kill('SIGINT');
    expect((await demo.ended).status).toBe(0);
  });

  test('with a GPU it traces the built-in workload', async () => {
    const env = { LD_LIBRARY_PATH: `${FAKE_DRIVER_FOLDER}:${FAKE_CUPTI_FOLDER}` };
    const { stdout, stderr } = await warpwatch(['demo'], { env });
    expect(stderr).toBe('');
    expect(stdout).toMatch(/500 kernels, 1 copy, 1 memset[^]*compute +1\.50 s[^]*1 GPU on 1 node/);
  });

  test('with a GPU and --listen, the replay goes on beside it, and says so', async () => {
    const env = { LD_LIBRARY_PATH: `${FAKE_DRIVER_FOLDER}:${FAKE_CUPTI_FOLDER}` };
    const demo = startWarpwatch(['demo', '--listen', '127.0.0.1:0'], { env });
    const [, url] = await demo.printed(/"replay" now replays[^]*The fleet page: (\S+)/);
    const { items } = await (await fetch(`${url}api/v1/clusters`)).json();
    expect(items.map((it) => [it.cluster, it.gpus + it.retiredGpus])).toEqual([
      ['default', 1],
      ['replay', 4],
    ]);
  });
});
