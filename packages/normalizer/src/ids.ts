import { createHash } from 'node:crypto';
import type { Gpu, TracedProcess } from '@warpwatch/records';

const TRACEPARENT = /^(?!ff)([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?$/;

function wordsOf(bytes: Buffer): Int32Array {
  const words = new Int32Array(bytes.length / 4);
  for (let i = 0; i < words.length; i++) words[i] = bytes.readInt32BE(i * 4);
  return words;
}

export interface Traceparent {
  readonly traceId: string;
  /** The trace id and the span id, as six words. */
  readonly context: Int32Array;
  readonly isSampled: boolean;
}

/** A W3C `traceparent`, or null if it is not valid. */
export function parseTraceparent(text: string | null): Traceparent | null {
  const match = TRACEPARENT.exec(text?.trim() ?? '');
  if (!match) return null;
  const [, version, traceId = '', spanId = '', flags = '', rest] = match;
  // Only later versions may add fields.
  if (version === '00' && rest !== undefined) return null;
  if (/^0+$/.test(traceId) || /^0+$/.test(spanId)) return null;
  const context = wordsOf(Buffer.from(traceId + spanId, 'hex'));
  return { traceId, context, isSampled: (parseInt(flags, 16) & 1) === 1 };
}

export function traceIdOf(context: Int32Array): string {
  const words = Array.from(context.subarray(0, 4), (word) => (word >>> 0).toString(16));
  return words.map((word) => word.padStart(8, '0')).join('');
}

/** A one-to-one scramble of 32 bits. */
function mix(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/**
 * Span ids for one process, on one GPU or none: the same for the same input, and never twice the same.
 *
 * No field tells operations apart, so an id is a keyed permutation of the operation's number and
 * its start. The start keeps ids apart when an agent restarts and numbers from zero again.
 */
export class SpanIds {
  /** The id that `advance` made last. */
  high = 0;
  low = 0;
  private sequence = 0;
  private readonly key: Int32Array;

  constructor(process: TracedProcess, gpu: Gpu | null) {
    const identity = JSON.stringify([process.id, gpu?.uuid, gpu?.device]);
    this.key = wordsOf(createHash('sha256').update(identity).digest());
  }

  advance(startLowWord: number): void {
    const { key } = this;
    do {
      let high = (this.sequence = (this.sequence + 1) | 0);
      const low = startLowWord ^ mix(high ^ key[0]!);
      high ^= mix(low ^ key[1]!);
      this.low = low ^ mix(high ^ key[2]!);
      this.high = high ^ mix(this.low ^ key[3]!);
    } while (this.high === 0 && this.low === 0);
  }

  /** The parent's trace id and a new span id, as six words. */
  newChild(parent: Int32Array, startLowWord: number): Int32Array {
    this.advance(startLowWord);
    return Int32Array.of(parent[0]!, parent[1]!, parent[2]!, parent[3]!, this.high, this.low);
  }

  /** A new trace id and the id of its root span, as six words. */
  newRoot(startLowWord: number): Int32Array {
    this.advance(startLowWord);
    const { key, high, low } = this;
    return Int32Array.of(mix(high ^ key[4]!), mix(low ^ key[5]!), high, low, high, low);
  }
}
