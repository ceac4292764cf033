import type { GpuWindow } from '@warpwatch/ledger';
import type { PublisherStats } from './bus';
import { encodeWindow, MAX_MESSAGE_BYTES } from './message';

/** Some hours of a node with eight GPUs. */
export const MAX_MEMORY_BYTES = 16 * 1024 * 1024;

export interface Message {
  readonly key: string;
  readonly value: Buffer;
}

export function windowsWere(count: number): string {
  return count === 1 ? '1 window was' : `${count} windows were`;
}

/** A publisher's queue of encoded windows, and the balance of what became of them. */
export abstract class WindowQueue {
  /** Called when `batch` may have something new. */
  onReady: () => void = () => undefined;
  protected readonly counts = { in: 0, delivered: 0, dropped: 0 };
  protected closed = false;
  protected droppedAtLastFlush = 0;
  /** Why windows were last dropped. */
  protected dropCause = '';
  private readonly onEmpty = new Set<() => void>();

  constructor(protected readonly onWarning: (message: string) => void) {}

  get stats(): PublisherStats {
    return { ...this.counts, queued: this.queued };
  }

  add(window: GpuWindow): void {
    this.counts.in++;
    const value = encodeWindow(window);
    if (this.closed) {
      this.drop(1, 'the publisher is closed');
    } else if (value.length > MAX_MESSAGE_BYTES) {
      this.drop(1, `a message would be over ${MAX_MESSAGE_BYTES} bytes`);
    } else {
      this.push({ key: window.gpuUuid, value });
      this.onReady();
    }
  }

  /** The oldest messages, as many as fit in one request. They stay queued until `acknowledge`. */
  abstract batch(): Message[];
  abstract acknowledge(): void;
  /** `whyStuck` is asked if windows are still queued at the timeout. */
  abstract flush(timeoutMs: number, whyStuck: () => string): Promise<void>;
  abstract close(): void | Promise<void>;
  protected abstract get queued(): number;
  protected abstract push(message: Message): void;

  protected drop(count: number, cause: string): void {
    if (count === 0) return;
    this.counts.dropped += count;
    if (cause !== this.dropCause) this.onWarning(`Dropping windows: ${cause}.`);
    this.dropCause = cause;
  }

  /** Throws if windows are about to be lost, or were dropped since the last call. */
  protected checkLosses(stranded: number, whyStranded: () => string): void {
    const undelivered = stranded + this.counts.dropped - this.droppedAtLastFlush;
    this.droppedAtLastFlush = this.counts.dropped;
    if (undelivered === 0) return;
    const cause = stranded > 0 ? whyStranded() : this.dropCause;
    throw new Error(`${windowsWere(undelivered)} not delivered: ${cause}`);
  }

  protected emptyOrTimeout(timeoutMs: number): Promise<void> {
    if (this.closed || this.queued === 0) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.onEmpty.delete(wake);
        resolve();
      };
      // A longer delay overflows, and fires at once.
      const timer = setTimeout(wake, Math.min(timeoutMs, 2 ** 31 - 1));
      this.onEmpty.add(wake);
    });
  }

  protected wakeFlushes(): void {
    if (this.closed || this.queued === 0) this.onEmpty.forEach((wake) => wake());
  }
}
