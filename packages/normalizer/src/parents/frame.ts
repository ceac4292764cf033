import type { SpanTemplate } from '@warpwatch/telemetry';

/** What one process has put in a trace. */
export interface Trace {
  spans: number;
}

/** A span that others can go under. */
export interface Parent {
  /** Its trace id and span id, as six words. */
  readonly context: Int32Array;
  readonly trace: Trace;
}

/** An application's trace, which any number of its requests' ranges can name. */
export interface RequestTrace extends Trace {
  /** How many more operations the budget keeps ahead of the burst. Null until it has met one. */
  allowance: number | null;
}

/** A span of the application's own. */
export interface Request extends Parent {
  readonly trace: RequestTrace;
  readonly isSampled: boolean;
}

export interface RangeEnding {
  readonly endNs: bigint;
  readonly template: () => SpanTemplate;
}

/** An NVTX range. Its instants are on the clock of its process's `Parents`, unless bigint. */
export class Frame {
  closeNs = Infinity;
  /** From then on it may have been closed, by a record that was lost. */
  lostNs = Infinity;
  /** The innermost range that was open when it opened. Set once that is known. */
  outer: Frame | null = null;
  depth = 0;
  /** The innermost request, which can be the one that it names. */
  request: Request | null;
  /** Set once its span is promised, to a child or by the budget. */
  placed: Parent | null = null;
  /** The trace that had no room for it. */
  leftTrace: Parent | null = null;
  ending: RangeEnding | null = null;

  constructor(
    readonly id: number,
    readonly threadId: number,
    readonly startNs: bigint,
    readonly openNs: number,
    /** A range that names a request stands for it, and is no span. */
    readonly named: Request | null,
  ) {
    this.request = named;
  }
}

/** The range around each row of a batch. Null in place of the array: there is none. */
export type RowFrames = readonly (Frame | null)[] | null;
