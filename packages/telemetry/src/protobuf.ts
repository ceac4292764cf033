import type { Attributes, AttributeValue } from './declare';
import { clip } from './text';

// The parts of an OTLP request that are encoded once and then copied. Field numbers are those of
// opentelemetry/proto/{common,resource,trace}/v1.

/** Keeps the largest span far below the size of a request. */
const MAX_TEXT_LENGTH = 16_384;

const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;

export function tag(field: number, wireType: number): number {
  return (field << 3) | wireType;
}

/** An int64: a negative one takes ten bytes. */
export function varint(value: number): number[] {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return [...bytes, Number(rest)];
}

export function varintField(field: number, value: number): Buffer {
  return Buffer.from([tag(field, VARINT), ...varint(value)]);
}

export function messageField(field: number, ...parts: Buffer[]): Buffer {
  const sizeBytes = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat([Buffer.from([tag(field, DELIMITED), ...varint(sizeBytes)]), ...parts]);
}

export function textField(field: number, text: string): Buffer {
  return messageField(field, Buffer.from(clip(text, MAX_TEXT_LENGTH)));
}

/** A KeyValue, whose AnyValue is a string or an integer. */
export function attributeField(field: number, key: string, value: AttributeValue): Buffer {
  const anyValue = Number.isSafeInteger(value)
    ? varintField(3, Number(value))
    : textField(1, String(value));
  return messageField(field, textField(1, key), messageField(2, anyValue));
}

export function attributeFields(field: number, attributes: Attributes): Buffer[] {
  return Object.entries(attributes).map(([key, value]) => attributeField(field, key, value));
}
