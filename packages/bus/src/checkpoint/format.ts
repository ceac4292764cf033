// The records of the checkpoint topic. docs/kafka.md says how they fit together.
import { randomUUID } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { z } from 'zod';
import type { NewRecord } from '../log';

const CHECKPOINT_VERSION = 1;

const count = z.int().nonnegative();
const MANIFEST = z.object({
  /** How often the windows topic was made anew. Offsets compare only within an epoch. */
  epoch: count,
  offset: count,
  mark: count.nullable(),
  chunks: z.array(z.tuple([z.string(), count])),
});

export type Manifest = z.infer<typeof MANIFEST>;

/** A chunk's key, and the CRC-32 of its bytes. */
export type ChunkRef = Manifest['chunks'][number];

export type RecordKind = 'claim' | 'chunk' | 'manifest';

/** A term is the offset of its writer's claim. No key is ever written twice. */
export function keyOf(kind: 'chunk' | 'manifest', term: number, serial: number): string {
  return `${kind}/${term}/${serial}`;
}

/** Null if the key is not one of ours. */
export function parseKey(key: string): { kind: RecordKind; term: number } | null {
  if (key.startsWith('claim/')) return { kind: 'claim', term: NaN };
  const match = /^(chunk|manifest)\/(\d+)\/\d+$/.exec(key);
  return match && { kind: match[1] as RecordKind, term: Number(match[2]) };
}

export function newClaim(): NewRecord {
  return {
    key: `claim/${randomUUID()}`,
    value: Buffer.from(JSON.stringify({ version: CHECKPOINT_VERSION })),
  };
}

export function encodeManifest(manifest: Manifest): Buffer {
  return Buffer.from(
    JSON.stringify({ version: CHECKPOINT_VERSION, ...manifest, crc: checksumOf(manifest) }),
  );
}

/** Throws what is wrong with it. */
export function decodeManifest(bytes: Buffer): Manifest {
  let json: { version?: unknown; crc?: unknown } | null;
  try {
    json = JSON.parse(bytes.toString()) as typeof json;
  } catch {
    throw new Error('its manifest is not JSON');
  }
  const version = json?.version;
  if (typeof version === 'number' && version > CHECKPOINT_VERSION) {
    throw new Error(`it has version ${version}, and this program reads ${CHECKPOINT_VERSION}`);
  }
  const { data } = MANIFEST.safeParse(json);
  if (version !== CHECKPOINT_VERSION || !data || json?.crc !== checksumOf(data)) {
    throw new Error('its manifest is damaged');
  }
  return data;
}

function checksumOf({ epoch, offset, mark, chunks }: Manifest): number {
  return crc32(JSON.stringify([epoch, offset, mark, chunks]));
}
