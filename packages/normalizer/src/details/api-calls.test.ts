import { kernelBatch } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { between, detailRig, outline } from '../../test/details';
import { opening } from '../../test/trees';

// Ids from CUPTI's cupti_runtime_cbid.h and cupti_driver_cbid.h.
const CUDA_MALLOC = 20;
const CUDA_EVENT_QUERY = 138;
const CUDA_LAUNCH_KERNEL = 211;
const CU_LAUNCH_KERNEL = 307;

const call = (CBID, startNs, endNs, fields = {}) => ({
  ...{ CBID, ...between(startNs, endNs), THREAD_ID: 9, CORRELATION_ID: 1, RETURN_VALUE: 0 },
  ...fields,
});

test('calls become spans and durations, and only real failures are errors', () => {
  const rig = detailRig();
  rig.push('RUNTIME', [
    call(CUDA_MALLOC, 0, 10),
    call(CUDA_MALLOC, 20, 25, { RETURN_VALUE: 2 }),
    call(CUDA_EVENT_QUERY, 30, 31, { RETURN_VALUE: 600 }),
    call(99_999, 40, 42, { RETURN_VALUE: 77_777 }),
    call(CUDA_MALLOC, null, null, { RETURN_VALUE: 2 }),
  ]);
  rig.push('DRIVER', [call(CU_LAUNCH_KERNEL, 50, 51, { RETURN_VALUE: 1 })]);

  expect(rig.details().map((span) => [...outline(span), span.error])).toEqual([
    ['cudaMalloc', 0, 10, undefined],
    ['cudaMalloc', 20, 25, 'cudaErrorMemoryAllocation'],
    ['cudaEventQuery', 30, 31, undefined],
    ['unknown_99999', 40, 42, 'unknown_77777'],
    ['cuLaunchKernel', 50, 51, 'CUDA_ERROR_INVALID_VALUE'],
  ]);
  expect(rig.series('gpu.api.duration', 'gpu.api.function')).toContainEqual(['cudaMalloc', 2, 15]);
  expect(rig.series('gpu.api.errors', 'gpu.record.kind', 'error.type').sort()).toEqual([
    ['driver', 'CUDA_ERROR_INVALID_VALUE', 1],
    ['runtime', 'cudaErrorMemoryAllocation', 2],
    ['runtime', 'unknown_77777', 1],
  ]);
  expect(rig.series('gpu.records.skipped', 'gpu.record.skip_reason')).toEqual([['no_time', 1]]);
});

test('each launch is measured once, to its first kernel, in any order of arrival', () => {
  const launch = fc.record({ callNs: fc.nat(1e6), waits: fc.array(fc.nat(1e6), { maxLength: 3 }) });
  const scenario = fc.array(launch).chain((launches) => {
    const records = launches.flatMap(({ callNs, waits }, i) => {
      const id = { CORRELATION_ID: i + 1 };
      return [
        ['RUNTIME', callNs, call(CUDA_LAUNCH_KERNEL, callNs, callNs + 3, id)],
        ['DRIVER', callNs + 1, call(CU_LAUNCH_KERNEL, callNs + 1, callNs + 2, id)],
        ...waits.map((ns) => [
          'kernel',
          callNs + ns,
          { startNs: callNs + ns, correlationId: i + 1 },
        ]),
      ];
    });
    const order = fc.shuffledSubarray(records, { minLength: records.length });
    return fc.tuple(fc.constant(launches), order);
  });
  fc.assert(
    fc.property(scenario, ([launches, records]) => {
      const rig = detailRig({ spanBudget: 'none' });
      records.forEach(([kind, , row], i) => {
        if (kind === 'kernel') rig.normalizer.push(kernelBatch(rig.origin, [row]));
        else rig.push(kind, [row]);
        if (i % 4 === 0)
          rig.tell('progress', Math.min(3e6, ...records.slice(i + 1).map(([, ns]) => ns)));
      });
      rig.tell('exit', 3e6);
      const waits = launches.flatMap(({ waits }) => (waits.length ? [Math.min(...waits)] : []));
      const sumNs = waits.reduce((a, b) => a + b, 0);
      expect(rig.series('gpu.kernel.launch.latency', 'hw.id')).toEqual(
        waits.length ? [['GPU-test-0', waits.length, sumNs]] : [],
      );
    }),
    { numRuns: 30 },
  );
});

test('a queued kernel finds its call after progress and polling, until a launch takes its slot', () => {
  const rig = detailRig({ spanBudget: 'none' });
  rig.push(
    'RUNTIME',
    [1, 2].map((id) => call(CUDA_LAUNCH_KERNEL, 0, 1, { CORRELATION_ID: id })),
  );
  rig.push('RUNTIME', [
    call(CUDA_EVENT_QUERY, 5, 6, { CORRELATION_ID: 65_537 }),
    call(CUDA_LAUNCH_KERNEL, 7, 8, { CORRELATION_ID: 65_538 }),
  ]);
  rig.tell('progress', 4e9);
  const kernels = [1, 2].map((correlationId) => ({ startNs: 5e9, correlationId }));
  rig.normalizer.push(kernelBatch(rig.origin, kernels));
  rig.tell('progress', 6e9);
  expect(rig.series('gpu.kernel.launch.latency')).toEqual([[1, 5e9]]);
  expect(rig.series('gpu.records.skipped', 'gpu.record.skip_reason')).toEqual([['unpaired', 1]]);
});

describe('calls other than launches, in a process with ranges', () => {
  const burst = [call(CUDA_MALLOC, 1, 2, { RETURN_VALUE: 2 }), call(CUDA_LAUNCH_KERNEL, 3, 4)];
  const functionsIn = (rig, metric) => rig.series(metric, 'gpu.api.function');

  test.each([
    ['kernels', 'all', [], []],
    ['kernels', 'none', [], []],
    ['full', 'all', [['cudaMalloc', 2, 2]], [['cudaMalloc', 2]]],
  ])('at level %s, with spans %s, give %j', (level, spanBudget, durations, errors) => {
    const rig = detailRig({ spanBudget });
    // The first come before any sign of the range that turned them on.
    rig.push('RUNTIME', burst);
    rig.tell('progress', 0);
    rig.push('MARKER', [opening(1, 2, 'step')]);
    rig.normalizer.push(kernelBatch(rig.origin, [{ startNs: 5, correlationId: 1 }]));
    if (level === 'full') rig.push('CONCURRENT_KERNEL', [between(5, 5)]);
    rig.push('RUNTIME', burst);
    rig.tell('progress', 2e9);
    expect(functionsIn(rig, 'gpu.api.duration')).toEqual([
      ['cudaLaunchKernel', 2, 2],
      ...durations,
    ]);
    expect(functionsIn(rig, 'gpu.api.errors')).toEqual(errors);
  });

  test('count within a second if no operation tells the level', () => {
    const rig = detailRig();
    rig.push('MARKER', [opening(1, 0, 'step')]);
    rig.push('RUNTIME', burst);
    rig.tell('progress', 1.1e9);
    expect(functionsIn(rig, 'gpu.api.errors')).toEqual([['cudaMalloc', 1]]);
  });
});
