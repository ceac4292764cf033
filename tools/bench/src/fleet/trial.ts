import { setTimeout as sleep } from 'node:timers/promises';
import { WINDOW_SECONDS } from '@warpwatch/ledger';
import { ServiceProcess } from '../service-process';
import { Feeder } from './feeder';
import { ask, type Answer, type Latencies } from './questions';
import { runScript } from './script';

const STALL_LIMIT_MS = 120_000;
/** What the slowest checkpoints leave uncovered, on average half of this. */
const MAX_LAG_ROUNDS = 3;
const PRICES = JSON.stringify({ currency: 'USD', default: 2 });

export interface TrialSize {
  readonly gpus: number;
  readonly pace: number;
  readonly pastAgesSeconds: readonly number[];
  /** At the fleet's pace: first to settle, then to measure CPU, then with questions. */
  readonly rounds: { readonly settling: number; readonly measured: number; readonly asked: number };
}

export interface Trial extends Latencies {
  readonly topic: string;
  readonly windows: number;
  readonly windowBytes: number;
  readonly catchUpPerCpuSecond: number;
  readonly livePerCpuSecond: number;
  readonly peakRssMb: number;
  readonly scrape: Answer;
}

interface FleetAnswer {
  readonly ready: boolean;
  readonly windows: { readonly in: number; readonly counted: number };
  readonly total: { readonly stateNs: { readonly compute: string } };
}

async function get<T>(url: string, path: string): Promise<T> {
  return JSON.parse((await ask(`${url}/api/v1/${path}`)).body) as T;
}

async function whenRead(url: string, windows: number): Promise<void> {
  let [seen, movedMs] = [0, performance.now()];
  for (;;) {
    const status = await get<Omit<FleetAnswer, 'total'>>(url, 'status');
    if (status.ready && status.windows.in >= windows) return;
    if (status.windows.in > seen) [seen, movedMs] = [status.windows.in, performance.now()];
    if (performance.now() > movedMs + STALL_LIMIT_MS) {
      throw new Error(`the aggregator stopped at ${seen} of ${windows} windows`);
    }
    await sleep(250);
  }
}

async function verify(url: string, { windows, computeNs }: Feeder): Promise<void> {
  await whenRead(url, windows);
  const fleet = await get<FleetAnswer>(url, 'fleet');
  const [got, sent] = [
    `${fleet.windows.counted} windows, ${fleet.total.stateNs.compute} ns`,
    `${windows} windows, ${computeNs} ns`,
  ];
  if (got !== sent) throw new Error(`the aggregator counted ${got} of ${sent}`);
}

/** One aggregator catches up on a fleet's past, and then follows it live. */
export async function runTrial(brokers: readonly string[], size: TrialSize): Promise<Trial> {
  const topic = `fleet-${size.gpus}`;
  const flags = ['--kafka', brokers.join(), '--topic', topic, '--prices', PRICES];
  const feeder = new Feeder(brokers, topic, size.gpus, size.pace);
  await feeder.sendPast(size.pastAgesSeconds);

  const aggregator = await new ServiceProcess('aggregator', flags).whenListening();
  const { url } = aggregator;
  const perCpuSecond = async (windows: number, work: () => Promise<unknown>): Promise<number> => {
    const beforeNs = aggregator.cpuNs;
    await work();
    return (windows / (aggregator.cpuNs - beforeNs)) * 1e9;
  };
  const catchUpPerCpuSecond = await perCpuSecond(feeder.windows, () =>
    whenRead(url, feeder.windows),
  );

  const { settling, measured, asked } = size.rounds;
  await feeder.sendLive(settling);
  const livePerCpuSecond = await perCpuSecond(measured * size.gpus, () =>
    feeder.sendLive(measured),
  );
  const { windows: read } = await get<FleetAnswer>(url, 'status');
  if (feeder.windows - read.in > MAX_LAG_ROUNDS * size.gpus * size.pace)
    throw new Error('it fell behind');
  const [latencies] = await Promise.all([
    runScript<Latencies>('asker.ts', url, (asked * WINDOW_SECONDS * 1000) / size.pace),
    feeder.sendLive(asked),
  ]);
  await verify(url, feeder);
  const scrape = await ask(`${url}/metrics`);

  const { peakRssMb } = aggregator;
  await Promise.all([aggregator.stop(), feeder.close()]);
  const { windows, bytes } = feeder;
  const rates = { catchUpPerCpuSecond, livePerCpuSecond };
  return {
    topic,
    windows,
    windowBytes: bytes / windows,
    ...rates,
    ...latencies,
    peakRssMb,
    scrape,
  };
}
