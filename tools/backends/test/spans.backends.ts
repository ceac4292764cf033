import { fakeGpu, fakeKernel } from '@warpwatch/testing';
import { MS, runTraced } from './command';
import { startCollector, startJaeger } from './servers';
import { treeUnder } from './span-tree';

const PROTOCOLS = ['http/protobuf', 'grpc'];

const sendTo = (backend, protocol, lines, env = {}) =>
  runTraced(['--otlp', backend.otlp[protocol]], [fakeGpu(), ...lines], {
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    ...env,
  });

test.each(PROTOCOLS)('a burst of 100,000 kernels arrives whole over %s', async (protocol) => {
  const [count, stepNs, durationNs] = [100_000, 10_000, 7_001];
  const jaeger = await startJaeger();
  await sendTo(await startCollector(jaeger), protocol, [
    `repeat ${count} ${stepNs} ${fakeKernel(0, durationNs)}`,
    `until ${count * stepNs}`,
  ]);

  const spans = await jaeger.spansOf('warpwatch');
  const kernels = spans.filter(({ name }) => name === 'kernel');
  expect(kernels.length).toBe(count);
  expect(new Set(spans.map(({ id }) => id)).size).toBe(spans.length);
  const slices = new Map(spans.filter(({ name }) => name === 'stream').map((it) => [it.id, it]));
  const isInPlace = ({ traceId, parentId, startNs, endNs }, index) => {
    const slice = slices.get(parentId);
    return (
      slice?.traceId === traceId &&
      slice.startNs <= startNs &&
      endNs <= slice.endNs &&
      Number(startNs - kernels[0].startNs) === index * stepNs &&
      Number(endNs - startNs) === durationNs
    );
  };
  expect(kernels.find((kernel, index) => !isInPlace(kernel, index))).toBeUndefined();
});

test("10,000 kernels with 4 KiB names pass the Collector's limit on a gRPC message", async () => {
  const [count, NAME] = [10_000, 'k'.repeat(4096)];
  const jaeger = await startJaeger();
  await sendTo(await startCollector(jaeger), 'grpc', [
    `repeat ${count} 10000 ${fakeKernel(0, 5000, { NAME })}`,
    `until ${count * 10_000}`,
  ]);
  const spans = await jaeger.spansOf('warpwatch');
  const whole = spans.filter(({ attributes }) => attributes['gpu.kernel.full_name'] === NAME);
  expect(new Set(whole.map(({ id }) => id)).size).toBe(count);
});

// Slices are cut at each second, so a stream's kernels start together: no cut can part them.
const TWO_STREAMS = [
  fakeKernel(0, 3 * MS, { NAME: '_Z5saxpyPf', STREAM_ID: 7 }),
  fakeKernel(0, MS, { NAME: 'gemm', STREAM_ID: 7 }),
  fakeKernel(4 * MS, 6 * MS, { NAME: 'softmax', STREAM_ID: 8 }),
  `until ${6 * MS}`,
];

test.each(PROTOCOLS)(
  "Jaeger has each stream's slice with its kernels, over %s",
  async (protocol) => {
    const jaeger = await startJaeger();
    await sendTo(jaeger, protocol, TWO_STREAMS, {
      OTEL_METRICS_EXPORTER: 'none',
      WARPWATCH_JOB: 'tráin "1"',
    });

    const spans = await jaeger.spansOf('warpwatch');
    expect(spans).toHaveLength(5);
    expect(treeUnder(spans, undefined)).toEqual({
      'stream 3 ms': { 'saxpy 3 ms': {}, 'gemm 1 ms': {} },
      'stream 2 ms': { 'softmax 2 ms': {} },
    });
    const saxpy = spans.find(({ name }) => name === 'saxpy');
    expect(await jaeger.trace(saxpy.traceId)).toHaveLength(3);
    expect(saxpy.attributes).toMatchObject({
      'gpu.operation': 'kernel',
      'gpu.kernel.grid.x': 100,
      'gpu.stream.id': 7,
      'gpu.job.name': 'tráin "1"',
      'hw.model': 'Fake GPU',
    });
  },
);

test("kernels join the application's own span, named by TRACEPARENT", async () => {
  const [traceId, spanId] = ['5a'.repeat(16), 'c3'.repeat(8)];
  const jaeger = await startJaeger();
  const collector = await startCollector(jaeger);
  const nowNs = BigInt(Date.now() * MS);
  const request = {
    traceId,
    spanId,
    name: 'request',
    startTimeUnixNano: `${nowNs}`,
    endTimeUnixNano: `${nowNs + BigInt(9000 * MS)}`,
  };
  const posted = await fetch(`${collector.otlp['http/protobuf']}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [request] }] }] }),
  });
  expect(posted.status).toBe(200);
  await sendTo(collector, 'http/protobuf', TWO_STREAMS, {
    TRACEPARENT: `00-${traceId}-${spanId}-01`,
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
  });

  const spans = await jaeger.trace(traceId);
  expect(spans).toHaveLength(4);
  expect(treeUnder(spans, undefined)).toEqual({
    'request 9000 ms': { 'saxpy 3 ms': {}, 'gemm 1 ms': {}, 'softmax 2 ms': {} },
  });
});
