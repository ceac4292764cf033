import type { Attributes, IntegerColumn, SpanOutput, SpanTemplate } from '@warpwatch/telemetry';
import { coverSpans, type Cover } from './covers';
import type { SpanIds } from './ids';

/** Past this, a slice takes no more children, though its graph launches still do. */
const MAX_SLICE_SPANS = 2000;
/** Bounds the open slices of a source that reports no progress. */
const MAX_OPEN_SLICES = 256;

/** A track is a stream or a thread. */
export interface Tracks {
  /** Whose they are. */
  readonly attributes: Attributes;
  readonly sliceOf: (trackId: number) => SpanTemplate;
  readonly column: (trackIds: Float64Array) => IntegerColumn;
}

/** The root of a trace: spans of one track that started in one second. */
export interface Slice extends Cover {
  readonly trackId: number;
  /** Its graph launches that can still grow, and one more while it takes children. */
  holds: number;
}

/** The parents of last resort. */
export class Slices {
  private readonly open = new Map<string, Slice>();
  /** Each track's most recent slice, which spares most rows a string key. */
  private readonly latest = new Map<number, Slice>();
  private last: Slice | undefined;
  private finished: Slice[] = [];

  constructor(
    private readonly ids: SpanIds,
    private readonly tracks: Tracks,
  ) {}

  /** Counts a child in, and returns its slice. */
  join(trackId: number, second: number, startLowWord: number): Slice {
    let slice = this.last;
    // A thread id past 2^31 is boxed for each lookup, so runs of one track skip it.
    if (slice?.second !== second || slice.trackId !== trackId) {
      slice = this.sliceFor(trackId, second, startLowWord);
    }
    if (slice.trace.spans > MAX_SLICE_SPANS) {
      this.close(slice);
      slice = this.sliceFor(trackId, second, startLowWord);
    }
    slice.trace.spans++;
    return slice;
  }

  /** Ends the slices of earlier seconds. A span that comes later still gets a new one. */
  closeBefore(second: number): void {
    for (const slice of this.open.values()) if (slice.second < second) this.close(slice);
  }

  letGo(slice: Slice): void {
    if (--slice.holds === 0) this.finished.push(slice);
  }

  writeFinished(output: SpanOutput): void {
    const slices = this.finished;
    if (slices.length === 0) return;
    this.finished = [];
    const { column, sliceOf } = this.tracks;
    const integers = [column(Float64Array.from(slices, (slice) => slice.trackId))];
    output.write(
      coverSpans(
        slices,
        integers,
        ({ trackId }) => sliceOf(trackId),
        () => null,
      ),
    );
  }

  private sliceFor(trackId: number, second: number, startLowWord: number): Slice {
    let slice = this.latest.get(trackId);
    if (slice?.second !== second) {
      const key = `${trackId}@${second}`;
      slice = this.open.get(key);
      if (!slice) {
        if (this.open.size === MAX_OPEN_SLICES) this.close(this.open.values().next().value!);
        const context = this.ids.newRoot(startLowWord);
        const extent = { second, startNs: Infinity, endNs: -Infinity };
        this.open.set(
          key,
          (slice = { context, trace: { spans: 1 }, ...extent, trackId, holds: 1 }),
        );
      }
      this.latest.set(trackId, slice);
    }
    return (this.last = slice);
  }

  private close(slice: Slice): void {
    this.open.delete(`${slice.trackId}@${slice.second}`);
    if (this.latest.get(slice.trackId) === slice) this.latest.delete(slice.trackId);
    if (this.last === slice) this.last = undefined;
    this.letGo(slice);
  }
}
