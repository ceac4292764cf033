import type { CheckpointReader, CheckpointWriter, Stored } from './checkpoint';
import { Grid, WORDS } from './grid';

const SPILL_WIDTH = 12;

/** A reusable list of 32-bit words. */
export class Words {
  items = new Uint32Array(64);
  length = 0;

  /** Returns `items`, with room for `count` more. */
  reserve(count: number): Uint32Array {
    if (this.length + count > this.items.length) {
      const items = new Uint32Array(2 * (this.length + count));
      items.set(this.items);
      this.items = items;
    }
    return this.items;
  }

  push(word: number): void {
    this.reserve(1)[this.length++] = word;
  }
}

/**
 * A list of words for each row. A row is its list's length, a link, and the first words. The rest
 * spills into linked cells, each a link and more words. Cell 0 is the first free cell, and the count.
 */
export class Lists implements Stored {
  private readonly rows: Grid<Uint32Array>;
  private readonly spill = new Grid(WORDS, SPILL_WIDTH);

  constructor(private readonly inlineWords: number) {
    this.rows = new Grid(WORDS, 2 + inlineWords);
  }

  /** Its first word, or -1 if it is empty. */
  first(row: number): number {
    const cells = this.rows.read(row);
    const at = this.rows.offset(row);
    return cells[at] === 0 ? -1 : cells[at + 2]!;
  }

  read(row: number, into: Words): void {
    let cells = this.rows.read(row);
    let at = this.rows.offset(row);
    const length = cells[at++]!;
    into.length = 0;
    const items = into.reserve(length);
    into.length = length;
    for (let i = 0, end = this.inlineWords; ; end += SPILL_WIDTH - 1) {
      const next = cells[at++]!;
      for (const stop = end < length ? end : length; i < stop;) items[i++] = cells[at++]!;
      if (next === 0) return;
      cells = this.spill.read(next);
      at = this.spill.offset(next);
    }
  }

  write(row: number, { items, length }: Words): void {
    const cells = this.rows.write(row);
    const at = this.rows.offset(row);
    this.release(cells[at + 1]!);
    cells[at] = length;
    cells[at + 1] = length > this.inlineWords ? this.writeSpill(items, length) : 0;
    for (let i = 0; i < this.inlineWords; i++) cells[at + 2 + i] = i < length ? items[i]! : 0;
  }

  clear(row: number): void {
    this.release(this.rows.get(row, 1));
    this.rows.clear(row);
  }

  save(out: CheckpointWriter): void {
    this.rows.save(out);
    this.spill.save(out);
  }

  load(input: CheckpointReader): void {
    this.rows.load(input);
    this.spill.load(input);
  }

  /** From the last cell to the first, which it returns. */
  private writeSpill(items: Uint32Array, length: number): number {
    const { spill, inlineWords } = this;
    const size = SPILL_WIDTH - 1;
    let next = 0;
    for (let i = length - 1 - ((length - 1 - inlineWords) % size); i >= inlineWords; i -= size) {
      let cell = spill.get(0, 0);
      if (cell === 0) spill.set(0, 1, (cell = spill.get(0, 1) + 1));
      else spill.set(0, 0, spill.get(cell, 0));
      const cells = spill.write(cell);
      const at = spill.offset(cell);
      cells[at] = next;
      for (let j = 0; j < size; j++) cells[at + 1 + j] = i + j < length ? items[i + j]! : 0;
      next = cell;
    }
    return next;
  }

  private release(first: number): void {
    const { spill } = this;
    for (let cell = first; cell !== 0;) {
      const next = spill.get(cell, 0);
      spill.set(cell, 0, spill.get(0, 0));
      spill.set(0, 0, cell);
      cell = next;
    }
  }
}
