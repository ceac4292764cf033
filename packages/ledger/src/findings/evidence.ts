// What findings are drawn from: the fleet's last minute, or the whole of a report's input.
import type { ThrottleReason } from '@warpwatch/records';
import type { HeldState } from '../states';
import type { StuckStream } from '../stuck';

/** One rank on one GPU. Times are the GPU's own, not weighted by a slice's size. */
export interface RankEvidence {
  readonly rank: number | null;
  readonly node: string;
  readonly gpuUuid: string;
  readonly heldNs: number;
  readonly stateNs: Readonly<Record<HeldState, number>>;
  /** The held time with tracing on, which is all that the next two cover. */
  readonly tracedNs: number;
  readonly collectiveNs: number;
  readonly inputWaitNs: number;
  /** Over `smKnownNs` of the held time. The rest is work without a figure. */
  readonly smWeightedNs: number;
  readonly smKnownNs: number;
  /** The whole GPU's, from GPM, as if all of it fell in the held time. From 0 to 1. */
  readonly smActivity: number | null;
  /** For how long, up to its latest window, every window of it was at least 99% idle. */
  readonly idleSeconds: number;
  /** The end of its latest window, in epoch seconds. */
  readonly lastEndSeconds: number;
  readonly stuck: readonly StuckStream[];
}

export interface JobEvidence {
  readonly cluster: string;
  readonly job: string;
  readonly namespace: string | null;
  /** Those that held a GPU in the period. */
  readonly ranks: readonly RankEvidence[];
}

/** A GPU that was throttled in the period, or is silent and not yet retired. */
export interface GpuEvidence {
  readonly cluster: string;
  readonly node: string;
  readonly gpuUuid: string;
  readonly jobs: readonly string[];
  readonly knownNs: number;
  readonly busyNs: number;
  readonly throttledNs: Readonly<Record<ThrottleReason, number>>;
  /** How long its agent has published nothing, if that is overdue and it said no farewell. */
  readonly silentSeconds: number | null;
}
