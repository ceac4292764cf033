import type { GpuWindow } from '@warpwatch/ledger';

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
