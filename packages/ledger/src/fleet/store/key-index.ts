import { crc32 } from 'node:zlib';

/** Rows by key. Keys would outweigh their labels, so it holds a checksum, unless that is taken. */
export class KeyIndex {
  private readonly rows = new Map<string | number, number>();

  /** Without `keyOf`, every key is held in full, which is quicker. */
  constructor(private readonly keyOf?: (row: number) => string) {}

  get(key: string): number | undefined {
    const plain = this.rows.get(key);
    if (plain !== undefined || !this.keyOf) return plain;
    const row = this.rows.get(digest(key));
    return row !== undefined && this.keyOf(row) === key ? row : undefined;
  }

  add(key: string, row: number): void {
    const short = this.keyOf ? digest(key) : key;
    this.rows.set(this.rows.has(short) ? key : short, row);
  }

  delete(key: string): void {
    if (!this.rows.delete(key)) this.rows.delete(digest(key));
  }
}

function digest(key: string): number {
  return crc32(key) | 0;
}
