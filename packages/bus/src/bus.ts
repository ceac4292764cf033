import type { GpuWindow } from '@warpwatch/ledger';
import type { Rejection } from './message';

/** Counts of windows: `in` = `delivered` + `queued` + `dropped`. `in` includes those found in a spool. */
export interface PublisherStats {
  readonly in: number;
  readonly delivered: number;
  readonly queued: number;
  readonly dropped: number;
}

/** Delivers windows in order, at least once. */
export interface WindowPublisher {
  /** Never blocks and never throws. */
  publish(windows: readonly GpuWindow[]): void;
  /**
   * Waits for the queue to empty. Rejects with a one-line cause if it doesn't in time, or if
   * windows were dropped since the last flush. Windows that a spool keeps are no cause.
   */
  flush(timeoutMs: number): Promise<void>;
  /** Drops what is queued and not in a spool: flush first. */
  close(): Promise<void>;
  readonly stats: PublisherStats;
}

/** `publishedMs` is when the bus took the window, in epoch milliseconds. */
export type WindowHandler = (window: GpuWindow, publishedMs: number) => void;

/** Counts of messages: `in` = `delivered` + the sum of `skipped`. */
export interface SubscriberStats {
  readonly in: number;
  readonly delivered: number;
  readonly skipped: Readonly<Record<Rejection, number>>;
}

export interface WindowSubscriber {
  /** Starts to deliver valid windows, from the oldest, at least once. Call it once. */
  subscribe(onWindow: WindowHandler): void;
  /** Why it hasn't delivered all that was published before it connected. Null once it has. */
  readonly notReadyReason: string | null;
  close(): Promise<void>;
  readonly received: SubscriberStats;
}
