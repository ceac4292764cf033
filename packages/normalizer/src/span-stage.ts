import type { Batch, TracedProcess } from '@warpwatch/records';
import type { Balance, SpanOutput } from '@warpwatch/telemetry';
import { BurstBudget } from './burst-budget';
import { rangeCandidates, type Candidates } from './candidates';
import type { ObjectNames } from './details/object-names';
import type { DetailSpans } from './details/spans';
import type { Frame } from './parents/frame';
import type { Parents } from './parents/parents';
import { epochSecond } from './seconds';
import { SpanWriter } from './span-writer';
import { Waiting } from './waiting';

// An operation can come before its launch and its range, even before the first sign that its
// process uses NVTX. So every batch waits, by reference, until the process has reported past it.

/** What is released at once must fit the export queue. */
const WAITING_OPERATIONS = { processRows: 65_536, rows: 196_608 };
const WAITING_DETAILS = { processRows: 65_536, rows: 131_072 };

interface ProcessSpans {
  readonly parents: Parents;
  readonly writer: SpanWriter;
}

/** Takes rows through their three steps: finding parents, the budget, and writing. */
export class SpanStage {
  private readonly processes = new Map<TracedProcess, ProcessSpans>();
  private readonly operations = new Waiting(WAITING_OPERATIONS, (due) => this.offer(due));
  private readonly details = new Waiting(WAITING_DETAILS, (due) => this.offer(due));
  private readonly budget: BurstBudget | null = null;

  constructor(
    private readonly output: SpanOutput,
    spansPerSecond: number | 'all',
  ) {
    if (spansPerSecond === 'all') return;
    this.budget = new BurstBudget(spansPerSecond, (kept) => this.write(kept));
  }

  /** Null without a budget. */
  get balance(): Balance | null {
    return this.budget?.balance ?? null;
  }

  start(process: TracedProcess, parents: Parents, names: ObjectNames): void {
    const writer = new SpanWriter(process, this.output, names, parents);
    this.processes.set(process, { parents, writer });
  }

  add(rows: Batch | DetailSpans): void {
    (rows.type === 'detail' ? this.details : this.operations).add({ rows, frames: null });
  }

  addRanges(process: TracedProcess, ended: readonly Frame[], areClosed: boolean): void {
    this.processes.get(process)!.writer.noteEnded(ended);
    if (areClosed) this.details.add(rangeCandidates(process, ended));
  }

  settle(process: TracedProcess, atNs: bigint): void {
    const { parents, writer } = this.processes.get(process)!;
    const placedBeforeNs = this.operations.release(process, atNs);
    // After the operations, or a trace could fill up with ranges that then have no room for them.
    const offeredBeforeNs = this.details.release(process, placedBeforeNs);
    parents.trim(offeredBeforeNs);
    const decidedBeforeNs = this.budget?.release(process, offeredBeforeNs) ?? offeredBeforeNs;
    writer.closeBefore(epochSecond(decidedBeforeNs));
  }

  /** Writes all that waits. Processes can share a budget, so it sees all their rows first. */
  flush(processes: readonly TracedProcess[] = [...this.processes.keys()]): void {
    for (const process of processes) {
      this.operations.releaseAll(process);
      this.details.releaseAll(process);
    }
    for (const process of processes) {
      this.budget?.end(process);
      this.processes.get(process)!.writer.closeBefore(Infinity);
    }
  }

  end(process: TracedProcess): void {
    this.flush([process]);
    this.processes.delete(process);
  }

  private offer({ rows, frames }: Candidates): void {
    if (rows.type === 'detail' && rows.isWanted?.() === false) return;
    const { parents } = this.processes.get(rows.process)!;
    if (rows.type === 'ranges') parents.nest(frames as readonly Frame[]);
    const found = { rows, frames: rows.type === 'ranges' ? frames : parents.framesOf(rows) };
    if (this.budget) this.budget.offer(found, parents.root);
    else this.write(found);
  }

  private write(candidates: Candidates): void {
    this.processes.get(candidates.rows.process)!.writer.write(candidates);
  }
}
