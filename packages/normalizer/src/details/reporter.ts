import type { DetailBatch, Gpu, TracedProcess } from '@warpwatch/records';
import {
  attributesOf,
  DETAIL_ATTRIBUTES,
  DETAIL_METRICS,
  PARENT_FALLBACKS,
  WORKLOAD_ATTRIBUTES,
  type AttributeSet,
  type AttributeValue,
  type ScalarMetric,
  type SpanTemplate,
} from '@warpwatch/telemetry';
import type { Frame } from '../parents/frame';
import type { Fallback } from '../parents/parents';
import { ownerOf } from '../shares';
import { workloadOf, type Workload } from '../workload';
import { column, threadIdsOf } from './fields';
import { Memo } from './memo';
import type { Labels, Scope, SeriesTable } from './series';
import type { DetailSpans, SpanContent, Timed } from './spans';

const MAX_TEMPLATES = 512;
const MAX_CACHED_LENGTH = 2048;
const MAX_GPUS = 1024;

type SkipReason = NonNullable<Labels<typeof DETAIL_METRICS.skipped.attributes>['reason']>;
/** Attributes by their exported keys. Null is left out. */
export type SpanAttributes = Readonly<Record<string, AttributeValue | null>>;
/** What a record is about: its kind, and its GPU if it names one. */
export type Subject = Pick<DetailBatch, 'kind' | 'gpu'>;

/** Takes what may become spans. */
export interface SpanSink {
  details(spans: DetailSpans): void;
  /** Those that did not close are wanted only as parents. */
  ranges(ended: readonly Frame[], areClosed: boolean): void;
}

/** Where the details of one process go: its series, and its spans. */
export class Reporter {
  /** Who pays for the series that it makes. */
  readonly owner: string;
  private readonly gpus = new Map<number, Gpu>();
  private readonly scopes = new Set<Scope>();
  private readonly scopeByGpu = new Memo<Gpu | null, Scope>(MAX_GPUS);
  private readonly templates = new Memo<string, SpanTemplate>(MAX_TEMPLATES);

  constructor(
    private readonly process: TracedProcess,
    private readonly table: SeriesTable,
    readonly sink: SpanSink,
  ) {
    this.owner = ownerOf(process);
  }

  noteGpu(gpu: Gpu): void {
    if (this.gpus.size < MAX_GPUS) this.gpus.set(gpu.device, gpu);
  }

  gpuNumbered(device: number): Gpu | null {
    return this.gpus.get(device) ?? null;
  }

  /** For a GPU that a record names by its UUID: the id that its other series have. */
  gpuIdOf(uuid: string): string {
    return this.process.disguiseGpuId?.(uuid) ?? uuid;
  }

  /** The series of this process on a GPU, or on none in particular. */
  on(gpu: Gpu | null): Scope {
    const known = this.scopeByGpu.get(gpu);
    return known ?? this.scopeByGpu.set(gpu, this.use(workloadOf(this.process, gpu)));
  }

  /** The series that all processes share about a GPU, or with null about the node. */
  hardware(gpuId: string | null, gpuModel: string | null): Scope {
    const gpu = { uuid: gpuId, model: gpuModel, device: 0 };
    const nobody = { gpuIndex: null, pid: null, executable: null, job: null, rank: null };
    return this.use({ ...workloadOf({ ...this.process, owner: undefined }, gpu), ...nobody });
  }

  /** Sets a gauge that holds for as long as the process lives. */
  state<Set extends AttributeSet>(
    subject: Subject,
    scope: Scope,
    metric: ScalarMetric<Set>,
    labels: Labels<Set>,
    value: number,
  ): void {
    if (Number.isNaN(value)) this.skip(subject, 'unreadable');
    else if (!scope.set(metric, labels, value, false, this.owner)) this.skip(subject, 'over_limit');
  }

  skip({ kind, gpu }: Subject, reason: SkipReason, count = 1): void {
    if (count === 0) return;
    const labels = { recordKind: kind.toLowerCase(), reason };
    this.on(gpu).total(DETAIL_METRICS.skipped, labels).value += count;
  }

  fallBack(reason: Fallback, count: number): void {
    if (count > 0) this.on(null).total(PARENT_FALLBACKS, { reason }).value += count;
  }

  template(
    { kind, gpu }: Subject,
    name: string,
    own: SpanAttributes,
    error?: string,
  ): SpanTemplate {
    const key = JSON.stringify([kind, gpu?.uuid, gpu?.device, name, own, error]);
    const known = this.templates.get(key);
    if (known) return known;
    const attributes: Record<string, AttributeValue> = {
      [DETAIL_ATTRIBUTES.recordKind.key]: kind.toLowerCase(),
      ...attributesOf(WORKLOAD_ATTRIBUTES, workloadOf(this.process, gpu)),
    };
    for (const [attribute, value] of Object.entries(own)) {
      if (value !== null) attributes[attribute] = value;
    }
    if (error !== undefined) attributes[DETAIL_ATTRIBUTES.errorType.key] = error;
    const template = { name, attributes, error };
    return key.length > MAX_CACHED_LENGTH ? template : this.templates.set(key, template);
  }

  /** Makes a span of each of the batch's timed rows, and counts the others. */
  spansOf(batch: DetailBatch, timed: Timed, content: Omit<SpanContent, 'threadIds'>): void {
    this.skip(batch, 'no_time', batch.count - timed.count);
    this.spans('other', timed, { ...content, threadIds: threadIdsOf(batch) });
  }

  spans(budget: DetailSpans['budget'], timed: Timed, content: SpanContent): void {
    if (timed.count === 0) return;
    const integers = [column(DETAIL_ATTRIBUTES.threadId, content.threadIds), ...content.integers];
    const { process } = this;
    this.sink.details({ type: 'detail', process, budget, ...timed, ...content, integers });
  }

  end(): void {
    for (const scope of this.scopes) {
      scope.users--;
      scope.endedAtMs = Date.now();
    }
  }

  private use(workload: Workload): Scope {
    const scope = this.table.scopeOf(workload, this.owner);
    if (!this.scopes.has(scope)) scope.users++;
    this.scopes.add(scope);
    return scope;
  }
}
