import { resolveEndpoint } from './endpoints';
import type { MetricSource } from './source';
import type { SpanOutput } from './spans';

export interface TelemetryOptions {
  /** A base URL, as in `OTEL_EXPORTER_OTLP_ENDPOINT`. It overrides the endpoint variables. */
  readonly otlpUrl?: string | undefined;
  readonly node: string;
  readonly cluster: string;
  readonly serviceVersion: string;
  /** Read at each export, so a source that needs `spans` can be added to the array later. */
  readonly sources: readonly MetricSource[];
  /** How long `whenReady` and `shutdown` wait after the last delivery; 30 s by default. */
  readonly stallLimitMs?: number;
  /** Gets one line. Failed deliveries are reported at most once a minute for each signal. */
  readonly onWarning: (line: string) => void;
}

/** Its points are the balance of its span queue, which its own exports include already. */
export interface Exports extends MetricSource {
  /** Null when spans have nowhere to go. It drops what its queue cannot hold. */
  readonly spans: SpanOutput | null;
  /**
   * Resolves when the spans of another batch, of up to 65,536 records, are sure to fit. Rejects
   * once a span is lost or delivery has stalled.
   */
  whenReady(): Promise<void>;
  /**
   * Drains the spans and exports the last metrics, within `timeoutMs`. With `Infinity` it waits as
   * long as there is progress. Rejects if any span was ever lost, or the last metrics were.
   */
  shutdown(timeoutMs: number): Promise<void>;
}

export interface Telemetry extends Exports {
  /** The resource, as a series for `/metrics`. OTLP carries it in every request. */
  readonly targetInfo: MetricSource;
}

const SWITCHED_OFF: Exports = {
  spans: null,
  points: () => [],
  whenReady: () => Promise.resolve(),
  shutdown: () => Promise.resolve(),
};

/** Rejects, naming the setting, if an endpoint, a protocol, a header or a TLS file is unusable. */
export async function startTelemetry(options: TelemetryOptions): Promise<Telemetry> {
  const traces = resolveEndpoint('traces', options.otlpUrl, options.onWarning);
  const metrics = resolveEndpoint('metrics', options.otlpUrl, options.onWarning);
  const { describeResource, targetInfoOf } = await import('./resource');
  const resource = describeResource(options);
  const targetInfo = targetInfoOf(resource);
  if (!traces && !metrics) return { ...SWITCHED_OFF, targetInfo };
  // The SDK is slow to load, and most commands export nothing.
  const { startSdk } = await import('./sdk');
  return { ...startSdk(options, { traces, metrics }, resource), targetInfo };
}
