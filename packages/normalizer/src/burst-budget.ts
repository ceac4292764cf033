import { filterRows, type Batch, type TracedProcess } from '@warpwatch/records';
import type { Balance } from '@warpwatch/telemetry';
import { BurstCursor, Bursts, type Burst } from './bursts';
import type { Candidates, Rows } from './candidates';
import { detached } from './details/spans';
import { Outliers } from './outliers';
import type { Request, RequestTrace } from './parents/frame';
import { MAX_TRACE_SPANS } from './parents/tree';
import { Waiting } from './waiting';
import { Lanes } from './workload';

// Rows come in no order, and kernels apart from copies, so the first to arrive would make a
// timeline with holes. Candidates are held until their process has reported past them. By then it
// is known which of them are the earliest of their second.

const HELD = { processRows: 65_536, rows: 65_536 };
/** For each GPU and second. */
const MAX_OUTLIERS = 100;
/** A GPU's second admits requests until they have taken this many, and ends them at twice that. */
const ADMITTING_OPERATIONS = 10_000;

/** What becomes of a row. */
const OVER_BUDGET = 0;
const IN_BURST = 1;
const AHEAD = 2;
const UNSAMPLED = 3;

/** Whose budget the rows spend. Details have their own, so that they never displace a kernel. */
function ownerOf(rows: Rows): string {
  if (rows.type === 'ranges') return `${rows.process.id}/nvtx`;
  if (rows.type === 'detail') return `${rows.process.id}/${rows.budget}`;
  return rows.gpu.uuid ?? `${rows.process.id}/${rows.gpu.device}`;
}

function select(
  { rows, frames, outliers }: Candidates,
  fates: Uint8Array,
  fate: number,
): Candidates {
  const keep = (row: number): boolean => fates[row] === fate;
  return {
    rows: filterRows(rows, keep),
    frames: frames?.filter((_, row) => keep(row)) ?? null,
    outliers: outliers?.filter((_, row) => keep(row)),
  };
}

/** A request is admitted or refused once, so that what is kept of it is whole. */
function takeForRequest(trace: RequestTrace, burst: Burst): boolean {
  trace.allowance ??= burst.ofRequests < ADMITTING_OPERATIONS ? MAX_TRACE_SPANS : 0;
  if (trace.allowance === 0 || burst.ofRequests === 2 * ADMITTING_OPERATIONS) return false;
  trace.allowance--;
  burst.ofRequests++;
  return true;
}

/**
 * Lets through the earliest spans of each second of event time, for each owner, and beside them
 * outliers and the operations of sampled requests.
 */
export class BurstBudget {
  private readonly bursts: Bursts;
  private readonly held = new Waiting(HELD, (candidates) => this.decide(candidates));
  private readonly outliers = new Lanes(() => ({
    kernel: new Outliers(),
    memcpy: new Outliers(),
    memset: new Outliers(),
  }));
  /** Of the rows of the batch that is being offered. */
  private fates = new Uint8Array(0);
  private rowsIn = 0;
  private rowsOut = 0;
  private unsampled = 0;

  constructor(
    private readonly spansPerSecond: number,
    private readonly onKept: (candidates: Candidates) => void,
  ) {
    this.bursts = new Bursts(spansPerSecond);
  }

  get balance(): Balance {
    const { rowsIn, rowsOut, unsampled } = this;
    const queued = this.held.rows;
    const overBudget = rowsIn - rowsOut - queued - unsampled;
    const dropped = { over_budget: overBudget, ...(unsampled > 0 ? { unsampled } : {}) };
    return { in: rowsIn, out: rowsOut, queued, dropped };
  }

  /** `root` is the parent of the rows that are in no request. */
  offer(candidates: Candidates, root: Request | null): void {
    const { rows, frames } = candidates;
    this.rowsIn += rows.count;
    if (!frames && root?.isSampled === false) {
      this.unsampled += rows.count;
      return;
    }
    if (this.spansPerSecond === 0) return;
    if (this.fates.length < rows.count) this.fates = new Uint8Array(rows.count);
    const fates = this.fates.fill(OVER_BUDGET, 0, rows.count);

    let ahead = frames ? this.markRequests(candidates, root) : 0;
    const isOperation = rows.type !== 'detail' && rows.type !== 'ranges';
    const outliers = isOperation ? this.outliersIn(rows) : undefined;
    if (outliers) ahead += this.markOutliers(rows, outliers);
    if (ahead > 0) this.keep(select({ rows, frames, outliers }, fates, AHEAD));

    if (this.markEarliest(rows) > 0) {
      const earliest = select(candidates, fates, IN_BURST);
      const kept = earliest.rows.type === 'detail' ? detached(earliest.rows) : earliest.rows;
      this.held.add({ ...earliest, rows: kept });
    }
    this.bursts.forgetOldest();
  }

