import { between, detailRig } from '../../test/details';
import { BASE_NS, isOperation } from '../../test/spans';
import {
  ancestryIn,
  batchOf,
  closing,
  launch,
  opening,
  requestName,
  tally,
  traceparent,
} from '../../test/trees';

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

function treeRig(options = {}) {
  const rig = detailRig(options);
  const kernels = (rows) => rig.normalizer.push(batchOf('kernel', rig.origin, rows));
  return {
    ...rig,
    kernels,
    /** A kernel and its launch at each instant, which is their correlation id too. */
    work(instants, fields = {}) {
      kernels(instants.map((ns) => ({ startNs: ns, correlationId: ns, ...fields })));
      rig.push(
        'RUNTIME',
        instants.map((ns) => launch(ns, ns)),
      );
    },
    /** Ends the process, and counts its operations by their ancestors. */
    paths() {
      rig.tell('exit', 1e12);
      const ancestors = ancestryIn(rig.spans);
      return tally(rig.spans.filter(isOperation).map((span) => ancestors(span).join(' < ')));
    },
    fallbacks: () =>
      Object.fromEntries(rig.series('gpu.span.fallbacks', 'gpu.span.fallback_reason')),
    largestTrace: () => Math.max(...Object.values(tally(rig.spans.map((span) => span.traceId)))),
  };
}

describe('a trace stays small', () => {
  test('under TRACEPARENT, the rest go to slices', () => {
    const rig = treeRig({ traceparent: traceparent(1) });
    rig.kernels(times(12_000, (startNs) => ({ startNs })));
    expect(rig.paths()).toEqual({ 'request 1': 10_000, stream: 2000 });
    expect(rig.fallbacks()).toEqual({ trace_full: 2000 });
  });

  test('under a long range, later steps become traces that name it', () => {
    const rig = treeRig();
    rig.push('MARKER', [opening(1, 0, 'epoch')]);
    for (let step = 1; step <= 30; step++) {
      const ns = step * 1000;
      rig.push('MARKER', [opening(step + 1, ns, 'step'), closing(step + 1, ns + 999)]);
      rig.work(times(999, (i) => ns + i));
      rig.tell('progress', ns + 1000);
    }
    rig.push('MARKER', [closing(1, 1e6)]);
    expect(rig.paths()).toEqual({ 'step < epoch': 8 * 999, step: 22 * 999 });
    const [epoch, last] = ['epoch', 'step'].map((it) =>
      rig.spans.findLast(({ name }) => name === it),
    );
    expect(last.attributes['gpu.outer.trace_id']).toBe(epoch.traceId);
  });

  test('a request that is named again and again is one trace', () => {
    const rig = treeRig();
    rig.push(
      'MARKER',
      times(120, (i) => [opening(i, i * 100, requestName(1)), closing(i, i * 100 + 100)]).flat(),
    );
    rig.work(times(11_000, (i) => i + 1));
    expect(rig.paths()).toEqual({ 'request 1': 10_000, stream: 1000 });
  });

  test('a huge graph continues under another launch span', () => {
    const rig = treeRig();
    rig.kernels(times(15_000, (startNs) => ({ startNs, correlationId: 1, graphId: 1 })));
    expect(rig.paths()).toEqual({ 'graph launch < stream': 15_000 });
    expect([rig.spans.length, rig.largestTrace()]).toEqual([15_004, 10_000]);
  });
});

