import { asId } from '@warpwatch/catalog';
import { holdBatch, type Batch, type Gpu, type TracedProcess } from '@warpwatch/records';
import {
  attributesOf,
  DETAIL_ATTRIBUTES,
  SpanBatch,
  TREE_ATTRIBUTES,
  WORKLOAD_ATTRIBUTES,
  type SpanOutput,
  type SpanTemplate,
} from '@warpwatch/telemetry';
import type { Candidates } from './candidates';
import { setParentIds } from './covers';
import { column } from './details/fields';
import type { ObjectNames } from './details/object-names';
import { gather, templateBytesOf } from './details/spans';
import { SpanIds, traceIdOf } from './ids';
import type { Frame, RowFrames } from './parents/frame';
import type { Parents } from './parents/parents';
import { Tree } from './parents/tree';
import { SpanLane } from './span-lane';
import { integerColumns, streamColumn, Templates } from './templates';
import { workloadOf } from './workload';

const { threadId, threadName, streamName, deviceName } = DETAIL_ATTRIBUTES;
const ROOT_ATTRIBUTES = {
  threadName,
  streamName,
  deviceName,
  outerTrace: TREE_ATTRIBUTES.outerTrace,
};

interface DeviceLane {
  readonly templates: Templates;
  readonly lane: SpanLane;
}

function asRoot(
  template: SpanTemplate,
  values: Partial<Record<keyof typeof ROOT_ATTRIBUTES, string | null>>,
): SpanTemplate {
  if (!Object.values(values).some(Boolean)) return template;
  const none = { threadName: null, streamName: null, deviceName: null, outerTrace: null };
  const own = attributesOf(ROOT_ATTRIBUTES, { ...none, ...values });
  return { ...template, attributes: { ...template.attributes, ...own } };
}

/** Writes the spans of one process, and whatever parents they need. */
export class SpanWriter {
  private readonly devices = new Map<Gpu, DeviceLane>();
  private readonly host: SpanLane;
  private readonly tree: Tree;

  constructor(
    private readonly process: TracedProcess,
    private readonly output: SpanOutput,
    private readonly names: ObjectNames,
    parents: Parents,
  ) {
    const hostIds = new SpanIds(process, null);
    this.tree = new Tree(parents, hostIds);
    this.host = this.hostLane(hostIds);
  }

  write({ rows, frames, outliers }: Candidates): void {
    if (rows.type === 'ranges') {
      for (const frame of frames!) this.tree.place(frame!);
    } else if (rows.type === 'detail') {
      const { spans, threadIds } = gather(rows);
      this.host.write(spans, rows, threadIds, frames);
    } else this.writeOperations(rows, frames, outliers);
    this.writeRanges();
  }

  /** Writes those of them that have a child already. */
  noteEnded(frames: readonly Frame[]): void {
    this.tree.noteEnded(frames);
    this.writeRanges();
  }

  closeBefore(second: number): void {
    for (const { lane } of this.devices.values()) lane.closeBefore(second);
    this.host.closeBefore(second);
  }

  private writeOperations(batch: Batch, frames: RowFrames, outliers?: Uint8Array): void {
    let device = this.devices.get(batch.gpu);
    if (!device) this.devices.set(batch.gpu, (device = this.deviceLane(batch.gpu)));
    // The spans refer to its columns for as long as they are queued.
    holdBatch(batch);
    const integers = integerColumns(batch);
    if (outliers) {
      integers.push({ key: TREE_ATTRIBUTES.outlier.key, values: outliers, zeroIsKnown: false });
    }
    const spans = new SpanBatch(batch.count, integers);
    device.templates.fill(batch, spans.templates);
    Templates.trim(Array.from(this.devices.values(), ({ templates }) => templates));
    device.lane.write(spans, batch, batch.columns.streamId, frames);
  }

  private writeRanges(): void {
    const frames = this.tree.takeDue();
    if (frames.length === 0) return;
    const threadIds = new Float64Array(frames.map((frame) => frame.threadId));
    const spans = new SpanBatch(frames.length, [column(threadId, threadIds)]);
    frames.forEach((frame, row) => {
      const { endNs, template } = frame.ending!;
      const above = this.tree.above(frame);
      spans.templates[row] = above ? template() : this.rangeAsRoot(frame, template());
      setParentIds(spans, row, frame.placed!, above);
      spans.setBase(frame.startNs);
      spans.setTimes(row, 0, Number(endNs - frame.startNs));
    });
    spans.templateBytes = templateBytesOf(spans.templates);
    this.output.write(spans);
  }

  private rangeAsRoot({ threadId: id, leftTrace }: Frame, template: SpanTemplate): SpanTemplate {
    return asRoot(template, {
      threadName: this.names.of('thread', asId('ThreadId', id)),
      outerTrace: leftTrace && traceIdOf(leftTrace.context),
    });
  }

  private deviceLane(gpu: Gpu): DeviceLane {
    const { process, names } = this;
    const templates = new Templates(workloadOf(process, gpu));
    const sliceOf = (id: number): SpanTemplate =>
      asRoot(templates.slice, {
        streamName: names.of('stream', asId('StreamId', id)),
        deviceName: names.of('device', asId('DeviceId', gpu.device)),
      });
    const tracks = { column: streamColumn, sliceOf, attributes: templates.slice.attributes };
    const ids = new SpanIds(process, gpu);
    return { templates, lane: new SpanLane(ids, this.tree, this.output, tracks) };
  }

  private hostLane(ids: SpanIds): SpanLane {
    const attributes = attributesOf(WORKLOAD_ATTRIBUTES, workloadOf(this.process, null));
    const thread = { name: 'thread', attributes };
    const noThread = { name: 'process', attributes };
    const sliceOf = (id: number): SpanTemplate =>
      id ? asRoot(thread, { threadName: this.names.of('thread', asId('ThreadId', id)) }) : noThread;
    return new SpanLane(ids, this.tree, this.output, {
      column: (trackIds) => column(threadId, trackIds),
      sliceOf,
      attributes,
    });
  }
}
