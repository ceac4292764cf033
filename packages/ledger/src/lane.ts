import type { ShareTally } from './tally';

// A lane's work is its time in each traced state, and then these.
export const FILLED_SM = 3;
/** Time in which it ran a kernel whose fill is not known. */
export const UNSIZED = 4;
/** Time just before its kernels, and outside them, that the driver counts as busy. */
export const MARGIN = 5;
export const WORK_LENGTH = 6;

/** NVML sees each kernel as this much longer than it is. Fitted on an H100: docs/nvml.md. */
const KERNEL_MARGIN_NS = 1800;
/** Tracing itself parts queued kernels by up to this much, so between bursts that gap is not there. */
const TRACING_GAP_NS = 300;

/** The margin of a kernel that starts `gapNs` after all earlier ones have ended. */
export function marginNs(gapNs: number): number {
  if (gapNs <= TRACING_GAP_NS) return 0;
  return gapNs < KERNEL_MARGIN_NS ? gapNs : KERNEL_MARGIN_NS;
}

/** Adds up the time in which there is at least one reason to count. */
export class Stopwatch {
  totalNs = 0;
  private reasons = 0;
  private sinceNs = 0;

  enter(nowNs: number): void {
    if (this.reasons++ === 0) this.sinceNs = nowNs;
  }

  leave(nowNs: number): void {
    if (--this.reasons === 0) this.totalNs += nowNs - this.sinceNs;
  }

  /** As if it entered, and left `lengthNs` later. */
  visit(lengthNs: number): void {
    if (this.reasons === 0) this.totalNs += lengthNs;
  }
}

/** A share's times that are a union over its processes. */
export class Presence {
  /** Runs while any of them holds the GPU or runs on it. */
  readonly held = new Stopwatch();
  readonly collectives = new Stopwatch();
}

/** What one process is running at the sweep's present, and the time charged to it so far. */
export class Lane {
  /** Operations that are running, in all and by state. */
  running = 0;
  readonly runningIn = new Int32Array(3);
  fill = 0;
  runningUnsized = 0;
  /** The next kernel's margin reaches back no further. */
  kernelEndNs = 0;
  readonly work = new Float64Array(WORK_LENGTH);

  constructor(
    readonly share: ShareTally,
    readonly presence: Presence,
  ) {}
}
