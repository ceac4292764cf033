/** In the order that they run. `synced` is the short graph, synchronized after each launch. */
export const WORKLOADS = ['training', 'eager', 'graph', 'synced', 'storm'] as const;
export type Workload = (typeof WORKLOADS)[number];

/**
 * `twin` is untraced too: its cost shows how much processes differ for reasons of their own.
 * `switched` is bare CUPTI that recorded kernels once, and was switched off.
 */
export const ARMS = [
  'untraced',
  'twin',
  'attached',
  'switched',
  'floor',
  'default',
  'everything',
  'standby',
  'torch',
  'proton',
] as const;
export type Arm = (typeof ARMS)[number];

export const WARPWATCH_ARMS: readonly Arm[] = ['default', 'everything', 'standby'];
export const PROFILER_ARMS: readonly Arm[] = ['torch', 'proton'];

export interface Plan {
  readonly workloads: readonly Workload[];
  readonly arms: readonly Arm[];
  /** Null for as many as fit in `totalSeconds`. */
  readonly rounds: number | null;
  readonly totalSeconds: number;
  /** How long a turn takes untraced. Every arm does that many steps. */
  readonly turnSeconds: number;
  /** For the default arm to spend the governor's start-up allowance. */
  readonly warmUpSeconds: number;
}

/** A timed run of steps, on the monotonic clock. */
export interface Turn {
  readonly round: number;
  readonly startNs: number;
  readonly endNs: number;
  readonly steps: number;
}

export interface Memory {
  readonly residentMb: number;
  /** The part of that which is shared memory. NaN where the kernel does not say. */
  readonly sharedMb: number;
}

/** How many samples of the launching thread were taken, and in whose code it was. */
export interface Profile {
  readonly samples: number;
  readonly inCupti: number;
  readonly inCollector: number;
}

/** What the recording says of an arm's turns. A share with nothing to go on is NaN. */
export interface Traced {
  readonly coveragePercent: number;
  readonly lostRecords: number;
  /** Some losses have a reason and no count. */
  readonly lossReasons: readonly string[];
  /** Of the covered time. */
  readonly busyPercent: number;
  readonly nvmlPercent: number;
  /** In the whole life of the process, timed or not. */
  readonly recordedKernels: number;
}

/** One arm on one workload. */
export interface Result {
  readonly workload: Workload;
  readonly arm: Arm;
  /** Its process's `WARPWATCH_JOB`. */
  readonly job: string;
  readonly turns: Turn[];
  /** Timed or not. */
  allSteps: number;
  memory?: Memory;
  profile?: Profile;
  traced?: Traced;
  failure?: string;
}
