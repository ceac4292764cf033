import { CollectorServer, INCIDENTS, type Orders } from '@warpwatch/collector';
import { startIdentities, type IdentitySettings } from '@warpwatch/identity';
import type { RecordSink } from '@warpwatch/records';
import { point, type MetricSource, REFUSALS } from '@warpwatch/telemetry';
import { identityMetrics } from './identity-metrics';
import { Pipeline, type PipelineOptions } from './pipeline';

const PUBLISH_PERIOD_MS = 750;
const WARNING_PERIOD_MS = 10_000;

export interface AgentOptions extends PipelineOptions {
  readonly socketPath: string;
  readonly nativeFolder: string;
  readonly orders: Orders;
  /** Without it, processes have no owner, and their jobs are their own claims. */
  readonly identity?: IdentitySettings | undefined;
  /** Also gets every event. */
  readonly sink?: RecordSink | undefined;
}

export interface Agent {
  readonly sources: readonly MetricSource[];
  /** Publishes the open windows, and delivers what is queued. Rejects if data was lost. */
  close(): Promise<void>;
}

/** So that a process that keeps reconnecting cannot fill the log. */
function throttled(warn: (message: string) => void): (message: string) => void {
  let quietUntilMs = 0;
  let heldBack = 0;
  return (message) => {
    if (performance.now() < quietUntilMs) {
      heldBack++;
      return;
    }
    warn(heldBack > 0 ? `${message} (and ${heldBack} more since the last warning)` : message);
    quietUntilMs = performance.now() + WARNING_PERIOD_MS;
    heldBack = 0;
  };
}

/** Takes collectors' rings at a socket, and feeds the pipeline from them. */
export async function startAgent(options: AgentOptions): Promise<Agent> {
  const { socketPath, nativeFolder, node, orders } = options;
  const identities =
    options.identity && (await startIdentities({ ...options.identity, node, warn: options.warn }));
  const pipeline = await Pipeline.start(options);
  if (identities) pipeline.addSource(identityMetrics(identities));
  const ledger = pipeline.open(node);
  const sink: RecordSink = {
    push(event) {
      ledger.push(event);
      options.sink?.push(event);
    },
  };
  const warnOfLedger = throttled(options.warn);
  let publishedMs = performance.now();
  // After a poll, since a timer of its own would wake an idle agent twice as often.
  function publishDue(nowNs: bigint): void {
    if (performance.now() < publishedMs + PUBLISH_PERIOD_MS) return;
    publishedMs = performance.now();
    try {
      ledger.publishDue(nowNs);
    } catch (error) {
      warnOfLedger(`cannot publish windows: ${String(error)}`);
    }
  }
  const server = await CollectorServer.listen({
    socketPath,
    nativeFolder,
    node,
    sink,
    recyclesBatches: true,
    orders,
    identities,
    onPolled: publishDue,
    onRejected: throttled(options.warn),
  });
  const refusals: MetricSource = {
    points: () =>
      INCIDENTS.map((reason) => point(REFUSALS, { reason }, server.incidents.get(reason) ?? 0)),
  };
  pipeline.addSource(refusals);
  return {
    sources: pipeline.sources,
    close() {
      server.close();
      identities?.close();
      ledger.finish();
      return pipeline.close();
    },
  };
}
