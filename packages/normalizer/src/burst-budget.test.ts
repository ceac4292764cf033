import { kernelBatch, testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { BASE_NS, isOperation, recordingNormalizer, spansOf } from '../test/spans';

const startsOf = (spans) =>
  spans
    .filter(isOperation)
    .map(({ startNs }) => Number(startNs - BASE_NS))
    .sort((a, b) => a - b);

function balanceOf(normalizer) {
  const points = [...normalizer.points()].filter((p) => p.attributes['warpwatch.stage']);
  return Object.fromEntries(
    points.map((p) => [p.attributes['warpwatch.outcome'] ?? 'queued', p.value]),
  );
}

test("keeps the earliest of each GPU's second, in whatever order they come", () => {
  const gpus = [testGpu({ device: 0 }), testGpu({ device: 1 })];
  const batch = fc.record({
    isCopy: fc.boolean(),
    gpu: fc.constantFrom(...gpus),
    starts: fc.array(fc.nat(30).map((tenths) => tenths * 1e8)),
    reports: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(batch), fc.nat(6), (batches, budget) => {
      const process = testProcess();
      const { normalizer, spans } = recordingNormalizer(budget);
      batches.forEach(({ isCopy, gpu, starts, reports }, i) => {
        const origin = { process, gpu, baseNs: BASE_NS };
        const rows = starts.map((startNs) => ({ startNs }));
        normalizer.push(isCopy ? transferBatch('memcpy', origin, rows) : kernelBatch(origin, rows));
        const nextNs = Math.min(4e9, ...batches.slice(i + 1).flatMap((later) => later.starts));
        if (reports) normalizer.push({ type: 'progress', process, atNs: BASE_NS + BigInt(nextNs) });
      });
      normalizer.flush();

      const secondOf = (startNs) => (BASE_NS + BigInt(startNs)) / 10n ** 9n;
      for (const gpu of gpus) {
        const all = batches.flatMap((b) => (b.gpu === gpu ? b.starts : [])).sort((a, b) => a - b);
        const earliest = all.filter(
          (ns, i) => all.slice(0, i).filter((n) => secondOf(n) === secondOf(ns)).length < budget,
        );
        expect(startsOf(spans.filter((s) => s.attributes['hw.id'] === gpu.uuid))).toEqual(earliest);
      }
      const [total, kept] = [batches.flatMap((b) => b.starts).length, startsOf(spans).length];
      expect(balanceOf(normalizer)).toEqual({
        in: total,
        out: kept,
        dropped: total - kept,
        queued: 0,
      });
    }),
    { numRuns: 300 },
  );
});

test('processes share the budget of a GPU, even one after another', () => {
  const events = [0, 1].flatMap((turn) => {
    const origin = { process: testProcess(), gpu: testGpu(), baseNs: BASE_NS };
    const rows = [1, 2].map((ns) => ({ startNs: 10 * turn + ns }));
    return [kernelBatch(origin, rows), { type: 'exit', process: origin.process, atNs: BASE_NS }];
  });
  expect(startsOf(spansOf(events, 3))).toEqual([1, 2, 11]);
});

test('progress releases what is held, and without it the wait is bounded', () => {
  const origin = { process: testProcess(), gpu: testGpu(), baseNs: BASE_NS };
  const { normalizer } = recordingNormalizer(10);
  for (let i = 0; i < 5000; i++) normalizer.push(kernelBatch(origin, [{ startNs: i * 1e9 }]));
  // 2,048 batches wait for their parents, and as many for the earliest of their second.
  expect(balanceOf(normalizer)).toEqual({ in: 2952, out: 904, dropped: 0, queued: 2048 });
  normalizer.push({ type: 'progress', process: origin.process, atNs: BASE_NS + 4999n * 10n ** 9n });
  expect(balanceOf(normalizer)).toMatchObject({ out: 4999, queued: 0 });
});

describe('outliers', () => {
  const outliersOf = (durationsNs, { budget = 10, name = () => 'a' } = {}) => {
    const origin = { process: testProcess(), gpu: testGpu(), baseNs: BASE_NS };
    const rows = durationsNs.map((durationNs, i) => ({ startNs: i, durationNs, name: name(i) }));
    const spans = spansOf([kernelBatch(origin, rows)], budget);
    const marked = spans.filter(({ attributes }) => attributes['gpu.outlier'] === 1);
    expect(spans.filter(isOperation)).toHaveLength(budget + marked.length);
    return startsOf(marked);
  };

  test('each that is far longer than its name usually takes is kept, and no other', () => {
    const jitter = fc.array(fc.integer({ min: 100, max: 200 }), { minLength: 50, maxLength: 50 });
    const places = fc.uniqueArray(fc.integer({ min: 100, max: 2999 }), { maxLength: 12 });
    fc.assert(
      fc.property(jitter, places, (percents, slow) => {
        // The usual run of `b` is longer than an outlier of `a`.
        const name = (i) => (i % 2 ? 'a' : 'b');
        const usualNs = (i) => (i % 2 ? 100 : 100_000) * percents[i % 50];
        const durations = Array.from(
          { length: 3000 },
          (_, i) => usualNs(i) * (i < 2 || slow.includes(i) ? 50 : 1),
        );
        expect(outliersOf(durations, { name })).toEqual(slow.toSorted((a, b) => a - b));
      }),
      { numRuns: 20 },
    );
  });

  test('a name that is often slow, or slow for good, stops being one', () => {
    const often = Array.from({ length: 5000 }, (_, i) => (i % 10 ? 1e4 : 1e6));
    const forGood = Array.from({ length: 5000 }, (_, i) => (i < 100 ? 1e4 : 1e6));
    for (const durations of [often, forGood])
      expect(outliersOf(durations).at(-1)).toBeLessThan(500);
  });

  test('a second keeps at most 100, and a budget of 0 none', () => {
    const durations = Array.from({ length: 200 * 40 }, (_, i) => (i % 40 === 39 ? 1e6 : 1e4));
    const name = (i) => `kernel ${Math.floor(i / 40)}`;
    expect(outliersOf(durations, { name })).toHaveLength(100);
    expect(outliersOf(durations, { name, budget: 0 })).toEqual([]);
  });
});
