import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { apiFunctionName } from '@warpwatch/catalog';
import { detailRows } from '@warpwatch/records/testing';
import { startOtlpReceiver } from '@warpwatch/testing';
import { compile, eventsOf, python, trace } from './harness';

const hex = (number, digits) => number.toString(16).padStart(digits, '0');
const isKernel = (span) => span.attributes['gpu.operation'] === 'kernel';

async function traceToOtlp(t, command, flags = []) {
  const receiver = await startOtlpReceiver();
  t.after(() => receiver.close());
  const run = await trace(command, { flags: ['--otlp', receiver.url, ...flags] });
  const childrenOf = ({ traceId, spanId }) =>
    receiver.spans
      .filter((span) => span.traceId === traceId && span.parentSpanId === spanId)
      .sort((a, b) => Number(a.startNs - b.startNs));
  return { ...run, spans: receiver.spans, childrenOf };
}

async function callsOf(recording) {
  const events = await eventsOf(recording);
  return ['RUNTIME', 'DRIVER'].flatMap((api) =>
    detailRows(events, api).map((row) => ({ ...row, name: apiFunctionName(api, row.CBID) })),
  );
}

test('kernels appear under the request that launched them, though they ran later', async (t) => {
  const run = await traceToOtlp(t, python('serve.py'), ['--node', 'recorded']);
  const keep = process.env.WARPWATCH_TEST_KEEP;
  if (keep) copyFileSync(run.recording, join(keep, 'requests.wwr'));
  const treeOf = (parent) =>
    run.childrenOf(parent).map((span) => (isKernel(span) ? 'kernel' : [span.name, treeOf(span)]));
  const graphLaunch = ['graph launch', ['kernel', 'kernel', 'kernel']];

  for (const number of [1, 2, 3, 4]) {
    const request = { traceId: hex(number, 32), spanId: hex(number, 16) };
    assert.deepEqual(treeOf(request), [
      ['prefill', Array(number).fill('kernel')],
      ['decode', [graphLaunch, graphLaunch]],
    ]);
    const kernels = run.spans.filter((span) => span.traceId === request.traceId && isKernel(span));
    const { closedMs } = JSON.parse(run.stdout);
    assert.ok(kernels.every(({ startNs }) => Number(startNs / 1_000_000n) > closedMs));
  }
  assert.deepEqual(run.report.warnings, []);
});

test('launch calls follow the bursts of a job that launches without a break', async (t) => {
  const program = await compile('mixed_storm.cu');
  const { recording, gpu } = await trace([program, '6', 'ranges'], { flags: ['--budget', '5'] });
  const calls = await callsOf(recording);
  const launches = calls.filter(({ name }) => /LaunchKernel/.test(name)).length;
  const others = calls.filter(({ name }) => !/Launch|Memcpy|Memset/.test(name)).length;
  t.diagnostic(JSON.stringify({ kernels: gpu.kernels, launches, others, coverage: gpu.coverage }));
  assert.ok(gpu.coverage < 0.5);
  assert.ok(Math.abs(launches / gpu.kernels - 1) < 0.1);
  // A burst records every call until the others have been turned off again.
  assert.ok(others < launches / 20);
});

test('a server does not grow with its requests', async (t) => {
  const { stdout, recording } = await trace([await compile('many_requests.cu')]);
  const grownKib = Number(stdout);
  t.diagnostic(`grew by ${grownKib} KiB over 100,000 requests`);
  assert.ok(grownKib < 4096);
  const named = detailRows(await eventsOf(recording), 'MARKER').filter((row) => row.NAME);
  const numbers = named.map((row) => parseInt(String(row.TRACEPARENT).slice(3, 35), 16));
  assert.deepEqual(
    numbers.sort((a, b) => a - b),
    Array.from({ length: 160_000 }, (_, i) => i + 1),
  );
});
