import { copyFileSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, FAKE_APP, fakeGpu, fakeKernel, fakeUuid } from '@warpwatch/testing';
import { listen, MS, scratchFile, startApp } from '../../test/harness';
import { openTap } from '../tap';

const TICK_NS = 200_000_000n;

/** A private copy of the fake library, whose source explains the modes. */
function fakeLibrary(mode = '', name = 'libnvidia-ml.so.1') {
  const folder = scratchFile('lib');
  const path = join(folder, name);
  mkdirSync(folder);
  copyFileSync(join(dirname(FAKE_APP), 'nvml/libfake_nvml.so'), path);
  const setMode = (text) => writeFileSync(`${path}.mode`, text);
  setMode(mode);
  const calls = () => (existsSync(`${path}.calls`) ? statSync(`${path}.calls`).size : 0);
  return { folder, path, setMode, calls };
}

const listenWith = (nvml, orders = {}) => listen(undefined, orders, { nvmlLibrary: nvml.path });
const sampled = (agent, count) => eventually(() => agent.ofType('sample').length >= count);

async function finish(agent, app) {
  app.child.stdin.end();
  expect(await app.ended).toMatchObject({ stderr: '' });
  expect(app.child.exitCode).toBe(0);
  await agent.exited();
}

function startHolder(agent, lines = [fakeGpu()], env = {}) {
  const app = startApp(agent.socketPath, null, env);
  app.send(...lines);
  return app;
}

/** The promises of the record model, for one GPU of a process that has exited. */
function expectSamplesUpToExit(events, byte) {
  const hold = events.find(({ type, gpu }) => type === 'hold' && gpu.uuid === fakeUuid(byte));
  const samples = events.filter(({ type, gpu }) => type === 'sample' && gpu === hold.gpu);
  expect(samples[0].atNs).toBeGreaterThanOrEqual(hold.atNs);
  expect(samples.slice(1).map(({ atNs }) => atNs)).toEqual(
    samples.slice(0, -1).map(({ endNs }) => endNs),
  );
  expect(events.at(-1)).toMatchObject({ type: 'exit', atNs: samples.at(-1).endNs });
  let progressNs = 0n;
  for (const event of events) {
    if (event.type === 'progress') progressNs = event.atNs;
    if (event.type === 'sample') expect(event.endNs).toBeGreaterThanOrEqual(progressNs);
  }
  return samples;
}

function expectFakeLoad(samples, byte) {
  for (const { endNs, busyPercent } of samples.slice(0, -1)) {
    const tick = Number((endNs + TICK_NS / 2n) / TICK_NS);
    expect(busyPercent).toBe((tick + 50 * byte) % 101);
  }
}

