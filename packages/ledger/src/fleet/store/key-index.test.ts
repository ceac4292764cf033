import { crc32 } from 'node:zlib';
import { KeyIndex } from './key-index';

test.each([0, 1])('tells apart keys with one checksum, also without key %i', (gone) => {
  const keys = ['plumless', 'buckeroo'];
  expect(crc32(keys[0])).toBe(crc32(keys[1]));
  const index = new KeyIndex((row) => keys[row]);
  keys.forEach((key, row) => index.add(key, row));
  expect(keys.map((key) => index.get(key))).toEqual([0, 1]);
  index.delete(keys[gone]);
  expect(keys.map((key) => index.get(key))).toEqual([0, 1].with(gone, undefined));
});
