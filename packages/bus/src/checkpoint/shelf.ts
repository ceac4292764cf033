import { crc32 } from 'node:zlib';
import { type Follower, type LogRecord, type Position, positionAfter } from '../log';
import { type ChunkRef, decodeManifest, type Manifest, parseKey, type RecordKind } from './format';

export interface Checkpoint {
  readonly key: string;
  readonly manifest: Manifest;
  readonly chunks: readonly Uint8Array[];
}

interface Entry {
  readonly key: string;
  readonly kind: RecordKind;
  readonly term: number;
  readonly offset: number;
  readonly bytes: Uint8Array;
  crc?: number;
}

/**
 * What one partition of the checkpoint topic holds. Its head is the last manifest with no other
 * claim between it and its writer's. That depends only on records that are not deleted, so readers
 * agree on it however far the topic was compacted.
 */
export class Shelf implements Follower {
  position: Position = { offset: 0, mark: null };
  /** The newest that was given to `onCheckpoint`. It outlives the topic. */
  shown: Checkpoint | null = null;
  /** Why the head can't be read. Nothing may be written over it. */
  damage: string | null = null;
  /** The head is older than `shown`, which happens only when the topic has lost records. */
  isSetBack = false;
  /** The offset of the last claim: the only term that may write. */
  term = -1;
  /** All the above take in the records before this offset, and all that existed at this time. */
  settled = { offset: 0, asOfMs: -Infinity };
  /** In the order of the log. */
  private readonly entries = new Map<string, Entry>();
  /** Chunks that this process holds already, by key, so that it keeps no second copy. */
  private readonly expected = new Map<string, Uint8Array>();
  private head: Entry | undefined;
  private isHeadShown = false;

  /** `onCheckpoint` throws if it can't read the chunks. */
  constructor(private readonly onCheckpoint: (chunks: readonly Uint8Array[]) => void) {}

  /** `shown`, if the topic holds it, so that its chunks need not be sent again. */
  get stored(): Checkpoint | null {
    return this.isHeadShown ? this.shown : null;
  }

  /** Forgets the topic, to read it again from `offset`. */
  rewind(offset: number): void {
    this.position = { offset, mark: null };
    this.entries.clear();
    const { shown } = this;
    this.expect(shown?.manifest.chunks.map(([key], i) => [key, shown.chunks[i]!] as const) ?? []);
  }

  /** After a lost connection, it may be far behind. */
  unsettle(): void {
    this.settled = { offset: 0, asOfMs: -Infinity };
  }

  /** Replaces the chunks that are expected. */
  expect(chunks: Iterable<readonly [string, Uint8Array]>): void {
    this.expected.clear();
    for (const [key, bytes] of chunks) this.expected.set(key, bytes);
  }

  take(records: readonly LogRecord[]): void {
    for (const { key: keyBytes, value, offset } of records) {
      const key = keyBytes?.toString() ?? '';
      const parsed = parseKey(key);
      if (!parsed) continue;
      this.entries.delete(key);
      if (value === null) continue;
      const held = this.expected.get(key);
      this.expected.delete(key);
      // A view would keep the whole of its response alive.
      const bytes = held && value.equals(held) ? held : new Uint8Array(value);
      this.entries.set(key, { key, ...parsed, offset: Number(offset), bytes });
    }
    if (records.length > 0) this.position = positionAfter(records.at(-1)!);
  }

  /** Before the end, a claim or a chunk may be missing whose deletion is still to be read. */
  reachedEnd(asOfMs: number): void {
    const { offset } = this.position;
    if (this.settled.offset !== offset || this.settled.asOfMs === -Infinity) this.findHead();
    this.settled = { offset, asOfMs };
  }

  /**
   * The keys that no later checkpoint can need, so that deleting them is safe however late it
   * lands. Manifests come first, since one that was fenced must not outlast the claim that did it.
   */
  garbage(): string[] {
    const { stored, head, term } = this;
    if (head && !stored) return [];
    const needed = new Set(stored?.manifest.chunks.map(([key]) => key)).add(stored?.key ?? '');
    const before = Math.max(head?.offset ?? -1, term);
    return [...this.entries.values()]
      .filter(({ key, offset }) => offset < before && offset !== term && !needed.has(key))
      .sort((a, b) => Number(b.kind === 'manifest') - Number(a.kind === 'manifest'))
      .map(({ key }) => key);
  }

  private findHead(): void {
    let head: Entry | undefined;
    this.term = -1;
    for (const entry of this.entries.values()) {
      if (entry.kind === 'claim') this.term = entry.offset;
      else if (entry.kind === 'manifest' && entry.term >= this.term) head = entry;
    }
    if (head === this.head) return;
    this.head = head;
    this.damage = null;
    this.isHeadShown = this.isSetBack = false;
    try {
      if (head) this.show(head);
    } catch (error) {
      this.damage = (error as Error).message;
    }
  }

  private show({ key, bytes }: Entry): void {
    const manifest = decodeManifest(Buffer.from(bytes));
    const chunks = manifest.chunks.map((ref) => this.chunkOf(ref));
    const last = this.shown?.manifest ?? manifest;
    this.isSetBack = (manifest.epoch - last.epoch || manifest.offset - last.offset) < 0;
    if (this.isSetBack) return;
    this.onCheckpoint(chunks);
    this.shown = { key, manifest, chunks };
    this.isHeadShown = true;
  }

  private chunkOf([key, crc]: ChunkRef): Uint8Array {
    const entry = this.entries.get(key);
    if (!entry) throw new Error('a chunk is missing');
    if ((entry.crc ??= crc32(entry.bytes)) !== crc) throw new Error('a chunk is damaged');
    return entry.bytes;
  }
}
