import { describeKernel, nvidiaOccupancy } from '@warpwatch/kernels';
import { kernelBatch, testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import {
  KERNEL_DURATION,
  KERNEL_LAUNCHES,
  KERNEL_OCCUPANCY,
  renderPrometheus,
  TRANSFER_BANDWIDTH,
  TRANSFER_BYTES,
} from '@warpwatch/telemetry';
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
  const durations = fc.array(fc.oneof(nearBoundary, fc.nat(), fc.nat(2 ** 35)), { minLength: 1 });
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

test('bandwidth is bytes over time for each direction, and absent without either', () => {
  const rows = [
    { direction: 1, sizeBytes: 1e9, durationNs: 1e9 },
    { direction: 1, sizeBytes: 9e9, durationNs: 3e9 },
    { direction: 2, sizeBytes: 1000, durationNs: 5e8 },
    { direction: 3, sizeBytes: 1000, durationNs: 0 },
    { direction: 5, sizeBytes: 0, durationNs: 1000 },
  ];
  const points = pointsOf(fold([transferBatch('memcpy', originOf(), rows)]), TRANSFER_BANDWIDTH);
  expect(points.map((p) => [p.attributes['gpu.transfer.direction'], p.value])).toEqual([
    ['host_to_device', 2.5e9],
    ['device_to_host', 2000],
  ]);
});

const onHopper = (fields) => ({ ...originOf(fields), gpu: testGpu({ architecture: '9.0' }) });
const FULL = { blockX: 256, blockY: 1, blockZ: 1, registersPerThread: 32, durationNs: 1000 };

test('occupancy is weighted by time, over the launches where it is known', () => {
  // An SM holds 32 blocks and 64 warps, so blocks of one warp fill half of it.
  const rows = [
    { ...FULL, name: 'mixed' },
    { ...FULL, name: 'mixed', blockX: 32, durationNs: 3000 },
    { ...FULL, name: 'mixed', registersPerThread: 0 },
    { ...FULL, name: 'unknown', blockX: 0 },
  ];
  const normalizer = fold([kernelBatch(onHopper(), rows), kernelBatch(originOf(), [FULL])]);
  expect(pointsOf(normalizer, KERNEL_OCCUPANCY)).toMatchObject([
    { attributes: { 'gpu.kernel.name': 'mixed' }, value: 0.625 },
  ]);
});

test('occupancy is that of each launch, however many shapes there are and in any order', () => {
  const launch = fc.record({
    blockX: fc.constantFrom(0, 1, 32, 96, 256, 1024, 65_535),
    blockY: fc.constantFrom(1, 2),
    blockZ: fc.constantFrom(1, 4),
    registersPerThread: fc.constantFrom(0, 16, 64, 255, 576),
    staticSharedBytes: fc.oneof(fc.constant(0), fc.nat(49_152)),
    dynamicSharedBytes: fc.constantFrom(0, 100_000, 2 ** 32 - 1),
    durationNs: fc.integer({ min: 1, max: 1e9 }),
  });
  const fractionOf = (row) =>
    nvidiaOccupancy('9.0', {
      threadsPerBlock: row.blockX * row.blockY * row.blockZ,
      registersPerThread: row.registersPerThread,
      sharedBytes: row.staticSharedBytes + row.dynamicSharedBytes,
    })?.fraction;
  fc.assert(
    fc.property(fc.array(launch, { maxLength: 2000, size: 'max' }), (launches) => {
      const rows = [FULL, ...launches].map((row) => ({
        staticSharedBytes: 0,
        dynamicSharedBytes: 0,
        ...row,
      }));
      const known = rows.filter(fractionOf);
      const [{ value }] = pointsOf(fold([kernelBatch(onHopper(), rows)]), KERNEL_OCCUPANCY);
      const weighted = sum(known.map((row) => row.durationNs * fractionOf(row)));
      expect(value).toBeCloseTo(weighted / sum(known.map((row) => row.durationNs)), 12);
    }),
    { numRuns: 20 },
  );
});

test('past the cap on names, each class keeps its launches and its nanoseconds', () => {
  const kernel = fc.record({
    name: fc
      .tuple(fc.constantFrom('gemm', 'ncclDevKernel_AllReduce', 'softmax'), fc.nat(999))
      .map(([stem, n]) => `${stem}_${n}_x`),
    durationNs: fc.nat(),
  });
  fc.assert(
    fc.property(fc.array(kernel, { minLength: 400 }), (rows) => {
      const origin = originOf();
      const halves = [rows.slice(0, 300), rows.slice(300)];
      const normalizer = fold(halves.map((half) => kernelBatch(origin, half)));
      const classOf = ({ name }) => describeKernel(name).kernelClass;
      for (const kernelClass of new Set(rows.map(classOf))) {
        const own = rows.filter((row) => classOf(row) === kernelClass);
        const valuesOf = (metric) =>
          pointsOf(normalizer, metric)
            .filter(({ attributes }) => attributes['gpu.kernel.class'] === kernelClass)
            .map(({ value }) => value);
        expect(sum(valuesOf(KERNEL_LAUNCHES))).toBe(own.length);
        expect(sum(valuesOf(KERNEL_DURATION).map((value) => Math.round(value.sum * 1e9)))).toBe(
          sum(own.map(({ durationNs }) => durationNs)),
        );
      }
      const named = pointsOf(normalizer, KERNEL_LAUNCHES).filter(isNamed);
      expect(named.length).toBeLessThanOrEqual(200);
      expect(sum(named.map(({ value }) => value))).toBeLessThan(rows.length);
    }),
    { numRuns: 5 },
  );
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
    const [ended, running] = [onHopper({ job: 'ended' }), originOf({ job: 'running' })];
    const normalizer = fold([
      kernelBatch(ended, [FULL]),
      transferBatch('memcpy', ended, [{ sizeBytes: 1, durationNs: 1 }]),
      kernelBatch(running, [{}]),
      exitOf(ended),
    ]);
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
