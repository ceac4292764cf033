import { Survey } from '@warpwatch/collector';
import { HARDWARE_METRICS, point, renderPrometheus } from '@warpwatch/telemetry';
import { eventually, fakeDevice, fakeNvml, fakeUuid, NATIVE_FOLDER } from '@warpwatch/testing';
import { parseSeries, scratchPaths } from '@warpwatch/testing';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DcgmMetrics } from './dcgm';
import { HardwareMetrics } from './metrics';

const MIB = 2 ** 20;
const scratchFile = scratchPaths(afterAll);
const inPod = (pod) => ({ job: pod, rank: null, owner: { namespace: 'ml', pod, container: 'c' } });

const surveys = [];
afterEach(() => surveys.splice(0).forEach((survey) => survey.close()));

/** Process N is in the pod `pod-N`, but for process 9, which is in none. */
function start(lines, { allocations = [], others = [] } = {}) {
  const nvml = fakeNvml(scratchFile('lib'), { gpus: 1, driver: '580.1', ...lines });
  const procFolder = scratchFile('proc');
  mkdirSync(join(procFolder, 'self/ns'), { recursive: true });
  symlinkSync('pid:[4026531836]', join(procFolder, 'self/ns/pid'));
  const survey = new Survey({
    ...{ nativeFolder: NATIVE_FOLDER, nvmlLibrary: nvml.path, procFolder, periodMs: 100 },
    identities: {
      holderOf: (pid) =>
        pid === 9 ? { job: 'shell', rank: null, owner: {} } : inPod(`pod-${pid}`),
      allocationsOf: () => allocations,
    },
    ...{ offsetNs: () => 0n, onReading() {}, warn() {} },
  });
  surveys.push(survey);
  const hardware = new HardwareMetrics(survey, 'n1', [{ points: () => others }]);
  /** The first scrape that has all these names. */
  const scrape = (...names) =>
    eventually(() => {
      const it = parseSeries(renderPrometheus([hardware, new DcgmMetrics(survey, 'n1')]));
      return names.every((name) => it.all(name).length > 0) && it;
    });
  return { nvml, scrape };
}

const byLabel = (series, key) =>
  Object.fromEntries(series.map(({ labels, value }) => [labels[key] ?? '', value]));

test('each reading is served in the unit that its name promises', async () => {
  const { scrape } = start(
    fakeDevice(1, {
      ...{ minor: 3, pci: '00000000:3B:00.0', events: '', load: [40, 5], throttle: 4, fan: 30 },
      ...{ memory: [8000 * MIB, 100 * MIB, 5900 * MIB, 2000 * MIB], compute: [1, 1500 * MIB] },
      ...{ power: 70_500, powerLimit: 700_000, energy: 9_000_500, clock1: 1980, clock2: 2619 },
      ...{ temperature0: 41, field82: 47, encoder: [11, 0], decoder: [12, 0], loads: [1, 39] },
      ...{ replays: 6, ecc0: 7, ecc1: 8, rows: [2, 3, 0, 1], hasGpm: 1 },
      gpm: [1, 42, 2, 25, 3, 12.5, 5, 10, 10, 50, 20, 2, 21, 3],
    }),
  );
  const { all, value } = await scrape(
    'DCGM_FI_PROF_SM_ACTIVE',
    'gpu_activity_ratio',
    'gpu_process_utilization_ratio',
  );
  const expected = {
    hw_gpu_memory_limit_bytes: 8000 * MIB,
    hw_gpu_memory_usage_bytes: 2000 * MIB,
    hw_gpu_memory_utilization_ratio: 0.25,
    hw_power_watts: 70.5,
    hw_energy_joules_total: 9000.5,
    hw_temperature_celsius: 41,
    gpu_memory_temperature_celsius: 47,
    gpu_power_limit_watts: 700,
    gpu_fan_speed_ratio: 0.3,
    gpu_driver_utilization_ratio: 0.4,
    gpu_process_utilization_ratio: 0.39,
    gpu_process_memory_usage_bytes: 1500 * MIB,
    gpu_memory_remap_failed: 1,
    DCGM_FI_DEV_SM_CLOCK: 1980,
    DCGM_FI_DEV_MEM_CLOCK: 2619,
    DCGM_FI_DEV_GPU_TEMP: 41,
    DCGM_FI_DEV_MEMORY_TEMP: 47,
    DCGM_FI_DEV_POWER_USAGE: 70.5,
    DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION: 9_000_500,
    DCGM_FI_DEV_GPU_UTIL: 40,
    DCGM_FI_DEV_MEM_COPY_UTIL: 5,
    DCGM_FI_DEV_FB_USED: 2000,
    DCGM_FI_DEV_FB_FREE: 5900,
    DCGM_FI_DEV_XID_ERRORS: 0,
    DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS: 3,
    DCGM_FI_PROF_GR_ENGINE_ACTIVE: 0.42,
    DCGM_FI_PROF_PIPE_TENSOR_ACTIVE: 0.1,
    DCGM_FI_PROF_PCIE_RX_BYTES: 3 * MIB,
  };
  expect(Object.fromEntries(Object.keys(expected).map((it) => [it, value(it)]))).toEqual(expected);
  expect([
    byLabel(all('gpu_activity_ratio'), 'gpu_unit'),
    byLabel(all('gpu_clock_frequency_hertz'), 'gpu_clock_domain'),
    byLabel(all('hw_errors_total'), 'error_type'),
    byLabel(all('hw_gpu_utilization_ratio'), 'hw_gpu_task'),
    byLabel(all('gpu_pcie_traffic_bytes_per_second'), 'network_io_direction'),
    byLabel(
      all('gpu_clock_throttled').filter((each) => each.value),
      'gpu_throttle_reason',
    ),
  ]).toEqual([
    { engine: 0.42, sm: 0.25, warp_slots: 0.125, tensor: 0.1, dram: 0.5 },
    { sm: 1.98e9, memory: 2.619e9 },
    { corrected: 7, uncorrected: 8, pcie_replay: 6, xid: 0 },
    { encoder: 0.11, decoder: 0.12 },
    { transmit: 2 * MIB, receive: 3 * MIB },
    { sw_power_cap: 1 },
  ]);
  expect(all('DCGM_FI_DEV_GPU_TEMP')[0].labels).toEqual({
    ...{ gpu: '0', UUID: fakeUuid(1), pci_bus_id: '00000000:3B:00.0', device: 'nvidia3' },
    ...{ modelName: 'NVIDIA Fake', Hostname: 'n1', hostname: 'n1' },
    ...{ DCGM_FI_DRIVER_VERSION: '580.1', namespace: 'ml', pod: 'pod-1', container: 'c' },
  });
});