describe('lost records', () => {
  test('an operation without its launch falls back, and is counted once ranges are in use', () => {
    const rig = treeRig();
    rig.push('MARKER', [opening(1, 10, 'step'), closing(1, 20)]);
    rig.kernels([5, 15].map((ns) => ({ startNs: ns, correlationId: ns })));
    expect(rig.paths()).toEqual({ stream: 2 });
    expect(rig.fallbacks()).toEqual({ launch_lost: 1 });
  });

  test.each([
    ['details_dropped', 20, { lost: 1, stream: 1, whole: 1, later: 1 }, { range_lost: 2 }],
    ['yielded', 50, { lost: 1, stream: 1, whole: 1, later: 1 }, { range_lost: 2 }],
    ['sampled', 50, { lost: 2, whole: 1, 'later < lost': 1 }, {}],
  ])('after a %s gap, a range with no end may have closed', (reason, endNs, paths, fallbacks) => {
    const rig = treeRig();
    rig.push('MARKER', [opening(1, 1, 'lost'), opening(2, 1, 'whole', 8)]);
    rig.work([10]);
    rig.tell('progress', 20);
    rig.tell('gap', 20, { reason, endNs: BASE_NS + BigInt(endNs) });
    rig.tell('progress', 55);
    rig.work([60]);
    rig.push('RUNTIME', [launch(61, 61, 8)]);
    rig.kernels([{ startNs: 61, correlationId: 61 }]);
    rig.push('MARKER', [closing(2, 65), opening(3, 70, 'later'), closing(3, 80)]);
    rig.work([75]);
    expect(rig.paths()).toEqual(paths);
    expect(rig.fallbacks()).toEqual(fallbacks);
  });

  test('a kernel finds its range 8,000 ranges later, and is counted when it is forgotten', () => {
    const rig = treeRig();
    rig.push('RUNTIME', [launch(1, 10), launch(2, 120_010), launch(3, 15, 8)]);
    rig.push('MARKER', [opening(1e6, 0, 'open all along', 8)]);
    for (let part = 0; part < 20; part++) {
      const ids = times(1000, (i) => part * 1000 + i + 1);
      rig.push(
        'MARKER',
        ids.flatMap((id) => [opening(id, id * 10, 'op'), closing(id, id * 10 + 5)]),
      );
      rig.tell('progress', ids.at(-1) * 10 + 9);
    }
    rig.kernels([1, 2, 3].map((correlationId) => ({ startNs: 1e6, correlationId })));
    expect(rig.paths()).toEqual({ stream: 1, op: 1, 'open all along': 1 });
    expect(rig.fallbacks()).toEqual({ range_lost: 1 });
  });

  test('65,536 launches are remembered, however many other calls took ids', () => {
    const rig = treeRig();
    rig.push('MARKER', [opening(1, 0, 'step')]);
    rig.kernels([{ startNs: 0, correlationId: 1 }]);
    rig.push(
      'RUNTIME',
      times(140_000, (i) => launch(1 + i * 1024, i)),
    );
    rig.kernels([{ startNs: 1e6, correlationId: 1 + (140_000 - 65_536) * 1024 }]);
    expect(rig.paths()).toEqual({ stream: 1, step: 1 });
  });

  test('ranges nest 64 deep, and those past the limit on open ones are still sent', () => {
    const rig = treeRig();
    rig.push(
      'MARKER',
      times(65, (i) => opening(i + 1, i, 'deep')),
    );
    rig.work([63, 64]);
    rig.tell('progress', 100);
    rig.push(
      'MARKER',
      times(17_000, (i) => opening(i + 100, 100, 'leak', 8)),
    );
    expect(rig.spans.filter(({ name }) => name === 'deep')).toHaveLength(65);
    expect(rig.paths()).toEqual({ [times(64, () => 'deep').join(' < ')]: 1, deep: 1 });
  });
});

describe('the budget', () => {
  test('it admits requests whole until they have taken 10,000 of a second', () => {
    const rig = treeRig({ spanBudget: 5 });
    for (let number = 1; number <= 5; number++) {
      const ns = number * 4000;
      rig.push('MARKER', [opening(number, ns, requestName(number)), closing(number, ns + 4000)]);
      rig.work(times(4000, (i) => ns + i));
    }
    expect(rig.paths()).toEqual({
      ...{ 'request 1': 4000, 'request 2': 4000, 'request 3': 4000 },
      'request 4': 5,
    });
  });

  test('requests that were admitted together end at 20,000 a second', () => {
    const rig = treeRig({ spanBudget: 1 });
    const threads = [1, 2, 3];
    rig.push(
      'MARKER',
      threads.map((id) => opening(id, 0, requestName(id), id)),
    );
    rig.push(
      'RUNTIME',
      threads.map((id) => launch(id, 1, id)),
    );
    rig.kernels(times(27_000, (i) => ({ startNs: i + 1, correlationId: 1 + (i % 3) })));
    expect(rig.paths()).toEqual({ 'request 1': 6667, 'request 2': 6667, 'request 3': 6667 });
  });

  test.each([
    [100, {}, [[3]]],
    ['all', { 'request 1': 3 }, []],
  ])('at %s, an unsampled TRACEPARENT gives %j, and metrics all', (spanBudget, paths, dropped) => {
    const rig = treeRig({ spanBudget, traceparent: traceparent(1, false) });
    rig.kernels([{}, {}, {}]);
    expect(rig.paths()).toEqual(paths);
    expect(rig.series('gpu.kernel.duration')).toEqual([[3, 0]]);
    const reasons = rig.series('warpwatch.spans', 'warpwatch.reason');
    expect(reasons.flatMap(([reason, n]) => (reason === 'unsampled' ? [[n]] : []))).toEqual(
      dropped,
    );
  });
});

test.each([
  ['kernels', []],
  ['full', [['cudaLaunchKernel', 'step', 'request 1']]],
])('at level %s, launch calls give the spans %j', (level, expected) => {
  const rig = treeRig();
  rig.push('RUNTIME', [launch(1, 5)]);
  rig.kernels([{ startNs: 6, correlationId: 1 }]);
  if (level === 'full') rig.push('CONCURRENT_KERNEL', [between(6, 6)]);
  rig.push('MARKER', [
    opening(1, 1, requestName(1)),
    opening(2, 2, 'step'),
    closing(2, 8),
    closing(1, 9),
  ]);
  expect(rig.paths()).toEqual({ 'step < request 1': 1 });
  const calls = rig.spans.filter(({ attributes }) => 'gpu.api.function' in attributes);
  expect(calls.map((span) => [span.name, ...ancestryIn(rig.spans)(span)])).toEqual(expected);
  expect(rig.series('gpu.nvtx.range.duration', 'gpu.nvtx.name')).toEqual([
    ['traceparent', 1, 8],
    ['step', 1, 6],
  ]);
});