  /** Decides on what ended before `beforeNs`. Returns the instant before which none is held. */
  release(process: TracedProcess, beforeNs: bigint): bigint {
    return this.held.release(process, beforeNs);
  }

  end(process: TracedProcess): void {
    this.held.releaseAll(process);
    this.outliers.delete(process);
  }

  private cursorOf(rows: Rows): BurstCursor {
    return new BurstCursor(this.bursts, ownerOf(rows), rows.baseNs);
  }

  private outliersIn(batch: Batch): Uint8Array | undefined {
    return this.outliers.get(batch.process, batch.gpu)[batch.type].find(batch) ?? undefined;
  }

  /** Returns how many go ahead. */
  private markRequests({ rows, frames }: Candidates, root: Request | null): number {
    const { fates } = this;
    const cursor = this.cursorOf(rows);
    const isOperation = rows.type !== 'detail' && rows.type !== 'ranges';
    let count = 0;
    for (let row = 0; row < rows.count; row++) {
      const request = frames![row]?.request;
      if ((request ?? root)?.isSampled === false) {
        fates[row] = UNSAMPLED;
        this.unsampled++;
      } else if (request && isOperation) {
        if (!takeForRequest(request.trace, cursor.seek(rows.columns.startNs[row]!))) continue;
        fates[row] = AHEAD;
        count++;
      }
    }
    return count;
  }

  /** Returns how many more go ahead. */
  private markOutliers(rows: Rows, outliers: Uint8Array): number {
    const cursor = this.cursorOf(rows);
    let count = 0;
    for (let row = outliers.indexOf(1); row >= 0; row = outliers.indexOf(1, row + 1)) {
      if (this.fates[row] !== OVER_BUDGET) continue;
      const burst = cursor.seek(rows.columns.startNs[row]!);
      if (burst.outliers === MAX_OUTLIERS) continue;
      burst.outliers++;
      this.fates[row] = AHEAD;
      count++;
    }
    return count;
  }

  /** Marks the rows that may be among their second's earliest, and returns how many. */
  private markEarliest(rows: Rows): number {
    const { fates } = this;
    const { startNs } = rows.columns;
    const cursor = this.cursorOf(rows);
    if ('extent' in rows && rows.extent && cursor.isAllLate(rows.extent)) return 0;
    const changed = new Set<Burst>();
    let last: Burst | undefined;
    for (let row = 0; row < rows.count; row++) {
      // Nearly every row of a busy GPU ends here.
      row = cursor.skipLate(startNs, row, rows.count);
      if (row === rows.count) break;
      const burst = cursor.seek(startNs[row]!);
      const inSecondNs = startNs[row]! - cursor.fromNs;
      if (inSecondNs > burst.cutoffNs || fates[row] !== OVER_BUDGET) continue;
      fates[row] = IN_BURST;
      if (inSecondNs < burst.cutoffNs) burst.starts.push(inSecondNs);
      if (burst !== last) changed.add((last = burst));
    }
    if (changed.size === 0) return 0;

    for (const burst of changed) this.bursts.trim(burst);
    let count = 0;
    for (let row = 0; row < rows.count; row++) {
      if (fates[row] !== IN_BURST) continue;
      const { cutoffNs } = cursor.seek(startNs[row]!);
      if (startNs[row]! - cursor.fromNs > cutoffNs) fates[row] = OVER_BUDGET;
      else count++;
    }
    return count;
  }

  private decide(candidates: Candidates): void {
    const { count, columns } = candidates.rows;
    const cursor = this.cursorOf(candidates.rows);
    const fates = new Uint8Array(count);
    for (let row = 0; row < count; row++) {
      const burst = cursor.seek(columns.startNs[row]!);
      if (burst.take(columns.startNs[row]! - cursor.fromNs)) fates[row] = IN_BURST;
    }
    this.keep(fates.includes(OVER_BUDGET) ? select(candidates, fates, IN_BURST) : candidates);
  }

  private keep(candidates: Candidates): void {
    this.rowsOut += candidates.rows.count;
    if (candidates.rows.count > 0) this.onKept(candidates);
  }
}
