import type { CheckpointReader, CheckpointWriter, Stored } from './checkpoint';

const PAGE_BITS = 10;
const PAGE_ROWS = 1 << PAGE_BITS;
const MAX_WIDTH = 40;

type Cells = Float64Array | Uint32Array;

interface Kind<T extends Cells> {
  create(length: number): T;
  view(bytes: Uint8Array): T;
  readonly zeros: T;
}

export const DOUBLES: Kind<Float64Array> = {
  create: (length) => new Float64Array(length),
  view: (bytes) => new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8),
  zeros: new Float64Array(PAGE_ROWS * MAX_WIDTH),
};

export const WORDS: Kind<Uint32Array> = {
  create: (length) => new Uint32Array(length),
  view: (bytes) => new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4),
  zeros: new Uint32Array(PAGE_ROWS * MAX_WIDTH),
};

interface Page<T> {
  readonly cells: T;
  /** Once a page is a chunk, others may hold it, and it never changes. */
  chunk: Uint8Array | null;
}

const alignedCopies = new WeakMap<Uint8Array, Uint8Array>();

function aligned(chunk: Uint8Array): Uint8Array {
  if (chunk.byteOffset % 8 === 0) return chunk;
  if (!alignedCopies.has(chunk)) alignedCopies.set(chunk, new Uint8Array(chunk));
  return alignedCopies.get(chunk)!;
}

function freeze(page: Page<Cells>): Uint8Array {
  return (page.chunk ??= new Uint8Array(page.cells.buffer));
}

/**
 * Rows of numbers, all 0 at first, in pages that are copied on write. A page's bytes are its chunk,
 * so a checkpoint, a restored fold and a copy of the grid cost only the pages that change later.
 */
export class Grid<T extends Cells> implements Stored {
  private pages: (Page<T> | null)[] = [];

  constructor(
    private readonly kind: Kind<T>,
    readonly width: number,
  ) {}

  get isEmpty(): boolean {
    return this.pages.length === 0;
  }

  /** Where the row starts in what `read` and `write` return. */
  offset(row: number): number {
    return (row & (PAGE_ROWS - 1)) * this.width;
  }

  get(row: number, column: number): number {
    return this.read(row)[this.offset(row) + column]!;
  }

  set(row: number, column: number, value: number): void {
    this.write(row)[this.offset(row) + column] = value;
  }

  read(row: number): T {
    const page = this.pages[row >> PAGE_BITS];
    return page && this.offset(row) < page.cells.length ? page.cells : this.kind.zeros;
  }

  write(row: number): T {
    const page = this.pages[row >> PAGE_BITS];
    const isReady = page && page.chunk === null && this.offset(row) < page.cells.length;
    return isReady ? page.cells : this.renew(row);
  }

  clear(row: number): void {
    const start = this.offset(row);
    const cells = this.read(row).subarray(start, start + this.width);
    if (cells.some((value) => value !== 0)) this.write(row).fill(0, start, start + this.width);
  }

  copyFrom(other: Grid<T>): void {
    for (const page of other.pages) if (page) freeze(page);
    this.pages = [...other.pages];
  }

  save(out: CheckpointWriter): void {
    out.value(this.pages.map((page) => page && out.chunk(freeze(page), page)));
  }

  load(input: CheckpointReader): void {
    const open = (chunk: Uint8Array): Page<T> => ({ cells: this.kind.view(aligned(chunk)), chunk });
    const numbers = input.value() as (number | null)[];
    this.pages = numbers.map((number) => (number === null ? null : input.page(number, open)));
  }

  /** A page's size depends only on the highest row ever written to it. */
  private renew(row: number): T {
    const index = row >> PAGE_BITS;
    while (this.pages.length <= index) this.pages.push(null);
    const old = this.pages[index]?.cells;
    let length = old?.length ?? this.width;
    while (length <= this.offset(row)) length *= 2;
    const cells = this.kind.create(length);
    if (old) cells.set(old);
    this.pages[index] = { cells, chunk: null };
    return cells;
  }
}
