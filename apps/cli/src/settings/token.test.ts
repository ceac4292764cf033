import { writeFileSync } from 'node:fs';
import { scratchPaths } from '@warpwatch/testing';
import { readToken } from './token';

const scratchFile = scratchPaths(afterAll);

function fromFile(contents, env = {}) {
  const path = scratchFile('token');
  writeFileSync(path, contents);
  return readToken({ 'token-file': path }, env);
}

test('a token comes from a file or a variable', async () => {
  expect(await readToken({}, {})).toBeUndefined();
  expect(await readToken({}, { WARPWATCH_TOKEN: 'a+b/c=' })).toBe('a+b/c=');
  expect(await fromFile('\ufeffsesame\r\n')).toBe('sesame');
});

test.each(['', '\n', 'sesame two', 'sesame\ntwo', 'sesamé', 'sesame'.repeat(1000)])(
  'a bad token is refused, and not quoted (%#)',
  async (text) => {
    for (const read of [() => fromFile(text), () => readToken({}, { WARPWATCH_TOKEN: text })]) {
      const { message } = await read().catch((it) => it);
      expect(message).toContain('must hold one token');
      expect(message).not.toContain('sesam');
    }
  },
);

test('a missing file, or two tokens, are errors', async () => {
  await expect(readToken({ 'token-file': scratchFile('none') }, {})).rejects.toThrow(
    /cannot read the token file .*no such file/,
  );
  await expect(fromFile('a', { WARPWATCH_TOKEN: 'b' })).rejects.toThrow('not both');
});