describe('in the agent', () => {
  test('each held GPU gets the load of each interval, if NVML has one', async () => {
    const agent = await listenWith(fakeLibrary());
    const app = startHolder(
      agent,
      [0, 1, 2, 3].map((device) => fakeGpu(device)),
    );
    await sampled(agent, 8);
    await finish(agent, app);
    for (const [byte, processCount] of [
      [1, 3],
      [2, null],
    ]) {
      const samples = expectSamplesUpToExit(agent.events, byte);
      expectFakeLoad(samples, byte);
      expect(samples[0].processCount).toBe(processCount);
    }
    expect(new Set(agent.ofType('sample').map(({ gpu }) => gpu.uuid)).size).toBe(2);
  });

  test.each(['no-history', 'stale-history'])('with %s the latest rate serves', async (mode) => {
    const agent = await listenWith(fakeLibrary(mode));
    const app = startHolder(agent);
    await sampled(agent, 2);
    await finish(agent, app);
    const percents = expectSamplesUpToExit(agent.events, 1).map((each) => each.busyPercent);
    expect(new Set(percents)).toEqual(new Set([42]));
  });

  test('NVML is called only while a process is attached', async () => {
    const nvml = fakeLibrary();
    const agent = await listenWith(nvml);
    await sleep(250);
    expect(nvml.calls()).toBe(0);
    const app = startHolder(agent);
    await sampled(agent, 1);
    await finish(agent, app);
    await sleep(250);
    const calls = nvml.calls();
    await sleep(500);
    expect(nvml.calls()).toBe(calls);
  });

  test.each(['hang-init', 'hang'])('a %s costs only the samples', async (mode) => {
    const nvml = fakeLibrary(mode);
    const agent = await listenWith(nvml);
    await finish(agent, startHolder(agent, [fakeGpu(), fakeKernel(1, 2), `until ${300 * MS}`]));
    agent.server.close();
    nvml.setMode('');
    expect([agent.delivered(), agent.ofType('sample')]).toEqual([1, []]);
  });

  test('closing delivers a waiting exit at once, with a last sample', async () => {
    const nvml = fakeLibrary();
    const agent = await listenWith(nvml);
    const app = startHolder(agent);
    await sampled(agent, 2);
    nvml.setMode('hang');
    app.child.stdin.end();
    await app.ended;
    agent.server.close();
    nvml.setMode('');
    expectSamplesUpToExit(agent.events, 1);
  });

  test('so does the end of a tap', async () => {
    const nvml = fakeLibrary();
    const agent = await listenWith(nvml);
    const [events, warn] = [[], jest.fn()];
    const tap = await openTap(agent.socketPath, { push: (event) => events.push(event) }, warn);
    const app = startHolder(agent, undefined, tap.environment);
    await sampled(agent, 2);
    nvml.setMode('hang');
    app.child.stdin.end();
    await app.ended;
    await tap.close();
    nvml.setMode('');
    expectSamplesUpToExit(events, 1);
    expect(warn).not.toHaveBeenCalled();
  });
});

describe('in the collector', () => {
  test.each(['missing', 'no-driver', 'no-gpu'])("when the agent's NVML is %s", async (mode) => {
    const agent = await listenWith(
      mode === 'missing' ? { path: scratchFile('none') } : fakeLibrary(mode),
    );
    const app = startHolder(agent, undefined, { LD_LIBRARY_PATH: fakeLibrary().folder });
    await sampled(agent, 4);
    await finish(agent, app);
    expectFakeLoad(expectSamplesUpToExit(agent.events, 1), 1);
  });

  test.each(['no-driver', 'hang-init', 'hang'])('%s does the workload no harm', async (mode) => {
    const agent = await listen(undefined, { nvml: 'collector' });
    const nvml = fakeLibrary(mode);
    const app = startHolder(agent, [fakeGpu(), fakeKernel(1, 2)], { LD_LIBRARY_PATH: nvml.folder });
    await eventually(() => nvml.calls() > 0);
    await finish(agent, app);
    expect([agent.delivered(), agent.ofType('sample')]).toEqual([1, []]);
  });
});

describe('at standby', () => {
  const described = { device: 1, model: 'Fake GPU', smCount: 100, architecture: '9.0' };
  const withDriver = (mode) => ({
    WARPWATCH_LEVEL: '',
    LD_PRELOAD: 'libcuda.so.1',
    ASAN_OPTIONS: `${process.env['ASAN_OPTIONS'] ?? ''}:verify_asan_link_order=0`,
    LD_LIBRARY_PATH: `${fakeLibrary(mode, 'libcuda.so.1').folder}:${fakeLibrary().folder}`,
  });

  test.each([undefined, 'collector'])('the driver names the GPU, with nvml=%s', async (nvml) => {
    const agent = await listenWith(fakeLibrary(), { level: 'standby', nvml });
    const app = startHolder(agent, ['print up'], withDriver());
    await sampled(agent, 3);
    await finish(agent, app);
    expect(agent.ofType('hold').map(({ gpu }) => gpu)).toEqual([
      { uuid: fakeUuid(2), ...described },
    ]);
    expectFakeLoad(agent.ofType('sample'), 2);
  });

  test('a MIG slice is held, and has no samples', async () => {
    const agent = await listenWith(fakeLibrary(), { level: 'standby' });
    const app = startHolder(agent, ['print up'], withDriver('mig'));
    await eventually(() => agent.ofType('hold').length > 0);
    await finish(agent, app);
    expect(agent.ofType('hold')[0].gpu.uuid).toBe(fakeUuid(9).replace('GPU', 'MIG'));
    expect(agent.ofType('sample')).toEqual([]);
  });
});
