import { describeKernel } from '@warpwatch/kernels';
import {
  detailBatch,
  kernelBatch,
  testGpu,
  testProcess,
  transferBatch,
} from '@warpwatch/records/testing';
import { startTelemetry } from '@warpwatch/telemetry';
import { allowOtlpHttpInJest, startOtlpReceiver } from '@warpwatch/testing';
import { BASE_NS, isOperation } from '../test/spans';
import { Normalizer } from './normalizer';

allowOtlpHttpInJest();

async function deliver(events, spanBudget = 'all') {
  const receiver = await startOtlpReceiver();
  try {
    const sources = [];
    const names = { node: 'agent', cluster: 'lab', serviceVersion: '1' };
    const onWarning = jest.fn();
    const telemetry = await startTelemetry({ otlpUrl: receiver.url, ...names, sources, onWarning });
    const normalizer = new Normalizer({ spans: telemetry.spans, spanBudget });
    sources.push(normalizer);
    for (const event of events) {
      normalizer.push(event);
      await telemetry.whenReady();
    }
    normalizer.flush();
    await telemetry.shutdown(Infinity);
    expect(onWarning).not.toHaveBeenCalled();
    return receiver;
  } finally {
    await receiver.close();
  }
}

const process = testProcess({ pid: 42, rank: 0 });
const origin = { process, gpu: testGpu({ device: 3 }), baseNs: BASE_NS };
const WORKLOAD = {
  'host.name': 'node-a',
  'hw.id': 'GPU-test-3',
  'hw.model': 'Test GPU',
  'gpu.index': 3,
  'process.pid': 42,
  'process.executable.name': 'python',
  'gpu.job.name': 'train',
  'gpu.job.rank': 0,
};
const NAME = '_Z5saxpyifPfS_';
const EVENTS = [
  kernelBatch(origin, [
    {
      name: NAME,
      ...{ startNs: 11, durationNs: 2001, streamId: 7, graphId: 2, correlationId: 9 },
      ...{ gridX: 1000, gridY: 2, gridZ: 3, blockX: 256, blockY: 4, blockZ: 1 },
      ...{ registersPerThread: 32, dynamicSharedBytes: 4096 },
    },
  ]),
  transferBatch('memcpy', origin, [
    { startNs: 5, durationNs: 3, streamId: 7, sizeBytes: 2 ** 33, direction: 1 },
  ]),
  transferBatch('memset', origin, [{ startNs: 6, durationNs: 1, streamId: 7, sizeBytes: 64 }]),
  { type: 'exit', process, atNs: BASE_NS + 5000n },
];

test('a kernel, a copy and a memset arrive as spans under their stream, and as metrics', async () => {
  const { spans, metrics } = await deliver(EVENTS);
  const stream = { ...WORKLOAD, 'gpu.stream.id': 7 };
  const seen = spans.map((s) => [s.name, s.startNs - BASE_NS, s.endNs - BASE_NS, s.attributes]);
  expect(seen).toEqual([
    [
      'saxpy',
      11n,
      2012n,
      {
        ...stream,
        'gpu.operation': 'kernel',
        'gpu.kernel.name': 'saxpy',
        'gpu.kernel.full_name': 'saxpy(int, float, float*, float*)',
        'gpu.kernel.class': describeKernel(NAME).kernelClass,
        'gpu.kernel.grid.x': 1000,
        'gpu.kernel.grid.y': 2,
        'gpu.kernel.grid.z': 3,
        'gpu.kernel.block.x': 256,
        'gpu.kernel.block.y': 4,
        'gpu.kernel.block.z': 1,
        'gpu.kernel.registers_per_thread': 32,
        'gpu.kernel.shared_memory.static': 0,
        'gpu.kernel.shared_memory.dynamic': 4096,
        'gpu.graph.id': 2,
        'gpu.correlation.id': 9,
      },
    ],
    [
      'memcpy host_to_device',
      5n,
      8n,
      {
        ...stream,
        'gpu.operation': 'memcpy',
        'gpu.transfer.direction': 'host_to_device',
        'gpu.transfer.bytes': 2 ** 33,
      },
    ],
    ['memset', 6n, 7n, { ...stream, 'gpu.operation': 'memset', 'gpu.transfer.bytes': 64 }],
    ['graph launch', 11n, 2012n, { ...WORKLOAD, 'gpu.graph.id': 2, 'gpu.correlation.id': 9 }],
    ['stream', 5n, 2012n, stream],
  ]);
  const [graph, root] = spans.slice(3).map((s) => s.spanId);
  expect(spans.map((s) => s.parentSpanId)).toEqual([graph, root, root, root, '']);
  expect(new Set(spans.map((s) => s.traceId)).size).toBe(1);

  // The process ended before the only export.
  const ofOperations = metrics.filter(({ name }) => name.startsWith('gpu.'));
  expect(ofOperations.map((m) => [m.name, m.attributes['gpu.operation'], m.value])).toEqual([
    ['gpu.kernel.duration', undefined, 2001e-9],
    ['gpu.kernel.launches', undefined, 1],
    ['gpu.transfer.duration', 'memcpy', 3e-9],
    ['gpu.transfer.duration', 'memset', 1e-9],
    ['gpu.transfer.bytes', 'memcpy', 2 ** 33],
    ['gpu.transfer.bytes', 'memset', 64],
    ['gpu.transfer.bandwidth', 'memcpy', 2 ** 33 / 3e-9],
    ['gpu.transfer.bandwidth', 'memset', 64 / 1e-9],
  ]);
  for (const { attributes } of ofOperations) expect(attributes).toMatchObject(WORKLOAD);
});

