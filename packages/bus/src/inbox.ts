import type { LogFold } from '@warpwatch/ledger';
import { decodeWindow, type Rejection } from './message';

export type WindowSink = Pick<LogFold, 'add' | 'skip'>;

/** Checks messages for a fold, and warns of the first that each reason skips. */
export class Inbox {
  private readonly warned = new Set<Rejection>();

  constructor(private readonly onWarning: (message: string) => void) {}

  take(message: Buffer | null, publishedMs: number, sink: WindowSink): void {
    const decoded = decodeWindow(message);
    if ('window' in decoded) {
      sink.add(decoded.window, publishedMs);
      return;
    }
    sink.skip(decoded.rejection);
    if (this.warned.has(decoded.rejection)) return;
    this.warned.add(decoded.rejection);
    this.onWarning(`Skipped a message (${decoded.detail}). More like it are only counted.`);
  }
}
