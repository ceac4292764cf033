import { detailBatch, kernelBatch, testGpu, testProcess } from '@warpwatch/records/testing';
import { at } from '../test/details';
import { BASE_NS, recordingNormalizer } from '../test/spans';

const range = (length) => Array.from({ length }, (_, i) => i);
const on = (process, device) => ({ process, gpu: testGpu({ device }), baseNs: BASE_NS });
const pointsOf = (normalizer, name) =>
  [...normalizer.points()].filter(({ metric }) => metric.name === name);
const ofJob = (points, job) => points.filter((p) => p.attributes['gpu.job.name'] === job);

test('a process that connects under many names gets half of the workloads', () => {
  const { normalizer } = recordingNormalizer(0);
  for (const rank of range(600)) {
    normalizer.push(kernelBatch(on(testProcess({ pid: 1, job: 'flood', rank }), 0), [{}]));
  }
  normalizer.push(kernelBatch(on(testProcess({ job: 'neighbour' }), 0), [{}]));
  const points = pointsOf(normalizer, 'gpu.kernel.duration');
  const counts = ['flood', '(other)', 'neighbour'].map((job) =>
    ofJob(points, job)
      .flatMap(({ value }) => value.counts)
      .reduce((a, b) => a + b),
  );
  expect(counts).toEqual([256, 344, 1]);
});

test('a process that floods the series of details overflows alone, and gives them back', () => {
  const { normalizer } = recordingNormalizer(0);
  const markRanges = (process, count) => {
    const rows = range(count).flatMap((i) => [
      { FLAGS: 2, ID: i + 1, TIMESTAMP: at(i), NAME: `step ${i}` },
      { FLAGS: 4, ID: i + 1, TIMESTAMP: at(i + 1), NAME: '' },
    ]);
    normalizer.push(detailBatch('MARKER', { process, gpu: null, baseNs: BASE_NS }, rows));
    normalizer.push({ type: 'exit', process, atNs: BASE_NS });
  };
  const named = (job) =>
    ofJob([...normalizer.points()], job).filter(({ attributes }) =>
      Object.values(attributes).some((value) => /^step /.test(value)),
    );
  for (let round = 0; round < 2; round++) {
    for (const rank of range(45)) markRanges(testProcess({ pid: 1, job: 'flood', rank }), 200);
    markRanges(testProcess({ job: 'neighbour' }), 200);
    expect([named('flood').length, named('neighbour').length]).toEqual([4000, 200]);
    normalizer.onExported(Infinity);
  }
});

test("a process that floods a GPU's hardware series leaves room for another's readings", () => {
  const { normalizer } = recordingNormalizer(0);
  const link = (NVLINK_VERSION) => ({
    ...{ NVLINK_VERSION, TYPE_DEV0: 1, TYPE_DEV1: 2, ID_DEV0: Buffer.alloc(16, 1) },
    ...{ PHYSICAL_NVLINK_COUNT: 1, BANDWIDTH: 1 },
  });
  const report = (versions) =>
    normalizer.push(detailBatch('NVLINK', on(testProcess(), 0), versions.map(link)));
  report(range(300));
  report([1000]);
  expect(pointsOf(normalizer, 'gpu.nvlink.bandwidth')).toHaveLength(101);
});
