import type { LogFold } from '@warpwatch/ledger';

/** One aggregator's view of the whole log, whoever folds each part of it. */
export interface Replica<Fold extends LogFold> {
  /** Call it once. `onFold` gets a partition's newer sums, only to read, and never older ones. */
  start(onFold: (partition: number, fold: Fold) => void): void;
  /** Why its sums may lack what was published before it started, or are going stale. Null if they don't. */
  readonly notReadyReason: string | null;
  /** At most one replica at a time is. It has sums at least as new as any that the last one had. */
  readonly isExporter: boolean;
  /** The messages that its sums do not cover yet, by partition. */
  readonly lagMessages: ReadonlyMap<number, number>;
  close(): Promise<void>;
}
