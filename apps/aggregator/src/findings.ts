import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  type Finding,
  FINDING_TYPES,
  type FleetReader,
  gpuFindings,
  jobFindings,
  mergeSilences,
} from '@warpwatch/ledger';

/** A few milliseconds of work. */
const RANKS_PER_SLICE = 1000;
const REFRESH_MS = 30_000;
/** Evidence covers a minute, so older findings say nothing of the present. */
const MAX_AGE_MS = 60_000;

export interface FindingSet {
  /** When the pass over the fleet began, in epoch milliseconds. */
  readonly atMs: number;
  /** The gravest type first. */
  readonly items: readonly Finding[];
}

type Evidence = Pick<FleetReader, 'jobEvidence' | 'gpuEvidence'>;

/** One pass over the fleet, which pauses after each slice. */
function* examine(reader: Evidence, atMs: number): Generator<void, FindingSet> {
  const found: Finding[] = [];
  let ranks = 0;
  function* note(findings: readonly Finding[], ranksSeen: number): Generator<void> {
    found.push(...findings);
    if ((ranks += ranksSeen) < RANKS_PER_SLICE) return;
    ranks = 0;
    yield;
  }
  for (const job of reader.jobEvidence(atMs)) yield* note(jobFindings(job), job.ranks.length);
  for (const gpu of reader.gpuEvidence(atMs)) yield* note(gpuFindings(gpu), 1);
  const merged = mergeSilences(found);
  return { atMs, items: FINDING_TYPES.flatMap((type) => merged.filter((it) => it.type === type)) };
}

/**
 * A fleet that fits in one slice is examined whenever someone asks, and needs no timer. A larger one
 * is examined in the background, and answered from the last pass. There are no findings while the
 * replica is not ready, since every agent would look silent.
 */
export class Findings {
  private last: FindingSet | null = null;
  private running: Promise<void> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly reader: Evidence,
    private readonly isReady: () => boolean,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Null until a large fleet's first pass has ended. */
  latest(): FindingSet | null {
    if (!this.timer) this.refresh();
    if (!this.isReady()) this.last = null;
    return this.last && Date.now() - this.last.atMs <= MAX_AGE_MS ? this.last : null;
  }

  /** Waits for a pass only if there are no findings to give. */
  async whenKnown(): Promise<FindingSet | null> {
    const latest = this.latest();
    if (latest) return latest;
    this.refresh();
    await this.running;
    return this.last;
  }

  /** So that the first question about a large fleet need not wait. */
  keepWarm(): void {
    if (!this.timer && Date.now() - (this.last?.atMs ?? 0) >= REFRESH_MS) this.refresh();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  private refresh(): void {
    if (this.running || this.isClosed) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    const pass = examine(this.reader, Date.now());
    if (this.advance(pass)) return;
    this.running = this.finish(pass);
  }

  private async finish(pass: Generator<void, FindingSet>): Promise<void> {
    do await nextTurn();
    while (!this.advance(pass));
    this.running = null;
    if (!this.isClosed) this.timer = setTimeout(() => this.refresh(), REFRESH_MS).unref();
  }

  /** Does one slice, and says whether the pass is over. */
  private advance(pass: Generator<void, FindingSet>): boolean {
    try {
      const step = this.isReady() && !this.isClosed ? pass.next() : null;
      if (step && !step.done) return false;
      this.last = step?.value ?? null;
    } catch (error) {
      this.last = null;
      this.onError(error);
    }
    return true;
  }
}
