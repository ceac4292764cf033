import {
  earlier,
  holdBatch,
  releaseBatch,
  type Extent,
  type TracedProcess,
} from '@warpwatch/records';
import type { Candidates, Rows } from './candidates';

export interface WaitingLimits {
  readonly processRows: number;
  /** Of all processes together. */
  readonly rows: number;
}

interface Entry {
  readonly candidates: Candidates;
  /** The rows that it keeps in memory. */
  readonly weight: number;
  readonly firstStartNs: bigint;
  readonly lastEndNs: bigint;
}

interface Line {
  entries: Entry[];
  weight: number;
}

/** An empty batch costs about as much as this many rows. */
const MIN_WEIGHT = 32;

function extentOf(rows: Rows): Extent {
  if ('extent' in rows && rows.extent) return rows.extent;
  const { count } = rows;
  const { startNs, durationNs } = rows.columns;
  let firstNs = Infinity;
  let lastNs = -Infinity;
  for (let row = 0; row < count; row++) {
    const start = startNs[row]!;
    const end = start + durationNs[row]!;
    if (start < firstNs) firstNs = start;
    if (end > lastNs) lastNs = end;
  }
  return { firstNs, lastNs };
}

function entryOf(candidates: Candidates): Entry {
  const { rows } = candidates;
  const { baseNs, count } = rows;
  const { firstNs, lastNs } = extentOf(rows);
  const weight = Math.max(MIN_WEIGHT, rows.type === 'detail' ? rows.threadIds.length : count);
  const [firstStartNs, lastEndNs] = [baseNs + BigInt(firstNs), baseNs + BigInt(lastNs)];
  return { candidates, weight, firstStartNs, lastEndNs };
}

/** Holds batches until their process has reported past their end, or the room is needed. */
export class Waiting {
  rows = 0;
  private readonly lines = new Map<TracedProcess, Line>();
  private weight = 0;

  constructor(
    private readonly limits: WaitingLimits,
    private readonly onDue: (candidates: Candidates) => void,
  ) {}

  add(candidates: Candidates): void {
    const { process, count } = candidates.rows;
    if (count === 0) return;
    let line = this.lines.get(process);
    if (!line) this.lines.set(process, (line = { entries: [], weight: 0 }));
    const entry = entryOf(candidates);
    holdBatch(candidates.rows);
    line.entries.push(entry);
    line.weight += entry.weight;
    this.weight += entry.weight;
    this.rows += count;
    while (line.weight > this.limits.processRows) this.letGo(line, line.entries.shift()!);
    while (this.weight > this.limits.rows) {
      // The process that takes the most room gives way.
      const longest = [...this.lines.values()].reduce((a, b) => (b.weight > a.weight ? b : a));
      this.letGo(longest, longest.entries.shift()!);
    }
  }

  /** Returns the instant before which nothing that it still holds of the process starts. */
  release(process: TracedProcess, beforeNs: bigint): bigint {
    const line = this.lines.get(process);
    if (!line) return beforeNs;
    let clearBeforeNs = beforeNs;
    // Each leaves the line first, so that an error cannot make it be let go twice.
    for (let at = 0; at < line.entries.length;) {
      const { firstStartNs, lastEndNs } = line.entries[at]!;
      if (lastEndNs < beforeNs) this.letGo(line, line.entries.splice(at, 1)[0]!);
      else [at, clearBeforeNs] = [at + 1, earlier(clearBeforeNs, firstStartNs)];
    }
    return clearBeforeNs;
  }

  releaseAll(process: TracedProcess): void {
    const line = this.lines.get(process);
    while (line?.entries[0]) this.letGo(line, line.entries.shift()!);
    this.lines.delete(process);
  }

  private letGo(line: Line, { candidates, weight }: Entry): void {
    line.weight -= weight;
    this.weight -= weight;
    this.rows -= candidates.rows.count;
    this.onDue(candidates);
    releaseBatch(candidates.rows);
  }
}
