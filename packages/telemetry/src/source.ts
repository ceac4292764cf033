import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  attributesOf,
  type Attributes,
  type AttributeSet,
  type HistogramMetric,
  type Metric,
  type ScalarMetric,
  type ValuesOf,
} from './declare';

export interface HistogramValue {
  /** One count for each bucket, not cumulative: one more than the metric has boundaries. */
  readonly counts: readonly number[];
  readonly sum: number;
}

export interface Point {
  readonly metric: Metric;
  readonly attributes: Attributes;
  readonly value: number | HistogramValue;
  /** When a total was last zero, in epoch milliseconds. By default, when this process started. */
  readonly sinceMs: number | undefined;
}

/** Values that their owner has already folded. Counters and histograms are cumulative. */
export interface MetricSource {
  /** Called at each export or scrape. At most one point for each metric and set of attributes. */
  points(): Iterable<Point>;
  /** It has many points, and other work may run between any two of them. */
  readonly canPause?: boolean;
  /** The points that were read at `readAtMs` (epoch) have reached a backend or a scraper. */
  onExported?(readAtMs: number): void;
}

export function point<Set extends AttributeSet>(
  metric: ScalarMetric<Set>,
  values: NoInfer<ValuesOf<Set>>,
  value: number,
  sinceMs?: number,
): Point {
  return { metric, attributes: attributesOf(metric.attributes, values), value, sinceMs };
}

export function histogramPoint<Set extends AttributeSet>(
  metric: HistogramMetric<Set>,
  values: NoInfer<ValuesOf<Set>>,
  value: HistogramValue,
  sinceMs?: number,
): Point {
  return { metric, attributes: attributesOf(metric.attributes, values), value, sinceMs };
}

const POINTS_PER_TURN = 1000;

/** The same sources, with those that can pause already read, over several turns of the event loop. */
export async function readAhead(sources: readonly MetricSource[]): Promise<MetricSource[]> {
  const ready: MetricSource[] = [];
  for (const source of sources) {
    if (!source.canPause) {
      ready.push(source);
      continue;
    }
    const points: Point[] = [];
    for (const each of source.points()) {
      if (points.push(each) % POINTS_PER_TURN === 0) await nextTurn();
    }
    ready.push({ points: () => points, onExported: (atMs) => source.onExported?.(atMs) });
  }
  return ready;
}

/** Both export formats list a metric once, whichever sources its points come from. */
export function pointsByMetric(sources: readonly MetricSource[]): Map<Metric, Point[]> {
  const byMetric = new Map<Metric, Point[]>();
  for (const source of sources) {
    for (const each of source.points()) {
      const points = byMetric.get(each.metric);
      if (points) points.push(each);
      else byMetric.set(each.metric, [each]);
    }
  }
  return byMetric;
}
