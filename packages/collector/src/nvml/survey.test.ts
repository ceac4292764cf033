import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, fakeDevice, fakeNvml, fakeUuid, NATIVE_FOLDER } from '@warpwatch/testing';
import { scratchFile } from '../../test/harness';
import { Survey } from './survey';

const GIB = 2 ** 30;
const HELD = [8 * GIB, 0, 7 * GIB, GIB];
const OFFSET_NS = 1_700_000_000_000_000_000n;
const holder = (job) => ({ job, rank: null, owner: {} });

const surveys = [];
afterEach(() => surveys.splice(0).forEach((survey) => survey.close()));

function start(lines, { namespace = 4026531836, ...options } = {}) {
  const nvml = fakeNvml(scratchFile('lib'), { gpus: 1, ...lines });
  const procFolder = scratchFile('proc');
  mkdirSync(join(procFolder, 'self/ns'), { recursive: true });
  symlinkSync(`pid:[${namespace}]`, join(procFolder, 'self/ns/pid'));
  const [readings, warnings] = [[], []];
  const survey = new Survey({
    nativeFolder: NATIVE_FOLDER,
    nvmlLibrary: nvml.path,
    procFolder,
    periodMs: 100,
    identities: {
      holderOf: (pid) => holder(`job-${pid}`),
      allocationsOf: (_, minor) => (minor === 5 ? [holder('given')] : []),
    },
    offsetNs: () => OFFSET_NS,
    onReading: (reading) => readings.push(reading),
    warn: (message) => warnings.push(message),
    ...options,
  });
  surveys.push(survey);
  /** The first reading of that GPU from now on that passes. */
  function next(uuid, passes = () => true) {
    const from = readings.length;
    return eventually(() => {
      survey.poll();
      return readings.slice(from).find((each) => each.gpu.uuid === uuid && passes(each));
    });
  }
  return { nvml, survey, readings, warnings, procFolder, next };
}

const slice = (device, instance, parts, lines = {}) =>
  fakeDevice(device, {
    uuid: `MIG-${device}`,
    name: `NVIDIA Fake MIG ${parts}g.${parts}0gb`,
    instance,
    shape: [16 * parts, parts, parts, 9984 * parts],
    ...lines,
  });
const SPLIT = fakeDevice(1, {
  mig: [1, 1],
  parts: 7,
  hasGpm: 1,
  minor: 5,
  events: '',
  throttle: 4,
});

test('each GPU has its own readings, and what is unsupported is null', async () => {
  const { next } = start({
    gpus: 2,
    ...fakeDevice(1, {
      ...{ capability: [9, 0], minor: 5, load: [70, 9], memory: HELD, throttle: 0x24 },
      ...{ compute: [41, GIB, 42, -1], graphics: [41, GIB, 43, 0], loads: [41, 50, 43, 20] },
      ...{ hasGpm: 1, gpm: [2, 25, 5, 10] },
    }),
    ...fakeDevice(2, { compute: null }),
  });
  expect(await next(fakeUuid(1), (each) => each.smActivity)).toMatchObject({
    gpu: { device: 0, model: 'NVIDIA Fake', architecture: '9.0', smCount: null },
    slice: null,
    busyPercent: 70,
    processes: [
      { pid: 41, holder: holder('job-41'), busyPercent: 50 },
      { pid: 42, holder: holder('job-42'), busyPercent: 0 },
      { pid: 43, holder: holder('job-43'), busyPercent: 20 },
    ],
    allocations: [holder('given')],
    smActivity: 0.25,
    tensorActivity: 0.1,
    throttleReasons: ['power_cap', 'thermal'],
  });
  expect(await next(fakeUuid(2))).toMatchObject({
    ...{ busyPercent: null, processes: null, allocations: [] },
    ...{ smActivity: null, tensorActivity: null, throttleReasons: null },
  });
});

test.each([
  [0x01, []],
  [0x08, ['hardware']],
  [0x48, ['thermal']],
  [0xc8, ['thermal', 'hardware']],
])('the clock reasons %d are %j', async (throttle, reasons) => {
  const { next } = start(fakeDevice(1, { throttle }));
  expect((await next(fakeUuid(1))).throttleReasons).toEqual(reasons);
});

