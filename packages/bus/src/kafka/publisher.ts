import type { GpuWindow } from '@warpwatch/ledger';
import type { PublisherStats, WindowPublisher } from '../bus';
import { Outbox } from '../outbox';
import type { WindowQueue } from '../queue';
import { type KafkaOptions, Link } from './link';
import { ALL_REPLICAS } from './produce';
import type { Session } from './session';

/** Connects in the background, and queues until it has. */
export class KafkaPublisher implements WindowPublisher {
  private readonly link: Link;

  /** It closes `queue`, which may be a spool. */
  constructor(
    options: KafkaOptions,
    private readonly queue: WindowQueue = new Outbox(options.onWarning),
  ) {
    this.link = new Link(options);
    void this.link.run((session) => this.send(session));
  }

  get stats(): PublisherStats {
    return this.queue.stats;
  }

  publish(windows: readonly GpuWindow[]): void {
    for (const window of windows) this.queue.add(window);
  }

  flush(timeoutMs: number): Promise<void> {
    return this.queue.flush(timeoutMs, () => this.link.trouble);
  }

  async close(): Promise<void> {
    this.link.close();
    this.queue.onReady();
    await this.queue.close();
  }

  /** One request at a time keeps each GPU's windows in order. */
  private async send(session: Session): Promise<void> {
    const { link, queue } = this;
    const producer = await session.producer();
    while (!link.closed) {
      const messages = queue.batch();
      if (messages.length > 0) {
        await producer.send({ topic: link.topic, messages, acks: ALL_REPLICAS });
        queue.acknowledge();
        link.succeeded();
      } else {
        await new Promise<void>((resolve) => (queue.onReady = resolve));
      }
    }
  }
}
