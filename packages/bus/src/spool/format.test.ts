import fc from 'fast-check';
import { decodeFile, encodeCursor, encodeEntry, HEADER_BYTES } from './format';

const text = fc.string({ unit: 'binary', minLength: 1 });
const files = fc.array(fc.tuple(text, text), { minLength: 1 }).map((pairs) => {
  const entries = pairs.map(([key, value], i) =>
    encodeEntry(i, { key, value: Buffer.from(value) }),
  );
  let endOffset = HEADER_BYTES;
  const ends = entries.map(({ record }) => (endOffset += record.length));
  const bytesFrom = (cursor) =>
    Buffer.concat([encodeCursor(cursor), ...entries.map((e) => e.record)]);
  return { pairs, ends, bytesFrom };
});

function read(bytes) {
  const { entries, damaged } = decodeFile(bytes);
  return { pairs: entries.map(({ key, value }) => [key, value.toString()]), damaged };
}

test('gives the records from the cursor on', () => {
  fc.assert(
    fc.property(files, fc.nat(12), ({ pairs, bytesFrom }, cursor) => {
      expect(read(bytesFrom(cursor))).toEqual({ pairs: pairs.slice(cursor), damaged: 0 });
    }),
  );
});

test('a file cut anywhere loses only the record that was cut, and counts it', () => {
  fc.assert(
    fc.property(files, fc.nat(), ({ pairs, ends, bytesFrom }, seed) => {
      const length = seed % ends.at(-1);
      expect(read(bytesFrom(0).subarray(0, length))).toEqual({
        pairs: pairs.filter((_, i) => ends[i] <= length),
        damaged: length <= HEADER_BYTES || ends.includes(length) ? 0 : 1,
      });
    }),
  );
});

test('a changed byte costs its own record, and in the cursor costs none', () => {
  const mask = fc.integer({ min: 1, max: 255 });
  fc.assert(
    fc.property(files, fc.nat(), mask, ({ pairs, ends, bytesFrom }, seed, bits) => {
      const bytes = bytesFrom(0);
      const at = seed % bytes.length;
      bytes[at] ^= bits;
      const hit = at < HEADER_BYTES ? -1 : ends.findIndex((end) => at < end);
      expect(read(bytes)).toEqual({
        pairs: pairs.filter((_, i) => i !== hit),
        damaged: hit < 0 ? 0 : 1,
      });
    }),
    { numRuns: 500 },
  );
});

test('a zeroed stretch counts every record in it', () => {
  fc.assert(
    fc.property(files, fc.nat(), ({ pairs, ends, bytesFrom }, seed) => {
      const count = seed % pairs.length;
      const bytes = bytesFrom(0).fill(0, HEADER_BYTES, ends[count - 1] ?? HEADER_BYTES);
      expect(read(bytes)).toEqual({ pairs: pairs.slice(count), damaged: count });
    }),
  );
});

test('finds no window in junk', () => {
  const piece = fc.oneof(fc.uint8Array(), fc.constant(encodeCursor(0).subarray(0, 4)));
  fc.assert(fc.property(fc.array(piece), (junk) => read(Buffer.concat(junk)).pairs.length === 0));
});
