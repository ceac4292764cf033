import { join } from 'node:path';
import { fakeGpu, fakeKernel, fakeRecord, ROOT } from '@warpwatch/testing';
import { MS, runTraced, startWarpwatch } from './command';
import { startCollector, startJaeger } from './servers';
import { treeUnder } from './span-tree';

const [TRACE_ID, REQUEST_ID] = ['5a'.repeat(16), 'c3'.repeat(8)];
const [CUDA_LAUNCH_KERNEL, CUDA_GRAPH_LAUNCH] = [211, 311];
const [START, END] = [2, 4];

const range = (ID, NAME, startMs, endMs) => [
  fakeRecord('MARKER', { FLAGS: START, ID, NAME, TIMESTAMP: { atNs: startMs * MS }, THREAD_ID: 9 }),
  fakeRecord('MARKER', { FLAGS: END, ID, TIMESTAMP: { atNs: endMs * MS }, THREAD_ID: 9 }),
];
const call = (CBID, CORRELATION_ID, atMs, THREAD_ID = 9) =>
  fakeRecord('RUNTIME', {
    ...{ CBID, CORRELATION_ID, THREAD_ID },
    ...{ START: { atNs: atMs * MS }, END: { atNs: atMs * MS + 5000 } },
  });
const kernel = (NAME, CORRELATION_ID, startMs, endMs, GRAPH_ID = 0) =>
  fakeKernel(startMs * MS, endMs * MS, { NAME, CORRELATION_ID, GRAPH_ID });

/** Every kernel runs after the request's range has closed. */
const SERVER = [
  ...[fakeGpu(), 'nvtx', 'range turns launch records on'],
  ...range(101, `traceparent=00-${TRACE_ID}-${REQUEST_ID}-01`, 1, 10),
  ...range(102, 'generate', 2, 9),
  call(CUDA_LAUNCH_KERNEL, 1, 3),
  ...range(103, 'decode', 4, 8),
  call(CUDA_GRAPH_LAUNCH, 2, 5),
  call(CUDA_LAUNCH_KERNEL, 3, 6, 10),
  kernel('embed', 1, 20, 21),
  kernel('attention', 2, 21, 23, 7),
  kernel('gemm', 2, 24, 27, 7),
  kernel('of_another_thread', 3, 27, 28),
  `until ${28 * MS}`,
];

test.each(['all', '1'])(
  'Jaeger has request > range > range > graph launch > kernels, at --spans %s',
  async (budget) => {
    const jaeger = await startJaeger();
    const url = (await startCollector(jaeger)).otlp['http/protobuf'];
    const nowNs = BigInt(Date.now() * MS);
    const request = {
      ...{ traceId: TRACE_ID, spanId: REQUEST_ID, name: 'request' },
      ...{ startTimeUnixNano: `${nowNs}`, endTimeUnixNano: `${nowNs + BigInt(9000 * MS)}` },
    };
    const posted = await fetch(`${url}/v1/traces`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [request] }] }] }),
    });
    expect(posted.status).toBe(200);
    await runTraced(['--otlp', url, '--spans', budget], SERVER);

    const spans = await jaeger.trace(TRACE_ID);
    expect(spans).toHaveLength(7);
    expect(treeUnder(spans, undefined)).toEqual({
      'request 9000 ms': {
        'generate 7 ms': {
          'embed 1 ms': {},
          'decode 4 ms': { 'graph launch 6 ms': { 'attention 2 ms': {}, 'gemm 3 ms': {} } },
        },
      },
    });
  },
);

test("Jaeger has each request's kernels, from serve.py's recording on an H200", async () => {
  const jaeger = await startJaeger();
  const url = (await startCollector(jaeger)).otlp['http/protobuf'];
  const recording = join(ROOT, 'apps/cli/fixtures/h200-requests.wwr');
  expect((await startWarpwatch(['replay', '--otlp', url, recording]).ended).status).toBe(0);

  const graphLaunch = ['graph launch', [['add'], ['add'], ['add']]];
  for (const number of [1, 2, 3, 4]) {
    const spans = await jaeger.trace(String(number).padStart(32, '0'));
    spans.sort((a, b) => Number(a.startNs - b.startNs));
    const under = (parentId) =>
      spans
        .filter((span) => span.parentId === parentId)
        .map(({ id, name }) => /neg|add/.exec(name)?.slice(0, 1) ?? [name, under(id)]);
    expect(under(String(number).padStart(16, '0'))).toEqual([
      ['prefill', Array(number).fill(['neg'])],
      ['decode', [graphLaunch, graphLaunch]],
    ]);
  }
});
