// Pieces of PromQL. Each metric, label and closed value is checked against its declaration.
import {
  FLEET_LEVELS,
  FLEET_SERIES,
  HARDWARE_METRICS,
  IDENTITY_FAILURES,
  KERNEL_DURATION,
  METRIC_GROUPS,
  prometheusLabel,
  prometheusName,
  TRANSFER_BYTES,
  type Attribute,
  type Metric,
} from '@warpwatch/telemetry';

export function declared(name: string): Metric {
  const metric = Object.values(METRIC_GROUPS)
    .flat()
    .find((each) => each.name === name);
  if (!metric) throw new Error(`No metric is declared as ${name}.`);
  return metric;
}

export function labelOf(metric: Metric, name: string): string {
  const attribute = metric.attributes[name];
  if (!attribute) throw new Error(`${metric.name} has no attribute ${name}.`);
  return prometheusLabel(attribute.key);
}

/** The labels that queries group by. */
export const BY = {
  cluster: labelOf(FLEET_LEVELS.job.time, 'cluster'),
  job: labelOf(FLEET_LEVELS.job.time, 'job'),
  state: labelOf(FLEET_LEVELS.job.time, 'state'),
  overflow: labelOf(FLEET_LEVELS.job.time, 'overflow'),
  currency: labelOf(FLEET_LEVELS.job.cost, 'currency'),
  namespace: labelOf(FLEET_LEVELS.namespace.time, 'namespace'),
  user: labelOf(FLEET_LEVELS.user.time, 'user'),
  finding: labelOf(FLEET_SERIES.findings, 'type'),
  node: labelOf(KERNEL_DURATION, 'node'),
  gpu: labelOf(KERNEL_DURATION, 'gpuId'),
  model: labelOf(KERNEL_DURATION, 'gpuModel'),
  rank: labelOf(KERNEL_DURATION, 'rank'),
  pid: labelOf(KERNEL_DURATION, 'pid'),
  kernel: labelOf(KERNEL_DURATION, 'kernelName'),
  kernelClass: labelOf(KERNEL_DURATION, 'kernelClass'),
  direction: labelOf(TRANSFER_BYTES, 'direction'),
  error: labelOf(HARDWARE_METRICS.errors, 'type'),
  source: labelOf(IDENTITY_FAILURES, 'source'),
  stage: labelOf(declared('warpwatch.records'), 'stage'),
  reason: labelOf(declared('warpwatch.records'), 'reason'),
  /** Prometheus's own. */
  instance: 'instance',
};

type Match =
  string | readonly string[] | { readonly not: readonly string[] } | { readonly variable: string };

/** By the attributes' short names. */
export type Filter = Readonly<Record<string, Match>>;

function matcher({ key, values }: Attribute, match: Match): string {
  const label = prometheusLabel(key);
  // Grafana's escaping of quotes differs by version. A raw string needs none, and ends only at a backtick.
  if (typeof match === 'object' && 'variable' in match) {
    return `${label}=~\`\${${match.variable}:regex}\``;
  }
  const isNegated = typeof match === 'object' && 'not' in match;
  const wanted = isNegated ? match.not : [match].flat();
  const stranger = wanted.find((value) => values && !values.includes(value));
  if (stranger !== undefined) throw new Error(`${key} is never ${stranger}.`);
  const operator = wanted.length > 1 ? (isNegated ? '!~' : '=~') : isNegated ? '!=' : '=';
  return `${label}${operator}"${wanted.join('|')}"`;
}

export function select(metric: Metric, filter: Filter = {}, part?: 'sum' | 'count'): string {
  const matchers = Object.entries(filter).map(([name, match]) => {
    labelOf(metric, name);
    return matcher(metric.attributes[name]!, match);
  });
  const name = prometheusName(metric) + (part ? `_${part}` : '');
  return matchers.length > 0 ? `${name}{${matchers.join(', ')}}` : name;
}

const aggregation =
  (operator: string) =>
  (labels: readonly string[], query: string): string =>
    labels.length > 0
      ? `${operator} by (${labels.join(', ')}) (${query})`
      : `${operator}(${query})`;

export const sum = aggregation('sum');
export const max = aggregation('max');

/** One series for each thing measured, however many replicas or sidecars report it. */
export function once(metric: Metric, filter: Filter = {}): string {
  const labels = Object.values(metric.attributes).map(({ key }) => prometheusLabel(key));
  return max(labels, select(metric, filter));
}

/** A step of whole 10 s windows, so that a rate does not beat against them. */
const sampled = (query: string, range: string): string => `(${query})[${range}:1m]`;

/** GPUs, as seconds a second. A counter moves between replicas, so it is joined before its rate. */
export function fleetRate(metric: Metric, filter: Filter, range: string): string {
  return `rate(${sampled(once(metric, filter), range)})`;
}

export function fleetHours(metric: Metric, filter: Filter, range: string): string {
  return `increase(${sampled(once(metric, filter), range)}) / 3600`;
}

/** Gives the series of the rows past a level's limit a name in `label`. */
export function namingOverflow(label: string, query: string): string {
  return `label_replace(${query}, "${label}", "(other)", "${BY.overflow}", "true")`;
}

/**
 * What agents' stages dropped. A reason's series starts with its first loss, which `increase` would
 * miss, so the stage's intake stands in as a zero until then.
 */
export function dropped(flow: Metric, filter: Filter, range: string): string {
  const total = (outcome: string): string =>
    sum([BY.instance, BY.stage], select(flow, { ...filter, outcome }));
  return `increase(${sampled(`${total('dropped')} or 0 * ${total('in')}`, range)})`;
}

/** The same, as a part of what the stage took in. */
export function droppedRatio(flow: Metric, filter: Filter, range: string): string {
  const intake = sum([BY.instance, BY.stage], select(flow, { ...filter, outcome: 'in' }));
  return `${dropped(flow, filter, range)} / (increase(${sampled(intake, range)}) > 0)`;
}

/** The windows whose time is in no total. Those that came twice were counted the first time. */
export function skippedWindows(range: string): string {
  const windows = (filter: Filter): string =>
    sum([], once(declared('warpwatch.windows'), { stage: 'aggregator', ...filter }));
  const skipped = windows({ outcome: 'dropped', reason: { not: ['duplicate', 'overlap'] } });
  return `increase(${sampled(`${skipped} or 0 * ${windows({ outcome: 'in' })}`, range)})`;
}
