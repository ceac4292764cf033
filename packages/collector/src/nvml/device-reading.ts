import type { DeviceReading, Holder, ThrottleReason } from '@warpwatch/records';
import type { Occupant } from './occupants';
import type { SurveyedDevice } from './round';

/** NVML's reasons for low clocks, in the order of their bits. The first four have CUPTI's names. */
export const CLOCK_REASONS = [
  'gpu_idle',
  'user_defined_clocks',
  'sw_power_cap',
  'hw_slowdown',
  'sync_boost',
  'sw_thermal_slowdown',
  'hw_thermal_slowdown',
  'hw_power_brake_slowdown',
  'display_clock_setting',
] as const;

/** The latest that is known of a GPU or slice. */
export interface DeviceState {
  readonly device: SurveyedDevice;
  readonly occupants: readonly Occupant[] | null;
  readonly allocations: readonly Holder[] | null;
}

function throttleReasonsOf(bits: number): ThrottleReason[] {
  const has = (reason: (typeof CLOCK_REASONS)[number]): boolean =>
    (bits & (1 << CLOCK_REASONS.indexOf(reason))) !== 0;
  const reasons: ThrottleReason[] = [];
  if (has('sw_power_cap')) reasons.push('power_cap');
  if (has('sw_thermal_slowdown') || has('hw_thermal_slowdown')) reasons.push('thermal');
  // The general bit is also set for heat.
  if (has('hw_power_brake_slowdown') || (has('hw_slowdown') && !has('hw_thermal_slowdown'))) {
    reasons.push('hardware');
  }
  return reasons;
}

const fractionOf = (percent: number | undefined): number | null =>
  percent === undefined ? null : percent / 100;

/** `gpu` is the device itself, or the GPU that it is a slice of, whose clocks it shares. */
export function readingOf(
  { device, occupants, allocations }: DeviceState,
  gpu: SurveyedDevice | undefined,
  when: Pick<DeviceReading, 'atNs' | 'endNs' | 'xids'>,
): DeviceReading {
  const { uuid, index, model = null, smCount = null, architecture = null, figures } = device;
  const { parentUuid, profile = '', fraction = 1 } = device;
  const slice = parentUuid === undefined ? null : { parentUuid, profile, fraction };
  const throttleBits = gpu?.figures.throttleBits;
  return {
    gpu: { uuid, device: index, model, smCount, architecture },
    slice,
    ...when,
    busyPercent: (slice ? figures.enginePercent : figures.busyPercent) ?? null,
    processes:
      occupants?.map(({ pid, holder, busyPercent = null }) => ({ pid, holder, busyPercent })) ??
      null,
    allocations,
    smActivity: fractionOf(figures.smPercent),
    tensorActivity: fractionOf(figures.tensorPercent),
    throttleReasons: throttleBits === undefined ? null : throttleReasonsOf(throttleBits),
  };
}
