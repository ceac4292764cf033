import type { Frame } from './frame';

/** Closed ranges are remembered for the kernels that they launched, which can run much later. */
const KEPT_FRAMES = 8192;
/** While operations wait for progress, more are needed. */
const MAX_FRAMES = 65_536;
/** Ranges that overlap without nesting would make a chain with no end. */
const MAX_DEPTH = 64;

/** The answer when the records that would tell are lost or forgotten. */
export const LOST = Symbol('lost');
type Answer = Frame | null | typeof LOST;

interface Thread {
  /** By start, each with its `outer`. */
  linked: Frame[];
  /** Those that nothing has asked about yet. Latest first, if sorted. */
  readonly pending: Frame[];
  isSorted: boolean;
}

/** Of two that open at one instant, the outer has the lower id. */
function byOpening(a: Frame, b: Frame): number {
  return a.openNs - b.openNs || a.id - b.id;
}

function countOpenedBy(frames: readonly Frame[], atNs: number): number {
  let low = 0;
  let high = frames.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (frames[middle]!.openNs <= atNs) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Any range that is open at an instant is the last to have opened, or was open when that did. */
function innermost(lastOpened: Frame | null, atNs: number): Answer {
  let frame = lastOpened;
  while (frame && frame.closeNs <= atNs) frame = frame.outer;
  return frame && frame.lostNs <= atNs ? LOST : frame;
}

/**
 * Which range was open on which thread, and when. Records come in any order, so ranges are nested
 * only when an answer needs them: ask about an instant once its records have come.
 */
export class Timeline {
  private readonly threads = new Map<number, Thread>();
  private size = 0;
  private forgottenBeforeNs = -Infinity;

  constructor(private readonly onOuterLost: () => void) {}

  add(frame: Frame): void {
    let thread = this.threads.get(frame.threadId);
    if (!thread) {
      this.threads.set(frame.threadId, (thread = { linked: [], pending: [], isSorted: true }));
    }
    thread.pending.push(frame);
    thread.isSorted = false;
    if (++this.size > MAX_FRAMES) this.forget(MAX_FRAMES / 2, Infinity);
  }

  at(threadId: number, atNs: number): Answer {
    const thread = this.threads.get(threadId);
    if (thread) {
      this.link(thread, atNs);
      const count = countOpenedBy(thread.linked, atNs);
      if (count > 0) return innermost(thread.linked[count - 1]!, atNs);
    }
    return atNs < this.forgottenBeforeNs ? LOST : null;
  }

  /** Gives the range its `outer` and its `request`. */
  nest(frame: Frame): void {
    const thread = this.threads.get(frame.threadId);
    if (thread) this.link(thread, frame.openNs);
  }

  /** Says that whatever started before `beforeNs` has been asked about. */
  trim(beforeNs: number): void {
    if (this.size > 2 * KEPT_FRAMES) this.forget(KEPT_FRAMES, beforeNs);
  }

  private link(thread: Thread, untilNs: number): void {
    const { pending, linked } = thread;
    if (!thread.isSorted) pending.sort((a, b) => byOpening(b, a));
    thread.isSorted = true;
    while (pending.length > 0 && pending[pending.length - 1]!.openNs <= untilNs) {
      const frame = pending.pop()!;
      const index = countOpenedBy(linked, frame.openNs);
      const outer = innermost(index > 0 ? linked[index - 1]! : null, frame.openNs);
      if (index === linked.length) linked.push(frame);
      else linked.splice(index, 0, frame);
      if (outer === null) continue;
      if (outer === LOST || outer.depth === MAX_DEPTH - 1) {
        if (!frame.named) this.onOuterLost();
        continue;
      }
      frame.outer = outer;
      frame.depth = outer.depth + 1;
      frame.request ??= outer.request;
    }
  }

  private forget(keptCount: number, latestNs: number): void {
    const openings = new Float64Array(this.size);
    let count = 0;
    for (const { linked, pending } of this.threads.values()) {
      for (const frames of [linked, pending]) {
        for (const { openNs } of frames) openings[count++] = openNs;
      }
    }
    const beforeNs = Math.min(latestNs, openings.sort()[count - keptCount]!);
    this.forgottenBeforeNs = Math.max(this.forgottenBeforeNs, beforeNs);
    this.size = 0;
    for (const [threadId, thread] of this.threads) {
      this.link(thread, beforeNs);
      const opened = countOpenedBy(thread.linked, beforeNs);
      // The last of these leads to all that are still open.
      const open = innermost(thread.linked[opened - 1] ?? null, beforeNs);
      const isNeeded = open !== null && open !== LOST;
      thread.linked = thread.linked.slice(isNeeded ? opened - 1 : opened);
      const size = thread.linked.length + thread.pending.length;
      if (size === 0) this.threads.delete(threadId);
      this.size += size;
    }
  }
}
