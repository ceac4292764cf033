import type { CheckpointReader, CheckpointWriter, Stored } from './checkpoint';
import { DOUBLES, Grid } from './grid';
import { KeyIndex } from './key-index';
import { Texts } from './texts';

const ROW_BITS = 20;
const GENERATIONS = 2047;
/** A table that is past its comfortable size looks for idle rows once in this many new ones. */
const SWEEP_EVERY_ROWS = 256;

const GENERATION = 0;
const CHANGED_TICK = 1;
const CHANGED_MS = 2;

/** A row and its generation, so that it never stands for whoever gets the row next. 0 is none. */
export type Ref = number;

export function rowOf(ref: Ref): number {
  return ref & ((1 << ROW_BITS) - 1);
}

/** The log's own time: how many windows it has had, and when the latest was published. */
export interface LogClock {
  tick: number;
  publishedMs: number;
}

export interface Room {
  /** Under 2^20. At this size it forgets the tenth that changed longest ago. */
  readonly maxRows: number;
  /** Past this size it forgets them too, but only those that have not changed for `idleMs`. */
  comfortableRows(): number;
  readonly idleMs: number;
}

/** Gives each set of labels a row. Equal labels must have their fields in the same order. */
export class Names<Labels> implements Stored {
  readonly labels = new Texts<Labels>();
  size = 0;
  evicted = 0;
  /** Called before a row is forgotten. */
  onEvict: (ref: Ref, labels: Labels) => void = () => undefined;
  private readonly stamps = new Grid(DOUBLES, 3);
  /** Made when first needed, since a fold that is only read never does. Free rows: highest first. */
  private index: { rows: KeyIndex; free: number[] } | null = null;

  constructor(
    private readonly clock: LogClock,
    private readonly room: Room,
    /** For a table that is searched for each window. */
    private readonly plainKeyOf?: (labels: Labels) => string,
  ) {}

  has(ref: Ref): boolean {
    return ref >> ROW_BITS === this.stamps.get(rowOf(ref), GENERATION) + 1;
  }

  get(ref: Ref): Labels | null {
    return this.has(ref) ? this.labels.get(rowOf(ref)) : null;
  }

  /** Marks it as changed now. Returns false if it is forgotten. */
  touch(ref: Ref): boolean {
    if (!this.has(ref)) return false;
    const cells = this.stamps.write(rowOf(ref));
    const at = this.stamps.offset(rowOf(ref));
    cells[at + CHANGED_TICK] = this.clock.tick;
    cells[at + CHANGED_MS] = this.clock.publishedMs;
    return true;
  }

  /** Finds or makes the row, and touches it. */
  open(labels: Labels): Ref {
    const { rows, free } = (this.index ??= this.makeIndex());
    const key = this.keyOf(labels);
    let row = rows.get(key);
    if (row === undefined) {
      if (free.length === 0) free.push(...this.evict(rows));
      row = free.pop() ?? this.size;
      this.size++;
      rows.add(key, row);
      this.labels.set(row, labels);
    }
    const ref = this.refOf(row);
    this.touch(ref);
    return ref;
  }

  save(out: CheckpointWriter): void {
    out.value([this.size, this.evicted]);
    this.labels.save(out);
    this.stamps.save(out);
  }

  load(input: CheckpointReader): void {
    [this.size, this.evicted] = input.value() as [number, number];
    this.labels.load(input);
    this.stamps.load(input);
  }

  private keyOf(labels: Labels): string {
    return this.plainKeyOf?.(labels) ?? JSON.stringify(labels);
  }

  private refOf(row: number): Ref {
    return ((this.stamps.get(row, GENERATION) + 1) << ROW_BITS) | row;
  }

  private makeIndex(): NonNullable<typeof this.index> {
    const rows = new KeyIndex(
      this.plainKeyOf ? undefined : (row) => this.keyOf(this.labels.get(row)!),
    );
    const free: number[] = [];
    for (let row = this.labels.length - 1; row >= 0; row--) {
      const labels = this.labels.get(row);
      if (labels === null) free.push(row);
      else rows.add(this.keyOf(labels), row);
    }
    return { rows, free };
  }

  private evict(rows: KeyIndex): number[] {
    const { size, room, stamps } = this;
    const isFull = size >= room.maxRows;
    if (!isFull && (size % SWEEP_EVERY_ROWS !== 0 || size < room.comfortableRows())) return [];
    const beforeMs = isFull ? Infinity : this.clock.publishedMs - room.idleMs;
    const idle: number[] = [];
    for (let row = 0; row < size; row++) if (stamps.get(row, CHANGED_MS) < beforeMs) idle.push(row);
    idle.sort((a, b) => stamps.get(a, CHANGED_TICK) - stamps.get(b, CHANGED_TICK));

    const evicted = idle.slice(0, Math.ceil(size / 10));
    for (const row of evicted) {
      const labels = this.labels.get(row)!;
      this.onEvict(this.refOf(row), labels);
      rows.delete(this.keyOf(labels));
      this.labels.set(row, null);
      stamps.set(row, GENERATION, (stamps.get(row, GENERATION) + 1) % GENERATIONS);
    }
    this.size -= evicted.length;
    this.evicted += evicted.length;
    return evicted.sort((a, b) => b - a);
  }
}
