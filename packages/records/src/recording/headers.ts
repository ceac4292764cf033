// The JSON header of each type of frame. Keys that a newer writer adds are ignored.
import * as z from 'zod';
import { ENCODINGS } from './column-codec';

export const MAX_ROWS = 65_536;

const whole = z.int().nonnegative();
const instantNs = z
  .string()
  .regex(/^\d{1,19}$/)
  .transform(BigInt);

/** `process` and `gpu` are numbers that the segment's own `attach`, `hold` and `gpu` frames define. */
const ofProcess = z.object({ process: whole });
const timed = ofProcess.extend({ atNs: instantNs });

const onGpu = timed.extend({ gpu: whole });

const batch = ofProcess.extend({
  gpu: whole,
  baseNs: instantNs,
  count: whole.max(MAX_ROWS),
  /** Name, type, encoding and size in bytes of each column in the body. */
  columns: z.array(z.tuple([z.string(), z.string(), z.enum(ENCODINGS), whole])),
});

const gpu = ofProcess.extend({
  gpu: whole,
  identity: z.object({
    uuid: z.string().nullable(),
    device: whole,
    model: z.string().nullable(),
    smCount: whole.nullable(),
    architecture: z.string().nullable().default(null),
  }),
});

const owner = z
  .object({
    isJobVerified: z.boolean(),
    namespace: z.string(),
    pod: z.string(),
    container: z.string(),
    workload: z.string(),
    user: z.string(),
    labels: z.record(z.string(), z.string()),
  })
  .partial();

export const HEADERS = {
  attach: timed.extend({
    identity: z.object({
      id: z.string(),
      pid: whole.nullable(),
      node: z.string(),
      executable: z.string(),
      job: z.string(),
      rank: whole.nullable(),
      owner: owner.optional(),
      traceparent: z.string().nullable(),
    }),
  }),
  hold: gpu.extend({ atNs: instantNs }),
  /** A GPU that details name, and that the process may not hold. */
  gpu,
  /** Its body is a JSON array of the names to append to the process's. */
  names: ofProcess,
  kernel: batch,
  memcpy: batch,
  memset: batch,
  detail: batch.extend({ gpu: whole.nullable(), kind: z.string() }),
  notice: timed.extend({ message: z.string() }),
  sample: onGpu.extend({
    endNs: instantNs,
    busyPercent: z.number().min(0).max(100),
    processCount: whole.nullable(),
  }),
  stall: onGpu.extend({ streamId: whole, name: z.string(), queued: whole, isStuck: z.boolean() }),
  resume: onGpu.extend({ streamId: whole }),
  progress: timed,
  gap: timed.extend({ endNs: instantNs, lostRecords: whole, reason: z.string() }),
  exit: timed,
  anchor: timed.extend({ monotonicNs: instantNs }),
};

export const anyHeader = z.looseObject({ type: z.string() });
export const namesBody = z.array(z.string());

export type BatchHeader = z.output<typeof batch>;
export type DetailHeader = z.output<typeof HEADERS.detail>;
