import {
  attributesOf,
  clip,
  type Attributes,
  type AttributeSet,
  type AttributeValue,
  type HistogramMetric,
  type Metric,
  type MetricSource,
  type Point,
  type ScalarMetric,
  type ValuesOf,
} from '@warpwatch/telemetry';
import { Durations } from '../durations';
import { Shares } from '../shares';
import { LINGER_MS, MAX_LABEL_LENGTH, OTHER, OTHER_WORKLOAD, type Workload } from '../workload';

const MAX_SERIES_PER_METRIC = 200;
const MAX_SERIES = 8000;
const MAX_SCOPES = 2048;
/** A sample that has not been renewed for this long no longer says how things are. */
const SAMPLE_LIFE_MS = 30_000;

/** The labels that a metric has beside those of its scope. */
export type Labels<Set extends AttributeSet> = NoInfer<Omit<ValuesOf<Set>, keyof Workload>>;
type AnyLabels = Readonly<Record<string, AttributeValue | null>>;

/** A counter, or a gauge that is a sum. */
export interface Total {
  value: number;
}

interface Series extends Total {
  readonly attributes: Attributes;
  readonly durations: Durations | null;
  /** Who pays for it. Nobody does for an overflow series. */
  readonly owner: string | null;
  expiresAtMs: number;
}

function mapLabels(
  labels: AnyLabels,
  change: (value: AttributeValue | null) => AttributeValue | null,
): AnyLabels {
  return Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, change(value)]));
}

/** The series of one workload, or of one GPU's hardware. */
export class Scope {
  /** The processes that may still add to it. */
  users = 0;
  endedAtMs = 0;
  private readonly sinceMs = Date.now();
  private readonly byMetric = new Map<Metric, Map<string, Series>>();

  constructor(
    readonly workload: Workload,
    /** The first to use it. */
    readonly owner: string,
    private readonly shares: Shares,
  ) {}

  /** The result stays valid while the scope has users, so a hot path can keep it. */
  durations<Set extends AttributeSet>(
    metric: HistogramMetric<Set>,
    labels: Labels<Set>,
  ): Durations {
    return this.orOverflow(metric, labels).durations!;
  }

  total<Set extends AttributeSet>(metric: ScalarMetric<Set>, labels: Labels<Set>): Total {
    return this.orOverflow(metric, labels);
  }

  /** Returns false past a cap: readings cannot be added up in an overflow series. */
  set<Set extends AttributeSet>(
    metric: ScalarMetric<Set>,
    labels: Labels<Set>,
    value: number,
    isSample: boolean,
    owner: string,
  ): boolean {
    const series = this.workload !== OTHER_WORKLOAD && this.find(metric, labels, owner);
    if (!series) return false;
    series.value = value;
    if (isSample) series.expiresAtMs = Date.now() + SAMPLE_LIFE_MS;
    return true;
  }

  *points(): Iterable<Point> {
    for (const [metric, all] of this.byMetric) {
      for (const { attributes, durations, value } of all.values()) {
        yield { metric, attributes, value: durations?.value ?? value, sinceMs: this.sinceMs };
      }
    }
  }

  expire(nowMs: number): void {
    for (const all of this.byMetric.values()) {
      for (const [key, { owner, expiresAtMs }] of all) {
        if (expiresAtMs > nowMs) continue;
        all.delete(key);
        if (owner !== null) this.shares.give(owner);
      }
    }
  }

  private orOverflow(metric: Metric, labels: AnyLabels): Series {
    const series = this.find(metric, labels, this.owner);
    return (
      series ??
      this.find(
        metric,
        mapLabels(labels, () => OTHER),
        null,
      )!
    );
  }

  private find(metric: Metric, given: AnyLabels, owner: string | null): Series | null {
    const labels = mapLabels(given, (value) =>
      typeof value === 'string' ? clip(value, MAX_LABEL_LENGTH) : value,
    );
    let all = this.byMetric.get(metric);
    if (!all) this.byMetric.set(metric, (all = new Map<string, Series>()));
    const key = JSON.stringify(Object.keys(metric.attributes).map((name) => labels[name]));
    let series = all.get(key);
    if (series) return series;
    if (owner !== null && !(this.hasRoom(all, owner) && this.shares.take(owner))) return null;
    const attributes = attributesOf(metric.attributes, { ...this.workload, ...labels });
    const durations = metric.kind === 'histogram' ? new Durations() : null;
    all.set(key, (series = { attributes, durations, owner, value: 0, expiresAtMs: Infinity }));
    return series;
  }

  /** All processes report on the hardware, so there each may fill half of what the others leave. */
  private hasRoom(all: ReadonlyMap<string, Series>, owner: string): boolean {
    let free = MAX_SERIES_PER_METRIC - all.size;
    if (this.workload.pid === null && this.workload.job === null) {
      for (const series of all.values()) if (series.owner === owner) free--;
    }
    return free > 0;
  }
}

/** Every series that comes from details, within caps. */
export class SeriesTable implements MetricSource {
  private readonly seriesShares = new Shares(MAX_SERIES);
  private readonly scopeShares = new Shares(MAX_SCOPES);
  private readonly scopes = new Map<string, Scope>();

  /** Processes that have the same labels share a scope. */
  scopeOf(workload: Workload, owner: string): Scope {
    const key = JSON.stringify(workload);
    let scope = this.scopes.get(key);
    if (scope) return scope;
    if (workload !== OTHER_WORKLOAD && !this.scopeShares.take(owner)) {
      return this.scopeOf(OTHER_WORKLOAD, OTHER);
    }
    this.scopes.set(key, (scope = new Scope(workload, owner, this.seriesShares)));
    return scope;
  }

  *points(): Iterable<Point> {
    for (const scope of this.scopes.values()) yield* scope.points();
  }

  onExported(readAtMs: number): void {
    for (const [key, scope] of this.scopes) {
      const isOver = scope.users === 0 && readAtMs >= scope.endedAtMs + LINGER_MS;
      scope.expire(isOver ? Infinity : readAtMs);
      if (!isOver) continue;
      this.scopes.delete(key);
      if (scope.workload !== OTHER_WORKLOAD) this.scopeShares.give(scope.owner);
    }
  }
}
