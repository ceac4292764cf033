import type { Batch } from './batch';
import type { DetailBatch } from './detail';
import type { Gpu, TracedProcess } from './identity';

// Every instant here is in epoch nanoseconds. All events of a process carry the same `process`
// object, and the same `gpu` object for each of its GPUs, so both can key a WeakMap.

/** The first event of a process. */
export interface Attach {
  readonly type: 'attach';
  readonly process: TracedProcess;
  readonly atNs: bigint;
}

/** The process holds the GPU from now until it exits. Comes once, before its first batch there. */
export interface Hold {
  readonly type: 'hold';
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  readonly atNs: bigint;
}

/** Every operation of the process that started before `atNs` has been delivered, or is in a gap. */
export interface Progress {
  readonly type: 'progress';
  readonly process: TracedProcess;
  readonly atNs: bigint;
}

/**
 * Operations between `atNs` and `endNs` may be missing, on any GPU of the process, so that time
 * must not read as idle. Comes before any progress past `atNs`.
 */
export interface Gap {
  readonly type: 'gap';
  readonly process: TracedProcess;
  readonly atNs: bigint;
  readonly endNs: bigint;
  /** 0 when the number is not known. */
  readonly lostRecords: number;
  /** A short code such as `ring_full`, fit for a metric label. */
  readonly reason: string;
}

/** The reasons for a gap in which tracing was off on purpose, and nothing was lost. */
export const PAUSES = ['sampled', 'standby', 'yielded'] as const;

/** The last event of a process. */
export interface Exit {
  readonly type: 'exit';
  readonly process: TracedProcess;
  readonly atNs: bigint;
}

/** How the process's monotonic clock maps to the epoch, for the events that follow. */
export interface Anchor {
  readonly type: 'anchor';
  readonly process: TracedProcess;
  readonly atNs: bigint;
  readonly monotonicNs: bigint;
}

/** Something that the collector could not do as asked. The message is a tenant's text. */
export interface Notice {
  readonly type: 'notice';
  readonly process: TracedProcess;
  readonly atNs: bigint;
  readonly message: string;
}

/**
 * The driver's own figure for a GPU that the process holds, whoever's work it was. Each holder may
 * get a copy. It comes before any progress past `endNs`, if at all.
 */
export interface Sample {
  readonly type: 'sample';
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  readonly atNs: bigint;
  readonly endNs: bigint;
  /** The share of that time in which a kernel ran, from 0 to 100. */
  readonly busyPercent: number;
  /** How many processes use the GPU, traced or not. */
  readonly processCount: number | null;
}

/**
 * A stream has work that has not ended, and whose times will never be known. The GPU is busy and
 * untraced from `atNs` until the stream resumes. Comes before any progress past `atNs`, except for
 * `UNKNOWN_STREAM`, whose time up to the last progress stays as it was told.
 */
export interface Stall {
  readonly type: 'stall';
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  /** When the stream was last known to move. */
  readonly atNs: bigint;
  readonly streamId: number;
  /** The raw name of the kernel that it is in, or `memcpy` or `memset`. */
  readonly name: string;
  /** The operations that wait behind it. */
  readonly queued: number;
  /** False if it moved so lately that it may just be slow. */
  readonly isStuck: boolean;
}

/** What a stall says of a kernel that has no record. No real stream has this id. */
export const UNKNOWN_STREAM = {
  streamId: 0xffff_ffff,
  name: 'unknown_launched_while_tracing_was_paused',
  queued: 0,
} as const;

/** Ends the stream's stall, as the process's exit also does. */
export interface Resume {
  readonly type: 'resume';
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  readonly atNs: bigint;
  readonly streamId: number;
}

export type RecordEvent =
  | Attach
  | Hold
  | Batch
  | DetailBatch
  | Progress
  | Gap
  | Exit
  | Anchor
  | Notice
  | Sample
  | Stall
  | Resume;

/** A stage of the pipeline. It may keep an event, a batch only with `holdBatch`, and must not change it. */
export interface RecordSink {
  push(event: RecordEvent): void;
}

export function isBatch(event: RecordEvent): event is Batch {
  return event.type === 'kernel' || event.type === 'memcpy' || event.type === 'memset';
}

export function shiftEvent(event: RecordEvent, shiftNs: bigint): RecordEvent {
  if ('baseNs' in event) return { ...event, baseNs: event.baseNs + shiftNs };
  const atNs = event.atNs + shiftNs;
  return 'endNs' in event ? { ...event, atNs, endNs: event.endNs + shiftNs } : { ...event, atNs };
}
