import { setTimeout as sleep } from 'node:timers/promises';
import { WINDOW_SECONDS } from '@warpwatch/ledger';
import { Kafka, logLevel, Partitioners, type Producer } from 'kafkajs';
import { windowOf } from './simulated-fleet';

const PARTITIONS = 12;
const BATCH_WINDOWS = 1000;
const WINDOW_MS = WINDOW_SECONDS * 1000;

/** So that a fleet that runs fast does not reach the future. */
const HEAD_START_MS = 200_000;

/** Publishes a simulated fleet's windows, a round of all its GPUs at a time. */
export class Feeder {
  windows = 0;
  bytes = 0;
  computeNs = 0n;
  private rounds = 0;
  private liveMs: number | undefined;
  private readonly kafka: Kafka;
  private readonly producer: Producer;

  constructor(
    brokers: readonly string[],
    private readonly topic: string,
    private readonly gpus: number,
    /** How many times as fast as a real fleet it sends live rounds. */
    private readonly pace: number,
  ) {
    this.kafka = new Kafka({ brokers: [...brokers], logLevel: logLevel.NOTHING });
    this.producer = this.kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  }

  /** A round from each of these many seconds ago, as fast as the broker takes them. */
  async sendPast(agesSeconds: readonly number[]): Promise<void> {
    await this.createTopic();
    await this.producer.connect();
    const nowMs = Date.now();
    for (const ageSeconds of agesSeconds) await this.sendRound(nowMs - ageSeconds * 1000, 0);
  }

  async sendLive(rounds: number): Promise<void> {
    this.liveMs ??= Date.now() - (this.pace === 1 ? WINDOW_MS : HEAD_START_MS);
    for (let round = 0; round < rounds; round++, this.liveMs += WINDOW_MS) {
      await this.sendRound(this.liveMs, WINDOW_MS / this.pace);
    }
  }

  close(): Promise<void> {
    return this.producer.disconnect();
  }

  /** As an agent would. */
  private async createTopic(): Promise<void> {
    const admin = this.kafka.admin();
    const configEntries = [{ name: 'message.timestamp.type', value: 'LogAppendTime' }];
    const topics = [{ topic: this.topic, numPartitions: PARTITIONS, configEntries }];
    await admin.connect();
    await admin.createTopics({ topics, waitForLeaders: false });
    await admin.disconnect();
  }

  private async sendRound(atMs: number, lengthMs: number): Promise<void> {
    const startSeconds = Math.floor(atMs / WINDOW_MS) * WINDOW_SECONDS;
    const startedMs = performance.now();
    const sequence = this.rounds++;
    // Ten requests a second, so that a small fleet's windows trickle in too.
    const step = lengthMs > 0 ? Math.ceil((this.gpus * this.pace) / 100) : BATCH_WINDOWS;
    for (let first = 0; first < this.gpus; first += step) {
      const end = Math.min(first + step, this.gpus);
      const messages = Array.from({ length: end - first }, (_, i) => {
        const window = windowOf(first + i, sequence, startSeconds);
        const value = JSON.stringify({ version: 1, ...window });
        this.bytes += value.length;
        this.computeNs += BigInt(window.stateNs.compute);
        return { key: window.gpuUuid, value };
      });
      await this.producer.send({ topic: this.topic, messages });
      this.windows += messages.length;
      const aheadMs = startedMs + (lengthMs * end) / this.gpus - performance.now();
      if (aheadMs > 0) await sleep(aheadMs + 1);
    }
  }
}
