import { NO_INSTANT, type DetailField } from '../detail';
import { decodeColumn, encodeColumn, isWithin, type Encoding } from './column-codec';
import type { DetailHeader } from './headers';

export function encodeField(field: DetailField): { encoding: Encoding; bytes: Uint8Array } {
  if (field.values instanceof Uint8Array) return { encoding: 'raw', bytes: field.values };
  return encodeColumn(field.values, field.type === 'instant' ? 'delta' : 'varint');
}

/** Fields of a type that this version doesn't know are left out. */
export function decodeFields(
  { columns, count }: DetailHeader,
  body: Buffer,
  nameCount: number,
): Record<string, DetailField> {
  const fields = new Map<string, DetailField>();
  let at = 0;
  for (const [name, type, encoding, sizeBytes] of columns) {
    const bytes = body.subarray(at, (at += sizeBytes));
    let isValid = true;
    if (type === 'number' || type === 'instant') {
      const values = decodeColumn(bytes, encoding, new Float64Array(count));
      const least = type === 'instant' ? NO_INSTANT : Number.MIN_SAFE_INTEGER;
      isValid = isWithin(values, least);
      fields.set(name, { type, values });
    } else if (type === 'text') {
      const values = decodeColumn(bytes, encoding, new Uint32Array(count));
      isValid = isWithin(values, 0, nameCount - 1);
      fields.set(name, { type, values });
    } else if (type === 'bytes' || type === 'uint64' || type === 'int64') {
      isValid = type === 'bytes' ? bytes.length % count === 0 : bytes.length === count * 8;
      fields.set(name, { type, values: new Uint8Array(bytes) });
    }
    if (!isValid) throw new Error(`field ${name} holds an impossible value`);
  }
  return Object.fromEntries(fields);
}
