import { STATES } from '../states';
import { type Part, SILENT } from './part';
import type { CheckpointReader, CheckpointWriter, Stored } from './store/checkpoint';
import { DOUBLES, Grid } from './store/grid';
import { type LogClock, Names, type Ref, type Room, rowOf } from './store/names';
import { Sums } from './store/sums';

/** The totals of all that came before a slot. It shares the pages that have not changed since. */
interface Mark {
  readonly edge: number;
  readonly sums: Sums;
}

/** Named rows of running totals. A period is the total less a mark, so a window is added only once. */
export class Book<Labels> implements Stored {
  readonly names: Names<Labels>;
  readonly totals: Sums;
  /** By state, how far the total is below the highest that it has been. */
  readonly leads = new Grid(DOUBLES, STATES.length);
  private marks: Mark[] = [];

  constructor(
    clock: LogClock,
    room: Room,
    columns: number,
    onEvict?: (ref: Ref, labels: Labels) => void,
  ) {
    this.names = new Names(clock, room);
    this.totals = new Sums(columns);
    this.names.onEvict = (ref, labels) => {
      onEvict?.(ref, labels);
      this.totals.clear(rowOf(ref));
      this.leads.clear(rowOf(ref));
      for (const { sums } of this.marks) sums.clear(rowOf(ref));
    };
  }

  /** A sign of -1 takes a part back, which must come before the part that replaces it. */
  post(ref: Ref, slot: number, part: Part, sign: 1 | -1): void {
    if (!this.names.has(ref)) return;
    const { marks, leads } = this;
    const row = rowOf(ref);
    this.totals.add(row, part, sign);
    for (let i = marks.length - 1; i >= 0 && marks[i]!.edge > slot; i--) {
      marks[i]!.sums.add(row, part, sign);
    }
    if (sign > 0 && leads.isEmpty) return;
    const before = leads.read(row);
    for (let state = 0, at = leads.offset(row); state < leads.width; state++, at++) {
      const leadNs = before[at]! - sign * part[state]!;
      if (leadNs > 0) leads.set(row, state, leadNs);
      else if (before[at] !== 0) leads.set(row, state, 0);
    }
  }

  /** Adds `slotNs`, which may be negative, for each slot from `from` up to `to`. */
  postSilence(ref: Ref, from: number, to: number, slotNs: number): void {
    if (from >= to || !this.names.has(ref)) return;
    this.totals.addOne(rowOf(ref), SILENT, (to - from) * slotNs);
    for (const { edge, sums } of this.marks) {
      if (edge > from) sums.addOne(rowOf(ref), SILENT, (Math.min(edge, to) - from) * slotNs);
    }
  }

  /** Nothing may have been posted at or after an edge that is new. */
  keepMarks(edges: readonly number[]): void {
    this.marks = edges.map(
      (edge) => this.marks.find((mark) => mark.edge === edge) ?? { edge, sums: this.totals.copy() },
    );
  }

  /** The totals of what came before the first edge at or after `slot`. */
  before(slot: number): Sums {
    for (const { edge, sums } of this.marks) if (edge >= slot) return sums;
    return this.totals;
  }

  save(out: CheckpointWriter): void {
    out.value(this.marks.map(({ edge }) => edge));
    for (const stored of this.contents()) stored.save(out);
  }

  load(input: CheckpointReader): void {
    this.keepMarks(input.value() as number[]);
    for (const stored of this.contents()) stored.load(input);
  }

  private contents(): Stored[] {
    return [this.names, this.totals, this.leads, ...this.marks.map(({ sums }) => sums)];
  }
}