test('what is unsupported has no series', async () => {
  const { series } = await start(fakeDevice(1, { memory: null, field82: 0 })).scrape('gpu_info');
  expect(series.map(({ name }) => name)).toEqual(['gpu_info']);
});

test("NVML's series replace those from CUPTI, for the same GPU only", async () => {
  const of = (metric, gpuId) => point(metric, { node: 'n1', gpuId, gpuModel: null }, 1);
  const { power, temperature } = HARDWARE_METRICS;
  const others = [of(power, fakeUuid(1)), of(power, 'GPU-x'), of(temperature, fakeUuid(1))];
  const { all } = await start(fakeDevice(1, { power: 2000 }), { others }).scrape('gpu_info');
  expect(all('hw_power_watts').map(({ value }) => value)).toEqual([2, 1]);
  expect(all('hw_temperature_celsius')).toHaveLength(1);
});

test("a lost GPU's Xid error is still served", async () => {
  const { nvml, scrape } = start({ gpus: 2, ...fakeDevice(1, { events: '' }), ...fakeDevice(2) });
  await scrape('hw_errors_total');
  nvml.set({ '1.fail': 15, xids: [1, 79, -1] });
  const { value } = await scrape('gpu_xid_last');
  expect([value('gpu_xid_last'), value('hw_errors_total')]).toEqual([79, 1]);
});

describe('a shared GPU', () => {
  const SHARED = {
    ...{ load: [75, 9], temperature0: 50, loads: [1, 10, 2, 20, 3, 40, 9, 5] },
    compute: [1, 100 * MIB, 2, 200 * MIB, 3, 300 * MIB, 9, 50 * MIB],
  };

  test('gives each pod its own part, until the pod ends', async () => {
    const { nvml, scrape } = start(fakeDevice(1, SHARED), { allocations: [inPod('waiting')] });
    const { all } = await scrape('DCGM_FI_DEV_GPU_UTIL');
    expect(
      ['GPU_UTIL', 'FB_USED', 'GPU_TEMP', 'MEM_COPY_UTIL'].map((it) =>
        byLabel(all(`DCGM_FI_DEV_${it}`), 'pod'),
      ),
    ).toEqual([
      { 'pod-1': 10, 'pod-2': 20, 'pod-3': 40, waiting: 0, '': 5 },
      { 'pod-1': 100, 'pod-2': 200, 'pod-3': 300, waiting: 0, '': 50 },
      { 'pod-1': 50, 'pod-2': 50, 'pod-3': 50, waiting: 50 },
      { '': 9 },
    ]);
    nvml.set({ '1.compute': [2, MIB] });
    await eventually(
      async () => !JSON.stringify((await scrape('gpu_info')).series).includes('pod-1'),
    );
  });

  test("never gives a pod the whole GPU's figure for its own", async () => {
    const { scrape } = start(fakeDevice(1, { ...SHARED, loads: null }));
    const { all } = await scrape('DCGM_FI_DEV_GPU_UTIL');
    expect(byLabel(all('DCGM_FI_DEV_GPU_UTIL'), 'pod')).toEqual({ '': 75 });
  });
});

test('a busy and an idle MIG slice have their own series, and no utilization of 0', async () => {
  const slice = (device, instance, percent) =>
    fakeDevice(device, {
      ...{ uuid: `MIG-${device}`, name: 'NVIDIA Fake MIG 3g.40gb', instance },
      ...{ shape: [60, 3, 3, 40_000], gpm: [1, percent], compute: [instance, MIB] },
    });
  const { scrape } = start({
    ...fakeDevice(1, { mig: [1, 1], parts: 7, hasGpm: 1, power: 90_000 }),
    ...slice(101, 1, 90),
    ...slice(102, 2, 0),
  });
  const { all } = await scrape('DCGM_FI_PROF_GR_ENGINE_ACTIVE', 'gpu_activity_ratio');
  const labels = { UUID: fakeUuid(1), GPU_I_PROFILE: '3g.40gb' };
  expect(byLabel(all('DCGM_FI_PROF_GR_ENGINE_ACTIVE', labels), 'GPU_I_ID')).toEqual({
    1: 0.9,
    2: 0,
  });
  expect(byLabel(all('DCGM_FI_DEV_POWER_USAGE'), 'GPU_I_ID')).toEqual({ 1: 90, 2: 90 });
  expect(all('DCGM_FI_DEV_GPU_UTIL')).toEqual([]);
  expect(byLabel(all('hw_power_watts'), 'hw_id')).toEqual({ [fakeUuid(1)]: 90 });
  expect(byLabel(all('gpu_activity_ratio'), 'hw_id')).toEqual({ 'MIG-101': 0.9, 'MIG-102': 0 });
  expect(all('gpu_info', { hw_parent: fakeUuid(1) })).toHaveLength(2);
});
