import type { HrTime } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource } from '@opentelemetry/resources';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import type { tracing } from '@opentelemetry/sdk-node';
import { kernelInfoAt } from '@warpwatch/kernels';
import type { Batch, TracedProcess } from '@warpwatch/records';
import { HEADER, KERNEL_DURATION, type SpanBatch, type SpanOutput } from '@warpwatch/telemetry';
import { readableSpan } from '@warpwatch/testing';

/** The default of the SDK's batch processor. */
const SPANS_PER_REQUEST = 512;
const SCOPE = { name: 'warpwatch', version: '0' };

function hrTimeAt(header: Buffer, word: number): HrTime {
  const ns = header.readBigUInt64BE(word * 4);
  return [Number(ns / 1_000_000_000n), Number(ns % 1_000_000_000n)];
}

/** The SDK's cheapest route: finished spans straight to its exporter, with no tracer or processor. */
export class StockSpanOutput implements SpanOutput {
  private readonly exporter: OTLPTraceExporter;
  private readonly resource = defaultResource();
  private readonly batches: SpanBatch[] = [];
  private readonly spans: tracing.ReadableSpan[] = [];

  constructor(otlpUrl: string) {
    this.exporter = new OTLPTraceExporter({ url: `${otlpUrl}/v1/traces` });
  }

  write(batch: SpanBatch): void {
    this.batches.push(batch);
  }

  /** Sends the spans that make full requests. */
  async sendFull(): Promise<void> {
    for (const batch of this.batches.splice(0)) {
      const headers = Buffer.from(batch.headers.slice().buffer).swap32();
      for (let row = 0; row < batch.count; row++) {
        const span = this.spanOf(batch, row, headers.subarray(row * HEADER.words * 4));
        if (this.spans.push(span) === SPANS_PER_REQUEST) await this.send();
      }
    }
  }

  async sendRest(): Promise<void> {
    await this.sendFull();
    if (this.spans.length > 0) await this.send();
  }

  private send(): Promise<unknown> {
    return new Promise((done) => this.exporter.export(this.spans.splice(0), done));
  }

  private spanOf(batch: SpanBatch, row: number, header: Buffer): tracing.ReadableSpan {
    const template = batch.templates[row]!;
    const attributes = Object.assign({}, template.attributes) as Record<string, string | number>;
    for (const { key, values, zeroIsKnown } of batch.integers) {
      const isKnown =
        values[row] || (typeof zeroIsKnown === 'boolean' ? zeroIsKnown : zeroIsKnown[row]);
      if (isKnown) attributes[key] = values[row]!;
    }
    const parentSpanId = header.toString('hex', HEADER.parentId * 4, HEADER.spanId * 4);
    return readableSpan({
      name: template.name,
      traceId: header.toString('hex', HEADER.traceId * 4, HEADER.parentId * 4),
      spanId: header.toString('hex', HEADER.spanId * 4, HEADER.start * 4),
      parentSpanId: parentSpanId === '0000000000000000' ? '' : parentSpanId,
      startTime: hrTimeAt(header, HEADER.start),
      endTime: hrTimeAt(header, HEADER.end),
      attributes,
      resource: this.resource,
      instrumentationScope: SCOPE,
    });
  }
}

class IdleReader extends MetricReader {
  protected onForceFlush = (): Promise<void> => Promise.resolve();
  protected onShutdown = (): Promise<void> => Promise.resolve();
}

/** `histogram.record` for each record, with three attributes that are built once for each name. */
export function stockFold(): (batch: Batch) => void {
  const histogram = new MeterProvider({ readers: [new IdleReader()] })
    .getMeter(SCOPE.name)
    .createHistogram(KERNEL_DURATION.name, {
      advice: { explicitBucketBoundaries: [...KERNEL_DURATION.boundaries] },
    });
  const { kernelName, gpuId, job } = KERNEL_DURATION.attributes;
  const known = new Map<TracedProcess, Record<string, string>[]>();
  return (batch) => {
    const { count, columns, gpu, process } = batch;
    const attributesNamed = (name: string): Record<string, string> => ({
      [kernelName.key]: name,
      [gpuId.key]: gpu.uuid ?? String(gpu.device),
      [job.key]: process.job,
    });
    if (batch.type !== 'kernel') {
      const attributes = attributesNamed(batch.type);
      for (const durationNs of columns.durationNs) histogram.record(durationNs / 1e9, attributes);
      return;
    }
    const byNameId = known.get(process) ?? [];
    known.set(process, byNameId);
    for (let row = 0; row < count; row++) {
      const nameId = batch.columns.nameId[row]!;
      byNameId[nameId] ??= attributesNamed(kernelInfoAt(batch.names, nameId).name);
      histogram.record(columns.durationNs[row]! / 1e9, byNameId[nameId]);
    }
  };
}
