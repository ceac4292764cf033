import type { SpanIds } from '../ids';
import type { Frame, Parent } from './frame';
import type { Parents } from './parents';

/** What one process puts in one trace, so that a browser can still open it. */
export const MAX_TRACE_SPANS = 10_000;
/** The rest is left for the operations of the ranges and graph launches that are in by then. */
export const MAX_BRANCHING_SPANS = 8000;

/** Gives ranges their ids when they are first needed, and keeps traces to their size. */
export class Tree {
  /** The ranges that are promised and have ended, and so must be written. */
  private due: Frame[] = [];
  private overflow = 0;

  constructor(
    private readonly parents: Parents,
    private readonly ids: SpanIds,
  ) {}

  /** Whether a span that is in no range still has a parent. */
  get hasRoot(): boolean {
    return this.parents.root !== null;
  }

  /** Counts a child in, and returns its parent: null if it has none, or the trace has `limit`. */
  join(frame: Frame | null, limit: number): Parent | null {
    const parent = this.parentOf(frame);
    if (!parent) return null;
    if (parent.trace.spans < limit) {
      parent.trace.spans++;
      return parent;
    }
    this.overflow++;
    return null;
  }

  /** Promises the range's span, and those of the ranges around it. */
  place(frame: Frame): Parent {
    if (frame.placed) return frame.placed;
    const parent = this.join(frame.outer, MAX_BRANCHING_SPANS);
    const startLowWord = Number(BigInt.asIntN(32, frame.startNs));
    if (parent) {
      const context = this.ids.newChild(parent.context, startLowWord);
      frame.placed = { context, trace: parent.trace };
    } else {
      frame.leftTrace = this.parentOf(frame.outer);
      frame.placed = { context: this.ids.newRoot(startLowWord), trace: { spans: 1 } };
    }
    if (frame.ending) this.due.push(frame);
    return frame.placed;
  }

  /** Null for a range that is the root of its trace. */
  above(frame: Frame): Parent | null {
    return frame.leftTrace ? null : this.parentOf(frame.outer);
  }

  noteEnded(frames: readonly Frame[]): void {
    for (const frame of frames) if (frame.placed) this.due.push(frame);
  }

  takeDue(): Frame[] {
    this.parents.onFallback('trace_full', this.overflow);
    this.overflow = 0;
    return this.due.splice(0);
  }

  private parentOf(frame: Frame | null): Parent | null {
    return frame ? (frame.named ?? this.place(frame)) : this.parents.root;
  }
}
