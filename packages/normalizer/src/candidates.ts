import type { Batch, TracedProcess } from '@warpwatch/records';
import type { DetailSpans } from './details/spans';
import type { Frame, RowFrames } from './parents/frame';

/** Ranges that have closed, with a row for each. */
export interface RangeRows {
  readonly type: 'ranges';
  readonly process: TracedProcess;
  readonly baseNs: bigint;
  readonly count: number;
  readonly columns: { readonly startNs: Float64Array; readonly durationNs: Float64Array };
}

export type Rows = Batch | DetailSpans | RangeRows;

/** Rows that may become spans. */
export interface Candidates<Kind extends Rows = Rows> {
  readonly rows: Kind;
  /** For ranges, the ranges themselves. */
  readonly frames: RowFrames;
  /** 1 for each outlier. */
  readonly outliers?: Uint8Array;
}

export function rangeCandidates(
  process: TracedProcess,
  frames: readonly Frame[],
): Candidates<RangeRows> {
  const baseNs = frames.reduce((a, b) => (b.openNs < a.openNs ? b : a)).startNs;
  const startNs = new Float64Array(frames.map((frame) => Number(frame.startNs - baseNs)));
  const durationNs = new Float64Array(frames.map(({ openNs, closeNs }) => closeNs - openNs));
  const columns = { startNs, durationNs };
  return { rows: { type: 'ranges', process, baseNs, count: frames.length, columns }, frames };
}
