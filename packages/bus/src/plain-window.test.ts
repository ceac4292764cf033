import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { WINDOW } from './message-schema';
import { readPlainWindow } from './plain-window';

const fixture = (name) => JSON.parse(readFileSync(join(__dirname, `../fixtures/${name}.json`)));
const fleet = fixture('window-v1-fleet');
const ORDINARY = [
  fixture('window-v1'),
  { ...fixture('window-v1-sampled'), stuck: undefined },
  { ...fleet, slice: undefined, watch: 'always', device: { ...fleet.device, xids: undefined } },
].map((window) => JSON.stringify(window));

function bySchema(bytes) {
  const json = JSON.parse(bytes.toString());
  expect(json.version).toBe(1);
  return WINDOW.parse(json);
}

test('an ordinary message is read, with its keys in any order', () => {
  const reversed = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  for (const text of [
    ...ORDINARY,
    ...ORDINARY.map((it) => JSON.stringify(JSON.parse(it, reversed))),
  ]) {
    expect(readPlainWindow(Buffer.from(text), 1)).toEqual(bySchema(Buffer.from(text)));
  }
});

test('whatever it reads of a changed message, the schema reads alike', () => {
  const PIECES = [...'"\\{}[],:0 9-.e\né', '', '', 'null', 'true', '99999999999', '__proto__'];
  const LONG = ['9'.repeat(17), 'x'.repeat(161), 'x'.repeat(1025)];
  const edit = fc.tuple(
    fc.nat(),
    fc.oneof(fc.nat(2), fc.nat(40)),
    fc.constantFrom(...PIECES, ...LONG),
  );
  let accepted = 0;
  fc.assert(
    fc.property(
      fc.constantFrom(...ORDINARY),
      fc.array(edit, { minLength: 1, maxLength: 2 }),
      (text, edits) => {
        for (const [seed, cut, piece] of edits) {
          const at = seed % (text.length + 1);
          text = text.slice(0, at) + piece + text.slice(at + cut);
        }
        const window = readPlainWindow(Buffer.from(text), 1);
        if (window === null) return;
        accepted++;
        expect(window).toEqual(bySchema(Buffer.from(text)));
      },
    ),
    { numRuns: Number(process.env['TEST_RUNS'] ?? 30_000) },
  );
  expect(accepted).toBeGreaterThan(300);
});

test('a message that lacks a field is left to the schema, unless the field is optional', () => {
  function* without(value) {
    for (const [key, inner] of Object.entries(typeof value === 'object' && value ? value : {})) {
      const withKey = (it) => Object.assign(structuredClone(value), { [key]: it });
      yield withKey(undefined);
      for (const changed of without(inner)) yield withKey(changed);
    }
  }
  for (const json of without(JSON.parse(ORDINARY[2]))) {
    const bytes = Buffer.from(JSON.stringify(json));
    const window = readPlainWindow(bytes, 1);
    expect(window).toEqual(window && bySchema(bytes));
  }
});
