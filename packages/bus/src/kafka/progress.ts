import type { Checkpoint, Shelf } from '../checkpoint/shelf';
import type { Bounds } from '../log';

/** How far one partition's checkpoints are behind its log, from samples of the log's bounds. */
export class Progress {
  private bounds: Bounds = { low: 0, high: 0 };
  /** An end of the log that is not covered yet, and when it was seen: never, for the first. */
  private goal: { offset: number; sinceMs: number } | null = null;
  /** A checkpoint that lies past the log's end, and so is of an earlier log. */
  private outdated: Checkpoint | null = null;

  constructor(private readonly shelf: Shelf) {}

  get lagMessages(): number {
    return Math.max(this.bounds.high - this.coveredOffset, 0);
  }

  /** How long the oldest sampled message that isn't covered has waited. Infinite before catching up. */
  waitedMs(nowMs: number): number {
    return this.goal && this.coveredOffset < this.goal.offset ? nowMs - this.goal.sinceMs : 0;
  }

  /** `shownBefore` is the checkpoint from before the bounds were asked for. */
  sample(bounds: Bounds, shownBefore: Checkpoint | null, nowMs: number): void {
    this.bounds = bounds;
    this.outdated = shownBefore && shownBefore.manifest.offset > bounds.high ? shownBefore : null;
    if (!this.goal || this.coveredOffset >= this.goal.offset) {
      this.goal = { offset: bounds.high, sinceMs: this.goal ? nowMs : -Infinity };
    }
    this.goal.offset = Math.min(this.goal.offset, bounds.high);
  }

  private get coveredOffset(): number {
    const { shown } = this.shelf;
    return shown && shown !== this.outdated ? shown.manifest.offset : this.bounds.low;
  }
}
