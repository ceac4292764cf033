// A spool's files, as docs/spool.md describes them.
import { crc32 } from 'node:zlib';
import type { Message } from '../queue';

export const SPOOL_VERSION = 1;

/** No UTF-8 text has the byte FF, so a reader finds the next record whatever windows hold. */
const MARKER = Buffer.from([0xff, 0x57, 0x57, SPOOL_VERSION]);
const CRC_AT = 4;
const INDEX_AT = 8;
const KEY_SIZE_AT = 12;
const VALUE_SIZE_AT = 16;
export const HEADER_BYTES = 20;

/** A message, and the record that holds it. */
export interface Entry extends Message {
  /** Counts the windows of its file, from 0. */
  readonly index: number;
  readonly record: Buffer;
}

export interface Contents {
  /** Windows with a lower index have been delivered. */
  readonly cursor: number;
  /** The sound records of the other windows, in order. */
  readonly entries: Entry[];
  /** How many of the other windows are lost. At the file's end, that is a lower bound. */
  readonly damaged: number;
}

/** The version is in the name, where damage to the file can't make it seem a later one's. */
export function fileName(number: number): string {
  return `${String(number).padStart(12, '0')}.v${SPOOL_VERSION}.spool`;
}

export function parseFileName(name: string): { number: number; version: number } | null {
  const match = /^(\d{12})\.v([1-9]\d*)\.spool$/.exec(name);
  return match && { number: Number(match[1]), version: Number(match[2]) };
}

export function encodeEntry(index: number, { key, value }: Message): Entry {
  const keyBytes = Buffer.from(key);
  const record = Buffer.concat([MARKER, Buffer.alloc(HEADER_BYTES - CRC_AT), keyBytes, value]);
  record.writeUInt32LE(index, INDEX_AT);
  record.writeUInt32LE(keyBytes.length, KEY_SIZE_AT);
  record.writeUInt32LE(value.length, VALUE_SIZE_AT);
  record.writeUInt32LE(crc32(record.subarray(INDEX_AT)), CRC_AT);
  return { index, key, value: record.subarray(HEADER_BYTES + keyBytes.length), record };
}

/** A file starts with an empty record whose index is the cursor. It is rewritten in place. */
export function encodeCursor(cursor: number): Buffer {
  return encodeEntry(cursor, { key: '', value: Buffer.alloc(0) }).record;
}

/** Reads all that is sound in a file, whatever has happened to the rest. */
export function decodeFile(bytes: Buffer): Contents {
  const cursor = entryAt(bytes.subarray(0, HEADER_BYTES), 0)?.index ?? 0;
  const entries: Entry[] = [];
  let nextIndex = cursor;
  let damaged = 0;
  let endOffset = HEADER_BYTES;
  let tailMarkers = 0;
  for (let at = bytes.indexOf(MARKER, endOffset); at >= 0;) {
    const entry = entryAt(bytes, at);
    if (entry) endOffset = at + entry.record.length;
    tailMarkers = entry ? 0 : tailMarkers + 1;
    if (entry && entry.index >= nextIndex) {
      damaged += entry.index - nextIndex;
      nextIndex = entry.index + 1;
      entries.push(entry);
    }
    at = bytes.indexOf(MARKER, entry ? endOffset : at + 1);
  }
  if (endOffset < bytes.length) damaged += Math.max(1, tailMarkers);
  return { cursor, entries, damaged };
}

function entryAt(bytes: Buffer, offset: number): Entry | null {
  if (offset + HEADER_BYTES > bytes.length) return null;
  const valueAt = HEADER_BYTES + bytes.readUInt32LE(offset + KEY_SIZE_AT);
  const endOffset = offset + valueAt + bytes.readUInt32LE(offset + VALUE_SIZE_AT);
  if (endOffset > bytes.length) return null;
  const record = bytes.subarray(offset, endOffset);
  if (!record.subarray(0, CRC_AT).equals(MARKER)) return null;
  if (record.readUInt32LE(CRC_AT) !== crc32(record.subarray(INDEX_AT))) return null;
  const key = record.toString('utf8', HEADER_BYTES, valueAt);
  return { index: record.readUInt32LE(INDEX_AT), key, value: record.subarray(valueAt), record };
}
