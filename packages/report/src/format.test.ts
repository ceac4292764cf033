import { stripVTControlCharacters } from 'node:util';
import { kernelBatch, testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { builderOf, MS, NCCL, rankRun } from '../test/runs';
import { formatDuration, formatPercent, formatReport, ReportBuilder } from './index';
import { formatBytes } from './terminal/units';

function reportOn(name: string, job = 'train') {
  const builder = new ReportBuilder();
  const sink = builder.source('train.wwr');
  const origin = { process: testProcess({ job, rank: 0 }), gpu: testGpu(), baseNs: 10n ** 18n };
  const { process, gpu, baseNs } = origin;
  const grid = { gridX: 80, gridY: 1, gridZ: 1 };
  sink.push({ type: 'attach', process, atNs: baseNs });
  sink.push({ type: 'hold', process, gpu, atNs: baseNs });
  sink.push(
    kernelBatch(origin, [
      { name, startNs: 1e8, durationNs: 3e8, ...grid },
      { name, startNs: 4e8, durationNs: 2e8, ...grid },
      { name: 'ncclDevKernel_AllReduce_Sum_f32_RING_LL', startNs: 8e8, durationNs: 2e8, ...grid },
    ]),
  );
  sink.push(transferBatch('memcpy', origin, [{ durationNs: 1e8, sizeBytes: 2.4e9, direction: 1 }]));
  sink.push({ type: 'exit', process, atNs: baseNs + 10n ** 9n });
  builder.warn(`${job} ended in the middle of a frame`);
  return builder.build();
}

/** Five ranks against a baseline, with users' text wherever it can go. */
function jobReport(name = 'aten::mm', job = 'train') {
  const block = { blockX: 256, blockY: 1, blockZ: 1, registersPerThread: 128, correlationId: 1 };
  const runs = [0, 1, 2, 3, 4].map((rank) => {
    const run = rankRun(rank, { lateNs: rank === 0 ? 5 * MS : 0, process: { job } });
    const kernels = run.kernels.map((it) => (it.name === NCCL ? it : { ...it, ...block }));
    const host = [{ name, durationNs: MS }, { correlationId: 1 }];
    const notes = [undefined, { collective: { 'Collective name': `all_${job}` } }];
    return { ...run, kernels, host, notes, gpu: { ...run.gpu, architecture: '8.0' } };
  });
  const before = rankRun(0, { computeNs: 2 * MS, source: `${job}.old` });
  before.kernels.push({ name: `fused_${job}`, durationNs: MS });
  return builderOf(...runs).build(builderOf(before));
}

test.each([80, 120])('draws a job and its baseline in %i columns', (columns) => {
  expect(formatReport(jobReport(), { color: false, columns })).toMatchSnapshot();
});

test('draws a report', () => {
  expect(formatReport(reportOn('sgemm_128x64'), { color: false, columns: 80 }))
    .toMatchInlineSnapshot(`
   "GPU 0  Test GPU · job train · rank 0 · train.wwr
     80.0% busy, 56.0% SM-weighted over 1.00 s · 3 kernels, 1 copy, 0 memsets
     ███████████████████████████████████████▓▓▓▓▓▓▓▓▓▓▓▓▓▓▓▓▒▒▒▒▒▒▒▒░░░░░░░░░░░░░░░
     █ compute        500 ms  50.0%
     ▓ communication  200 ms  20.0%
     ▒ transfer       100 ms  10.0%
     ░ idle           200 ms  20.0%

     KERNEL                                CLASS       COUNT    MEAN   TOTAL  SHARE
     sgemm_128x64                          gemm            2  250 ms  500 ms  71.4%
     ncclDevKernel_AllReduce…_f32_RING_LL  collective      1  200 ms  200 ms  28.6%

     COLLECTIVE  COUNT  SIZE    MEAN   TOTAL
     allreduce       1     -  200 ms  200 ms
     Compute overlapped 0.0% of the 200 ms in which collectives ran.

     COPY            COUNT     SIZE   TOTAL       RATE
     host to device      1  2.40 GB  100 ms  24.0 GB/s

   warning: train ended in the middle of a frame
   "
  `);
});

test("a heading gives up a path's folders before its file's name", () => {
  const report = builderOf(rankRun(0, { source: `/${'long/'.repeat(20)}run/rank0.json` })).build();
  expect(formatReport(report, { color: false, columns: 60 }).split('\n')[0]).toBe(
    'GPU 0  Test GPU · job train · rank 0 · …/long/run/rank0.json',
  );
});

test('says so when nothing ran', () => {
  expect(formatReport(new ReportBuilder().build(), { color: true, columns: 80 })).toBe(
    'No GPU activity was recorded.\n',
  );
});

test('any name stays text, and fits the terminal', () => {
  const unit = fc.constantFrom(...'\x1b\x9b\r\n\x07\u202e[2J核x_');
  const text = (maxLength: number) => fc.string({ unit, maxLength, size: 'max' });
  fc.assert(
    fc.property(
      text(120),
      text(20),
      fc.integer({ min: 60, max: 120 }),
      fc.constantFrom(reportOn, jobReport),
      (name, job, columns, reportOf) => {
        const report = reportOf(name, job);
        const plain = formatReport(report, { color: false, columns });
        for (const line of plain.split('\n')) {
          expect(line).not.toMatch(/[\p{Cc}\p{Cf}]/u);
          expect(stringWidth(line)).toBeLessThanOrEqual(columns);
        }
        expect(stripVTControlCharacters(formatReport(report, { color: true, columns }))).toBe(
          plain,
        );
      },
    ),
    { numRuns: 40 },
  );
});

test('rounding carries into the next unit, and never claims all or nothing', () => {
  expect([0, 999, 9_996, 999_600, 119e9, 179.7e9, 7199e9].map(formatDuration)).toEqual([
    ...['0 ns', '999 ns', '10.0 µs', '1.00 ms', '119 s', '3 min 0 s', '2 h 0 min'],
  ]);
  expect([12, 1_500_000].map(formatBytes)).toEqual(['12 B', '1.50 MB']);
  expect([0, 1e-6, 0.3, 0.99999, 1, NaN, null].map(formatPercent)).toEqual([
    ...['0.0%', '<0.1%', '30.0%', '>99.9%', '100%', '-', '-'],
  ]);
});
