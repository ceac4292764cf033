import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceProcess } from '../service-process';
import { Feeder } from './feeder';
import { ask, askDuring, type Answer, type Latencies } from './questions';

const STALL_LIMIT_MS = 120_000;
const PRICES = JSON.stringify({ currency: 'USD', default: 2 });

export interface TrialSize {
  readonly gpus: number;
  readonly pastAgesSeconds: readonly number[];
  readonly liveRounds: number;
  /** With none, the questions are asked in the live rounds. */
  readonly askedRounds: number;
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
  const start = (): Promise<ServiceProcess> =>
    new ServiceProcess('aggregator', flags).whenListening();
  // The first only makes the topics.
  const first = await start();
  await whenRead(first.url, 0);
  await first.stop();
  const feeder = new Feeder(brokers, topic, size.gpus);
  await feeder.sendPast(size.pastAgesSeconds);

  const aggregator = await start();
  const { url } = aggregator;
  const perCpuSecond = async (windows: number, work: () => Promise<unknown>): Promise<number> => {
    const beforeNs = aggregator.cpuNs;
    await work();
    return (windows / (aggregator.cpuNs - beforeNs)) * 1e9;
  };
  const catchUpPerCpuSecond = await perCpuSecond(feeder.windows, () =>
    whenRead(url, feeder.windows),
  );

  let latencies: Latencies | undefined;
  const askIn = async (rounds: number): Promise<void> => {
    latencies = await askDuring(url, feeder.sendLive(rounds));
  };
  const livePerCpuSecond = await perCpuSecond(size.liveRounds * size.gpus, async () => {
    await (size.askedRounds > 0 ? feeder.sendLive(size.liveRounds) : askIn(size.liveRounds));
    await whenRead(url, feeder.windows);
  });
  if (size.askedRounds > 0) await askIn(size.askedRounds);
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
    ...latencies!,
    peakRssMb,
    scrape,
  };
}
