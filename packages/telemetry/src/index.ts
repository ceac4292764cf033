export { balancePoints, GPU_TIME, TRACED_PROCESSES } from './declared/agent';
export { GPU_HELD_TIME, STUCK_STREAM } from './declared/agent';
export type { Balance } from './declared/agent';
export { METRIC_GROUPS } from './declared/all';
export { prometheusLabel, prometheusName, renderPrometheus } from './prometheus';
export { histogramPoint, point } from './source';
export type { HistogramValue, MetricSource, Point } from './source';
export { attributesOf } from './declare';
export type {
  Attribute,
  Attributes,
  AttributeSet,
  AttributeValue,
  HistogramMetric,
  Metric,
  ScalarMetric,
  ValuesOf,
} from './declare';
export { COLLECTIVE_ATTRIBUTES } from './declared/collective';
export { DETAIL_ATTRIBUTES, DETAIL_METRICS, fieldAttributeKey } from './declared/details';
export { HARDWARE_METRICS } from './declared/hardware';
export { RESOURCE_ATTRIBUTES } from './declared/attributes';
export {
  DURATION_BOUNDARIES_SECONDS,
  KERNEL_DURATION,
  KERNEL_LAUNCHES,
  KERNEL_OCCUPANCY,
  OPERATION_ATTRIBUTES,
  TRANSFER_BANDWIDTH,
  TRANSFER_BYTES,
  TRANSFER_DURATION,
  WORKLOAD_ATTRIBUTES,
} from './declared/operations';
export { HEADER, SpanBatch } from './spans';
export type { IntegerColumn, SpanOutput, SpanTemplate } from './spans';
export { startTelemetry } from './telemetry';
export type { Telemetry, TelemetryOptions } from './telemetry';
export { clip } from './text';
export { bearerGuard } from './bearer';
export { addServiceRoutes, serve } from './http';
export type { ListenAddress } from './http';
export { FLEET_LEVELS, FLEET_SERIES } from './declared/fleet';
export type { FleetLevel } from './declared/fleet';
export { REFUSALS } from './declared/agent';
export { PARENT_FALLBACKS, TREE_ATTRIBUTES } from './declared/tree';
export { IDENTITY_FAILURES } from './declared/identity';
export { dcgmMetric } from './declared/dcgm';
export type { DcgmMetric } from './declared/dcgm';
export { FLIGHT_RECORDINGS } from './declared/flight';
export { probeOtlp } from './probe';
