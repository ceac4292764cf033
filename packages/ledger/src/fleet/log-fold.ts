import type { GpuWindow } from '../window';

/** Half of what a broker takes by default. */
export const MAX_CHUNK_BYTES = 512 * 1024;

/** The sums of one partition's log. They are a pure function of it: no clock is read. */
export interface LogFold {
  /** `publishedMs` is the log's own timestamp of the message, in epoch milliseconds. */
  add(window: GpuWindow, publishedMs: number): void;
  /** Counts a message that held no valid window, or `count` that `expired` before they were read. */
  skip(reason: string, count?: number): void;
  /**
   * Its whole state, in chunks of at most `MAX_CHUNK_BYTES`, which nobody changes afterwards. One that
   * is as it was last time, or as it was restored, is the same object, and need not be sent again.
   */
  checkpoint(): Uint8Array[];
}

export interface FoldFactory<Fold extends LogFold> {
  create(): Fold;
  /** It may keep the chunks, and never changes them. Throws on damage, or on a later version. */
  restore(chunks: readonly Uint8Array[]): Fold;
}