test('readings never overlap, though the load changes and the clock slews', async () => {
  let offsetNs = OFFSET_NS;
  const { nvml, next, readings } = start(fakeDevice(1, { load: [0, 0] }), {
    offsetNs: () => (offsetNs -= 1000n),
  });
  for (const percent of [0, 0, 0, 0, 80, 0]) {
    nvml.set({ '1.load': [percent, 0] });
    await next(fakeUuid(1), (each) => each.busyPercent === percent);
  }
  const holesNs = readings.slice(1).map(({ atNs }, i) => atNs - readings[i].endNs);
  expect(holesNs.filter((ns) => ns < 0n)).toEqual([]);
  expect(holesNs).toContain(0n);
  expect(readings[0].atNs).toBeGreaterThan(OFFSET_NS);
});

test('the costly calls are seldom made for a GPU that nobody is on', async () => {
  const lines = fakeDevice(1, { load: [0, 0], energy: 1, hasGpm: 1, gpm: [2, 0] });
  const { nvml } = start(lines, { periodMs: 100 });
  await eventually(() => nvml.calls('1.memory') >= 20);
  expect(nvml.calls('1.energy')).toBeLessThan(nvml.calls('1.memory') / 2);
  expect(nvml.calls('1.loads')).toBe(0);
});

test('a list with a pid of 0, or one too long, is not known', async () => {
  const many = Array.from({ length: 300 }, (_, i) => [i + 1, 0]).flat();
  const { next } = start({
    gpus: 2,
    ...fakeDevice(1, { compute: [41, 1, 0, 7] }),
    ...fakeDevice(2, { compute: many }),
  });
  expect((await next(fakeUuid(1))).processes).toBeNull();
  expect((await next(fakeUuid(2))).processes).toBeNull();
});

test("MPS clients hold the GPU, and get neither their server's figure nor a zero", async () => {
  const lines = { load: [60, 0], compute: [40, 1, 41, 1], mps: [41, 1, 42, 1], loads: [40, 60] };
  const { next, procFolder } = start(fakeDevice(1, lines));
  mkdirSync(join(procFolder, '40'));
  writeFileSync(join(procFolder, '40/comm'), 'nvidia-cuda-mps\n');
  expect((await next(fakeUuid(1))).processes).toEqual([
    { pid: 41, holder: holder('job-41'), busyPercent: null },
    { pid: 42, holder: holder('job-42'), busyPercent: null },
  ]);
});

test('in another pid namespace no pid is looked up, and a hidden process is no free GPU', async () => {
  const { next, warnings } = start(
    {
      gpus: 3,
      ...fakeDevice(1, { compute: [41, GIB] }),
      ...fakeDevice(2, { memory: HELD }),
      ...fakeDevice(3),
    },
    { namespace: 4026532999 },
  );
  expect((await next(fakeUuid(1))).processes).toEqual([
    { pid: 41, holder: null, busyPercent: null },
  ]);
  expect((await next(fakeUuid(2))).processes).toBeNull();
  expect((await next(fakeUuid(3))).processes).toEqual([]);
  expect(warnings.filter((each) => each.includes('pid namespace'))).toHaveLength(1);
});