test('what is unknown is left out', async () => {
  const bare = {
    process: testProcess({ pid: null, executable: '' }),
    gpu: testGpu({ uuid: null, model: null }),
    baseNs: BASE_NS,
  };
  const { spans } = await deliver([kernelBatch(bare, [{}]), transferBatch('memcpy', bare, [{}])]);
  const always = ['gpu.index', 'gpu.job.name', 'gpu.operation', 'gpu.stream.id', 'host.name'];
  expect(spans.filter(isOperation).map((span) => Object.keys(span.attributes).sort())).toEqual([
    [...always, 'gpu.kernel.class', 'gpu.kernel.full_name', 'gpu.kernel.name'].sort(),
    always,
  ]);
});

test('a failed call arrives with the error status, and without what does not apply', async () => {
  const times = { START: { atNs: 1 }, END: { atNs: 4 } };
  const wait = { TYPE: 4, ...times, CONTEXT_ID: 1, STREAM_ID: 0xffff_ffff, RETURN_VALUE: 700 };
  const { spans } = await deliver([detailBatch('SYNCHRONIZATION', origin, [wait])]);
  expect(spans.map(({ name, error, attributes }) => [name, error, attributes])).toEqual([
    [
      'sync context_synchronize',
      'CUDA_ERROR_ILLEGAL_ADDRESS',
      {
        ...WORKLOAD,
        'gpu.record.kind': 'synchronization',
        'gpu.sync.type': 'context_synchronize',
        'gpu.context.id': 1,
        'gpu.api.result': 700,
        'error.type': 'CUDA_ERROR_ILLEGAL_ADDRESS',
      },
    ],
    ['process', null, expect.objectContaining({ 'process.pid': 42 })],
  ]);
});

test('with no spans, the metrics still arrive', async () => {
  const { spans, metrics } = await deliver(EVENTS, 'none');
  expect(spans).toEqual([]);
  expect(metrics.find(({ name }) => name === 'gpu.kernel.duration').histogram.count).toBe(1);
});

test('the largest batch loses nothing, even with a slice for each row', async () => {
  const rows = Array.from({ length: 65_536 }, (_, i) => ({ startNs: i * 1e9 }));
  const { spans } = await deliver([kernelBatch(origin, rows)]);
  expect(spans.filter(isOperation)).toHaveLength(65_536);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(2 * 65_536);
});

test('a budget that is not a count is refused', () => {
  for (const spanBudget of [-1, 0.5, NaN]) {
    expect(() => new Normalizer({ spans: null, spanBudget })).toThrow(/must be a whole number/);
  }
});
