import { detailBatch, testGpu, testProcess } from '@warpwatch/records/testing';
import { BASE_NS, recordingNormalizer } from './spans';

export const at = (atNs) => ({ atNs });
export const between = (startNs, endNs) => ({ START: at(startNs), END: at(endNs) });

/** Little-endian words, padded as a union is. */
export const words = (sizeBytes, ...values) =>
  Buffer.concat([Buffer.from(Uint32Array.from(values).buffer)], sizeBytes);

/** One process on one GPU, and a normalizer for its records. */
export function detailRig({ spanBudget = 'all', ...processFields } = {}) {
  const { normalizer, spans } = recordingNormalizer(spanBudget);
  const origin = { process: testProcess(processFields), gpu: testGpu(), baseNs: BASE_NS };
  const points = (name) => [...normalizer.points()].filter(({ metric }) => metric.name === name);
  return {
    normalizer,
    origin,
    spans,
    points,
    push: (kind, rows, gpu = null) => normalizer.push(detailBatch(kind, { ...origin, gpu }, rows)),
    tell: (type, atNs, fields = {}) =>
      normalizer.push({ type, ...origin, atNs: BASE_NS + BigInt(atNs), ...fields }),
    /** Each series as its chosen labels and its value; a histogram as its count and nanoseconds. */
    series: (name, ...keys) =>
      points(name).map(({ attributes, value }) => [
        ...keys.map((key) => attributes[key]),
        ...(typeof value === 'number'
          ? [value]
          : [value.counts.reduce((a, b) => a + b), Math.round(value.sum * 1e9)]),
      ]),
    /** Ends the input, and gives the spans of records, without their roots. */
    details() {
      normalizer.flush();
      return spans.filter(({ attributes }) => 'gpu.record.kind' in attributes);
    },
  };
}

export const outline = (span) => [
  span.name,
  Number(span.startNs - BASE_NS),
  Number(span.endNs - BASE_NS),
];
