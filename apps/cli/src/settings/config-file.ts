import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { cannotRead } from '@warpwatch/traces';
import { parseDocument } from 'yaml';
import { UsageError } from '../output';
import { SETTINGS } from './declared';

const CONFIG_VERSION = '1';
const LISTS = ['kafka', 'kinds', 'labels', 'node-labels'];
/** These are handed on as JSON. */
const MAPPINGS = ['prices'];
const MAX_CONFIG_BYTES = 1 << 20;

/** UTF-8, or UTF-16 as Windows saves it. A byte-order mark is dropped. */
function decode(bytes: Buffer): string {
  const isUtf16 = (mark: number, zeroAt: number): boolean =>
    bytes.length >= 2 && (bytes.readUInt16BE() === mark || bytes[zeroAt] === 0);
  const encoding = isUtf16(0xfffe, 1) ? 'utf-16le' : isUtf16(0xfeff, 0) ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not Unicode text; save it as UTF-8');
  }
}

function parseEntries(bytes: Buffer): Map<string, string> {
  if (bytes.length > MAX_CONFIG_BYTES) throw new Error('it is over the limit of 1 MiB');
  // Text pasted from a web page has no-break spaces, which YAML takes for letters.
  const text = decode(bytes).replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  // With this schema every value is text, so `cluster: no` and `node: 010` mean what they say.
  const document = parseDocument(text, { schema: 'failsafe' });
  const [problem] = document.errors;
  if (problem) {
    const line = text.split('\n')[(problem.linePos?.[0].line ?? 1) - 1] ?? '';
    throw new Error(`${problem.message.split('\n')[0]!} ${JSON.stringify(line.slice(0, 80))}`);
  }
  const root: unknown = document.toJS({ mapAsMap: true });
  const entries = new Map<string, string>();
  if (root === null || root === '') return entries;
  if (!(root instanceof Map)) throw new Error('it must hold lines of the form "key: value"');
  const version: unknown = root.get('version') ?? CONFIG_VERSION;
  if (version !== CONFIG_VERSION) {
    throw new Error(
      `it has version ${String(version)}, and this warpwatch reads ${CONFIG_VERSION}`,
    );
  }

  for (const [key, value] of root as Map<unknown, unknown>) {
    if (typeof key !== 'string' || (key !== 'version' && !Object.hasOwn(SETTINGS, key))) {
      const known = Object.keys(SETTINGS).join(', ');
      throw new Error(`"${String(key)}" is not a setting. The settings are: ${known}`);
    }
    if (MAPPINGS.includes(key) && typeof value === 'object' && value !== null) {
      entries.set(key, JSON.stringify((document.toJS() as Record<string, unknown>)[key]));
      continue;
    }
    const parts: unknown[] = LISTS.includes(key) && Array.isArray(value) ? value : [value ?? ''];
    if (!parts.every((part) => typeof part === 'string')) {
      throw new Error(`${key} must be a single value`);
    }
    const joined = parts.join(',');
    if (!['', '~', 'null'].includes(joined)) entries.set(key, joined);
  }
  return entries;
}

/** The text of each setting that the YAML file gives. */
export async function readConfigFile(path: string): Promise<Map<string, string>> {
  let bytes: Buffer;
  try {
    bytes = await buffer(createReadStream(path, { end: MAX_CONFIG_BYTES }));
  } catch (cause) {
    throw cannotRead(path, cause);
  }
  try {
    return parseEntries(bytes);
  } catch (cause) {
    throw new UsageError(`${path}: ${(cause as Error).message}`, { cause });
  }
}
