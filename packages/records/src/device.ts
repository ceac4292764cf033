// What the driver and the scheduler say of a node's GPUs, traced or not.
import type { Gpu, Holder } from './identity';

/** A MIG slice's place on its GPU. */
export interface Slice {
  readonly parentUuid: string;
  /** As in `3g.40gb`. */
  readonly profile: string;
  /** Its part of the GPU's compute, over 0 and at most 1. */
  readonly fraction: number;
}

/** Why clocks were held down. An idle GPU's low clocks are no throttling. */
export const THROTTLE_REASONS = ['power_cap', 'thermal', 'hardware'] as const;

export type ThrottleReason = (typeof THROTTLE_REASONS)[number];

/** A process that the driver lists on a GPU. */
export interface DeviceProcess {
  /** As the driver sees it, which is the host's. */
  readonly pid: number;
  /** Null if the agent cannot see that pid. */
  readonly holder: Holder | null;
  /** Its own part of the interval in which its kernels ran, from 0 to 100, if the driver says. */
  readonly busyPercent: number | null;
}

/** About a second of one GPU or MIG slice. A GPU in MIG mode has none of its own. Null is "not known". */
export interface DeviceReading {
  readonly gpu: Gpu & { readonly uuid: string };
  readonly slice: Slice | null;
  /** Epoch nanoseconds. A GPU's readings come in order, never overlap, and leave a hole when NVML fails. */
  readonly atNs: bigint;
  readonly endNs: bigint;
  /**
   * The part of that time in which a kernel ran, from 0 to 100. For a slice, GPM's graphics engine
   * activity is that figure. SM activity is not, so the ledger takes no state from it.
   */
  readonly busyPercent: number | null;
  readonly processes: readonly DeviceProcess[] | null;
  /** The pods and Slurm jobs that were given it. Null while a source of those is failing. */
  readonly allocations: readonly Holder[] | null;
  /** GPM's mean activity of the multiprocessors and of their tensor cores, from 0 to 1. */
  readonly smActivity: number | null;
  readonly tensorActivity: number | null;
  readonly throttleReasons: readonly ThrottleReason[] | null;
  /** The Xid errors of this interval. */
  readonly xids: readonly number[];
  /**
   * The driver answered, and no longer lists it, as when MIG is reconfigured. That is no failure, so
   * it says farewell at `endNs`. Such a reading may have no length.
   */
  readonly isGone?: boolean | undefined;
}

/** Knows who is behind the node's processes and GPUs. No call waits or throws. */
export interface Identities {
  /** Null if the pid is not to be seen. */
  holderOf(pid: number): Holder | null;
  /** By the GPU's or slice's UUID; Slurm may know a GPU only by its minor number. Null if a source is failing. */
  allocationsOf(uuid: string, minorNumber: number | null): readonly Holder[] | null;
}