describe('MIG', () => {
  test('slices have their own readings, and their GPU has none', async () => {
    const { next, readings } = start({
      ...SPLIT,
      ...slice(101, 1, 3, { compute: [41, GIB], gpm: [1, 90, 2, 80, 5, 40] }),
      ...slice(102, 9, 1, { name: null, compute: [42, GIB] }),
      ...slice(104, 2, 2, { shape: [16, 2, 1, 20000], gpm: [1, 50], memory: HELD }),
      ...slice(105, 3, 1),
    });
    expect(await next('MIG-101', (each) => each.smActivity)).toMatchObject({
      gpu: { model: 'NVIDIA Fake', smCount: 48 },
      slice: { parentUuid: fakeUuid(1), profile: '3g.30gb', fraction: 3 / 7 },
      ...{ busyPercent: 90, smActivity: 0.8, tensorActivity: 0.4 },
      ...{ processes: [{ pid: 41 }], allocations: [], throttleReasons: ['power_cap'] },
    });
    expect(await next('MIG-102')).toMatchObject({
      slice: { profile: '1g.10gb', fraction: 1 / 7 },
      busyPercent: null,
    });
    // Half an instance, whose counters are not its own.
    expect(await next('MIG-104')).toMatchObject({ slice: { fraction: 1 / 7 }, busyPercent: null });
    await next('MIG-105', ({ busyPercent }) => busyPercent === 0);
    expect(readings.filter((each) => !each.slice)).toEqual([]);
  });

  test('a new layout is followed, and what has gone says so once', async () => {
    const { nvml, next, readings, warnings } = start(fakeDevice(1));
    await next(fakeUuid(1));
    nvml.set({ ...SPLIT, ...slice(101, 1, 7) });
    await next('MIG-101');
    nvml.set(slice(101, 1, 4, { uuid: 'MIG-new' }));
    expect((await next('MIG-new')).slice.fraction).toBe(4 / 7);
    nvml.set({ '1.mig': [0, 0] });
    await next(fakeUuid(1));
    const gone = readings.filter(({ isGone }) => isGone).map(({ gpu }) => gpu.uuid);
    expect(gone).toEqual([fakeUuid(1), 'MIG-101', 'MIG-new']);
    expect(warnings.filter((each) => each.includes('cannot'))).toEqual([]);
  });

  test("an Xid error goes to its instance, or to all of its GPU's", async () => {
    const { nvml, next, readings, survey } = start({
      ...SPLIT,
      ...slice(101, 1, 3),
      ...slice(102, 2, 3),
    });
    await next('MIG-102');
    nvml.set({ xids: [1, 31, 2, 1, 48, -1] });
    await next('MIG-102', ({ xids }) => xids.includes(48));
    const xidsOf = (uuid) => readings.flatMap(({ gpu, xids }) => (gpu.uuid === uuid ? xids : []));
    expect([xidsOf('MIG-101'), xidsOf('MIG-102')]).toEqual([[48], [31, 48]]);
    expect([...survey.xids]).toEqual([[fakeUuid(1), { count: 2, lastCode: 48 }]]);
  });
});

describe('failures', () => {
  test('a lost GPU tells its Xid error, has not gone, and spares the others', async () => {
    const { nvml, next, survey, readings } = start({
      gpus: 2,
      ...fakeDevice(1, { events: '' }),
      ...fakeDevice(2),
    });
    await next(fakeUuid(1));
    nvml.set({ '1.fail': 15, xids: [1, 79, -1] });
    await next(fakeUuid(1), ({ xids }) => xids.includes(79));
    await eventually(() => /fallen off the bus/.test(survey.problem()));
    await next(fakeUuid(2));
    nvml.set({ '1.fail': null });
    await eventually(() => survey.problem() === null && survey.devices().length === 2);
    expect(readings.filter(({ isGone }) => isGone)).toEqual([]);
  });

  test.each([
    [{ hang: 1 }, 'NVML does not answer'],
    [{ fail: 9 }, 'NVML cannot read the driver: it is not loaded'],
  ])('%j leaves a hole, and ends without a restart', async (fault, problem) => {
    const { nvml, next, survey, readings, warnings } = start({ ...fakeDevice(1), ...fault });
    const cure = { hang: null, fail: null };
    await eventually(() => survey.problem() === problem && warnings.includes(problem));
    nvml.set(cure);
    await next(fakeUuid(1));
    nvml.set(fault);
    await eventually(() => survey.problem() === problem && survey.devices().length === 0);
    const failedNs = process.hrtime.bigint() + OFFSET_NS;
    await eventually(() => process.hrtime.bigint() + OFFSET_NS > failedNs + 600_000_000n);
    nvml.set(cure);
    await next(fakeUuid(1), ({ endNs }) => endNs > failedNs);
    expect(readings.filter((each) => each.atNs < failedNs && each.endNs > failedNs)).toEqual([]);
    expect(readings.filter(({ isGone }) => isGone)).toEqual([]);
    await eventually(() => survey.problem() === null);
    expect(warnings.at(-1)).toBe('NVML answers again');
  });

  test('to have no NVML is no problem', () => {
    const { survey } = start({}, { nvmlLibrary: scratchFile('none.so') });
    expect([survey.problem(), survey.devices()]).toEqual([null, []]);
  });
});
