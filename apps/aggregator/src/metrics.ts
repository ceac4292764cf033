import { FINDING_TYPES, type GroupView, type Level, type LevelViews } from '@warpwatch/ledger';
import {
  balancePoints,
  FLEET_LEVELS,
  FLEET_SERIES,
  type MetricSource,
  point,
  type Point,
} from '@warpwatch/telemetry';
import type { FindingSet } from './findings';
import type { Fleet } from './fleet';
import { LevelSeries } from './level-series';
import { LEVEL_NAMES } from './levels';
import { LOG_START_MS, overflowPoints, viewPoints } from './view-points';

/** For each level. A row is up to fifteen series. */
const MAX_ROWS = 1000;
const TOP_KERNELS = 20;

export class FleetMetrics implements MetricSource {
  readonly canPause = true;
  /** Only while this replica is the exporter. */
  private levels: (readonly [Level, LevelSeries<Level>])[] | null = null;

  constructor(private readonly fleet: Fleet) {}

  *points(): Iterable<Point> {
    const { ready, isExporter, lag, windows, evictedRows } = this.fleet.status();
    const isExporting = ready && isExporter;
    yield point(FLEET_SERIES.ready, {}, Number(ready));
    yield point(FLEET_SERIES.exporter, {}, Number(isExporting));
    if (lag.partitions.length > 0) yield point(FLEET_SERIES.lag, {}, lag.messages);
    // Every replica knows the whole fleet, and one that catches up would show days of work in seconds.
    if (!isExporting) {
      this.levels = null;
      return;
    }
    yield point(FLEET_SERIES.evictedRows, {}, evictedRows, LOG_START_MS);
    const balance = { in: windows.in, out: windows.counted, queued: 0, dropped: windows.skipped };
    for (const each of balancePoints('windows', 'aggregator', balance)) {
      yield { ...each, sinceMs: LOG_START_MS };
    }
    yield* this.figures(Date.now());
    const findings = this.fleet.findings.latest();
    if (findings) yield* findingPoints(findings);
  }

  private *figures(nowMs: number): Iterable<Point> {
    const { reader, currency } = this.fleet;
    const whole = reader.fleet(nowMs);
    yield* gpuCountPoints(whole);
    yield* viewPoints(FLEET_LEVELS.fleet, whole, currency);

    this.levels ??= LEVEL_NAMES.map((level) => [level, new LevelSeries(level, MAX_ROWS)]);
    for (const [level, series] of this.levels) {
      const { views, overflow } = series.read(reader, nowMs);
      for (const view of views) yield* viewPoints(FLEET_LEVELS[level], view, currency);
      if (overflow) yield* overflowPoints(FLEET_LEVELS[level], overflow);
      if (level === 'model') yield* this.pricePoints(views as LevelViews['model'][]);
    }

    if (whole.stale) return;
    for (const { name, totalNs } of reader.kernels({}, TOP_KERNELS)) {
      yield point(FLEET_SERIES.kernelTime, { kernelName: name }, Number(totalNs) / 1e9);
    }
  }

  private *pricePoints(models: readonly LevelViews['model'][]): Iterable<Point> {
    const { pricing, currency } = this.fleet;
    for (const { gpuModel } of models) {
      const price = pricing(gpuModel);
      if (price !== null) yield point(FLEET_SERIES.hourlyPrice, { gpuModel, currency }, price);
    }
  }
}

function* gpuCountPoints({ gpus, staleGpus }: GroupView): Iterable<Point> {
  yield point(FLEET_SERIES.gpus, { status: 'reporting' }, gpus - staleGpus);
  yield point(FLEET_SERIES.gpus, { status: 'stale' }, staleGpus);
}

function* findingPoints({ items }: FindingSet): Iterable<Point> {
  const counts = new Map(FINDING_TYPES.map((type) => [type, 0]));
  let silentGpus = 0;
  for (const { type, evidence } of items) {
    counts.set(type, counts.get(type)! + 1);
    if (type === 'silent') silentGpus += Number(evidence['silentGpus']);
  }
  for (const [type, count] of counts) yield point(FLEET_SERIES.findings, { type }, count);
  yield point(FLEET_SERIES.silentGpus, {}, silentGpus);
}
