import type { DeviceState, Figure, Occupant, Survey } from '@warpwatch/collector';
import type { Owner } from '@warpwatch/records';
import { dcgmMetric, point } from '@warpwatch/telemetry';
import type { DcgmMetric, MetricSource, Point, ValuesOf } from '@warpwatch/telemetry';

const MIB = 2 ** 20;

/**
 * What the pods that share a GPU get: each the GPU's value, each its own part, or, where a part
 * cannot be known and the whole would mislead, one series with no pod.
 */
type Sharing = 'same' | 'busyPercent' | 'memoryBytes' | 'no pod';

type Row = readonly [metric: DcgmMetric, figure: Figure, convert: Convert, sharing: Sharing];
type Convert = (value: number) => number;

const whole: Convert = Math.round;
const ratio: Convert = (percent) => percent / 100;
const mebibytes: Convert = (bytes) => Math.floor(bytes / MIB);
const bytes: Convert = (mib) => Math.round(mib * MIB);

const gauge = (field: string, help: string): DcgmMetric => dcgmMetric(field, 'gauge', help);
const counter = (field: string, help: string): DcgmMetric => dcgmMetric(field, 'counter', help);

// prettier-ignore
const ROWS: readonly Row[] = [
  [gauge('DEV_SM_CLOCK', "The multiprocessors' clock, in MHz."), 'smClockMhz', whole, 'same'],
  [gauge('DEV_MEM_CLOCK', "The memory's clock, in MHz."), 'memoryClockMhz', whole, 'same'],
  [gauge('DEV_GPU_TEMP', "The chip's temperature, in Celsius."), 'temperatureCelsius', whole, 'same'],
  [gauge('DEV_MEMORY_TEMP', "The memory's temperature, in Celsius."), 'memoryTemperatureCelsius', whole, 'same'],
  [gauge('DEV_POWER_USAGE', 'Watts drawn.'), 'powerMilliwatts', (mw) => mw / 1000, 'same'],
  [counter('DEV_TOTAL_ENERGY_CONSUMPTION', 'Millijoules used since the driver loaded.'), 'energyMillijoules', whole, 'same'],
  [counter('DEV_PCIE_REPLAY_COUNTER', 'PCIe packets sent again.'), 'pcieReplays', whole, 'same'],
  [counter('DEV_CORRECTABLE_REMAPPED_ROWS', 'Rows replaced after corrected errors.'), 'correctableRemappedRows', whole, 'same'],
  [counter('DEV_UNCORRECTABLE_REMAPPED_ROWS', 'Rows replaced after uncorrected errors.'), 'uncorrectableRemappedRows', whole, 'same'],
  [gauge('DEV_ROW_REMAP_FAILURE', '1 if a row could not be replaced.'), 'rowRemapFailure', whole, 'same'],
  [gauge('DEV_GPU_UTIL', 'Percent of the time in which a kernel ran.'), 'busyPercent', whole, 'busyPercent'],
  [gauge('DEV_MEM_COPY_UTIL', 'Percent of the time in which memory was accessed.'), 'memoryBusyPercent', whole, 'no pod'],
  [gauge('DEV_ENC_UTIL', "The video encoder's load, in percent."), 'encoderPercent', whole, 'no pod'],
  [gauge('DEV_DEC_UTIL', "The video decoder's load, in percent."), 'decoderPercent', whole, 'no pod'],
  [gauge('DEV_FB_USED', 'MiB of memory in use.'), 'memoryUsedBytes', mebibytes, 'memoryBytes'],
  [gauge('DEV_FB_FREE', 'MiB of memory left.'), 'memoryFreeBytes', mebibytes, 'same'],
  [gauge('DEV_FB_RESERVED', 'MiB of memory that the driver keeps.'), 'memoryReservedBytes', mebibytes, 'same'],
  [gauge('PROF_GR_ENGINE_ACTIVE', 'The part of the time in which the engine worked.'), 'enginePercent', ratio, 'busyPercent'],
  [gauge('PROF_SM_ACTIVE', 'The mean part of the multiprocessors with work.'), 'smPercent', ratio, 'no pod'],
  [gauge('PROF_SM_OCCUPANCY', 'The mean part of the warp slots in use.'), 'occupancyPercent', ratio, 'no pod'],
  [gauge('PROF_PIPE_TENSOR_ACTIVE', 'The mean activity of the tensor cores.'), 'tensorPercent', ratio, 'no pod'],
  [gauge('PROF_DRAM_ACTIVE', "The part of the memory's bandwidth in use."), 'dramPercent', ratio, 'no pod'],
  [gauge('PROF_PCIE_TX_BYTES', 'Bytes a second sent over PCIe.'), 'pcieSentMibPerSecond', bytes, 'no pod'],
  [gauge('PROF_PCIE_RX_BYTES', 'Bytes a second received over PCIe.'), 'pcieReceivedMibPerSecond', bytes, 'no pod'],
];
const XID = gauge('DEV_XID_ERRORS', 'The code of the last Xid error, or 0.');

