import type { Column } from '../batch';

/** `varint` holds each value, `delta` its difference from the one before, `raw` the array's bytes. */
export const ENCODINGS = ['raw', 'varint', 'delta'] as const;
export type Encoding = (typeof ENCODINGS)[number];

// Up to here, a difference of two values is exact in a double, and takes at most 8 bytes.
const MAX_MAGNITUDE = 2 ** 52;
const MAX_VARINT_BYTES = 8;

/** Falls back to `raw` for a column with a fraction or a huge value. */
export function encodeColumn(
  column: Column,
  preferred: 'varint' | 'delta',
): { encoding: Encoding; bytes: Uint8Array } {
  const bytes = Buffer.allocUnsafe(column.length * MAX_VARINT_BYTES);
  let at = 0;
  let previous = 0;
  for (let row = 0; row < column.length; row++) {
    const value = column[row]!;
    if (!Number.isInteger(value) || Math.abs(value) >= MAX_MAGNITUDE) {
      const raw = new Uint8Array(column.buffer, column.byteOffset, column.byteLength);
      return { encoding: 'raw', bytes: raw };
    }
    // The first byte holds the sign and 6 bits; zigzag would overflow a double.
    let rest = Math.abs(value - previous);
    let byte = ((rest & 63) << 1) | (value < previous ? 1 : 0);
    for (rest = Math.floor(rest / 64); rest > 0; rest = Math.floor(rest / 128)) {
      bytes[at++] = byte | 128;
      byte = rest & 127;
    }
    bytes[at++] = byte;
    if (preferred === 'delta') previous = value;
  }
  return { encoding: preferred, bytes: bytes.subarray(0, at) };
}

/** Fills `column`, and returns it. */
export function decodeColumn<C extends Column>(
  bytes: Uint8Array,
  encoding: Encoding,
  column: C,
): C {
  const count = column.length;
  const wrongSize = (): Error => new Error(`a column does not hold ${count} values`);
  if (bytes.length < count) throw wrongSize();
  if (encoding === 'raw') {
    if (bytes.length !== column.byteLength) throw wrongSize();
    new Uint8Array(column.buffer, column.byteOffset).set(bytes);
    return column;
  }
  const isDelta = encoding === 'delta';
  // Many columns hold one small value throughout, which native code can check and fill.
  if (!isDelta && bytes.length === count && bytes[0]! < 128 && isUniform(bytes)) {
    return column.fill(bytes[0]! & 1 ? 0 - (bytes[0]! >> 1) : bytes[0]! >> 1) as C;
  }
  let at = 0;
  let previous = 0;
  for (let row = 0; row < count; row++) {
    const first = bytes[at++] ?? 0;
    let magnitude = (first & 127) >> 1;
    for (let byte = first, scale = 64; byte >= 128; scale *= 128) {
      byte = bytes[at++] ?? 0;
      magnitude += (byte & 127) * scale;
    }
    const value = first & 1 ? previous - magnitude : previous + magnitude;
    column[row] = value;
    if (isDelta) previous = value;
  }
  if (at !== bytes.length) throw wrongSize();
  return column;
}

function isUniform(bytes: Uint8Array): boolean {
  return Buffer.compare(bytes.subarray(1), bytes.subarray(0, -1)) === 0;
}

/** Whether all values are whole, and within the bounds. A loop, since `every` is far slower. */
export function isWithin(values: Column, least: number, most = Number.MAX_SAFE_INTEGER): boolean {
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    if (!(value >= least && value <= most && Math.floor(value) === value)) return false;
  }
  return true;
}
