// What a message may hold. Keys that it doesn't list are left out of the result.
import {
  type GpuWindow,
  MAX_KERNEL_NAME_LENGTH,
  MAX_KERNEL_TIMES,
  MAX_STUCK_STREAMS,
  WINDOW_NS,
  WINDOW_SECONDS,
} from '@warpwatch/ledger';
import { z } from 'zod';

export const MAX_NAME_LENGTH = 1024;
export const MAX_LABELS = 64;
/** Far more than an agent sends now. Each costs the aggregator rows. */
export const MAX_SHARES = 4096;
export const MAX_XIDS = 16;

const name = z.string().max(MAX_NAME_LENGTH);
const count = z.int().nonnegative();
const durationNs = count.max(WINDOW_NS);
const heldStates = {
  compute: durationNs,
  communication: durationNs,
  transfer: durationNs,
  untraced: durationNs,
  idle: durationNs,
};
const coverage = z.object({ tracedNs: durationNs, pausedNs: durationNs }).optional();

function isName(value: unknown): boolean {
  return typeof value === 'string' && value.length <= MAX_NAME_LENGTH;
}

/** `z.record` would lose a label named `__proto__`, which `JSON.parse` keeps as plain data. */
function isLabels(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  const keys = Object.keys(value);
  const labels = value as Record<string, unknown>;
  return keys.length <= MAX_LABELS && keys.every((key) => isName(key) && isName(labels[key]));
}

const owner = z.object({
  isJobVerified: z.boolean().optional(),
  namespace: name.optional(),
  pod: name.optional(),
  container: name.optional(),
  workload: name.optional(),
  user: name.optional(),
  labels: z
    .custom<Record<string, string>>(isLabels, `not up to ${MAX_LABELS} pairs of short strings`)
    .optional(),
});

const kernelTime = z.object({
  name: z.string().max(MAX_KERNEL_NAME_LENGTH),
  launches: count,
  totalNs: count,
});

const share = z.object({
  job: name,
  rank: z.int().nullable(),
  heldNs: durationNs,
  stateNs: z.object(heldStates),
  smWeightedNs: durationNs.nullable(),
  kernels: count.max(WINDOW_NS),
  coverage,
  owner: owner.optional(),
  collectiveNs: durationNs.optional(),
  inputWaitNs: durationNs.optional(),
  kernelTimes: z.array(kernelTime).max(MAX_KERNEL_TIMES).optional(),
});

const stuckStream = z.object({
  job: name,
  rank: z.int().nullable(),
  streamId: z.number(),
  kernel: name,
  sinceSeconds: z.number(),
});

const device = z.object({
  gpm: z.object({ coveredNs: durationNs, smNs: durationNs, tensorNs: durationNs }).optional(),
  throttledNs: z
    .object({
      power_cap: durationNs.exactOptional(),
      thermal: durationNs.exactOptional(),
      hardware: durationNs.exactOptional(),
    })
    .optional(),
  xids: z.array(count).max(MAX_XIDS).optional(),
});

/** A later agent's new value reads as none. */
const watch = z
  .string()
  .transform((text) => (text === 'always' || text === 'farewell' ? text : undefined));

export const WINDOW: z.ZodType<GpuWindow> = z.object({
  incarnation: name.min(1),
  sequence: count,
  cluster: name,
  node: name,
  gpuUuid: name.min(1),
  gpuModel: name.nullable(),
  startSeconds: count.refine((s) => s % WINDOW_SECONDS === 0, 'not on a window boundary'),
  stateNs: z.object({ ...heldStates, free: durationNs, unknown: durationNs }),
  smWeightedNs: durationNs.nullable(),
  shares: z.array(share).max(MAX_SHARES),
  coverage,
  stuck: z.array(stuckStream).max(MAX_STUCK_STREAMS).optional(),
  slice: z
    .object({ parentUuid: name.min(1), profile: name, fraction: z.number().positive().max(1) })
    .optional(),
  device: device.optional(),
  watch: watch.optional(),
});
