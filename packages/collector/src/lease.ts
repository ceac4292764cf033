// A lease raises one running process's level for a capture. native/collector/lease.h holds it.

export interface Lease {
  /** Any whole number that the last lease of this process did not have. */
  readonly serial: number;
  /** Samples program counters for that long, once for each id. Ids start at 1, and fit 32 bits. */
  readonly pcs?: { readonly id: number; readonly durationMs: number } | undefined;
}

/** `yielded`: another profiler has its turn. `unable`: CUPTI is missing, or refused. */
export const TRACING_STATES = ['starting', 'on', 'yielded', 'unable'] as const;

const PC_REFUSALS = [
  /** The process did not start with `--stalls`. */
  'not_opted_in',
  /** The driver keeps performance counters for administrators. */
  'no_rights',
  /** Another process, such as DCGM or Nsight Compute, has the GPU's counters. */
  'gpu_busy',
  /** By this GPU, its driver or its CUPTI. */
  'unsupported',
  /** One in this process has CUPTI's callbacks, and may keep them for good. */
  'other_profiler',
  /** No thread used a GPU, or one stayed inside the driver, so that it was never safe to start. */
  'no_chance',
  'failed',
] as const;

export const PC_STATES = ['off', 'starting', 'sampling', 'done', ...PC_REFUSALS] as const;

/** What a collector says at each tick of a lease. */
export interface LeaseStatus {
  readonly tracing: (typeof TRACING_STATES)[number];
  /** While tracing is `on`: every launch from this instant on is recorded, with its call. */
  readonly sinceNs: bigint;
  /** Which request `pcs` is about. It is 0 before the first. */
  readonly pcsId: number;
  readonly pcs: (typeof PC_STATES)[number];
  /** CUPTI's result behind a refusal or behind missing samples, or 0. */
  readonly cuptiResult: number;
}

export function encodeLease({ serial, pcs }: Lease): string {
  return `lease=${serial}${pcs ? ` pcs=${pcs.id} pcs_ms=${Math.round(pcs.durationMs)}` : ''}`;
}

/** Its instant is on the monotonic clock. */
export function parseLeaseStatus(body: Buffer): LeaseStatus {
  return {
    sinceNs: body.readBigUInt64LE(0),
    tracing: TRACING_STATES[body.readUInt32LE(8)] ?? 'unable',
    pcsId: body.readUInt32LE(12),
    pcs: PC_STATES[body.readUInt32LE(16)] ?? 'failed',
    cuptiResult: body.readUInt32LE(20),
  };
}
