// The fields of the API's answers that the page reads. /api/v1/openapi.json describes them.

export type Period = 'recent' | 'hour' | 'day' | 'total';
export type Condition = 'working' | 'idle' | 'stuck' | 'free' | 'unknown' | 'stale';

export interface Usage {
  readonly stateNs: Readonly<Partial<Record<string, string>>>;
  readonly busyNs: string;
  readonly smKnownNs: string;
  /** Only GPUs have it. */
  readonly knownNs?: string;
  /** Only holders have these. */
  readonly heldNs?: string;
  readonly unknownNs?: string;
  readonly kernels?: number;
  readonly utilization: number | null;
  readonly smWeightedUtilization: number | null;
  readonly coverage: number | null;
  readonly estimatedNs: string;
  readonly gpuHours: number;
  readonly idleGpuHours: number;
  readonly idleCost: number | null;
  readonly unpricedGpuHours: number;
  readonly fromSeconds?: number;
}

export type Periods = Readonly<Record<Period, Usage>> & { readonly stale: boolean };

export interface Status {
  readonly ready: boolean;
  readonly notReadyReason: string | null;
  readonly currency: string | null;
}

export interface Fleet extends Status, Periods {
  readonly gpus: number;
  readonly staleGpus: number;
  readonly retiredGpus: number;
}

export type Bucket = Usage & { readonly fromSeconds: number; readonly toSeconds: number };
export type History = Readonly<Record<'hour' | 'day', readonly Bucket[]>>;

export type Owner = Readonly<Partial<Record<'namespace' | 'user' | 'workload' | 'pod', string>>>;

export interface Rank extends Pick<Periods, 'recent' | 'total' | 'stale'> {
  readonly rank: number | null;
  readonly node: string;
  readonly gpuUuid: string;
}

export interface JobName {
  readonly job: string;
  readonly cluster: string | undefined;
}

export interface Job extends Periods {
  readonly job: string;
  readonly cluster: string;
  readonly owner: Owner | null;
  readonly gpus: number;
  readonly rankCount: number;
  readonly ranks: readonly Rank[];
  readonly stuck: readonly { readonly rank: number | null; readonly gpuUuid: string }[];
}

export interface Kernel {
  readonly name: string;
  readonly launches: number;
  readonly totalNs: string;
}

export interface Finding {
  readonly type: string;
  readonly cluster: string;
  readonly job: string | null;
  readonly rank: number | null;
  readonly node: string | null;
  readonly gpuUuid: string | null;
  readonly message: string;
  readonly evidence: Readonly<Record<string, unknown>>;
  readonly nextStep: string;
}

export interface List<Item> {
  readonly ready: boolean;
  readonly count: number;
  readonly items: readonly Item[];
}

export type MapCell = readonly [
  gpuUuid: string,
  condition: Condition,
  utilization: number | null,
  model: number,
  jobs: readonly number[],
];

export interface MapNode {
  readonly cluster: string;
  readonly node: string;
  readonly gpus: readonly MapCell[];
}

export interface GpuMap {
  readonly count: number;
  readonly conditions: Readonly<Record<Condition, number>>;
  readonly models: readonly (string | null)[];
  readonly jobs: readonly string[];
  readonly nodes: readonly MapNode[];
}
