import type { Agent, ClientRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { ExportResultCode } from '@opentelemetry/core';
import type { IOtlpExportDelegate } from '@opentelemetry/otlp-exporter-base';
import {
  convertLegacyHttpOptions,
  createOtlpHttpExportDelegate,
} from '@opentelemetry/otlp-exporter-base/node-http';
import {
  convertLegacyOtlpGrpcOptions,
  createOtlpGrpcExportDelegate,
} from '@opentelemetry/otlp-grpc-exporter-base';
import {
  ProtobufMetricsSerializer,
  ProtobufTraceSerializer,
  type ISerializer,
} from '@opentelemetry/otlp-transformer';
import type { ResourceMetrics } from '@opentelemetry/sdk-metrics';
import type { Endpoint } from './endpoints';
import { allowIpAddresses } from './grpc-address';
import { backoffMs, grpcPauseMs, httpPauseMs, type GrpcError } from './retry';

// The only file that uses interfaces which the SDK marks as internal. They give requests that are
// already encoded the stock transport, with its OTEL_* variables, headers, TLS, gzip and retries.
/* eslint-disable @typescript-eslint/no-deprecated -- the SDK's own exporters use the same calls */

export type Outcome =
  | { readonly type: 'accepted'; readonly rejectedItems: number; readonly cause: string }
  | { readonly type: 'refused'; readonly cause: string }
  | { readonly type: 'retry'; readonly cause: string };

interface Response {
  readonly partialSuccess?: {
    readonly rejectedSpans?: number;
    readonly rejectedDataPoints?: number;
    readonly errorMessage?: string;
  };
}

const GRPC_SERVICES = {
  traces: '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
  metrics: '/opentelemetry.proto.collector.metrics.v1.MetricsService/Export',
};
const RETRYABLE_NETWORK_CODE =
  /^E(CONN(RESET|REFUSED)|PIPE|TIMEDOUT|AI_AGAIN|NOTFOUND|\w+UNREACH)$/;
/** For the SDK's metrics about its exporters, which are off. */
const UNCOUNTED = { name: 'span', countItems: () => 0 } as const;

function describeError(error: Error & { code?: unknown }): string {
  // A host with several addresses fails with an AggregateError, which has no message.
  return error.message || String(error.code);
}

/** Sends the requests of one signal, and says what became of each. */
export class Transport<Request> {
  /** Why the latest attempt failed, known even while the stock transport is still retrying. */
  lastFailure: string | null = null;
  private readonly delegate: IOtlpExportDelegate<Request>;
  private response: Response = {};
  /** A pause that the backend asks for holds for every request, not only the one it answered. */
  private pausedUntilMs = 0;
  private agent: Agent | null = null;
  private closed = false;

  constructor(
    readonly endpoint: Endpoint,
    stock: ISerializer<Request, Response>,
  ) {
    const serializer: ISerializer<Request, Response> = {
      serializeRequest: (request) => stock.serializeRequest(request),
      // The delegate only logs the response. It calls this just before that request's callback.
      deserializeResponse: (bytes) => (this.response = stock.deserializeResponse(bytes)),
    };
    const { signal, url } = endpoint;
    const name = signal.toUpperCase();
    if (endpoint.protocol === 'grpc') {
      const options = convertLegacyOtlpGrpcOptions({ url }, name);
      this.delegate = createOtlpGrpcExportDelegate(
        { ...options, credentials: () => allowIpAddresses(options.credentials()) },
        serializer,
        signal,
        UNCOUNTED,
        undefined,
        signal,
        GRPC_SERVICES[signal],
      );
    } else {
      const headers = { 'Content-Type': 'application/x-protobuf' };
      const options = convertLegacyHttpOptions({ url }, name, `v1/${signal}`, headers);
      const agentFactory = async (protocol: string): Promise<Agent> =>
        this.watch(await options.agentFactory(protocol));
      this.delegate = createOtlpHttpExportDelegate(
        { ...options, agentFactory },
        serializer,
        signal,
        UNCOUNTED,
        undefined,
      );
    }
  }

  /**
   * Retries for as long as OTLP allows, so the outcome is `retry` only once `signal` has aborted.
   * Never rejects. The request's bytes must not change until it resolves.
   */
  async deliver(
    request: Request,
    signal: AbortSignal,
    onRetry: (cause: string) => void,
  ): Promise<Outcome> {
    let dueMs = 0;
    for (let retries = 0; ; retries++) {
      while (!signal.aborted) {
        const waitMs = Math.max(dueMs, this.pausedUntilMs) - performance.now();
        if (waitMs <= 0) break;
        await sleep(waitMs, undefined, { signal, ref: false }).catch(() => undefined);
      }
      if (signal.aborted) return { type: 'retry', cause: this.lastFailure ?? 'timed out' };
      const outcome = await this.send(request);
      if (outcome.type !== 'retry' || this.closed) return outcome;
      onRetry(outcome.cause);
      dueMs = performance.now() + backoffMs(retries);
    }
  }

  /** Abandons the requests that are under way. */
  close(): void {
    this.closed = true;
    this.agent?.destroy();
    void this.delegate.shutdown();
  }

  private send(request: Request): Promise<Outcome> {
    return new Promise((resolve) => {
      this.delegate.export(request, ({ code, error = new Error('unknown error') }) => {
        resolve(code === ExportResultCode.SUCCESS ? this.accepted() : this.failed(error));
      });
    });
  }

  private pause(pauseMs: number): void {
    this.pausedUntilMs = Math.max(this.pausedUntilMs, performance.now() + pauseMs);
  }

  private accepted(): Outcome {
    const { rejectedSpans, rejectedDataPoints, errorMessage } = this.response.partialSuccess ?? {};
    this.response = {};
    this.lastFailure = null;
    const cause = `the backend rejected them${errorMessage ? `: ${errorMessage}` : ''}`;
    return { type: 'accepted', rejectedItems: rejectedSpans ?? rejectedDataPoints ?? 0, cause };
  }

  private failed(error: Error & GrpcError): Outcome {
    const { code } = error;
    let cause = describeError(error);
    let retryable: boolean;
    if (this.endpoint.protocol === 'grpc') {
      const pauseMs = grpcPauseMs(error);
      retryable = pauseMs !== null;
      this.pause(pauseMs ?? 0);
    } else if (typeof code === 'number') {
      retryable = false;
      cause = `HTTP ${code} ${error.message}`;
    } else if (typeof code === 'string') {
      retryable = RETRYABLE_NETWORK_CODE.test(code);
    } else {
      // Neither a timeout nor a retryable status has a code.
      retryable = true;
      if (error.name === 'OTLPExporterError') cause = this.lastFailure ?? cause;
    }
    this.lastFailure = cause;
    return { type: retryable ? 'retry' : 'refused', cause };
  }

  /** The stock transport keeps each attempt's error, status and Retry-After to itself. */
  private watch(agent: Agent): Agent {
    const hooked = agent as Agent & { addRequest(request: ClientRequest, options: unknown): void };
    const addRequest = hooked.addRequest.bind(agent);
    hooked.addRequest = (request, options) => {
      if (this.closed) throw new Error('the exporter has shut down');
      request.on('error', (error) => (this.lastFailure = describeError(error)));
      request.on('response', ({ statusCode = 0, statusMessage = '', headers }) => {
        if (statusCode < 300) return;
        this.lastFailure = `HTTP ${statusCode} ${statusMessage}`;
        this.pause(httpPauseMs(statusCode, headers['retry-after']));
      });
      addRequest(request, options);
    };
    return (this.agent = agent);
  }
}

export function spanTransport(endpoint: Endpoint): Transport<Uint8Array> {
  return new Transport<Uint8Array>(endpoint, {
    serializeRequest: (encoded) => encoded,
    deserializeResponse: (bytes) => ProtobufTraceSerializer.deserializeResponse(bytes),
  });
}

export function metricTransport(endpoint: Endpoint): Transport<ResourceMetrics> {
  return new Transport(endpoint, ProtobufMetricsSerializer);
}
