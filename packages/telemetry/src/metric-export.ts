import { ExportResultCode, getNumberFromEnv, type ExportResult } from '@opentelemetry/core';
import { emptyResource } from '@opentelemetry/resources';
import {
  PeriodicExportingMetricReader,
  type CollectionResult,
  type MetricReader,
  type ResourceMetrics,
} from '@opentelemetry/sdk-metrics';
import { undelivered } from './endpoints';
import { toMetricData } from './metric-data';
import { pointsByMetric, readAhead, type MetricSource } from './source';
import type { Transport } from './transport';

/** With labels at their longest, this many points still make a request under 1 MiB. */
const POINTS_PER_REQUEST = 150;

export interface MetricExportOptions {
  readonly transport: Transport<ResourceMetrics>;
  readonly sources: readonly MetricSource[];
  readonly scope: { name: string; version: string };
  readonly onWarning: (line: string) => void;
}

/** One pass over the sources, which the reader sends as one request after another. */
interface Reading {
  readonly atMs: number;
  /** Ends its retries. Values are cumulative, so the next reading makes up for this one. */
  readonly superseded: AbortController;
  unsentPoints: number;
  /** Why a request failed, after which the rest are not sent. */
  failure: string | null;
  /** Why some points were rejected, which is no reason to hold back the others. */
  rejection: string | null;
}

function startReading(): Reading {
  const superseded = new AbortController();
  return { atMs: Date.now(), superseded, unsentPoints: 0, failure: null, rejection: null };
}

function millisFromEnv(name: string, defaultMs: number): number {
  const value = getNumberFromEnv(name);
  return value !== undefined && value > 0 ? value : defaultMs;
}

/** Joins the sources to an SDK reader, as its MetricProducer, and tracks what gets through. */
export class MetricExport {
  readonly reader: MetricReader;
  private reading = startReading();
  private closing = false;

  constructor(private readonly options: MetricExportOptions) {
    const intervalMs = millisFromEnv('OTEL_METRIC_EXPORT_INTERVAL', 60_000);
    const timeoutMs = millisFromEnv('OTEL_METRIC_EXPORT_TIMEOUT', 30_000);
    this.reader = new PeriodicExportingMetricReader({
      exportIntervalMillis: intervalMs,
      exportTimeoutMillis: Math.min(timeoutMs, intervalMs),
      maxExportBatchSize: POINTS_PER_REQUEST,
      metricProducers: [{ collect: async () => this.collect(await readAhead(options.sources)) }],
      exporter: {
        export: (metrics, done) => void this.send(metrics).then(done),
        forceFlush: () => Promise.resolve(),
        shutdown: () => Promise.resolve(),
      },
    });
  }

  /** Rejects unless the last export, which `stopSdk` sets off, gets through in time. */
  async shutdown(stopSdk: () => Promise<void>, timeoutMs: number): Promise<void> {
    const { transport } = this.options;
    this.closing = true;
    const previous = this.reading;
    previous.superseded.abort();
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([
      stopSdk(),
      new Promise((resolve) => (timer = setTimeout(resolve, Math.max(0, timeoutMs)))),
    ]);
    clearTimeout(timer);
    const { unsentPoints, superseded } = this.reading;
    const failure = this.reading.failure ?? this.reading.rejection;
    const isDelivered = this.reading !== previous && unsentPoints === 0 && failure === null;
    const cause = failure ?? transport.lastFailure ?? 'timed out';
    superseded.abort();
    transport.close();
    if (!isDelivered) throw new Error(undelivered('metrics', transport.endpoint, cause));
  }

  private collect(sources: readonly MetricSource[]): CollectionResult {
    this.reading.superseded.abort();
    const reading = startReading();
    const metrics = [...pointsByMetric(sources)].map(([metric, points]) => {
      reading.unsentPoints += points.length;
      return toMetricData(metric, points, reading.atMs);
    });
    this.reading = reading;
    const scopeMetrics = metrics.length === 0 ? [] : [{ scope: this.options.scope, metrics }];
    // The reader puts the SDK's resource in place of this one.
    return { resourceMetrics: { resource: emptyResource(), scopeMetrics }, errors: [] };
  }

  private async send(request: ResourceMetrics): Promise<ExportResult> {
    const { transport, sources, scope, onWarning } = this.options;
    const { reading } = this;
    if (reading.failure !== null) return { code: ExportResultCode.FAILED };

    const warn = (cause: string, suffix = ''): void => {
      if (!this.closing) onWarning(undelivered('metrics', transport.endpoint, cause) + suffix);
    };
    const outcome = await transport.deliver(request, reading.superseded.signal, (cause) =>
      warn(cause, '; retrying'),
    );
    if (outcome.type !== 'accepted') {
      warn((reading.failure = outcome.cause));
      return { code: ExportResultCode.FAILED };
    }
    if (outcome.rejectedItems > 0) warn((reading.rejection = outcome.cause));
    const ours = request.scopeMetrics.find((each) => each.scope.name === scope.name);
    for (const { dataPoints } of ours?.metrics ?? []) reading.unsentPoints -= dataPoints.length;
    if (reading.unsentPoints === 0) for (const source of sources) source.onExported?.(reading.atMs);
    return { code: ExportResultCode.SUCCESS };
  }
}
