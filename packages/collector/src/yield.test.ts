import { dirname, join } from 'node:path';
import { FAKE_APP, fakeGpu, fakeKernel } from '@warpwatch/testing';
import { MS, rowsOf, traceScript } from '../test/harness';

const load = (name) => `load ${join(dirname(FAKE_APP), name)}`;
const kernelAt = (atMs, NAME) => [
  `until ${atMs * MS}`,
  fakeKernel(atMs * MS, atMs * MS + 5, { NAME }),
];

function reasonAt(run, atMs) {
  const atNs = run.originNs + BigInt(atMs * MS);
  return run.ofType('gap').find((gap) => gap.atNs <= atNs && atNs < gap.endNs)?.reason;
}

test.each(['libfake_profiler.so', 'libproton.so', 'xla_cuda_plugin.so'])(
  '%s gets all its kernels, twice, and we trace before and after each turn',
  async (name) => {
    const turn = (atMs) => [
      ...kernelAt(atMs, 'ours'),
      `until ${(atMs + 5) * MS}`,
      'profile',
      ...[10, 150, 300].flatMap((afterMs) => kernelAt(atMs + afterMs, 'theirs')),
      `until ${(atMs + 305) * MS}`,
      'unprofile',
    ];
    const run = await traceScript([
      ...[fakeGpu(), load(name), ...turn(600), ...turn(2100)],
      ...[...kernelAt(3600, 'ours'), `until ${3605 * MS}`],
    ]);
    expect(run.result).toMatchObject({ status: 0, stderr: '' });
    expect(run.result.stdout.match(/profiled \d+/g)).toEqual(['profiled 3', 'profiled 3']);
    expect(rowsOf(run).map((row) => [row.name, row.startNs / MS])).toEqual(
      [600, 2100, 3600].map((atMs) => ['ours', atMs]),
    );
    expect([500, 750, 2100, 2250].map((atMs) => reasonAt(run, atMs))).toEqual([
      undefined,
      'yielded',
      undefined,
      'yielded',
    ]);
  },
);

describe('when our thread hangs in CUPTI for longer than a profiler waits', () => {
  let run;
  // The hang lasts from about 0.5 s to 3.6 s, and the profiler stops waiting at about 2.6 s.
  beforeAll(async () => {
    run = await traceScript([
      ...[fakeGpu(), load('libfake_profiler.so'), ...kernelAt(300, 'ours'), `until ${500 * MS}`],
      ...[`hang ${3100 * MS}`, 'profile', ...kernelAt(3200, 'theirs'), ...kernelAt(4100, 'theirs')],
      ...[`until ${4105 * MS}`, 'unprofile', ...kernelAt(5200, 'ours'), `until ${5205 * MS}`],
    ]);
  });

  test('the profiler gets all its kernels, and we trace again after it', () => {
    expect(run.result).toMatchObject({ status: 0, stderr: '' });
    expect(run.result.stdout).toMatch(/profiled 2\n$/);
    expect(rowsOf(run).map((row) => [row.name, row.startNs / MS])).toEqual([
      ['ours', 300],
      ['ours', 5200],
    ]);
    expect(reasonAt(run, 4100)).toBe('yielded');
  });

  test('the gap reaches back to when the profiler took over', () => {
    expect(reasonAt(run, 3200)).toBe('yielded');
  });
});

test('at standby a profiler works as if we were not there', async () => {
  const script = [
    load('libfake_profiler.so'),
    ...kernelAt(300, 'none'),
    'profile',
    ...kernelAt(310, 'theirs'),
    'unprofile',
  ];
  const run = await traceScript(script, { WARPWATCH_LEVEL: 'standby' });
  expect([run.result.stdout.endsWith('profiled 1\n'), run.delivered()]).toEqual([true, 0]);
});