/** What a slice has of its own. The rest is its GPU's, and is repeated for each slice. */
const isSlicesOwn = ({ name }: DcgmMetric): boolean => /_(PROF|FB)_/.test(name);

interface Tenant {
  readonly owner: Owner;
  readonly processes: Occupant[];
}

/** The containers that were given a device or run on it. */
function tenantsOf({ allocations, occupants }: DeviceState): Tenant[] {
  const tenants = new Map<string, Tenant>();
  const find = (owner: Owner | undefined): Tenant | undefined => {
    if (owner?.pod === undefined) return undefined;
    const key = JSON.stringify([owner.namespace, owner.pod, owner.container]);
    return tenants.get(key) ?? tenants.set(key, { owner, processes: [] }).get(key);
  };
  for (const { owner } of allocations ?? []) find(owner);
  for (const occupant of occupants ?? []) find(occupant.holder?.owner)?.processes.push(occupant);
  return [...tenants.values()];
}

function sharesOf(
  value: number,
  sharing: Sharing,
  state: DeviceState,
  tenants: readonly Tenant[],
): [Owner, number][] {
  const { occupants } = state;
  const isAlone =
    tenants.length === 1 && !occupants?.some((it) => it.holder && !it.holder.owner.pod);
  if (tenants.length === 0) return [[{}, value]];
  if (isAlone || sharing === 'same') return tenants.map(({ owner }) => [owner, value]);
  if (sharing === 'no pod' || !occupants?.every((it) => it.holder && it[sharing] !== undefined)) {
    return [[{}, value]];
  }
  const sum = (processes: readonly Occupant[]): number =>
    processes.reduce((total, each) => total + (each[sharing] ?? 0), 0);
  const shares = tenants.map(({ owner, processes }): [Owner, number] => [owner, sum(processes)]);
  const podless = occupants.filter(({ holder }) => holder?.owner.pod === undefined);
  return podless.length === 0 ? shares : [...shares, [{}, sum(podless)]];
}

/** What the survey reads, under dcgm-exporter's names and labels. */
export class DcgmMetrics implements MetricSource {
  constructor(
    private readonly survey: Survey,
    private readonly node: string,
  ) {}

  *points(): Iterable<Point> {
    const states = this.survey.devices();
    for (const state of states) {
      const { uuid, parentUuid: gpuUuid = uuid, instanceId } = state.device;
      if (states.some(({ device }) => device.parentUuid === uuid)) continue;
      // The labels cannot tell apart the slices of one MIG instance, so the first stands for all.
      const first = states.find(
        ({ device }) => device.parentUuid === gpuUuid && device.instanceId === instanceId,
      );
      if (first && first !== state) continue;
      const gpu = states.find(({ device }) => device.uuid === gpuUuid)?.device;
      const tenants = tenantsOf(state);
      const series = (metric: DcgmMetric, value: number, convert: Convert, how: Sharing): Point[] =>
        sharesOf(value, how, state, tenants).map(([owner, share]) =>
          point(metric, this.labelsOf(state, owner), convert(share)),
        );
      for (const [metric, figure, convert, sharing] of ROWS) {
        const value = (isSlicesOwn(metric) ? state.device : gpu)?.figures[figure];
        if (value !== undefined) yield* series(metric, value, convert, sharing);
      }
      const xids = this.survey.xids.get(gpuUuid);
      if (xids) yield* series(XID, xids.lastCode, whole, 'same');
    }
  }

  private labelsOf({ device }: DeviceState, owner: Owner): ValuesOf<DcgmMetric['attributes']> {
    const { index, minorNumber = index } = device;
    return {
      index,
      uuid: device.parentUuid ?? device.uuid,
      pciBusId: device.pciBusId ?? null,
      device: `nvidia${minorNumber}`,
      model: device.model ?? null,
      profile: device.profile ?? null,
      instanceId: device.instanceId ?? null,
      oldHost: this.node,
      host: this.node,
      driverVersion: device.driverVersion ?? null,
      container: owner.container ?? null,
      namespace: owner.namespace ?? null,
      pod: owner.pod ?? null,
    };
  }
}
