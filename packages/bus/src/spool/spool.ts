import { join } from 'node:path';
import { MAX_MEMORY_BYTES, type Message, WindowQueue, windowsWere } from '../queue';
import { fileName } from './format';
import type { Unlock } from './lock';
import { MAX_SEGMENT_BYTES, Segment } from './segment';

/** A full spool drops a file at a time, so even a small one has this many. */
const MIN_SEGMENTS = 16;
/** How long a shutdown waits for a disk that doesn't answer. */
const DISK_PATIENCE_MS = 5000;
/** A read that fails so says nothing about the file. */
const PASSING_TROUBLE = new Set(['EMFILE', 'ENFILE', 'ENOMEM']);

export interface SpoolOptions {
  readonly folder: string;
  /** The most that its files may hold. */
  readonly maxBytes: number;
  readonly onWarning: (message: string) => void;
}

/** What an earlier agent left. */
export interface Recovery {
  segments: Segment[];
  damaged: number;
  nextNumber: number;
}

/**
 * A queue that outlives the process. Every change is made in memory, and one background task makes
 * the files follow, so neither publishing nor sending waits for a write. The oldest and the newest
 * segment are in memory, and so are those that the disk has not taken.
 */
export class Spool extends WindowQueue {
  /** Oldest first. */
  private segments: Segment[];
  /** Delivered or dropped, but with a file still to remove. */
  private readonly spent = new Set<Segment>();
  private nextNumber: number;
  private sending: { segment: Segment; count: number } | undefined;
  private task: Promise<void> | undefined;
  private isStale = false;
  /** Why the disk last failed, until it takes windows again. */
  private diskTrouble: string | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly options: SpoolOptions,
    { segments, damaged, nextNumber }: Recovery,
    private readonly unlock: Unlock,
  ) {
    super(options.onWarning);
    this.segments = segments;
    this.nextNumber = nextNumber;
    this.counts.in = this.queued + damaged;
    this.counts.dropped = damaged;
    if (damaged > 0) this.onWarning(`${windowsWere(damaged)} lost to damage in ${this.name}.`);
    this.changed();
    // What an earlier agent lost does not make this one's shutdown a failure.
    this.droppedAtLastFlush = this.counts.dropped;
  }

  batch(): Message[] {
    const [segment] = this.segments;
    const messages = segment?.peek() ?? [];
    this.sending = segment && messages.length > 0 ? { segment, count: messages.length } : undefined;
    return messages;
  }

  acknowledge(): void {
    const { sending } = this;
    this.sending = undefined;
    // A segment that was dropped meanwhile has been counted.
    if (this.closed || !sending || sending.segment !== this.segments[0]) return;
    sending.segment.acknowledge(sending.count);
    this.counts.delivered += sending.count;
    this.changed();
  }

  /** Windows that are on disk at the timeout are not lost, and so are no failure. */
  async flush(timeoutMs: number, whyStuck: () => string): Promise<void> {
    await this.emptyOrTimeout(timeoutMs);
    await this.diskOrTimeout();
    const unsaved = this.sum((segment) => segment.unsaved);
    const kept = this.queued - unsaved;
    if (kept > 0) this.onWarning(`${windowsWere(kept)} kept in ${this.name}: ${whyStuck()}.`);
    this.checkLosses(unsaved, () => `${whyStuck()}, and ${this.whyUnsaved}`);
  }

  /** The windows on disk stay queued, for the next agent. */
  close(): Promise<void> {
    return (this.closing ??= this.finish());
  }

  protected get queued(): number {
    return this.sum((segment) => segment.count);
  }

  protected push(message: Message): void {
    const { folder, maxBytes } = this.options;
    let newest = this.segments.at(-1);
    if (!newest || newest.isSealed) {
      this.segments.push((newest = new Segment(join(folder, fileName(this.nextNumber++)))));
    }
    newest.add(message);
    const fullBytes = Math.min(MAX_SEGMENT_BYTES, maxBytes / MIN_SEGMENTS);
    newest.isSealed = newest.sizeBytes >= fullBytes;
    this.changed();
  }

  private get name(): string {
    return `the spool ${this.options.folder}`;
  }

  private get whyUnsaved(): string {
    return `${this.name} can't be written (${this.diskTrouble ?? 'its disk is too slow'})`;
  }

  private sum(figure: (segment: Segment) => number): number {
    return this.segments.reduce((total, segment) => total + figure(segment), 0);
  }

  private changed(): void {
    this.trim();
    this.isStale = true;
    this.task ??= this.follow();
  }

  private trim(): void {
    const { maxBytes } = this.options;
    for (const segment of this.segments) {
      if (segment.isSealed && segment.count === 0) this.discard(segment);
    }
    while (this.sum((segment) => segment.sizeBytes) > maxBytes) {
      this.drop(this.discard(this.segments[0]!), `${this.name} of ${maxBytes} bytes is full`);
    }
    while (this.sum((each) => (each.unsaved > 0 ? each.sizeBytes : 0)) > MAX_MEMORY_BYTES) {
      const oldest = this.segments.find((segment) => segment.unsaved > 0)!;
      this.drop(this.discard(oldest), `the queue in memory is full, and ${this.whyUnsaved}`);
    }
    this.wakeFlushes();
  }

  /** Returns how many windows it still had. */
  private discard(segment: Segment): number {
    this.segments = this.segments.filter((other) => other !== segment);
    if (segment.isOnDisk) this.spent.add(segment);
    return segment.count;
  }

  /** After a failure, the next change is the retry, so there is no timer. */
  private async follow(): Promise<void> {
    // All the windows of one `publish` share a write.
    await Promise.resolve();
    while (this.isStale) {
      this.isStale = false;
      await this.loadOldest();
      try {
        await this.updateFiles();
      } catch (error) {
        const isNews = this.diskTrouble === undefined;
        this.diskTrouble = (error as Error).message;
        if (isNews) this.onWarning(`Windows wait in memory, since ${this.whyUnsaved}.`);
      }
    }
    this.task = undefined;
  }

  private async loadOldest(): Promise<void> {
    const [oldest] = this.segments;
    if (!oldest || oldest.isLoaded || this.closed) return;
    let cause = 'it is damaged';
    const entries = await oldest.read().catch((error: unknown) => {
      const { code = '', message } = error as NodeJS.ErrnoException;
      cause = message;
      return PASSING_TROUBLE.has(code) ? null : [];
    });
    if (!entries || oldest !== this.segments[0]) return;
    this.drop(oldest.load(entries), `some in ${oldest.path} can't be read (${cause})`);
    this.changed();
    this.onReady();
  }

  /** Removing comes first, so the files stay within the cap. */
  private async updateFiles(): Promise<void> {
    for (const segment of this.spent) {
      await segment.remove();
      this.spent.delete(segment);
    }
    for (const segment of this.segments.filter((each) => each.needsSaving)) {
      // The change that spent a segment has asked for another pass.
      if (this.spent.size > 0) return;
      if (!this.segments.includes(segment)) continue;
      const hadUnsaved = segment.unsaved > 0;
      await segment.save().finally(() => {
        // It may have been discarded before it had a file.
        if (segment.isOnDisk && !this.segments.includes(segment)) this.spent.add(segment);
      });
      if (hadUnsaved) this.diskTrouble = undefined;
      if (segment !== this.segments[0]) segment.unload();
    }
  }

  private async diskOrTimeout(work = this.task): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise((resolve) => (timer = setTimeout(resolve, DISK_PATIENCE_MS)));
    await Promise.race([work, timeout]);
    clearTimeout(timer);
  }

  private async finish(): Promise<void> {
    this.closed = true;
    for (const segment of this.segments) segment.isSealed = true;
    this.changed();
    const closeFiles = async (): Promise<void> => {
      await this.task;
      await Promise.allSettled([...this.segments, ...this.spent].map((each) => each.closeFile()));
      await this.unlock();
    };
    await this.diskOrTimeout(closeFiles());
    const lost = this.sum((segment) => segment.abandonUnsaved());
    this.drop(lost, this.whyUnsaved);
  }
}
