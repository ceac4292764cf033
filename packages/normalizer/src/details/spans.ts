import { NO_INSTANT, type DetailBatch, type TracedProcess } from '@warpwatch/records';
import { SpanBatch, type IntegerColumn, type SpanTemplate } from '@warpwatch/telemetry';
import type { Durations } from '../durations';
import { instants } from './fields';

const TEMPLATE_OVERHEAD_BYTES = 512;
/** A character is held as text and encoded. */
const BYTES_PER_CHARACTER = 2;

/** The rows of a batch that have a time. They are the first `count` of each column. */
export interface Timed {
  readonly baseNs: bigint;
  readonly count: number;
  readonly columns: {
    /** The row in the source. */
    readonly row: Uint32Array;
    readonly startNs: Float64Array;
    readonly durationNs: Float64Array;
  };
}

/** What spans say, by row of the source. It is not read for rows that are over the budget. */
export interface SpanContent {
  /** 0 or NaN where the record names no thread. */
  readonly threadIds: Float64Array;
  readonly integers: readonly IntegerColumn[];
  readonly templateOf: (row: number) => SpanTemplate;
  /** Asked once the process has reported past the rows, so that order of arrival does not matter. */
  readonly isWanted?: () => boolean;
}

/** Spans on their way to the budget. */
export interface DetailSpans extends Timed, SpanContent {
  readonly type: 'detail';
  readonly process: TracedProcess;
  /** Marks share the budget of ranges, which calls would have spent by the time that they end. */
  readonly budget: 'nvtx' | 'other';
}

export function timedRows(baseNs: bigint, starts: Float64Array, ends: Float64Array): Timed {
  const row = new Uint32Array(starts.length);
  const startNs = new Float64Array(starts.length);
  const durationNs = new Float64Array(starts.length);
  let count = 0;
  for (let i = 0; i < starts.length; i++) {
    const start = starts[i]!;
    if (start === NO_INSTANT || ends[i]! < start) continue;
    row[count] = i;
    startNs[count] = start;
    durationNs[count++] = ends[i]! - start;
  }
  return { baseNs, count, columns: { row, startNs, durationNs } };
}

export function intervalsOf(batch: DetailBatch): Timed {
  return timedRows(batch.baseNs, instants(batch, 'START'), instants(batch, 'END'));
}

export function momentsOf(batch: DetailBatch, field: string): Timed {
  const times = instants(batch, field);
  return timedRows(batch.baseNs, times, times);
}

/** Adds each row to its histogram, which is looked up once for all rows that have its key. */
export function foldDurations(
  { count, columns }: Timed,
  keys: Float64Array,
  histogramOf: (row: number) => Durations,
): void {
  const byKey = new Map<number, Durations>();
  for (let i = 0; i < count; i++) {
    const row = columns.row[i]!;
    let durations = byKey.get(keys[row]!);
    if (!durations) byKey.set(keys[row]!, (durations = histogramOf(row)));
    durations.add(columns.durationNs[i]!);
  }
}

function sizeBytesOf({ name, attributes }: SpanTemplate): number {
  const characters = Object.values(attributes).join('').length + name.length;
  return TEMPLATE_OVERHEAD_BYTES + characters * BYTES_PER_CHARACTER;
}

/** The size of templates that only one batch may keep alive. */
export function templateBytesOf(templates: readonly SpanTemplate[]): number {
  return [...new Set(templates)].reduce((sum, template) => sum + sizeBytesOf(template), 0);
}

function pick(values: IntegerColumn['values'], rows: Uint32Array): Float64Array {
  const picked = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) picked[i] = values[rows[i]!]!;
  return picked;
}

/** The spans, still without times and ids, and the thread of each. */
export function gather(draft: DetailSpans): { spans: SpanBatch; threadIds: Float64Array } {
  const rows = draft.columns.row.subarray(0, draft.count);
  const integers = draft.integers.map((each) => ({ ...each, values: pick(each.values, rows) }));
  const spans = new SpanBatch(rows.length, integers);
  const threadIds = pick(draft.threadIds, rows);
  for (let i = 0; i < rows.length; i++) {
    spans.templates[i] = draft.templateOf(rows[i]!);
    if (Number.isNaN(threadIds[i])) threadIds[i] = 0;
  }
  spans.templateBytes = templateBytesOf(spans.templates);
  return { spans, threadIds };
}

/** The same spans without their source, so that a few that wait do not keep a large batch alive. */
export function detached(draft: DetailSpans): DetailSpans {
  const { spans, threadIds } = gather(draft);
  const { integers, templates } = spans;
  const columns = { ...draft.columns, row: draft.columns.row.map((_, i) => i) };
  return { ...draft, columns, threadIds, integers, templateOf: (row) => templates[row]! };
}
