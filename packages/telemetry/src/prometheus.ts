import type { AttributeValue, Metric } from './declare';
import { pointsByMetric, type MetricSource, type Point } from './source';

// The SDK's Prometheus serializer appends no unit, so its names differ from those that the same
// metrics get when they reach Prometheus over OTLP. One dashboard has to fit both routes.

export const PROMETHEUS_CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

const UNIT_WORDS: Readonly<Record<string, string>> = {
  s: 'seconds',
  By: 'bytes',
  'By/s': 'bytes_per_second',
  W: 'watts',
  J: 'joules',
  Hz: 'hertz',
  Cel: 'celsius',
};

export function prometheusLabel(key: string): string {
  return key.replace(/[^A-Za-z0-9]+/g, '_');
}

/** The name under Prometheus's default translation, `UnderscoreEscapingWithSuffixes`. */
export function prometheusName({ name, isNameFinal, unit, kind }: Metric): string {
  if (isNameFinal) return name;
  const words = prometheusLabel(name).split('_');
  const unitWord = UNIT_WORDS[unit];
  if (unitWord !== undefined && !words.includes(unitWord)) words.push(unitWord);
  const last = kind === 'counter' ? 'total' : kind === 'gauge' && unit === '1' ? 'ratio' : null;
  return (last === null ? words : [...words.filter((word) => word !== last), last]).join('_');
}

/** The format has no escape for other control characters, so they become visible text. */
function escapeLabelValue(text: string): string {
  return text.replace(/["\\\p{Cc}]/gu, (character) => {
    if (character === '\n') return '\\n';
    if (character === '"' || character === '\\') return `\\${character}`;
    return `\\\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  });
}

function sample(name: string, labels: readonly string[], value: number): string {
  const text = value === Infinity ? '+Inf' : value === -Infinity ? '-Inf' : String(value);
  return labels.length === 0 ? `${name} ${text}\n` : `${name}{${labels.join(',')}} ${text}\n`;
}

type LabelWriter = (key: string, value: AttributeValue) => string;

/** For one scrape, in which each label comes many times. */
function labelWriter(): LabelWriter {
  const byKey = new Map<string, Map<AttributeValue, string>>();
  return (key, value) => {
    let byValue = byKey.get(key);
    if (!byValue) byKey.set(key, (byValue = new Map<AttributeValue, string>()));
    let text = byValue.get(value);
    if (text === undefined) {
      byValue.set(value, (text = `${prometheusLabel(key)}="${escapeLabelValue(String(value))}"`));
    }
    return text;
  };
}

function renderPoint(
  name: string,
  { metric, attributes, value }: Point,
  write: LabelWriter,
): string {
  const labels = Object.keys(attributes).map((key) => write(key, attributes[key]!));
  if (typeof value === 'number') return sample(name, labels, value);

  const boundaries = metric.kind === 'histogram' ? metric.boundaries : [];
  let text = '';
  let count = 0;
  value.counts.forEach((inBucket, i) => {
    count += inBucket;
    text += sample(`${name}_bucket`, [...labels, `le="${boundaries[i] ?? '+Inf'}"`], count);
  });
  return text + sample(`${name}_sum`, labels, value.sum) + sample(`${name}_count`, labels, count);
}

/** The body of a `/metrics` response. It counts as an export of the sources. */
export function renderPrometheus(sources: readonly MetricSource[]): string {
  const readAtMs = Date.now();
  const write = labelWriter();
  let text = '';
  for (const [metric, points] of pointsByMetric(sources)) {
    const name = prometheusName(metric);
    const type = metric.kind === 'updowncounter' ? 'gauge' : metric.kind;
    text += `# HELP ${name} ${metric.description}\n# TYPE ${name} ${type}\n`;
    for (const each of points) text += renderPoint(name, each, write);
  }
  for (const source of sources) source.onExported?.(readAtMs);
  return text;
}
