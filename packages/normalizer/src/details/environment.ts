import {
  ActivityEnvironmentKind as Kind,
  EnvironmentClocksThrottleReason as Reason,
  FIELD_MEMBERS,
} from '@warpwatch/catalog';
import type { DetailBatch } from '@warpwatch/records';
import { HARDWARE_METRICS, type AttributeSet, type ScalarMetric } from '@warpwatch/telemetry';
import { bytesAt, labelOf, memberOf, numbers } from './fields';
import type { Reporter } from './reporter';
import type { Labels } from './series';

const DATA = FIELD_MEMBERS.Environment.ENVIRONMENT_KIND_DATA;
const HZ_PER_MHZ = 1e6;
const MILLIWATTS_PER_WATT = 1000;
const BITS = Array.from({ length: 32 }, (_, bit) => 2 ** bit);

/** Turns CUPTI's samples of clocks, power and temperature into gauges. */
export class Environment {
  /** Any other reason gets a series once it is seen, and must then go back to 0 like the others. */
  private reasons =
    Reason.GPU_IDLE | Reason.USER_DEFINED_CLOCKS | Reason.SW_POWER_CAP | Reason.HW_SLOWDOWN;

  constructor(private readonly reporter: Reporter) {}

  push(batch: DetailBatch): void {
    const { reporter } = this;
    if (!batch.gpu?.uuid) {
      reporter.skip(batch, 'unreadable', batch.count);
      return;
    }
    const scope = reporter.hardware(batch.gpu.uuid, batch.gpu.model);
    const sample = <Set extends AttributeSet>(
      metric: ScalarMetric<Set>,
      labels: Labels<Set>,
      value: number,
    ): void => {
      if (Number.isNaN(value)) return;
      if (!scope.set(metric, labels, value, true, reporter.owner))
        reporter.skip(batch, 'over_limit');
    };
    const metrics = HARDWARE_METRICS;

    numbers(batch, 'ENVIRONMENT_KIND').forEach((kind, row) => {
      const data = bytesAt(batch, 'ENVIRONMENT_KIND_DATA', row);
      // No working GPU reads 0 on these, so it means that there was no reading.
      const read = (member: keyof typeof DATA): number => memberOf(data, DATA[member]) || NaN;
      if (kind === Kind.SPEED) {
        sample(metrics.clock, { clock: 'sm' }, read('speed.smClock') * HZ_PER_MHZ);
        sample(metrics.clock, { clock: 'memory' }, read('speed.memoryClock') * HZ_PER_MHZ);
        sample(metrics.pcieGeneration, {}, read('speed.pcieLinkGen'));
        sample(metrics.pcieWidth, {}, read('speed.pcieLinkWidth'));
        const active = memberOf(data, DATA['speed.clocksThrottleReasons']);
        if (Number.isNaN(active) || active & Reason.UNSUPPORTED) return;
        this.reasons |= active;
        for (const bit of BITS.filter((each) => each & this.reasons)) {
          const reason = labelOf('EnvironmentClocksThrottleReason', bit);
          sample(metrics.throttled, { reason }, active & bit ? 1 : 0);
        }
      } else if (kind === Kind.TEMPERATURE) {
        sample(metrics.temperature, {}, read('temperature.gpuTemperature'));
      } else if (kind === Kind.POWER) {
        sample(metrics.power, {}, read('power.power') / MILLIWATTS_PER_WATT);
        sample(metrics.powerLimit, {}, read('power.powerLimit') / MILLIWATTS_PER_WATT);
      } else if (kind === Kind.COOLING) {
        sample(metrics.fanSpeed, {}, memberOf(data, DATA['cooling.fanSpeed']) / 100);
      } else reporter.skip(batch, 'unreadable');
    });
  }
}
