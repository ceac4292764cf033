import { setTimeout as sleep } from 'node:timers/promises';
import { KERNEL_DURATION, TRANSFER_DURATION } from '@warpwatch/telemetry';
import type { Figure } from '../benchmark';
import { AgentProcess } from './agent-process';
import type { Receiver } from './receiver';
import { readTile } from './records';
import { RingWriter, Tape } from './ring-writer';
import { RECORDINGS_FOLDER, type Workshop } from '../workshop';

const GPUS = 8;
const RECORDS_PER_SECOND = 100_000;
const RECORDINGS = ['training', 'graph-decoding'];
/** The GPUs start one by one, while the agent's code is being compiled. */
const STAGGER_SECONDS = 0.5;
const WARM_UP_SECONDS = 2;
/** V8 tidies up after start-up, once, in this time. */
const SETTLING_SECONDS = 20;
const SOAK_LENGTHS = 10;

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
const seconds = (count: number): Promise<void> => sleep(count * 1000, undefined, { ref: false });

async function attachWriters(socketPath: string, count: number): Promise<RingWriter[]> {
  const tapes: Tape[] = [];
  for (const name of RECORDINGS.slice(0, count)) {
    tapes.push(new Tape(await readTile(RECORDINGS_FOLDER, name, 2), RECORDS_PER_SECOND));
  }
  const writers = Array.from(
    { length: count },
    (_, rank) => new RingWriter(socketPath, rank, tapes[rank % tapes.length]!),
  );
  await Promise.all(writers.map((writer) => writer.attach()));
  return writers;
}

/** What a stage passed on, by the agent's last export. */
function passedOn(receiver: Receiver, items: string, stage: string): number {
  const labels = { 'warpwatch.stage': stage, 'warpwatch.outcome': 'out' };
  return sum(receiver.points(`warpwatch.${items}`, labels).map(({ value }) => value));
}

function expectCount(what: string, actual: number, expected: number): void {
  if (actual !== expected || actual === 0) throw new Error(`${what}: ${actual} of ${expected}`);
}

function verifyDelivery(receiver: Receiver, rows: number): void {
  const histograms = [KERNEL_DURATION, TRANSFER_DURATION].flatMap((it) => receiver.points(it.name));
  expectCount('records in histograms', sum(histograms.map((it) => it.histogram!.count)), rows);
  expectCount('records in the ledger', passedOn(receiver, 'records', 'ledger'), rows);
  const labels = { 'warpwatch.stage': 'otlp', 'warpwatch.outcome': 'in' };
  const written = sum(receiver.points('warpwatch.spans', labels).map(({ value }) => value));
  expectCount('spans delivered', receiver.spans, written);
}

/** An agent under a full node's load. A soak goes on, to show whether its memory still grows. */
export async function measureBusyAgent(
  workshop: Workshop,
  { runSeconds, soak }: { runSeconds: number; soak: boolean },
): Promise<Record<string, Figure>> {
  const socketPath = workshop.path('busy.sock');
  const agent = await AgentProcess.start(socketPath);
  const writers = await attachWriters(socketPath, GPUS);
  const rows = (): number => sum(writers.map((writer) => writer.rows));
  for (const writer of writers) {
    writer.play();
    await agent.coresDuring(seconds(STAGGER_SECONDS));
  }
  await agent.coresDuring(seconds(WARM_UP_SECONDS));

  const [rowsBefore, startedMs] = [rows(), performance.now()];
  const cores = await agent.coresDuring(seconds(runSeconds));
  const rate = ((rows() - rowsBefore) / (performance.now() - startedMs)) * 1000;
  const figures: Record<string, Figure> = {
    agentRecordsPerS: { value: rate, meaning: `records a second, from ${GPUS} rings` },
    agentCores: { value: cores, meaning: "the agent's CPU, in cores (goal: 0.25)" },
    agentRssMb: { value: agent.peakRssMb, meaning: 'its peak resident memory (goal: 200)' },
  };
  if (soak) {
    const half = SOAK_LENGTHS / 2;
    await agent.coresDuring(seconds(runSeconds * (half - 1)));
    figures.halfSoakRssMb = {
      value: agent.peakRssMb,
      meaning: `the same after ${half} times as long`,
    };
    await agent.coresDuring(seconds(runSeconds * half));
    figures.soakRssMb = { value: agent.peakRssMb, meaning: `and after ${SOAK_LENGTHS} times` };
  }
  await Promise.all(writers.map((writer) => writer.finish()));
  if (writers.some(({ fullMs }) => fullMs > startedMs)) {
    throw new Error('the agent let a ring fill up; is the machine busy?');
  }
  await agent.stop();
  verifyDelivery(agent.receiver, rows());
  return figures;
}

/** An agent whose one process holds a GPU and runs nothing, measured once `before` is done. */
export async function measureIdleAgent(
  workshop: Workshop,
  { idleSeconds, brokers }: { idleSeconds: number; brokers: readonly string[] | undefined },
  before: Promise<unknown> | null,
): Promise<Record<string, Figure>> {
  const socketPath = workshop.path('idle.sock');
  const agent = await AgentProcess.start(socketPath, brokers && ['--kafka', brokers.join()]);
  const [writer] = await attachWriters(socketPath, 1);
  await agent.coresDuring(Promise.all([seconds(SETTLING_SECONDS), before]));
  const cores = await agent.coresDuring(seconds(idleSeconds));
  await writer!.finish();
  await agent.stop();
  if (passedOn(agent.receiver, 'windows', 'bus') === 0) throw new Error('no window was published');
  const meaning = `% of a core for an idle agent, with OTLP${brokers ? ' and Kafka' : ''} (goal: 0.5)`;
  return { idlePercent: { value: cores * 100, meaning } };
}
