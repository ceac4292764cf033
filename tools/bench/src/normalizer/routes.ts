import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '@warpwatch/testing';
import { median, type Figure } from '../benchmark';
import { divideCores } from '../overhead/machine';
import { Receiver } from './receiver';
import { RECORDINGS_FOLDER, type Workshop } from '../workshop';

const ESBUILD = join(ROOT, 'node_modules/.bin/esbuild');
/** Fewer full collections, for both sides. */
const HEAP_FLAG = '--heap-growing-percent=50';
const LIMIT_SECONDS = 900;

export interface RoutesPlan {
  readonly otlpUrl: string;
  readonly recordingsFolder: string;
  readonly tileSeconds: number;
  readonly rounds: number;
  /** On a slow machine, no round but the first starts later than this. */
  readonly roundsSeconds: number;
}

/** CPU microseconds for each record. */
export type Round = Record<'span' | 'sdkSpan' | 'fold' | 'metric' | 'sdkMetric', number>;

/** warpwatch's paths beside the SDK's. */
export async function measureRoutes(
  workshop: Workshop,
  size: Pick<RoutesPlan, 'tileSeconds' | 'rounds' | 'roundsSeconds'>,
): Promise<Record<string, Figure>> {
  const outfile = workshop.path('routes.js');
  const flags = [
    '--bundle',
    '--minify-syntax',
    '--platform=node',
    '--log-level=error',
    `--outfile=${outfile}`,
  ];
  execFileSync(ESBUILD, [join(__dirname, 'routes-process.ts'), ...flags]);
  const { url: otlpUrl } = await Receiver.start();
  const plan: RoutesPlan = { ...size, otlpUrl, recordingsFolder: RECORDINGS_FOLDER };
  const pinned = ['taskset', '-c', divideCores().launcher, process.execPath, HEAP_FLAG];
  const child = workshop.start([...pinned, outfile, JSON.stringify(plan)]);
  const rounds = JSON.parse(await child.waitFor('[{"span"', LIMIT_SECONDS)) as Round[];

  await child.finish('SIGTERM');

  const figure = (meaning: string, of: (round: Round) => number): Figure => ({
    value: median(rounds.map(of)),
    meaning,
  });
  return {
    spanUs: figure('CPU µs from frames to a span, encoded and delivered', (r) => r.span),
    sdkSpanUs: figure("from records, through the SDK's exporter", (r) => r.sdkSpan),
    spansVsSdk: figure('times as fast (goal: 15)', (r) => r.sdkSpan / r.span),
    sdkMetricUs: figure("CPU µs for the SDK's histogram.record", (r) => r.sdkMetric),
    foldUs: figure('from records into metrics and the ledger', (r) => r.fold),
    foldVsSdk: figure('times as fast (goal: 10)', (r) => r.sdkMetric / r.fold),
    metricUs: figure('from records into metrics alone', (r) => r.metric),
    metricsVsSdk: figure('times as fast', (r) => r.sdkMetric / r.metric),
  };
}
