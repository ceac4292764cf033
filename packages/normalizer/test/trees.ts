// Records of ranges, launches and operations, and what a tree of spans says about them.
import { detailBatch, kernelBatch, transferBatch } from '@warpwatch/records/testing';
import { at, between } from './details';

const [CUDA_LAUNCH_KERNEL, CU_LAUNCH_KERNEL] = [211, 307];
const hex = (number, digits) => number.toString(16).padStart(digits, '0');

/** Request N has N as its trace id and its span id. */
export const traceparent = (number, isSampled = true) =>
  `00-${hex(number, 32)}-${hex(number, 16)}-0${Number(isSampled)}`;
export const requestName = (...args) => `traceparent=${traceparent(...args)}`;

export const opening = (ID, atNs, NAME, THREAD_ID = 9) => ({
  ...{ FLAGS: 2, ID, TIMESTAMP: at(atNs), THREAD_ID, NAME },
});
export const closing = (ID, atNs, THREAD_ID = 9) => ({
  ...opening(ID, atNs, '', THREAD_ID),
  FLAGS: 4,
});
export const launch = (CORRELATION_ID, atNs, THREAD_ID = 9, kind = 'RUNTIME') => ({
  CBID: kind === 'RUNTIME' ? CUDA_LAUNCH_KERNEL : CU_LAUNCH_KERNEL,
  ...{ ...between(atNs, atNs), THREAD_ID, CORRELATION_ID, RETURN_VALUE: 0 },
});

export function batchOf(kind, origin, rows) {
  if (kind === 'kernel') return kernelBatch(origin, rows);
  if (kind === 'memcpy') return transferBatch(kind, origin, rows);
  return detailBatch(kind, { ...origin, gpu: null }, rows);
}

/**
 * A function that names a span's ancestors, nearest first. It throws if ids repeat, or a parent
 * other than a request is missing or in another trace.
 */
export function ancestryIn(spans) {
  const byId = new Map(spans.map((span) => [span.traceId + span.spanId, span]));
  if (byId.size !== spans.length) throw new Error('a span was sent twice');
  const ancestors = ({ name, traceId, parentSpanId }) => {
    if (parentSpanId === '') return [];
    const parent = byId.get(traceId + parentSpanId);
    if (parent) return [parent.name, ...ancestors(parent)];
    if (traceId !== parentSpanId.padStart(32, '0')) throw new Error(`${name} has no parent`);
    return [`request ${parseInt(traceId, 16)}`];
  };
  spans.forEach(ancestors);
  return ancestors;
}

/** How often each text occurs. */
export function tally(texts) {
  const counts = {};
  for (const text of texts) counts[text] = (counts[text] ?? 0) + 1;
  return counts;
}
