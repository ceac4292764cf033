import { randomUUID } from 'node:crypto';
import type { Consumer } from 'kafkajs';
import type { SubscriberStats, WindowHandler, WindowSubscriber } from '../bus';
import { Inbox } from '../inbox';
import { type KafkaOptions, Link } from './link';
import type { Session } from './session';

const FETCH_WAIT_MS = 1000;
/** A consumer can stop fetching without any error (tulios/kafkajs#659). */
const STALL_MS = 60_000;

/** Reads every partition from its beginning, in a consumer group of its own, and commits nothing. */
export class KafkaSubscriber implements WindowSubscriber {
  private readonly link: Link;
  private readonly inbox: Inbox;
  /** By partition, the offset to read next. A new session resumes there. */
  private readonly positions = new Map<number, bigint>();
  /** By partition, the end of the log when we last connected. Null while not connected. */
  private ends: Map<number, bigint> | null = null;
  private stop: (() => void) | undefined;

  constructor(options: KafkaOptions) {
    this.link = new Link(options);
    this.inbox = new Inbox(options.onWarning);
  }

  get received(): SubscriberStats {
    return this.inbox.stats;
  }

  get notReadyReason(): string | null {
    if (!this.ends) return this.link.trouble;
    let behind = 0n;
    for (const [partition, end] of this.ends) {
      const position = this.positions.get(partition)!;
      if (position < end) behind += end - position;
    }
    return behind > 0n ? `catching up on ${this.link.topic}: ${behind} messages to go` : null;
  }

  subscribe(onWindow: WindowHandler): void {
    void this.link.run((session) => this.read(session, onWindow));
  }

  close(): Promise<void> {
    this.link.close();
    this.stop?.();
    return Promise.resolve();
  }

  private async read(session: Session, onWindow: WindowHandler): Promise<void> {
    const ends = new Map<number, bigint>();
    for (const { partition, low, high } of await session.prepareTopic()) {
      const position = this.positions.get(partition) ?? -1n;
      // Outside the log, its start has expired or the topic was made anew.
      if (position < BigInt(low) || position > BigInt(high)) {
        this.positions.set(partition, BigInt(low));
      }
      ends.set(partition, BigInt(high));
    }
    const consumer = (await session.client()).consumer({
      groupId: `warpwatch-aggregator-${randomUUID()}`,
      allowAutoTopicCreation: false,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      retry: { retries: 0, restartOnFailure: () => Promise.resolve(false) },
    });

    let watchdog: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        this.stop = resolve;
        watchdog = setTimeout(() => reject(new Error('the consumer stalled')), STALL_MS);
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
        consumer.on(consumer.events.FETCH, () => {
          if (!watchdog) return;
          watchdog.refresh();
          this.ends = ends;
          this.link.succeeded();
        });
        this.consume(consumer, onWindow).catch(reject);
      });
    } finally {
      clearTimeout(watchdog);
      watchdog = undefined;
      this.ends = null;
      consumer.disconnect().catch(() => null);
    }
  }

  private async consume(consumer: Consumer, onWindow: WindowHandler): Promise<void> {
    const { topic } = this.link;
    // Unlike eachBatch, this event also covers batches that hold only transaction markers.
    consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload }) => {
      const next = BigInt(payload.lastOffset) + 1n;
      if (next > this.positionOf(payload.partition)) this.positions.set(payload.partition, next);
    });
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachBatch: ({ batch }) => {
        // The first fetch can start before the seek below.
        const position = this.positionOf(batch.partition);
        for (const { offset, value, timestamp } of batch.messages) {
          const sink = { add: onWindow, skip: () => undefined };
          if (BigInt(offset) >= position) this.inbox.take(value, Number(timestamp), sink);
        }
        return Promise.resolve();
      },
    });
    for (const [partition, offset] of this.positions) {
      if (offset > 0n) consumer.seek({ topic, partition, offset: String(offset) });
    }
  }

  private positionOf(partition: number): bigint {
    return this.positions.get(partition) ?? 0n;
  }
}
