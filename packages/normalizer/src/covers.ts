import { HEADER, SpanBatch, type IntegerColumn, type SpanTemplate } from '@warpwatch/telemetry';
import type { Parent } from './parents/frame';
import { startOfSecond } from './seconds';

/** A span that is made up to cover its children, and so is written after them. */
export interface Cover extends Parent {
  readonly second: number;
  /** The extent of its children, from the start of `second`. */
  startNs: number;
  endNs: number;
}

export function extend(cover: Cover, startNs: number, endNs: number): void {
  cover.startNs = Math.min(cover.startNs, startNs);
  cover.endNs = Math.max(cover.endNs, endNs);
}

/** For a span that is itself a parent. */
export function setParentIds(
  spans: SpanBatch,
  row: number,
  own: Parent,
  above: Parent | null,
): void {
  const { context } = own;
  const parent = above?.context ?? context.slice().fill(0, HEADER.parentId);
  spans.setIds(row, parent, context[HEADER.parentId]!, context[HEADER.parentId + 1]!);
}

export function coverSpans<Kind extends Cover>(
  covers: readonly Kind[],
  integers: readonly IntegerColumn[],
  templateOf: (cover: Kind) => SpanTemplate,
  aboveOf: (cover: Kind) => Parent | null,
): SpanBatch {
  const spans = new SpanBatch(covers.length, integers);
  covers.forEach((cover, row) => {
    spans.templates[row] = templateOf(cover);
    setParentIds(spans, row, cover, aboveOf(cover));
    spans.setBase(startOfSecond(cover.second) + BigInt(cover.startNs));
    spans.setTimes(row, 0, cover.endNs - cover.startNs);
  });
  return spans;
}
