import fc from 'fast-check';
import { Runs } from './runs';

const byTag = (a, b) => a[2] - b[2];

function unswept({ baseNs, rows, next }) {
  return Array.from({ length: (rows.length - next) / 3 }, (_, i) => {
    const at = next + i * 3;
    return [baseNs + BigInt(rows[at]), baseNs + BigInt(rows[at + 1]), rows[at + 2]];
  });
}

test('keeps every row exact and each run in order, while its memory is reused', () => {
  const batch = fc.record({
    baseNs: fc.constantFrom(0n, 0n, 0n, 5000n, 5000n, 2n ** 60n + 1n),
    firstNs: fc.oneof({ arbitrary: fc.nat(20_000), weight: 9 }, fc.constant(2 ** 52 + 1)),
    stepNs: fc.nat(7),
    count: fc.oneof(fc.integer({ min: 1, max: 9 }), fc.constantFrom(300, 8000, 8192, 9000)),
    sweptShare: fc.constantFrom(0, 0, 0, 0, 0, 0, 0.5, 1),
  });
  fc.assert(
    fc.property(fc.array(batch, { maxLength: 16, size: 'max' }), (batches) => {
      const runs = new Runs();
      const [added, swept] = [[], []];
      for (const { baseNs, firstNs, stepNs, count, sweptShare } of batches) {
        const rows = Float64Array.from({ length: count * 3 }, (_, at) =>
          at % 3 === 2 ? added.length * 3 + at : firstNs + Math.floor(at / 3) * stepNs + (at % 3),
        );
        added.push(...unswept({ baseNs, rows, next: 0 }));
        runs.add(baseNs, rows);
        rows.fill(NaN);
        for (const run of sweptShare > 0 ? runs.all : []) {
          const taken = unswept(run).slice(0, ((run.rows.length - run.next) / 3) * sweptShare);
          swept.push(...taken);
          run.next += taken.length * 3;
        }
        runs.dropSwept();
      }
      const left = runs.all.map(unswept);
      expect(left.every((run) => run.every((row, i) => !i || run[i - 1][0] <= row[0]))).toBe(true);
      expect(runs.cells).toBe((added.length - swept.length) * 3);
      expect([...swept, ...left.flat()].sort(byTag).join()).toBe(added.join());
    }),
    { numRuns: 20 },
  );
});

test('merges interleaved batches into one run', () => {
  const runs = new Runs();
  for (let batch = 0; batch < 1000; batch++) {
    const firstNs = (batch >> 1) * 100 + (batch & 1);
    runs.add(0n, Float64Array.of(firstNs, firstNs, 0, firstNs + 10, firstNs + 10, 0));
  }
  expect(runs.all.length).toBe(1);
});
