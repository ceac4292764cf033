import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  COLLECTIVE_ATTRIBUTES,
  DETAIL_ATTRIBUTES,
  METRIC_GROUPS,
  OPERATION_ATTRIBUTES,
  prometheusLabel,
  prometheusName,
  RESOURCE_ATTRIBUTES,
  TREE_ATTRIBUTES,
  WORKLOAD_ATTRIBUTES,
  type Attribute,
  type Metric,
} from '@warpwatch/telemetry';
import { COMMAND } from '@warpwatch/codegen';
import { code, table } from './markdown';

function meaningOf({ description, values }: Attribute): string {
  return values ? `${description} One of ${values.map(code).join(', ')}.` : description;
}

function attributeTable(attributes: Readonly<Record<string, Attribute>>): string {
  const rows = Object.values(attributes).map((each) => [
    code(each.key),
    each.type,
    meaningOf(each),
  ]);
  return table(['attribute', 'type', 'meaning'], rows);
}

function metricRow(metric: Metric): string[] {
  const keys = Object.values(metric.attributes).map(({ key }) => code(key));
  const buckets = metric.kind === 'histogram' ? ` Buckets: ${metric.boundaries.join(', ')}.` : '';
  return [
    `${code(metric.name)}<br>${code(prometheusName(metric))}`,
    `${metric.kind}, ${code(metric.unit)}`,
    metric.description + buckets,
    keys.join(', '),
  ];
}

function metricTables(): string {
  const header = ['OTLP and Prometheus names', 'kind, unit', 'meaning', 'attributes'];
  return Object.entries(METRIC_GROUPS)
    .map(([title, metrics]) => `### ${title}\n\n${table(header, metrics.map(metricRow))}`)
    .join('\n\n');
}

function labelTable(): string {
  const metrics = Object.values(METRIC_GROUPS).flat();
  const used = new Set(metrics.flatMap(({ attributes }) => Object.values(attributes)));
  const rows = [...used]
    .sort((a, b) => a.key.localeCompare(b.key, 'en'))
    .map((each) => [code(each.key), code(prometheusLabel(each.key)), meaningOf(each)]);
  return table(['attribute', 'Prometheus label', 'meaning'], rows);
}

/** The page's prose, with a table in place of each `{{name}}`. */
export function telemetryPage(): string {
  const tables: Record<string, string> = {
    spanAttributes: attributeTable({
      ...OPERATION_ATTRIBUTES,
      ...COLLECTIVE_ATTRIBUTES,
      ...TREE_ATTRIBUTES,
      ...WORKLOAD_ATTRIBUTES,
    }),
    detailAttributes: attributeTable(DETAIL_ATTRIBUTES),
    resourceAttributes: attributeTable(RESOURCE_ATTRIBUTES),
    metrics: metricTables(),
    labels: labelTable(),
  };
  const prose = readFileSync(join(__dirname, 'telemetry.template.md'), 'utf8');
  const body = prose.replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
    const text = tables[name];
    if (text === undefined) throw new Error(`the template names an unknown table: ${name}`);
    return text;
  });
  const sources = 'packages/telemetry/src/declared and tools/docs/src/telemetry.template.md';
  return `<!-- Generated from ${sources} by: ${COMMAND} -->\n\n${body}`;
}
