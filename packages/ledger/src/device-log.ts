import {
  earlier,
  later,
  THROTTLE_REASONS,
  type DeviceReading,
  type Slice,
  type ThrottleReason,
} from '@warpwatch/records';
import { NEVER_NS, overlap, SECOND_NS, type Interval } from './instants';
import type { DeviceFigures, GpuWindow } from './window';

/** An hour's worth. Windows are published long before that. */
const MAX_READINGS = 4096;
const MAX_XIDS = 16;
/** A longer reading spans a suspension or a step of the clock, and is taken for a hole. */
const MAX_READING_NS = 60n * SECOND_NS;

/** A reading, and what is left of it after the parts that have been settled. */
export interface LoggedReading extends Interval {
  readonly reading: DeviceReading;
  /** The processes that were traced holders at some time in it. */
  readonly tracedPids: Set<number | null>;
  restNs: number;
  /** Null if the driver gave no utilization. */
  restBusyNs: number | null;
}

/** From a GPU's first reading to its farewell. */
interface Watch {
  readonly atNs: bigint;
  endNs: bigint;
}

/** What the driver has said of one GPU's unpublished time. */
export class DeviceLog {
  /** In order, and disjoint. */
  readings: LoggedReading[] = [];
  readToNs = 0n;
  private watches: Watch[] = [];
  private slice: Slice | null = null;

  /** No reading is still to come for the time before this. */
  get completeNs(): bigint {
    return this.openWatch ? this.readToNs : NEVER_NS;
  }

  private get openWatch(): Watch | undefined {
    const last = this.watches.at(-1);
    return last?.endNs === NEVER_NS ? last : undefined;
  }

  add(reading: DeviceReading, settledNs: bigint): void {
    const { endNs, busyPercent } = reading;
    if (endNs < this.readToNs || endNs < reading.atNs) return;
    if (this.readings.length >= MAX_READINGS) return;
    const isTooLong = endNs - reading.atNs > MAX_READING_NS;
    const atNs = isTooLong ? endNs : later(reading.atNs, this.readToNs);
    const restNs = Number(endNs - later(atNs, settledNs));
    const isKnown = busyPercent !== null && busyPercent >= 0 && busyPercent <= 100;
    const restBusyNs = isKnown ? (restNs * busyPercent) / 100 : null;
    this.readings.push({ reading, atNs, endNs, tracedPids: new Set(), restNs, restBusyNs });
    this.readToNs = endNs;
    this.slice = reading.slice;
    if (!this.openWatch) this.watches.push({ atNs, endNs: NEVER_NS });
    if (reading.isGone) this.close(endNs, settledNs);
  }

  /** Says farewell at `atNs`, or in the first window that still can. */
  close(atNs: bigint, settledNs: bigint): void {
    const watch = this.openWatch;
    if (watch) watch.endNs = later(atNs, later(settledNs, watch.atNs) + 1n);
  }

  /** The first instant from `fromNs` on that must have a window, or `NEVER_NS`. */
  nextNs(fromNs: bigint): bigint {
    return later(fromNs, this.watches.find(({ endNs }) => endNs > fromNs)?.atNs ?? NEVER_NS);
  }

  /** `atNs`, or the start of the reading that it would cut in two. */
  edgeNs(atNs: bigint): bigint {
    return earlier(atNs, this.readings.find(({ endNs }) => endNs > atNs)?.atNs ?? atNs);
  }

  /** A window's own fields. Windows must ask in order, since this forgets what they have used. */
  take(window: Interval): Pick<GpuWindow, 'slice' | 'device' | 'watch'> {
    const { slice, readings } = this;
    const watch = this.watches.findLast((each) => overlap(each, window));
    const device = figuresOf(readings, window);
    this.readings = readings.filter(({ endNs }) => endNs > window.endNs);
    this.watches = this.watches.filter(({ endNs }) => endNs > window.endNs);
    return {
      ...(slice && { slice }),
      ...(Object.keys(device).length > 0 && { device }),
      ...(watch && { watch: watch.endNs > window.endNs ? 'always' : 'farewell' }),
    };
  }
}

function isFraction(value: number | null): value is number {
  return value !== null && value >= 0 && value <= 1;
}

function figuresOf(readings: readonly LoggedReading[], window: Interval): DeviceFigures {
  const gpm = { coveredNs: 0, smNs: 0, tensorNs: 0 };
  const throttledNs: Partial<Record<ThrottleReason, number>> = {};
  const xids = new Set<number>();
  for (const logged of readings) {
    const { smActivity, tensorActivity, throttleReasons } = logged.reading;
    // An error that came too late for its own window goes into the next.
    if (logged.endNs <= window.endNs) for (const xid of logged.reading.xids) xids.add(xid);
    const part = overlap(logged, window);
    if (!part) continue;
    const lengthNs = Number(part.endNs - part.atNs);
    if (isFraction(smActivity) && isFraction(tensorActivity)) {
      gpm.coveredNs += lengthNs;
      gpm.smNs += Math.round(lengthNs * smActivity);
      gpm.tensorNs += Math.round(lengthNs * tensorActivity);
    }
    for (const reason of THROTTLE_REASONS.filter((each) => throttleReasons?.includes(each))) {
      throttledNs[reason] = (throttledNs[reason] ?? 0) + lengthNs;
    }
  }
  return {
    ...(gpm.coveredNs > 0 && { gpm }),
    ...(Object.keys(throttledNs).length > 0 && { throttledNs }),
    ...(xids.size > 0 && { xids: [...xids].slice(0, MAX_XIDS) }),
  };
}
