import { uptime } from 'node:os';
import { CLOCK_REASONS, type DeviceState, type Figure, type Survey } from '@warpwatch/collector';
import { HARDWARE_METRICS as METRICS, point } from '@warpwatch/telemetry';
import type { AttributeSet, Metric, MetricSource, Point } from '@warpwatch/telemetry';
import type { ScalarMetric, ValuesOf } from '@warpwatch/telemetry';

const MIB = 2 ** 20;
const GPU_ID = METRICS.power.attributes.gpuId.key;
const HARDWARE = new Set<Metric>(Object.values(METRICS));
/** The driver counts from when it was loaded, and does not say when that was. */
const BOOT_MS = Math.round(Date.now() - uptime() * 1000);

function* figurePoints({ device }: DeviceState, node: string): Iterable<Point | null> {
  const { figures, model = null } = device;
  const gpu = { node, gpuId: device.uuid, gpuModel: model };
  const described = { ...gpu, gpuName: model, vendor: 'NVIDIA' } as const;
  const of = <Set extends AttributeSet>(
    metric: ScalarMetric<Set>,
    labels: NoInfer<ValuesOf<Set>>,
    figure: Figure,
    perUnit = 1,
  ): Point | null => {
    const value = figures[figure];
    if (value === undefined) return null;
    const scaled = perUnit < 1 ? value * Math.round(1 / perUnit) : value / perUnit;
    return point(metric, labels, scaled, metric.kind === 'counter' ? BOOT_MS : undefined);
  };

  yield of(METRICS.memoryLimit, described, 'memoryTotalBytes');
  yield of(METRICS.memoryUsage, described, 'memoryUsedBytes');
  const { memoryTotalBytes } = figures;
  if (memoryTotalBytes) {
    yield of(METRICS.memoryUtilization, described, 'memoryUsedBytes', memoryTotalBytes);
  }
  yield of(METRICS.utilization, { ...described, task: 'encoder' }, 'encoderPercent', 100);
  yield of(METRICS.utilization, { ...described, task: 'decoder' }, 'decoderPercent', 100);
  yield of(METRICS.driverUtilization, gpu, 'busyPercent', 100);
  yield of(METRICS.activity, { ...gpu, unit: 'engine' }, 'enginePercent', 100);
  yield of(METRICS.activity, { ...gpu, unit: 'sm' }, 'smPercent', 100);
  yield of(METRICS.activity, { ...gpu, unit: 'warp_slots' }, 'occupancyPercent', 100);
  yield of(METRICS.activity, { ...gpu, unit: 'tensor' }, 'tensorPercent', 100);
  yield of(METRICS.activity, { ...gpu, unit: 'dram' }, 'dramPercent', 100);
  yield of(METRICS.pcieTraffic, { ...gpu, direction: 'transmit' }, 'pcieSentMibPerSecond', 1 / MIB);
  const received = { ...gpu, direction: 'receive' } as const;
  yield of(METRICS.pcieTraffic, received, 'pcieReceivedMibPerSecond', 1 / MIB);
  yield of(METRICS.power, gpu, 'powerMilliwatts', 1000);
  yield of(METRICS.powerLimit, gpu, 'powerLimitMilliwatts', 1000);
  yield of(METRICS.energy, gpu, 'energyMillijoules', 1000);
  yield of(METRICS.clock, { ...gpu, clock: 'sm' }, 'smClockMhz', 1e-6);
  yield of(METRICS.clock, { ...gpu, clock: 'memory' }, 'memoryClockMhz', 1e-6);
  yield of(METRICS.temperature, gpu, 'temperatureCelsius');
  yield of(METRICS.memoryTemperature, gpu, 'memoryTemperatureCelsius');
  yield of(METRICS.fanSpeed, gpu, 'fanPercent', 100);
  const faulty = { node, gpuId: device.uuid, hardware: 'gpu' } as const;
  yield of(METRICS.errors, { ...faulty, type: 'corrected' }, 'eccCorrected');
  yield of(METRICS.errors, { ...faulty, type: 'uncorrected' }, 'eccUncorrected');
  yield of(METRICS.errors, { ...faulty, type: 'pcie_replay' }, 'pcieReplays');
  yield of(METRICS.remappedRows, { ...gpu, type: 'corrected' }, 'correctableRemappedRows');
  yield of(METRICS.remappedRows, { ...gpu, type: 'uncorrected' }, 'uncorrectableRemappedRows');
  yield of(METRICS.remapFailed, gpu, 'rowRemapFailure');
}

function* devicePoints(state: DeviceState, node: string): Iterable<Point> {
  const { device, occupants } = state;
  const gpu = { node, gpuId: device.uuid, gpuModel: device.model ?? null };
  for (const each of figurePoints(state, node)) if (each) yield each;

  const {
    index,
    parentUuid = null,
    profile = null,
    driverVersion = null,
    pciBusId = null,
  } = device;
  yield point(METRICS.info, { ...gpu, index, parentUuid, profile, driverVersion, pciBusId }, 1);
  const { throttleBits } = device.figures;
  if (throttleBits !== undefined) {
    for (const [bit, reason] of CLOCK_REASONS.entries()) {
      yield point(METRICS.throttled, { ...gpu, reason }, (throttleBits >> bit) & 1);
    }
  }
  for (const { pid, kind, holder, memoryBytes, busyPercent } of occupants ?? []) {
    const { namespace = null, pod = null, container = null } = holder?.owner ?? {};
    const labels = { ...gpu, pid, kind, job: holder?.job ?? null, namespace, pod, container };
    if (memoryBytes !== undefined) yield point(METRICS.processMemory, labels, memoryBytes);
    if (busyPercent !== undefined) yield point(METRICS.processLoad, labels, busyPercent / 100);
  }
}

/** The survey's series, and those of `others` that don't say the same from CUPTI's records. */
export class HardwareMetrics implements MetricSource {
  constructor(
    private readonly survey: Survey,
    private readonly node: string,
    private readonly others: readonly MetricSource[],
  ) {}

  *points(): Iterable<Point> {
    const { survey, node } = this;
    const states = survey.devices();
    const own = states.flatMap((state) => [...devicePoints(state, node)]);
    yield* own;
    yield* this.xidPoints();

    const keyOf = ({ metric, attributes }: Point): string => `${metric.name} ${attributes[GPU_ID]}`;
    const given = new Set(own.map(keyOf));
    // The ledger's figure is a mean of the last minute, which must not outlive a failure.
    const isCutOff = (uuid: string): boolean =>
      survey.isWatching(uuid) && !states.some(({ device }) => device.uuid === uuid);
    for (const source of this.others) {
      for (const each of source.points()) {
        const isLeftOut =
          each.metric === METRICS.utilization
            ? isCutOff(String(each.attributes[GPU_ID]))
            : HARDWARE.has(each.metric) && given.has(keyOf(each));
        if (!isLeftOut) yield each;
      }
    }
  }

  onExported(readAtMs: number): void {
    for (const source of this.others) source.onExported?.(readAtMs);
  }

  /** These outlive their GPU, since the error that matters most is that it was lost. */
  private *xidPoints(): Iterable<Point> {
    for (const [gpuId, { count, lastCode }] of this.survey.xids) {
      const gpu = { node: this.node, gpuId };
      yield point(METRICS.errors, { ...gpu, hardware: 'gpu', type: 'xid' }, count);
      if (count > 0) yield point(METRICS.lastXid, gpu, lastCode);
    }
  }
}
