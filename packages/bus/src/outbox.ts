import { MAX_MESSAGE_BYTES } from './message';
import { MAX_MEMORY_BYTES, type Message, WindowQueue } from './queue';

/** A queue in memory. When it is full, the oldest that wait are dropped. */
export class Outbox extends WindowQueue {
  private readonly waiting: Message[] = [];
  private waitingBytes = 0;
  private sending: Message[] = [];

  constructor(
    onWarning: (message: string) => void,
    private readonly maxBytes = MAX_MEMORY_BYTES,
  ) {
    super(onWarning);
  }

  batch(): Message[] {
    if (this.sending.length > 0) return this.sending;
    let roomBytes = MAX_MESSAGE_BYTES;
    while (this.waiting[0] && (roomBytes -= this.waiting[0].value.length) >= 0) {
      this.sending.push(this.takeOldest());
    }
    return this.sending;
  }

  acknowledge(): void {
    this.counts.delivered += this.sending.length;
    this.sending = [];
    this.wakeFlushes();
  }

  async flush(timeoutMs: number, whyStuck: () => string): Promise<void> {
    await this.emptyOrTimeout(timeoutMs);
    this.checkLosses(this.queued, whyStuck);
  }

  close(): void {
    this.closed = true;
    const { queued } = this;
    this.waiting.length = this.waitingBytes = 0;
    this.sending = [];
    this.counts.dropped += queued;
    if (queued > 0) this.dropCause = 'the publisher was closed first';
    this.wakeFlushes();
  }

  protected get queued(): number {
    return this.waiting.length + this.sending.length;
  }

  protected push(message: Message): void {
    this.waiting.push(message);
    this.waitingBytes += message.value.length;
    while (this.waitingBytes > this.maxBytes) {
      this.takeOldest();
      this.drop(1, `the queue of ${this.maxBytes} bytes is full`);
    }
  }

  private takeOldest(): Message {
    const message = this.waiting.shift()!;
    this.waitingBytes -= message.value.length;
    return message;
  }
}
