import { constants } from 'node:fs';
import { type FileHandle, open, readFile, rm, stat } from 'node:fs/promises';
import { MAX_MESSAGE_BYTES } from '../message';
import type { Message } from '../queue';
import { decodeFile, encodeCursor, encodeEntry, type Entry, HEADER_BYTES } from './format';

/** A file takes no more windows once it has this size, which keeps each read and check short. */
export const MAX_SEGMENT_BYTES = 1024 * 1024;

/** With O_DSYNC, a write that survives a power cut is one trip to the thread pool, not two. */
const WRITE_FLAGS = constants.O_WRONLY | constants.O_CREAT | constants.O_DSYNC;

/** One file's undelivered windows. They change in memory at once, and the file follows at `save`. */
export class Segment {
  count = 0;
  /** The most that its file can come to. */
  sizeBytes = HEADER_BYTES;
  /** It takes no more windows. */
  isSealed = false;
  /** Null while they are only in the file. */
  private entries: Entry[] | null = [];
  private cursor = 0;
  private nextIndex = 0;
  /** What the file has. */
  private saved = { cursor: 0, nextIndex: 0, sizeBytes: 0 };
  private handle: FileHandle | undefined;
  private hasFile = false;

  constructor(readonly path: string) {}

  /** An earlier agent's file. Nothing is appended to it, so a torn tail stays a tail. */
  static async recover(path: string): Promise<{ segment: Segment; damaged: number }> {
    const info = await stat(path);
    if (!info.isFile() || info.size > 2 * MAX_SEGMENT_BYTES) throw new Error('no agent wrote it');
    const { cursor, entries, damaged } = decodeFile(await readFile(path));
    const segment = new Segment(path);
    segment.count = entries.length;
    segment.sizeBytes = info.size;
    segment.isSealed = segment.hasFile = true;
    segment.entries = null;
    segment.cursor = cursor;
    segment.saved = { cursor, nextIndex: 0, sizeBytes: info.size };
    return { segment, damaged };
  }

  get isLoaded(): boolean {
    return this.entries !== null;
  }

  /** Whether `remove` has anything to do. */
  get isOnDisk(): boolean {
    return this.hasFile;
  }

  /** How many of its windows are only in memory. */
  get unsaved(): number {
    return Math.min(this.count, this.nextIndex - this.saved.nextIndex);
  }

  get needsSaving(): boolean {
    const isBehind = this.unsaved > 0 || (this.hasFile && this.cursor !== this.saved.cursor);
    return isBehind || (this.isSealed && this.handle !== undefined);
  }

  add(message: Message): void {
    const entry = encodeEntry(this.nextIndex++, message);
    this.entries!.push(entry);
    this.count++;
    this.sizeBytes += entry.record.length;
  }

  /** The oldest, as many as fit in one request. None until it is loaded. */
  peek(): Message[] {
    const messages: Message[] = [];
    let roomBytes = MAX_MESSAGE_BYTES;
    for (const { key, value } of this.entries ?? []) {
      if ((roomBytes -= value.length) < 0 && messages.length > 0) break;
      messages.push({ key, value });
    }
    return messages;
  }

  acknowledge(count: number): void {
    this.cursor = this.entries!.splice(0, count).at(-1)!.index + 1;
    this.count -= count;
  }

  /** Frees its memory, if the file has it all. */
  unload(): void {
    if (this.isSealed && this.unsaved === 0) this.entries = null;
  }

  /** The file's undelivered windows, for `load`. */
  async read(): Promise<Entry[]> {
    return decodeFile(await readFile(this.path)).entries.filter((e) => e.index >= this.cursor);
  }

  /** Returns how many windows have gone missing since they were counted. */
  load(entries: Entry[]): number {
    this.entries = entries.slice(0, this.count);
    const missing = this.count - this.entries.length;
    this.count -= missing;
    return missing;
  }

  /** Gives up the windows that are only in memory, and returns how many they were. */
  abandonUnsaved(): number {
    const { unsaved } = this;
    this.count -= unsaved;
    this.entries?.splice(this.count);
    this.nextIndex = this.saved.nextIndex;
    return unsaved;
  }

  /** Brings the file up to date. After a failure it can be called again. */
  async save(): Promise<void> {
    const handle = (this.handle ??= await open(this.path, WRITE_FLAGS, 0o600));
    this.hasFile = true;
    const { cursor, nextIndex, saved, unsaved } = this;
    const records = unsaved > 0 ? this.entries!.slice(-unsaved).map(({ record }) => record) : [];
    if (saved.sizeBytes === 0) records.unshift(encodeCursor(cursor));
    else if (cursor !== saved.cursor) await writeAll(handle, encodeCursor(cursor), 0);
    const bytes = Buffer.concat(records);
    try {
      await writeAll(handle, bytes, saved.sizeBytes);
    } catch (error) {
      // Half a record would later count as a lost window.
      await handle.truncate(saved.sizeBytes).catch(() => undefined);
      throw error;
    }
    this.saved = { cursor, nextIndex, sizeBytes: saved.sizeBytes + bytes.length };
    if (this.isSealed) await this.closeFile();
  }

  async remove(): Promise<void> {
    await this.closeFile();
    await rm(this.path, { force: true });
  }

  async closeFile(): Promise<void> {
    const { handle } = this;
    this.handle = undefined;
    await handle?.close();
  }
}

async function writeAll(handle: FileHandle, bytes: Buffer, position: number): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
  }
}
