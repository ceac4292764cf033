// The built command against a backend that is dead, hung or busy. These tests sit out its real
// deadlines, which is too slow for `npm test`.
import { join } from 'node:path';
import {
  eventually,
  fakeGpu,
  fakeKernel,
  freePorts,
  ROOT,
  startOtlpReceiver,
} from '@warpwatch/testing';
import { runTraced, startWarpwatch } from './command';
import { scratchFile } from './servers';

const RECORDING = join(ROOT, 'dist/recordings/training.wwr');
const replayTo = (url, flags = [], env = {}) =>
  startWarpwatch(['replay', '--otlp', url, ...flags, RECORDING], { env }).ended;

const receivers = [];
afterEach(() => Promise.all(receivers.splice(0).map((receiver) => receiver.close())));
async function backend(fault) {
  receivers.push(await startOtlpReceiver({ fault }));
  return receivers.at(-1);
}
const never = () => new Promise(() => undefined);

test('replay gives up after 30 s without progress, exits 1 and names the endpoint', async () => {
  const dead = `http://127.0.0.1:${(await freePorts(1))[0]}`;
  const cases = [
    [dead],
    [dead, [], { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }],
    [dead, ['--spans', 'none']],
    [(await backend(never)).url],
    [(await backend(() => ({ status: 429, headers: { 'retry-after': '600' } }))).url],
  ];
  const beganMs = performance.now();
  const check = async ([url, flags, env]) => {
    const { status, stderr } = await replayTo(url, flags, env);
    expect(performance.now() - beganMs).toBeGreaterThan(30_000);
    expect(status).toBe(1);
    expect(stderr.trim().split('\n').at(-1)).toMatch(
      new RegExp(`^warpwatch: could not deliver .* to ${url}`),
    );
  };
  await Promise.all(cases.map(check));
});

test('replay waits for a busy backend, and drops nothing', async () => {
  let busyUntilMs;
  const busy = await backend(() => {
    busyUntilMs ??= performance.now() + 3000;
    if (performance.now() < busyUntilMs) return { status: 503, headers: { 'retry-after': '1' } };
  });
  const healthy = await backend();
  const results = await Promise.all([busy, healthy].map(({ url }) => replayTo(url)));
  expect(results).toMatchObject([{ status: 0 }, { status: 0 }]);
  const idsAt = ({ spans }) => spans.map(({ traceId, spanId }) => traceId + spanId).sort();
  expect(healthy.spans.length).toBeGreaterThan(10_000);
  expect(idsAt(busy)).toEqual(idsAt(healthy));
});

test('with a hung backend the ledger and /metrics go on, and shutdown counts the loss', async () => {
  const [count, stepNs, durationNs] = [100_000, 10_000, 7_000];
  const { url: otlpUrl } = await backend(never);
  const socket = ['--socket', scratchFile('agent.sock')];
  const everything = ['--spans', 'all', '--budget', 'off', '--otlp', otlpUrl];
  const agent = startWarpwatch(['agent', ...socket, '--listen', '127.0.0.1:0', ...everything]);
  const [, url] = await agent.printed(/"url":"(.*?)"/);
  await runTraced(socket, [
    fakeGpu(),
    `repeat ${count} ${stepNs} ${fakeKernel(0, durationNs)}`,
    `until ${count * stepNs}`,
  ]);

  const scraped = async (series) => {
    const text = await (await fetch(`${url}/metrics`)).text();
    return Number(new RegExp(`^${series}.* (\\S+)$`, 'm').exec(text)?.[1]);
  };
  const computeSeconds = (count * durationNs) / 1e9;
  await eventually(
    async () => (await scraped('gpu_time_seconds_total.*"compute"')) === computeSeconds,
  );
  expect(await scraped('gpu_kernel_launches_total')).toBe(count);
  const spans = await scraped('warpwatch_spans_total.*"otlp".*"in"');
  expect(spans).toBeGreaterThan(count);
  expect(await scraped('warpwatch_spans_queued.*"otlp"')).toBe(spans);

  agent.child.kill('SIGTERM');
  expect(await agent.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`could not deliver ${spans} spans to ${otlpUrl}`),
  });
});
