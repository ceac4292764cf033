import { ROW_LENGTH } from './row-layout';
import { mergeRows } from './rows';

/** Operations of one process, in order of start. Those before `next` have been swept. */
export interface Run {
  readonly baseNs: bigint;
  rows: Float64Array;
  next: number;
}

const CHUNK_CELLS = 8192 * ROW_LENGTH;
/** Up to this many of the newest stay together, as later batches may belong among them. */
const KEPT_CELLS = 2.5 * CHUNK_CELLS;
const MAX_OPEN_CELLS = 5 * CHUNK_CELLS;
const MAX_SPARE_CHUNKS = 64;
/** A time, a shift and a duration up to these add up exactly. */
const MAX_OFFSET_NS = 2 ** 52;
const MAX_SHIFT_NS = 2 ** 51;

/** Rows live for seconds, so only a full collection would free them, and those are slow. */
const spareChunks: Float64Array[] = [];

/** One process's unswept operations on a GPU, in runs that seldom overlap: the sweep is fastest so. */
export class Runs {
  all: Run[] = [];
  /** The run that can still grow. It lies at the start of `room`. */
  private open: Run | null = null;
  private room = new Float64Array(0);

  get cells(): number {
    return this.all.reduce((sum, { rows, next }) => sum + rows.length - next, 0);
  }

  /** Copies rows that are in order of start. */
  add(baseNs: bigint, rows: Float64Array): void {
    const shiftNs = Number(baseNs - (this.open?.baseNs ?? baseNs));
    const isExact = Math.abs(shiftNs) < MAX_SHIFT_NS && rows.at(-ROW_LENGTH)! < MAX_OFFSET_NS;
    if (!isExact || rows.length > CHUNK_CELLS) {
      this.all.push({ baseNs, rows: rows.slice(), next: 0 });
      return;
    }
    if (!this.open) this.all.push((this.open = { baseNs, rows: this.room, next: 0 }));
    const { open } = this;
    if (open.rows.length + rows.length > this.room.length) this.makeRoom(open, rows.length);
    mergeRows(this.room, open.next, open.rows.length, rows, shiftNs);
    open.rows = this.room.subarray(0, open.rows.length + rows.length);
  }

  dropSwept(): void {
    this.all = this.all.filter((run) => {
      if (run.next < run.rows.length) return true;
      if (run === this.open) [this.open, this.room] = [null, new Float64Array(0)];
      else if (run.rows.length === CHUNK_CELLS && spareChunks.length < MAX_SPARE_CHUNKS) {
        spareChunks.push(run.rows);
      }
      return false;
    });
  }

  private makeRoom(open: Run, cells: number): void {
    let kept = open.rows.subarray(open.next);
    while (kept.length + cells > KEPT_CELLS && kept.length > CHUNK_CELLS) {
      const rows = spareChunks.pop() ?? new Float64Array(CHUNK_CELLS);
      rows.set(kept.subarray(0, CHUNK_CELLS));
      this.all.push({ baseNs: open.baseNs, rows, next: 0 });
      kept = kept.subarray(CHUNK_CELLS);
    }
    const wanted = Math.min(3 * (kept.length + cells), MAX_OPEN_CELLS);
    if (wanted > this.room.length) this.room = new Float64Array(wanted);
    this.room.set(kept);
    open.rows = this.room.subarray(0, kept.length);
    open.next = 0;
  }
}
