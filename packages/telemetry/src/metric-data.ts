import { ValueType } from '@opentelemetry/api';
import { millisToHrTime } from '@opentelemetry/core';
import {
  AggregationTemporality,
  DataPointType,
  type DataPoint,
  type MetricData,
} from '@opentelemetry/sdk-metrics';
import type { Metric } from './declare';
import type { HistogramValue, Point } from './source';

/** The points of one metric, as the SDK's readers carry them. */
export function toMetricData(metric: Metric, points: readonly Point[], nowMs: number): MetricData {
  const { name, description, unit } = metric;
  const common = {
    descriptor: { name, description, unit, valueType: ValueType.DOUBLE },
    aggregationTemporality: AggregationTemporality.CUMULATIVE,
  };
  const endTime = millisToHrTime(nowMs);
  const dataPoint = <Value>({ attributes, sinceMs }: Point, value: Value): DataPoint<Value> => ({
    attributes,
    startTime: millisToHrTime(sinceMs ?? performance.timeOrigin),
    endTime,
    value,
  });

  if (metric.kind === 'histogram') {
    const boundaries = [...metric.boundaries];
    const dataPoints = points.map((point) => {
      const { counts, sum } = point.value as HistogramValue;
      const count = counts.reduce((total, inBucket) => total + inBucket, 0);
      return dataPoint(point, { buckets: { boundaries, counts: [...counts] }, count, sum });
    });
    return { ...common, dataPointType: DataPointType.HISTOGRAM, dataPoints };
  }
  const dataPoints = points.map((point) => dataPoint(point, point.value as number));
  const isMonotonic = metric.kind === 'counter';
  return metric.kind === 'gauge'
    ? { ...common, dataPointType: DataPointType.GAUGE, dataPoints }
    : { ...common, dataPointType: DataPointType.SUM, isMonotonic, dataPoints };
}
