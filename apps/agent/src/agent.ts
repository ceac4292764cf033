import { setFlagsFromString } from 'node:v8';
import { CollectorServer, INCIDENTS, type Orders } from '@warpwatch/collector';
import type { RecordSink } from '@warpwatch/records';
import { point, type MetricSource, REFUSALS } from '@warpwatch/telemetry';
import { Pipeline, type PipelineOptions } from './pipeline';

const PUBLISH_PERIOD_MS = 1000;
const WARNING_PERIOD_MS = 10_000;
/**
 * Under steady load V8 would grow its nursery to 32 MB, which gains nothing here, and would run a
 * full collection every other second, as it sets the limit just above our small heap.
 */
const HEAP_FLAGS = '--semi-space-growth-factor=1 --heap-growing-percent=100';

export interface AgentOptions extends PipelineOptions {
  readonly socketPath: string;
  readonly nativeFolder: string;
  readonly orders: Orders;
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
  const pipeline = await Pipeline.start(options);
  setFlagsFromString(HEAP_FLAGS);
  const ledger = pipeline.open(node);
  const sink: RecordSink = {
    push(event) {
      ledger.push(event);
      options.sink?.push(event);
    },
  };
  const server = await CollectorServer.listen({
    socketPath,
    nativeFolder,
    node,
    sink,
    recyclesBatches: true,
    orders,
    onRejected: throttled(options.warn),
  });
  const refusals: MetricSource = {
    points: () =>
      INCIDENTS.map((reason) => point(REFUSALS, { reason }, server.incidents.get(reason) ?? 0)),
  };
  pipeline.addSource(refusals);
  const warnOfLedger = throttled(options.warn);
  const timer = setInterval(() => {
    try {
      ledger.publishDue(server.epochNs);
    } catch (error) {
      warnOfLedger(`cannot publish windows: ${String(error)}`);
    }
  }, PUBLISH_PERIOD_MS);
  return {
    sources: pipeline.sources,
    close() {
      clearInterval(timer);
      server.close();
      ledger.finish();
      return pipeline.close();
    },
  };
}
