// What the fleet's figures look like. All of it is plain JSON: see docs/rollups.md.
import type { Owner, Slice } from '@warpwatch/records';
import type { HeldState, State } from '../states';
import type { StuckStream } from '../stuck';

/** Nanoseconds are decimal strings: a sum passes 2^53 after 105 GPU-days. */
export interface Figures<S extends State> {
  readonly stateNs: Readonly<Record<S, string>>;
  readonly busyNs: string;
  readonly smWeightedNs: string;
  /** The known or held time, less the busy time that has no SM-weighted figure. */
  readonly smKnownNs: string;
  /** The time whose reports conflicted, and were scaled to fit. */
  readonly estimatedNs: string;
  /** Held time with tracing off on purpose. */
  readonly pausedNs: string;
  /** The fraction of held time with tracing on. Null when nothing was held. */
  readonly coverage: number | null;
  /** From 0 to 1. Null when nothing is known. */
  readonly utilization: number | null;
  readonly smWeightedUtilization: number | null;
  readonly idleGpuSeconds: number;
  /** In whole GPUs, even for one slice. Jobs that share a GPU split its hours. */
  readonly gpuHours: number;
  readonly idleGpuHours: number;
  /** Of all but `unpricedGpuHours`. Null when nothing in it has a price. */
  readonly cost: number | null;
  readonly idleCost: number | null;
  /** Those of a model without a price, or of a job whose name is only its own word. */
  readonly unpricedGpuHours: number;
}

/** GPUs' time. Its utilization is over `knownNs`, which is all but `unknown`. */
export interface Usage extends Figures<State> {
  readonly knownNs: string;
  /** GPM's figures from 0 to 1, over the time that has them. */
  readonly smActivity: number | null;
  readonly tensorActivity: number | null;
}

/** A job's share of GPUs' time. Its utilization is over `heldNs` less `unknownNs`. */
export interface JobUsage extends Figures<HeldState> {
  readonly heldNs: string;
  /** Its part of the time that was held, but is `unknown`. */
  readonly unknownNs: string;
  readonly kernels: number;
}

/** A period runs from `fromSeconds`, an epoch time, to now. */
export type Since<U> = U & { readonly fromSeconds: number };

export interface Periods<U> {
  readonly total: U;
  /** Summed over the GPUs that aren't stale, each for the last minute of its own event time. */
  readonly recent: U;
  /** The last 45 to 60 minutes. */
  readonly hour: Since<U>;
  /** The last 20 to 24 hours. */
  readonly day: Since<U>;
  /** It has no part in any recent minute. */
  readonly stale: boolean;
  /**
   * Its total time, for counters: a function of the log alone that never falls as the log grows, even
   * where a second report lowers `total`. It has no `unknown` time that is derived from silence.
   */
  readonly countersNs: Readonly<Partial<Record<State, string>>>;
}

export type Bucket<U> = Since<U> & { readonly toSeconds: number };

/** The periods of those names, in steps of 15 minutes and 4 hours. The last step is still open. */
export interface History<U> {
  readonly hour: readonly Bucket<U>[];
  readonly day: readonly Bucket<U>[];
}

export const CONDITIONS = ['working', 'idle', 'stuck', 'free', 'unknown', 'stale'] as const;

export type Condition = (typeof CONDITIONS)[number];

/** A GPU's last minute in a word, which is far quicker to make than its view. */
export interface GpuGlance extends Pick<GpuView, 'cluster' | 'node' | 'gpuUuid' | 'gpuModel'> {
  readonly condition: Condition;
  /** Null if it is `stale` or `unknown`. */
  readonly utilization: number | null;
  /** Holds only until the next glance is taken. */
  jobs(): string[];
}

/** A group of GPUs. A slice is one. */
export interface GroupView extends Periods<Usage> {
  /** With the stale ones, without the retired ones. */
  readonly gpus: number;
  readonly staleGpus: number;
  readonly retiredGpus: number;
}

export interface ClusterView extends GroupView {
  readonly cluster: string;
}

export interface NodeView extends ClusterView {
  readonly node: string;
}

export interface GpuView extends Periods<Usage> {
  readonly cluster: string;
  readonly node: string;
  readonly gpuUuid: string;
  readonly gpuModel: string | null;
  readonly slice: Slice | null;
  /** Its agent said farewell, or has been silent for 15 minutes. */
  readonly retired: boolean;
  /** The end of its latest window, in epoch seconds. */
  readonly lastEndSeconds: number;
  /** The jobs that held it in its last minute, even if it is stale now. */
  readonly jobs: readonly string[];
  /** The same, with their ranks and owners. */
  readonly holders: readonly {
    readonly job: string;
    readonly rank: number | null;
    readonly owner: Owner | null;
  }[];
  /** The streams that were stuck at the end of its latest window, even if it is stale now. */
  readonly stuck: readonly StuckStream[];
}

/** One rank on one GPU, in that GPU's own time. It has no `hour` or `day`. */
export interface RankView extends Pick<Periods<JobUsage>, 'total' | 'recent' | 'stale'> {
  readonly rank: number | null;
  readonly node: string;
  readonly gpuUuid: string;
  readonly slice: Slice | null;
  readonly owner: Owner | null;
}

export interface JobView extends Periods<JobUsage> {
  readonly cluster: string;
  readonly job: string;
  /** Without pod and container, which are its ranks'. A verified owner comes before any other. */
  readonly owner: Owner | null;
  /** How many GPUs it has held. */
  readonly gpus: number;
  /** How many `ranks` there are, listed or not. */
  readonly rankCount: number;
  readonly ranks: readonly RankView[];
  /** Its stuck streams on the GPUs that aren't stale. */
  readonly stuck: readonly (StuckStream & Pick<GpuView, 'cluster' | 'node' | 'gpuUuid'>)[];
}
