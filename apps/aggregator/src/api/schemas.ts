// What the API answers. Each `satisfies` fails to compile when the ledger's view gains a field.
import {
  type Finding,
  FINDING_TYPES,
  HELD_STATES,
  type KernelView,
  type Level,
  type LevelViews,
  STATES,
} from '@warpwatch/ledger';
import { z } from 'zod';
import type { FleetStatus } from '../fleet';

const text = z.string();
const count = z.int().min(0);
const ratio = z.number().min(0).nullable();
const hours = z.number().min(0);
const money = z.number().min(0).nullable();
const rank = z.int().nullable();
const gpuModel = text.nullable();
const epochSeconds = z.number();

const NANOSECONDS = text.regex(/^\d+$/).describe('Exact, as a decimal string.');

const nanosecondsIn = <State extends string>(
  states: readonly State[],
): z.ZodObject<Record<State, z.ZodString>> =>
  z.object(Object.fromEntries(states.map((it) => [it, NANOSECONDS])) as Record<State, z.ZodString>);

export const READY = z.boolean().describe('While it is false, the figures may be partial.');
export const CURRENCY = text.nullable().describe('Of every cost. Null without prices.');

/** The usage report's columns, in order. */
export const USAGE_FIGURES = {
  gpuHours: hours.describe('In whole GPUs. Jobs that share a GPU split its hours.'),
  idleGpuHours: hours.describe('Held, with nothing running.'),
  cost: money.describe('Of all but `unpricedGpuHours`. Null if nothing in it has a price.'),
  idleCost: money,
  unpricedGpuHours: hours.describe('Of a model without a price, or of an unverified job.'),
  utilization: ratio.describe(
    'Busy time over known time, which for holders is `heldNs` less `unknownNs`.',
  ),
  smWeightedUtilization: ratio.describe(
    'Utilization, weighted by the multiprocessors that grids could fill. Null if over 20% of the work has no such figure.',
  ),
};

const FIGURES = z.object({
  ...USAGE_FIGURES,
  busyNs: NANOSECONDS,
  smWeightedNs: NANOSECONDS,
  smKnownNs: NANOSECONDS,
  estimatedNs: NANOSECONDS,
  pausedNs: NANOSECONDS,
  coverage: ratio.describe('The fraction of held time with tracing on.'),
  idleGpuSeconds: z.number().min(0),
});

const USAGE = FIGURES.extend({
  stateNs: nanosecondsIn(STATES),
  knownNs: NANOSECONDS,
  smActivity: ratio.describe("GPM's activity of the multiprocessors."),
  tensorActivity: ratio.describe("GPM's activity of the tensor cores."),
});

const JOB_USAGE = FIGURES.extend({
  stateNs: nanosecondsIn(HELD_STATES),
  heldNs: NANOSECONDS,
  unknownNs: NANOSECONDS,
  kernels: count,
});

const USAGE_SINCE = USAGE.extend({ fromSeconds: epochSeconds });
const JOB_USAGE_SINCE = JOB_USAGE.extend({ fromSeconds: epochSeconds });

const bucket = { toSeconds: epochSeconds.describe('In the future, for the last bucket.') };
const BUCKET = USAGE_SINCE.extend(bucket);
const JOB_BUCKET = JOB_USAGE_SINCE.extend(bucket);

const historyOf = (item: z.ZodType): z.ZodObject =>
  z.object({
    ready: READY,
    hour: z.array(item).describe('4 buckets of 15 minutes, the earliest first.'),
    day: z.array(item).describe('6 buckets of 4 hours, the earliest first.'),
  });

export const HISTORY = historyOf(BUCKET);
export const JOB_HISTORY = historyOf(JOB_BUCKET);

const stale = z.boolean().describe('It has no recent time.');
const COUNTERS = nanosecondsIn(STATES).partial().describe('Totals that never fall.');

const PERIODS = z.object({
  total: USAGE,
  recent: USAGE,
  hour: USAGE_SINCE,
  day: USAGE_SINCE,
  stale,
  countersNs: COUNTERS,
});

const HOLDER_PERIODS = PERIODS.extend({
  total: JOB_USAGE,
  recent: JOB_USAGE,
  hour: JOB_USAGE_SINCE,
  day: JOB_USAGE_SINCE,
});

const OWNER = z
  .object({
    isJobVerified: z.boolean(),
    namespace: text,
    pod: text,
    container: text,
    workload: text,
    user: text,
    labels: z.record(text, text),
  })
  .partial();

