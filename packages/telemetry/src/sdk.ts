import type { Resource } from '@opentelemetry/resources';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { checkCredentials } from './credentials';
import type { Attributes } from './declare';
import { balancePoints } from './declared/agent';
import type { Endpoint } from './endpoints';
import { MetricExport } from './metric-export';
import type { MetricSource } from './source';
import { SpanEncoder } from './span-encoder';
import { SpanQueue } from './span-queue';
import type { Exports, TelemetryOptions } from './telemetry';
import { metricTransport, spanTransport } from './transport';
import type { Signal } from './variables';
import { oncePerMinute } from './warnings';

const DEFAULT_STALL_LIMIT_MS = 30_000;
/** The most of a shutdown's time that is kept back from spans, for the last metrics. */
const METRICS_RESERVE_MS = 2000;

export function startSdk(
  options: TelemetryOptions,
  endpoints: Record<Signal, Endpoint | null>,
  resource: Resource,
): Exports {
  const { stallLimitMs = DEFAULT_STALL_LIMIT_MS, onWarning } = options;
  for (const endpoint of Object.values(endpoints)) if (endpoint) checkCredentials(endpoint);
  const scope = { name: 'warpwatch', version: options.serviceVersion };

  const spans =
    endpoints.traces &&
    new SpanQueue({
      transport: spanTransport(endpoints.traces),
      createEncoder: () => new SpanEncoder(resource.attributes as Attributes, scope),
      stallLimitMs,
      onWarning: oncePerMinute(onWarning),
    });
  const own: MetricSource = {
    points: () => (spans ? balancePoints('spans', 'otlp', spans.balance) : []),
  };
  const metrics =
    endpoints.metrics &&
    new MetricExport({
      transport: metricTransport(endpoints.metrics),
      get sources() {
        return [...options.sources, own];
      },
      scope,
      onWarning: oncePerMinute(onWarning),
    });

  // The empty lists matter: the SDK fills a missing one with an exporter to localhost.
  const sdk = new NodeSDK({
    resource,
    autoDetectResources: false,
    metricReaders: metrics ? [metrics.reader] : [],
    spanProcessors: [],
    logRecordProcessors: [],
    textMapPropagator: null,
    // The default one hooks every promise in the process, and no span here has a context.
    // @ts-expect-error -- the SDK takes null for none, though its type does not say so
    contextManager: null,
  });
  sdk.start();

  async function shutdown(timeoutMs: number): Promise<void> {
    const deadlineMs = performance.now() + timeoutMs;
    const reserveMs = metrics ? Math.min(METRICS_RESERVE_MS, timeoutMs / 4) : 0;
    const stopMetrics = async (limitMs: number): Promise<void> =>
      metrics ? metrics.shutdown(() => sdk.shutdown(), limitMs) : sdk.shutdown();
    try {
      // Spans go first, so that the last metrics hold their final counts.
      await spans?.shutdown(timeoutMs - reserveMs);
    } catch (error) {
      // The caller gets one line, and lost spans are the greater loss.
      await stopMetrics(reserveMs).catch(() => undefined);
      throw error;
    }
    await stopMetrics(Math.min(deadlineMs - performance.now(), stallLimitMs));
  }

  let stopping: Promise<void> | undefined;
  return {
    spans,
    points: () => own.points(),
    whenReady: async () => spans?.whenReady(),
    shutdown: (timeoutMs) => (stopping ??= shutdown(timeoutMs)),
  };
}
