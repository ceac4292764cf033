import type { FoldFactory, GpuWindow, LogFold } from '@warpwatch/ledger';
import type { PublisherStats, WindowPublisher } from './bus';
import { Inbox, type WindowSink } from './inbox';
import { Outbox } from './outbox';
import type { Replica } from './replica';

/**
 * Both ends of the bus in one process. Windows are delivered within `publish`, or wait for
 * `subscribe`. They are encoded and checked as on Kafka, so both buses give the same figures.
 */
export class InProcessBus implements WindowPublisher {
  private readonly outbox: Outbox;
  private readonly inbox: Inbox;
  private sink: WindowSink | undefined;

  constructor(onWarning: (message: string) => void = () => undefined) {
    this.outbox = new Outbox(onWarning);
    this.inbox = new Inbox(onWarning);
  }

  get stats(): PublisherStats {
    return this.outbox.stats;
  }

  publish(windows: readonly GpuWindow[]): void {
    for (const window of windows) {
      this.outbox.add(window);
      this.deliver();
    }
  }

  subscribe(onWindow: WindowSink['add']): void {
    this.sink = { add: onWindow, skip: () => undefined };
    this.deliver();
  }

  /** In place of `subscribe`. Its one fold is partition 0, which `onFold` gets once and which keeps changing. */
  replica<Fold extends LogFold>(folds: FoldFactory<Fold>): Replica<Fold> {
    return {
      notReadyReason: null,
      isExporter: true,
      lagMessages: new Map([[0, 0]]),
      start: (onFold) => {
        const fold = (this.sink = folds.create());
        this.deliver();
        onFold(0, fold);
      },
      close: () => Promise.resolve(),
    };
  }

  flush(timeoutMs: number): Promise<void> {
    return this.outbox.flush(timeoutMs, () => 'nothing has subscribed');
  }

  close(): Promise<void> {
    this.outbox.close();
    return Promise.resolve();
  }

  private deliver(): void {
    const { outbox, sink } = this;
    if (!sink) return;
    for (let batch = outbox.batch(); batch.length > 0; batch = outbox.batch()) {
      for (const { value } of batch) this.inbox.take(value, Date.now(), sink);
      outbox.acknowledge();
    }
  }
}
