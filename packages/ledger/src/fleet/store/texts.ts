import { type CheckpointReader, type CheckpointWriter, splitChunks } from './checkpoint';
import type { Stored } from './checkpoint';

const PAGE_BITS = 9;
const PAGE_ROWS = 1 << PAGE_BITS;

/** It has its values, or its chunks, or both. With chunks it never changes. */
interface Page {
  values: unknown[] | null;
  chunks: Uint8Array[] | null;
}

/** By first chunk, so that all folds that hold a page share one parsed copy. */
const known = new WeakMap<Uint8Array, Page>();

function valuesOf(page: Page): unknown[] {
  return (page.values ??= JSON.parse(Buffer.concat(page.chunks!).toString()) as unknown[]);
}

/** A JSON value for each row, or null, in pages that are parsed when first read. */
export class Texts<T> implements Stored {
  private pages: Page[] = [];

  get length(): number {
    const last = this.pages.at(-1);
    return last ? (this.pages.length - 1) * PAGE_ROWS + valuesOf(last).length : 0;
  }

  get(row: number): T | null {
    const page = this.pages[row >> PAGE_BITS];
    return ((page && valuesOf(page)[row & (PAGE_ROWS - 1)]) ?? null) as T | null;
  }

  set(row: number, value: T | null): void {
    const index = row >> PAGE_BITS;
    while (this.pages.length <= index) this.pages.push({ values: [], chunks: null });
    const page = this.pages[index]!;
    if (page.chunks) this.pages[index] = { values: [...valuesOf(page)], chunks: null };
    this.pages[index]!.values![row & (PAGE_ROWS - 1)] = value;
  }

  save(out: CheckpointWriter): void {
    for (const page of this.pages) {
      if (page.chunks) continue;
      page.chunks = splitChunks(new TextEncoder().encode(JSON.stringify(page.values)));
      known.set(page.chunks[0]!, page);
    }
    out.value(this.pages.map((page) => page.chunks!.map((chunk) => out.chunk(chunk))));
  }

  load(input: CheckpointReader): void {
    this.pages = (input.value() as number[][]).map((numbers) => {
      const chunks = numbers.map((number) => input.chunks[number]!);
      const old = known.get(chunks[0]!);
      if (old?.chunks!.every((chunk, i) => chunk === chunks[i])) return old;
      const page = { values: null, chunks };
      known.set(chunks[0]!, page);
      return page;
    });
  }
}
