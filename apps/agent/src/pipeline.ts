import type { WindowPublisher } from '@warpwatch/bus';
import { Normalizer, type SpanBudget } from '@warpwatch/normalizer';
import type { RecordEvent, RecordSink } from '@warpwatch/records';
import { startTelemetry, type MetricSource, type Telemetry } from '@warpwatch/telemetry';
import { Accountant, type NodeLedger } from './accountant';
import { IntakeMeter } from './intake-meter';
import { settleAll } from './settle';
import { StuckStreams } from './stuck-streams';

const MAX_QUEUED_WINDOWS = 1000;
/** Well inside the 30 s that Kubernetes allows after SIGTERM. */
const SHUTDOWN_LIMITS = { spansMs: 10_000, windowsMs: 10_000 };

export interface PipelineOptions {
  readonly node: string;
  readonly cluster: string;
  readonly version: string;
  readonly otlpUrl: string | undefined;
  readonly spanBudget: SpanBudget;
  /** The pipeline closes it. */
  readonly publisher: WindowPublisher;
  readonly warn: (message: string) => void;
}

/** Everything after the records: spans and metrics to OTLP, windows to the bus. */
export class Pipeline {
  private readonly meter = new IntakeMeter();
  private readonly normalizer: Normalizer;
  private readonly accountant: Accountant;
  private readonly stuck: StuckStreams;

  static async start(options: PipelineOptions): Promise<Pipeline> {
    const { node, cluster, otlpUrl, version: serviceVersion, warn: onWarning } = options;
    const exported: MetricSource[] = [];
    const telemetry = await startTelemetry({
      otlpUrl,
      node,
      cluster,
      serviceVersion,
      sources: exported,
      onWarning,
    });
    return new Pipeline(options, telemetry, exported);
  }

  private constructor(
    private readonly options: PipelineOptions,
    private readonly telemetry: Telemetry,
    /** What OTLP exports, beside the telemetry's own balance. */
    private readonly exported: MetricSource[],
  ) {
    this.normalizer = new Normalizer({ spans: telemetry.spans, spanBudget: options.spanBudget });
    this.accountant = new Accountant(options.cluster, options.publisher);
    this.stuck = new StuckStreams(options.warn);
    exported.push(this.meter, this.normalizer, this.accountant, this.stuck);
  }

  get sources(): MetricSource[] {
    return [...this.exported, this.telemetry, this.telemetry.targetInfo];
  }

  addSource(source: MetricSource): void {
    this.exported.push(source);
  }

  /** Puts one source in the place of all that have been added so far. */
  wrapSources(wrap: (sources: readonly MetricSource[]) => MetricSource): void {
    this.exported.push(wrap(this.exported.splice(0)));
  }

  /** The way in for one node's records. */
  open(node: string): NodeLedger {
    const ledger = this.accountant.open(node, this.normalizer.kernelReader.bind(this.normalizer));
    // The ledger comes first, so that a stage that throws cannot hide an event from it.
    const sinks: RecordSink[] = [ledger, this.meter, this.stuck, this.normalizer];
    return { ...ledger, push: (event: RecordEvent) => sinks.forEach((sink) => sink.push(event)) };
  }

  /** Resolves when another batch is sure not to be dropped. Rejects if delivery has stalled. */
  async whenReady(stallLimitMs: number): Promise<void> {
    const { publisher } = this.options;
    await this.telemetry.whenReady();
    if (publisher.stats.queued > MAX_QUEUED_WINDOWS) await publisher.flush(stallLimitMs);
  }

  /** Delivers what is queued, and rejects, naming where to, if any of it was lost. */
  async close(limits = SHUTDOWN_LIMITS): Promise<void> {
    const { publisher } = this.options;
    this.normalizer.flush();
    await settleAll([
      this.telemetry.shutdown(limits.spansMs),
      publisher.flush(limits.windowsMs).finally(() => publisher.close()),
    ]);
  }
}
