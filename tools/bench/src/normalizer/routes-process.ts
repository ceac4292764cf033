// Times warpwatch and the SDK by turns. It is bundled as the product is, and runs on one core.
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ledger } from '@warpwatch/ledger';
import { Normalizer } from '@warpwatch/normalizer';
import { isBatch, readRecording, type RecordEvent } from '@warpwatch/records';
import { startTelemetry, type SpanOutput } from '@warpwatch/telemetry';
import { cpuMicroseconds } from '../benchmark';
import { framesOf, readTile, refuse, repeat, rowsIn } from './records';
import type { Round, RoutesPlan } from './routes';
import { stockFold, StockSpanOutput } from './stock';

const RECORDINGS = ['training', 'graph-decoding', 'starved-loader'];
/** How often each route plays the tiles, so that each takes long enough to measure. */
const REPEATS = { own: 20, sdkSpan: 1, sdkFold: 3 };
const ARRIVAL_CHECK_MS = 120;
const ARRIVAL_LIMIT_MS = 30_000;
const NAMES = { node: 'bench', cluster: 'bench' };

interface Input {
  readonly rows: number;
  readonly events: () => AsyncIterable<RecordEvent> | Iterable<RecordEvent>;
}

interface Route {
  readonly output: SpanOutput | null;
  readonly whenReady: () => Promise<void>;
  /** Sends the spans that wait for others, unless it does so by itself. */
  readonly sendRest?: () => Promise<void>;
}

const plan = JSON.parse(process.argv[2]!) as RoutesPlan;

async function ownRoute(): Promise<Route> {
  const options = { ...NAMES, otlpUrl: plan.otlpUrl, serviceVersion: '0', sources: [] };
  const telemetry = await startTelemetry({ ...options, onWarning: refuse });
  return {
    output: telemetry.spans,
    whenReady: () => telemetry.whenReady(),
  };
}

function stockRoute(): Route {
  const output = new StockSpanOutput(plan.otlpUrl);
  return { output, whenReady: () => output.sendFull(), sendRest: () => output.sendRest() };
}

const spansReceived = async (): Promise<number> => Number(await (await fetch(plan.otlpUrl)).text());

async function spanUs(route: Route, input: Input): Promise<number> {
  let [written, arrived] = [0, 0];
  const spans: SpanOutput = {
    write(batch) {
      written += batch.count;
      route.output?.write(batch);
    },
  };
  const normalizer = new Normalizer({ spans, spanBudget: 'all' });
  const before = await spansReceived();
  const totalUs = await cpuMicroseconds(async () => {
    for await (const event of input.events()) {
      normalizer.push(event);
      await route.whenReady();
    }
    normalizer.flush();
    await route.sendRest?.();
    const deadlineMs = performance.now() + ARRIVAL_LIMIT_MS;
    do {
      await sleep(ARRIVAL_CHECK_MS);
      arrived = (await spansReceived()) - before;
    } while (arrived < written && performance.now() < deadlineMs);
  });
  if (arrived !== written || arrived < input.rows) {
    throw new Error(`${input.rows} records made ${written} spans, and ${arrived} arrived`);
  }
  return totalUs / input.rows;
}

async function foldUs(events: readonly RecordEvent[]): Promise<number> {
  const normalizer = new Normalizer({ spans: null, spanBudget: 'none' });
  const ledger = new Ledger({ ...NAMES, incarnation: 'bench' });
  const totalUs = await cpuMicroseconds(() => {
    for (const event of events) {
      ledger.push(event);
      normalizer.push(event);
      if (event.type === 'progress') ledger.collect();
    }
    ledger.finish();
  });
  const [{ folded }, rows] = [ledger.stats, rowsIn(events)];
  if (folded !== rows) throw new Error(`the ledger folded ${folded} of ${rows} records`);
  return totalUs / rows;
}

async function eachUs<Event extends RecordEvent>(
  push: (event: Event) => void,
  events: readonly Event[],
): Promise<number> {
  return (await cpuMicroseconds(() => events.forEach(push))) / rowsIn(events);
}

async function measure(): Promise<Round[]> {
  const tiles = await Promise.all(
    RECORDINGS.map((name) => readTile(plan.recordingsFolder, name, plan.tileSeconds)),
  );
  const played = (times: number): RecordEvent[] => tiles.flatMap((tile) => repeat(tile, times));
  const [many, few] = [played(REPEATS.own), played(REPEATS.sdkSpan)];
  const frames = await framesOf(many);
  const fromFrames = {
    rows: rowsIn(many),
    events: () => readRecording(Readable.from([frames]), refuse),
  };

  const [own, stock] = [await ownRoute(), stockRoute()];
  // The HTTP client is compiled only after some thousand requests.
  await spanUs(own, fromFrames);
  const rounds: Round[] = [];
  const hasTime = (): boolean => rounds.length < 2 || process.uptime() < plan.roundsSeconds;
  while (rounds.length <= plan.rounds && hasTime()) {
    const normalizer = new Normalizer({ spans: null, spanBudget: 'none' });
    rounds.push({
      span: await spanUs(own, fromFrames),
      sdkSpan: await spanUs(stock, { rows: rowsIn(few), events: () => few }),
      sdkMetric: await eachUs(stockFold(), played(REPEATS.sdkFold).filter(isBatch)),
      fold: await foldUs(many),
      metric: await eachUs((event) => normalizer.push(event), many),
    });
  }
  // The first only warms up the compiler.
  return rounds.slice(1);
}

measure().then(
  (rounds) => console.log(JSON.stringify(rounds)),
  (error: unknown) => {
    console.error(String(error));
    process.exit(1);
  },
);
