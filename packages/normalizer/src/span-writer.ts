import { asId } from '@warpwatch/catalog';
import type { Batch, Gpu, TracedProcess } from '@warpwatch/records';
import {
  attributesOf,
  DETAIL_ATTRIBUTES,
  SpanBatch,
  WORKLOAD_ATTRIBUTES,
  type SpanOutput,
  type SpanTemplate,
} from '@warpwatch/telemetry';
import { column } from './details/fields';
import type { ObjectNames } from './details/object-names';
import { gather, type DetailSpans } from './details/spans';
import { SpanLane } from './span-lane';
import { integerColumns, streamColumn, Templates } from './templates';
import { Lanes, workloadOf } from './workload';

const { threadId, threadName, streamName, deviceName } = DETAIL_ATTRIBUTES;
const NAME_ATTRIBUTES = { threadName, streamName, deviceName };

interface DeviceLane {
  readonly templates: Templates;
  readonly lane: SpanLane;
}

function withNames(
  template: SpanTemplate,
  names: Partial<Record<keyof typeof NAME_ATTRIBUTES, string | null>>,
): SpanTemplate {
  if (!Object.values(names).some(Boolean)) return template;
  const none = { threadName: null, streamName: null, deviceName: null };
  const named = attributesOf(NAME_ATTRIBUTES, { ...none, ...names });
  return { ...template, attributes: { ...template.attributes, ...named } };
}

/** Writes operations under slices of their streams, and details under slices of their threads. */
export class SpanWriter {
  private readonly devices = new Lanes((process, gpu) => this.deviceLane(process, gpu));
  private readonly hosts = new Map<TracedProcess, SpanLane>();

  constructor(
    private readonly output: SpanOutput,
    private readonly namesOf: (process: TracedProcess) => ObjectNames,
  ) {}

  write(batch: Batch | DetailSpans): void {
    const { process } = batch;
    if (batch.type === 'detail') {
      let lane = this.hosts.get(process);
      if (!lane) this.hosts.set(process, (lane = this.hostLane(process)));
      const { spans, threadIds } = gather(batch);
      lane.write(spans, batch, threadIds);
      return;
    }
    const { templates, lane } = this.devices.get(process, batch.gpu);
    const spans = new SpanBatch(batch.count, integerColumns(batch));
    templates.fill(batch, spans.templates);
    Templates.trim(Array.from(this.devices.of(process), (device) => device.templates));
    lane.write(spans, batch, batch.columns.streamId);
  }

  closeBefore(process: TracedProcess, second: number): void {
    for (const { lane } of this.devices.of(process)) lane.closeBefore(second);
    this.hosts.get(process)?.closeBefore(second);
  }

  end(process: TracedProcess): void {
    this.closeBefore(process, Infinity);
    this.devices.delete(process);
    this.hosts.delete(process);
  }

  closeAll(): void {
    for (const { lane } of this.devices.all()) lane.closeBefore(Infinity);
    for (const lane of this.hosts.values()) lane.closeBefore(Infinity);
  }

  private deviceLane(process: TracedProcess, gpu: Gpu): DeviceLane {
    const templates = new Templates(workloadOf(process, gpu));
    const names = this.namesOf(process);
    const lane = new SpanLane(process, gpu, this.output, {
      column: streamColumn,
      sliceOf: (id) =>
        withNames(templates.slice, {
          streamName: names.of('stream', asId('StreamId', id)),
          deviceName: names.of('device', asId('DeviceId', gpu.device)),
        }),
    });
    return { templates, lane };
  }

  private hostLane(process: TracedProcess): SpanLane {
    const attributes = attributesOf(WORKLOAD_ATTRIBUTES, workloadOf(process, null));
    const thread = { name: 'thread', attributes };
    const noThread = { name: 'process', attributes };
    const names = this.namesOf(process);
    return new SpanLane(process, null, this.output, {
      column: (ids) => column(threadId, ids),
      sliceOf: (id) =>
        id ? withNames(thread, { threadName: names.of('thread', asId('ThreadId', id)) }) : noThread,
    });
  }
}
