import type { LogFold } from '@warpwatch/ledger';
import type { SubscriberStats } from './bus';
import { decodeWindow } from './message';

export type WindowSink = Pick<LogFold, 'add' | 'skip'>;

/** Checks and counts a subscriber's messages, and warns of the first that each reason skips. */
export class Inbox {
  private taken = 0;
  private delivered = 0;
  private readonly skipped = { corrupt: 0, newer_version: 0, unbalanced: 0 };

  constructor(private readonly onWarning: (message: string) => void) {}

  get stats(): SubscriberStats {
    return { in: this.taken, delivered: this.delivered, skipped: { ...this.skipped } };
  }

  take(message: Buffer | null, publishedMs: number, sink: WindowSink): void {
    const decoded = decodeWindow(message);
    if ('window' in decoded) {
      sink.add(decoded.window, publishedMs);
      this.delivered++;
    } else {
      sink.skip(decoded.rejection);
      if (this.skipped[decoded.rejection]++ === 0) {
        this.onWarning(`Skipped a message (${decoded.detail}). More like it are only counted.`);
      }
    }
    this.taken++;
  }
}
