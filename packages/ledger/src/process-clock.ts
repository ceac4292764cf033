import { later, filterRows, type Batch, type TracedProcess } from '@warpwatch/records';
import { NEVER_NS, SECOND_NS } from './instants';

/** A time this far from the process's last progress comes from a broken or different clock. */
const MAX_JUMP_NS = 24n * 3600n * SECOND_NS;

function isNear(aNs: bigint, bNs: bigint): boolean {
  return aNs - bNs <= MAX_JUMP_NS && bNs - aNs <= MAX_JUMP_NS;
}

function nextBadTime(
  { startNs, durationNs }: Batch['columns'],
  row: number,
  end: number,
  minNs: number,
  maxNs: number,
): number {
  for (; row < end; row++) {
    const start = startNs[row]!;
    const duration = durationNs[row]!;
    if (!(start >= minNs && duration >= 0 && start + duration <= maxNs)) break;
    if (Math.floor(start) !== start || Math.floor(duration) !== duration) break;
  }
  return row;
}

function nextBadName(batch: Batch, row: number, end: number): number {
  if (batch.type !== 'kernel') return end;
  const { nameId } = batch.columns;
  for (const count = batch.names.length; row < end && nameId[row]! < count;) row++;
  return row;
}

/** How far one process has reported, and which of its times can be believed. */
export class ProcessClock {
  /** Its last progress, or its exit. 0 until it has either. */
  reportedNs = 0n;
  exited = false;
  private doubtedNs: bigint | null = null;

  constructor(
    readonly process: TracedProcess,
    private readonly attachNs: bigint,
  ) {}

  /** Operations from here on may still be missing. */
  get pendingFromNs(): bigint {
    return this.reportedNs > 0n ? this.reportedNs : this.attachNs;
  }

  get exitNs(): bigint {
    return this.exited ? this.reportedNs : NEVER_NS;
  }

  /** The instant itself, or the last progress in place of an absurd one. */
  believable(atNs: bigint): bigint {
    return isNear(atNs, this.pendingFromNs) ? atNs : this.pendingFromNs;
  }

  /** A jump is followed only once the next progress agrees with it, as after a long suspension. */
  progress(atNs: bigint): void {
    if (this.exited) return;
    const confirmed = this.doubtedNs !== null && isNear(atNs, this.doubtedNs);
    const believed = confirmed || isNear(atNs, this.pendingFromNs);
    this.doubtedNs = believed ? null : atNs;
    if (believed) this.reportedNs = later(this.reportedNs, atNs);
  }

  exit(atNs: bigint): void {
    this.progress(atNs);
    this.exited = true;
  }

  /** The batch without the rows that cannot be real. */
  validRows(batch: Batch): Batch {
    const earliestNs = later(0n, this.pendingFromNs - MAX_JUMP_NS);
    const minNs = Math.max(0, Number(earliestNs - batch.baseNs));
    const latestNs = this.pendingFromNs + MAX_JUMP_NS;
    const maxNs = Math.min(Number.MAX_SAFE_INTEGER, Number(latestNs - batch.baseNs));
    const { extent } = batch;
    if (extent && extent.firstNs >= minNs && extent.lastNs <= maxNs) return batch;
    const nextInvalid = (row: number, end: number): number =>
      nextBadName(batch, row, nextBadTime(batch.columns, row, end, minNs, maxNs));
    if (nextInvalid(0, batch.count) === batch.count) return batch;
    return filterRows(batch, (row) => nextInvalid(row, row + 1) !== row);
  }
}