const SLICE = z.object({ parentUuid: text, profile: text, fraction: z.number() });
const STUCK = z.object({
  job: text,
  rank,
  streamId: z.number(),
  kernel: text,
  sinceSeconds: epochSeconds,
});
const place = { node: text, gpuUuid: text };

const RANK = HOLDER_PERIODS.pick({ total: true, recent: true, stale: true }).extend({
  rank,
  ...place,
  slice: SLICE.nullable(),
  owner: OWNER.nullable(),
});

export const GROUP = PERIODS.extend({ gpus: count, staleGpus: count, retiredGpus: count });

export const VIEWS = {
  cluster: GROUP.extend({ cluster: text }),
  node: GROUP.extend({ cluster: text, node: text }),
  model: GROUP.extend({ gpuModel }),
  gpu: PERIODS.extend({
    cluster: text,
    ...place,
    gpuModel,
    slice: SLICE.nullable(),
    retired: z.boolean(),
    lastEndSeconds: epochSeconds,
    jobs: z.array(text),
    holders: z.array(z.object({ job: text, rank, owner: OWNER.nullable() })),
    stuck: z.array(STUCK),
  }),
  namespace: HOLDER_PERIODS.extend({ cluster: text, namespace: text }),
  job: HOLDER_PERIODS.extend({
    cluster: text,
    job: text,
    owner: OWNER.nullable(),
    gpus: count,
    rankCount: count.describe('How many ranks it has, listed or not.'),
    ranks: z.array(RANK),
    stuck: z.array(STUCK.extend({ cluster: text, ...place })),
  }),
  user: HOLDER_PERIODS.extend({ cluster: text, user: text }),
  label: HOLDER_PERIODS.extend({ label: text, value: text }),
} satisfies { [L in Level]: z.ZodType<LevelViews[L]> };

export const USAGE_ROW = z
  .object({ cluster: text, ...place, gpuModel, namespace: text, job: text, user: text })
  .extend({ label: text, value: text })
  .partial()
  .extend(USAGE_FIGURES)
  .extend({
    fromSeconds: z
      .number()
      .nullable()
      .describe('The epoch time at which an `hour` or `day` began.'),
  })
  .describe("It has the names of the report's level.");

export const KERNEL = z.object({
  name: text,
  launches: count,
  totalNs: NANOSECONDS,
}) satisfies z.ZodType<KernelView>;

export const FINDING = z.object({
  type: z.enum(FINDING_TYPES),
  cluster: text,
  namespace: text.nullable(),
  job: text.nullable(),
  rank,
  node: text.nullable(),
  gpuUuid: text.nullable(),
  message: text,
  evidence: z.record(text, z.union([z.number(), text, z.null()])),
  nextStep: text,
}) satisfies z.ZodType<Finding>;

export const STATUS = z.object({
  ready: READY,
  notReadyReason: text.nullable(),
  isExporter: z.boolean().describe("It is the one replica that exports the fleet's series."),
  lag: z
    .object({
      messages: count,
      partitions: z.array(z.object({ partition: count, messages: count })),
    })
    .describe('The messages that the figures do not cover yet.'),
  windows: z.object({ in: count, counted: count, skipped: z.record(text, count) }),
  evictedRows: count,
  currency: CURRENCY,
}) satisfies z.ZodType<FleetStatus>;

export const REFUSAL = z.object({ statusCode: z.int(), error: text, message: text });

const LIST = z.object({
  ready: READY,
  count: count.describe('Of all pages.'),
  next: text.nullable().optional().describe("In a page: the next one's path, or null."),
});

export function listOf(item: z.ZodType): z.ZodObject<typeof LIST.shape & { items: z.ZodArray }> {
  return LIST.extend({ items: z.array(item) });
}

/** The schemas that the OpenAPI description names, and so gives only once. */
export const COMPONENTS = {
  Nanoseconds: NANOSECONDS,
  Usage: USAGE,
  UsageSince: USAGE_SINCE,
  JobUsage: JOB_USAGE,
  JobUsageSince: JOB_USAGE_SINCE,
  Bucket: BUCKET,
  JobBucket: JOB_BUCKET,
  Counters: COUNTERS,
  Owner: OWNER,
  Slice: SLICE,
  Cluster: VIEWS.cluster,
  Node: VIEWS.node,
  Model: VIEWS.model,
  Gpu: VIEWS.gpu,
  Namespace: VIEWS.namespace,
  Job: VIEWS.job,
  Rank: RANK,
  User: VIEWS.user,
  Label: VIEWS.label,
  UsageRow: USAGE_ROW,
  Kernel: KERNEL,
  Finding: FINDING,
};
