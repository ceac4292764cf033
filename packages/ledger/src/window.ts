import type { KernelTime, Owner, Slice, ThrottleReason } from '@warpwatch/records';
import type { HeldState, State } from './states';
import type { StuckStream } from './stuck';

export const WINDOW_SECONDS = 10;
export const WINDOW_NS = WINDOW_SECONDS * 1e9;

/** Held time, by whether tracing was on. Coverage is `tracedNs` over their sum. */
export interface Coverage {
  readonly tracedNs: number;
  /** Tracing was off on purpose, so this time's states are estimates, or `unknown`. */
  readonly pausedNs: number;
}

/** How many kernel names a share lists, and how long each may be. */
export const MAX_KERNEL_TIMES = 12;
export const MAX_KERNEL_NAME_LENGTH = 160;

/** Past this, a window's smallest shares become one, whose job is `(other)`. */
export const MAX_SHARES = 64;

/** What NVML said of a window. What it did not say is absent. */
export interface DeviceFigures {
  /** GPM's activity of multiprocessors and tensor cores, times the time that GPM covered. */
  readonly gpm?:
    { readonly coveredNs: number; readonly smNs: number; readonly tensorNs: number } | undefined;
  /** Time with clocks held down. Reasons can overlap, and those with no time are left out. */
  readonly throttledNs?: Readonly<Partial<Record<ThrottleReason, number>>> | undefined;
  /** At most 16. */
  readonly xids?: readonly number[] | undefined;
}

/** One job's part of a window. All durations are whole nanoseconds. */
export interface JobShare {
  readonly job: string;
  readonly rank: number | null;
  /** How long it held the GPU, alone or not. At least the sum of `stateNs`. */
  readonly heldNs: number;
  /**
   * Time that processes overlap in is split equally, so shares sum to the window's `stateNs`,
   * but for the `untraced` and `idle` time of processes that cannot be identified.
   */
  readonly stateNs: Readonly<Record<HeldState, number>>;
  /** Null exactly when the window's is. */
  readonly smWeightedNs: number | null;
  /** Those that started in this window. */
  readonly kernels: number;
  /** Absent if the job was never paused. A holder that is not traced at all counts as paused. */
  readonly coverage?: Coverage | undefined;
  /** Shares differ in job, rank or owner. */
  readonly owner?: Owner | undefined;
  /** Traced time in which one of its collectives ran, even beside other work. Absent if 0. */
  readonly collectiveNs?: number | undefined;
  /** Traced idle time in long gaps that ended with a copy from the host. At most `idle`; absent if 0. */
  readonly inputWaitNs?: number | undefined;
  /** Its longest kernels since the last share that had these. To save bytes, that is once a minute. */
  readonly kernelTimes?: readonly KernelTime[] | undefined;
}

/** Ten seconds of one GPU. It is published once, and never changes. */
export interface GpuWindow {
  /** Random for each start of an agent. With `sequence`, it identifies the window. */
  readonly incarnation: string;
  /** Counts this incarnation's windows for this GPU, from 0, in order of time. */
  readonly sequence: number;
  readonly cluster: string;
  readonly node: string;
  readonly gpuUuid: string;
  readonly gpuModel: string | null;
  /** Epoch seconds, a multiple of `WINDOW_SECONDS`. */
  readonly startSeconds: number;
  /** Whole nanoseconds that sum to `WINDOW_NS`. */
  readonly stateNs: Readonly<Record<State, number>>;
  /**
   * Kernel time, weighted by the fraction of multiprocessors that the running grids could fill.
   * Null if a kernel ran whose grid, or whose GPU's size, is not known, or if much of the work is
   * untraced.
   */
  readonly smWeightedNs: number | null;
  readonly shares: readonly JobShare[];
  /** Absent if no holder was ever paused. */
  readonly coverage?: Coverage | undefined;
  /** The streams that are stuck at the window's end. Absent if there are none. */
  readonly stuck?: readonly StuckStream[] | undefined;
  /** Its times are the slice's own. Totals wider than one GPU weight them by its fraction. */
  readonly slice?: Slice | undefined;
  readonly device?: DeviceFigures | undefined;
  /**
   * `always`: the agent reports this GPU whoever holds it, so silence after this window is `unknown`
   * time. `farewell`: it did, and stops here on purpose. Absent: it reports only held time.
   */
  readonly watch?: 'always' | 'farewell' | undefined;
}

export function windowCoverage({
  coverage,
  stateNs,
}: Pick<GpuWindow, 'coverage' | 'stateNs'>): Coverage {
  return coverage ?? { tracedNs: WINDOW_NS - stateNs.unknown - stateNs.free, pausedNs: 0 };
}

export function shareCoverage({ coverage, heldNs }: JobShare): Coverage {
  return coverage ?? { tracedNs: heldNs, pausedNs: 0 };
}
