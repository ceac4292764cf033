import type { Batch, Column } from '@warpwatch/records';
import { HEADER, type SpanBatch, type SpanOutput } from '@warpwatch/telemetry';
import { extend, type Cover } from './covers';
import type { DetailSpans } from './details/spans';
import { GraphLaunches, type GraphLaunch } from './graph-launches';
import type { SpanIds } from './ids';
import type { Frame, Parent, RowFrames } from './parents/frame';
import { MAX_BRANCHING_SPANS, MAX_TRACE_SPANS, type Tree } from './parents/tree';
import { SecondClock } from './seconds';
import { Slices, type Tracks } from './slices';

/** Gives times, ids and parents to the spans of one process, on one GPU or on the host. */
export class SpanLane {
  private readonly slices: Slices;
  private readonly graphs: GraphLaunches;

  constructor(
    private readonly ids: SpanIds,
    private readonly tree: Tree,
    private readonly output: SpanOutput,
    tracks: Tracks,
  ) {
    this.slices = new Slices(ids, tracks);
    this.graphs = new GraphLaunches(tracks.attributes, this.slices);
  }

  write(spans: SpanBatch, rows: Batch | DetailSpans, trackIds: Column, frames: RowFrames): void {
    const { ids, tree, slices } = this;
    const { startNs, durationNs } = rows.columns;
    const batch = rows.type === 'detail' ? null : rows;
    const limit = batch ? MAX_TRACE_SPANS : MAX_BRANCHING_SPANS;
    const graphIds = batch?.columns.graphId;
    const mayHaveParents = frames !== null || tree.hasRoot;
    const clock = new SecondClock(rows.baseNs);
    spans.setBase(rows.baseNs);

    for (let row = 0; row < spans.count; row++) {
      const offsetNs = startNs[row]!;
      spans.setTimes(row, offsetNs, durationNs[row]!);
      const startLowWord = spans.headers[row * HEADER.words + HEADER.start + 1]!;
      const frame = frames ? frames[row]! : null;
      let parent: Parent | null = null;
      let cover: Cover | null = null;
      if (graphIds && graphIds[row] !== 0 && batch.columns.correlationId[row] !== 0) {
        cover = this.joinGraph(batch, row, frame, clock, startLowWord);
      } else if (mayHaveParents) parent = tree.join(frame, limit);
      if (!parent) {
        parent = cover ??= slices.join(trackIds[row]!, clock.secondOf(offsetNs), startLowWord);
        const inSecondNs = clock.nsAfter(cover.second, offsetNs);
        extend(cover, inSecondNs, inSecondNs + durationNs[row]!);
      }
      ids.advance(startLowWord);
      spans.setIds(row, parent.context, ids.high, ids.low);
    }
    this.output.write(spans);
    this.writeFinished();
  }

  /** Ends what can get no children from this second on. */
  closeBefore(second: number): void {
    this.graphs.closeBefore(second);
    this.slices.closeBefore(second);
    this.writeFinished();
  }

  private joinGraph(
    { columns }: Batch,
    row: number,
    frame: Frame | null,
    clock: SecondClock,
    startLowWord: number,
  ): GraphLaunch {
    const correlationId = columns.correlationId[row]!;
    let launch = this.graphs.find(correlationId);
    if (!launch) {
      const second = clock.secondOf(columns.startNs[row]!);
      const parent = this.tree.join(frame, MAX_BRANCHING_SPANS);
      const slice = parent ? null : this.slices.join(columns.streamId[row]!, second, startLowWord);
      const above = parent ?? slice!;
      launch = this.graphs.add({
        context: this.ids.newChild(above.context, startLowWord),
        trace: above.trace,
        second,
        startNs: Infinity,
        endNs: -Infinity,
        correlationId,
        graphId: columns.graphId[row]!,
        above,
        slice,
      });
    }
    launch.trace.spans++;
    return launch;
  }

  private writeFinished(): void {
    this.graphs.writeFinished(this.output);
    this.slices.writeFinished(this.output);
  }
}
