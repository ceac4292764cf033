import { kernelBatch, testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { BASE_NS, isOperation, recordingNormalizer, spansOf } from '../test/spans';

const originOf = (fields) => ({ process: testProcess(fields), gpu: testGpu(), baseNs: BASE_NS });
const byValue = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

function groupByTrace(spans) {
  const traces = new Map(spans.map(({ traceId }) => [traceId, []]));
  for (const span of spans) traces.get(span.traceId).push(span);
  return [...traces.values()];
}

test('times are exact, ids repeatable and unique, and each root spans its children', () => {
  const row = fc.record({
    startNs: fc.oneof(fc.nat(1), fc.nat(), fc.maxSafeNat()),
    durationNs: fc.oneof(fc.nat(1), fc.integer({ min: 0, max: 1e13 })),
    streamId: fc.nat(2),
  });
  const batch = fc.record({
    type: fc.constantFrom('kernel', 'memcpy', 'memset'),
    baseNs: fc.oneof(fc.constant(BASE_NS), fc.bigInt(0n, 2n ** 62n)),
    gpu: fc.constantFrom(testGpu({ device: 0 }), testGpu({ device: 1 })),
    process: fc.constantFrom(testProcess(), testProcess()),
    rows: fc.array(row),
  });
  fc.assert(
    fc.property(fc.array(batch), (batches) => {
      const events = batches.map(({ type, rows, ...origin }) =>
        type === 'kernel' ? kernelBatch(origin, rows) : transferBatch(type, origin, rows),
      );
      const spans = spansOf(events);
      const times = batches.flatMap(({ baseNs, rows }) =>
        rows.map((r) => [baseNs + BigInt(r.startNs), BigInt(r.durationNs)]),
      );
      const written = spans.filter(isOperation).map((s) => [s.startNs, s.endNs - s.startNs]);
      expect(written.sort()).toEqual(times.sort());
      expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(spans.length);
      expect(spansOf(events)).toEqual(spans);

      for (const trace of groupByTrace(spans)) {
        const children = trace.filter(isOperation);
        const root = trace.at(-1);
        expect([trace.length, root.parentSpanId]).toEqual([children.length + 1, '']);
        expect(root.startNs).toBe(children.map((s) => s.startNs).sort(byValue)[0]);
        expect(root.endNs).toBe(
          children
            .map((s) => s.endNs)
            .sort(byValue)
            .at(-1),
        );
        for (const child of children) {
          expect(child).toMatchObject({ parentSpanId: root.spanId, attributes: root.attributes });
        }
      }
    }),
  );
});

test('identical rows get ids of their own, in traces of bounded size', () => {
  const rows = Array(5000).fill({ startNs: 1, correlationId: 1 });
  const spans = spansOf([kernelBatch(originOf(), rows)]);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(5003);
  expect(groupByTrace(spans).map((trace) => trace.length)).toEqual([2001, 2001, 1001]);
});

test('a restarted agent does not repeat the ids of a process', () => {
  const origin = originOf();
  const [before, after] = [1, 2].map((startNs) => spansOf([kernelBatch(origin, [{ startNs }])]));
  expect(after[0].spanId).not.toBe(before[0].spanId);
  expect(after[0].traceId).not.toBe(before[0].traceId);
});

test('a slice is written once the process has reported past its second', () => {
  const origin = originOf();
  const { normalizer, spans } = recordingNormalizer();
  const progress = (atNs) => normalizer.push({ type: 'progress', process: origin.process, atNs });
  normalizer.push(kernelBatch(origin, [{}]));
  progress(1_700_000_000_999_999_999n);
  expect(spans).toHaveLength(1);
  progress(1_700_000_001_000_000_000n);
  expect(spans).toHaveLength(2);
  normalizer.flush();
  expect(spans).toHaveLength(2);
});

const TRACE = '8af7651916cd43dd8448eb211c80319c';
const PARENT = 'b7ad6b7169203331';

test.each([`00-${TRACE}-${PARENT}-01`, `01-${TRACE}-${PARENT}-01-more`])(
  'TRACEPARENT %s is the parent',
  (traceparent) => {
    expect(spansOf([kernelBatch(originOf({ traceparent }), [{}])])).toMatchObject([
      { traceId: TRACE, parentSpanId: PARENT },
    ]);
  },
);

test.each([
  '',
  `00-${TRACE}-${PARENT}`,
  `00-${TRACE}-${PARENT}-01-more`,
  `ff-${TRACE}-${PARENT}-01`,
  `00-${TRACE.toUpperCase()}-${PARENT}-01`,
  `00-${'0'.repeat(32)}-${PARENT}-01`,
  `00-${TRACE}-${'0'.repeat(16)}-01`,
])('TRACEPARENT "%s" is ignored', (traceparent) => {
  const [kernel, slice] = spansOf([kernelBatch(originOf({ traceparent }), [{}])]);
  expect(kernel.parentSpanId).toBe(slice.spanId);
});
