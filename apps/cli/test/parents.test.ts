// The tree of spans, from the fake CUPTI through a recording and `replay` to a receiver.
import { join } from 'node:path';
import {
  FAKE_APP,
  fakeGpu,
  fakeKernel,
  fakeRecord,
  fakeScript,
  startOtlpReceiver,
} from '@warpwatch/testing';
import { MS, reportOf, scratchFile, shipped, warpwatch } from './harness';
import { startSpanSkimmer } from './span-skimmer';

const [CUDA_LAUNCH_KERNEL, START, END] = [211, 2, 4];
const REQUEST = 'c3'.repeat(8);

const replayed = async (...args) => replayedTo(await startOtlpReceiver(), ...args);

async function replayedTo(receiver, ...args) {
  const result = await warpwatch(['replay', '--otlp', receiver.url, ...args]);
  await receiver.close();
  expect(result.status).toBe(0);
  return receiver.spans;
}

function pathsIn(spans) {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const pathTo = (id) => {
    const span = byId.get(id);
    return span ? [...pathTo(span.parentSpanId), span.name] : [id].filter(Boolean);
  };
  return spans.map(({ spanId }) => pathTo(spanId).join(' > ')).sort();
}

const marker = (FLAGS, ID, atNs, fields = {}) =>
  fakeRecord('MARKER', { FLAGS, ID, TIMESTAMP: { atNs }, THREAD_ID: 9, ...fields });

/** A request with one range, whose kernel runs long after both have closed. */
const request = (id, flags, NAME) => [
  fakeKernel(5 * MS + id, 6 * MS, { NAME, CORRELATION_ID: id }),
  fakeRecord('RUNTIME', {
    ...{ CBID: CUDA_LAUNCH_KERNEL, THREAD_ID: 9, CORRELATION_ID: id },
    ...{ START: { atNs: id + 2 }, END: { atNs: id + 3 } },
  }),
  marker(START, id, id, { NAME: `traceparent=00-${`${id}`.repeat(16)}-${REQUEST}-${flags}` }),
  marker(START, id + 1, id + 1, { NAME: 'step' }),
  marker(END, id + 1, id + 4),
  marker(END, id, id + 5),
];

test('kernels go under their request, with the same ids each time, if it is sampled', async () => {
  const recording = scratchFile('requests.wwr');
  const input = fakeScript(
    ...[fakeGpu(), 'nvtx', 'range turns launch records on'],
    ...[...request(10, '01', 'wanted'), ...request(20, '00', 'unwanted'), `until ${6 * MS}`],
  );
  expect((await warpwatch(['run', '--record', recording, '--', FAKE_APP], { input })).status).toBe(
    0,
  );

  const spans = await replayed('--spans', '1', recording);
  expect(pathsIn(spans)).toEqual([`${REQUEST} > step`, `${REQUEST} > step > wanted`]);
  expect(spans.map(({ traceId }) => traceId)).toEqual(Array(2).fill('10'.repeat(16)));
  const idsOf = (all) => all.map((span) => span.traceId + span.spanId);
  expect(idsOf(await replayed('--spans', '1', recording))).toEqual(idsOf(spans));
  expect(pathsIn(await replayed(recording))).toContain(`${REQUEST} > step > unwanted`);
});

test("a real H200's calls and marks are in the ranges that its program opened", async () => {
  const paths = pathsIn(await replayed(join(__dirname, '../fixtures/h200-kinds.wwr')));
  expect(paths).toEqual(
    expect.arrayContaining([
      'outer > inner > shaped',
      'outer > inner > cudaLaunchKernel',
      'outer > launched',
    ]),
  );
});

test("each of a real job's graph launches is one span, and no kernel", async () => {
  const recording = shipped('graph-decoding.wwr');
  const keys = { operation: 'gpu.operation', launch: 'gpu.correlation.id', graph: 'gpu.graph.id' };
  const [spans, { gpus }] = await Promise.all([
    replayedTo(await startSpanSkimmer(keys), recording),
    reportOf(recording),
  ]);
  const kernels = spans.filter(({ operation }) => operation === 'kernel');
  expect(kernels).toHaveLength(gpus[0].kernels);

  const launches = spans.filter(({ name }) => name === 'graph launch');
  const idByLaunch = new Map(launches.map((span) => [span.launch, span.spanId]));
  const nodes = kernels.filter(({ graph }) => graph !== undefined);
  expect([nodes.length > 0, idByLaunch.size]).toEqual([true, launches.length]);
  expect(nodes.find((it) => it.parentSpanId !== idByLaunch.get(it.launch))).toBeUndefined();
}, 60_000);
