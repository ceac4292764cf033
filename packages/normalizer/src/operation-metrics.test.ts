import { kernelBatch, testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import { KERNEL_DURATION, renderPrometheus, TRANSFER_BYTES } from '@warpwatch/telemetry';
import fc from 'fast-check';
import { BASE_NS, recordingNormalizer } from '../test/spans';

const originOf = (fields) => ({ process: testProcess(fields), gpu: testGpu(), baseNs: BASE_NS });
const exitOf = ({ process }) => ({ type: 'exit', process, atNs: BASE_NS });
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const pointsOf = (source, metric) => [...source.points()].filter((p) => p.metric === metric);
const countOf = (points) => sum(points.flatMap(({ value }) => value.counts));

function fold(events) {
  const { normalizer } = recordingNormalizer(0);
  for (const event of events) normalizer.push(event);
  return normalizer;
}

test('each duration is in the first bucket that holds it, whatever the span budget', () => {
  const { boundaries } = KERNEL_DURATION;
  const nearBoundary = fc
    .tuple(fc.constantFrom(...boundaries), fc.integer({ min: -1, max: 1 }))
    .map(([seconds, offNs]) => Math.round(seconds * 1e9) + offNs);
  const durations = fc.array(fc.oneof(nearBoundary, fc.nat()), { minLength: 1 });
  fc.assert(
    fc.property(durations, (durationsNs) => {
      const rows = durationsNs.map((durationNs) => ({ durationNs }));
      const [{ value }] = pointsOf(fold([kernelBatch(originOf(), rows)]), KERNEL_DURATION);
      const bucketOf = (ns) => boundaries.filter((bound) => ns / 1e9 > bound).length;
      const inBucket = (_, i) => durationsNs.filter((ns) => bucketOf(ns) === i).length;
      expect(value).toEqual({
        counts: [...boundaries, Infinity].map(inBucket),
        sum: sum(durationsNs) / 1e9,
      });
    }),
  );
});

test('bytes add up by direction, over processes that have the same labels', () => {
  const rows = [1, 2, 1, 0, 200].map((direction, i) => ({ direction, sizeBytes: 10 ** i }));
  const batches = [0, 1].map(() => transferBatch('memcpy', originOf({ pid: null }), rows));
  const points = pointsOf(fold(batches), TRANSFER_BYTES);
  expect(points.map((p) => [p.attributes['gpu.transfer.direction'], p.value])).toEqual([
    ['host_to_device', 202],
    ['device_to_host', 20],
    [undefined, 22_000],
  ]);
});

const manyNames = () =>
  Array.from({ length: 250 }, (_, i) => ({ name: `step_${i}_x`, durationNs: 1e9 }));
const isNamed = (point) => point.attributes['gpu.kernel.name'] !== '(other)';

test.each([
  [1, 200],
  // After 19 of them, each takes half of what is left: 100, 50, 25, 13, 6 and 3.
  [25, 3997],
  [40, 4000],
])('%i processes get %i kernel names, and exact totals', (processes, names) => {
  const batches = Array.from({ length: processes }, () => kernelBatch(originOf(), manyNames()));
  const normalizer = fold(batches);
  const points = pointsOf(normalizer, KERNEL_DURATION);
  expect(points.filter(isNamed)).toHaveLength(names);
  expect(countOf(points)).toBe(processes * 250);
  expect(sum(points.map(({ value }) => value.sum))).toBe(processes * 250);

  // Ended processes give their share back.
  for (const batch of batches) normalizer.push(exitOf(batch));
  normalizer.onExported(Infinity);
  normalizer.push(kernelBatch(originOf(), manyNames()));
  expect(pointsOf(normalizer, KERNEL_DURATION).filter(isNamed)).toHaveLength(200);
});

test('processes past the cap share one series', () => {
  const batches = Array.from({ length: 600 }, () => kernelBatch(originOf(), [{}]));
  const points = pointsOf(fold(batches), KERNEL_DURATION);
  expect(points).toHaveLength(513);
  expect(countOf(points.filter((p) => p.attributes['gpu.job.name'] === '(other)'))).toBe(88);
});

test("an ended process's series go, but only after an export, and not at once", () => {
  jest.useFakeTimers();
  try {
    const [ended, running] = [originOf({ job: 'ended' }), originOf({ job: 'running' })];
    const normalizer = fold([kernelBatch(ended, [{}]), kernelBatch(running, [{}]), exitOf(ended)]);
    expect(renderPrometheus([normalizer])).toContain('"ended"');
    jest.advanceTimersByTime(3_600_000);
    expect(renderPrometheus([normalizer])).toContain('"ended"');
    const last = renderPrometheus([normalizer]);
    expect(last).not.toContain('"ended"');
    expect(last).toContain('"running"');
  } finally {
    jest.useRealTimers();
  }
});
