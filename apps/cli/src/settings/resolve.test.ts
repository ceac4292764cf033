import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchPaths } from '@warpwatch/testing';
import { UsageError } from '../output';
import { SETTINGS } from './declared';
import { resolveSettings } from './resolve';

const scratchFile = scratchPaths(afterAll);
const V1 = readFileSync(join(__dirname, '../../fixtures/config-v1.yaml'), 'utf8');

function resolve(contents, flags = {}, env = {}) {
  const config = scratchFile('config.yaml');
  writeFileSync(config, contents);
  return resolveSettings(Object.keys(SETTINGS), { config, ...flags }, env);
}

test.each([
  ['as it is', V1],
  ['with a byte-order mark and CRLF', `\ufeff${V1.replaceAll('\n', '\r\n')}`],
  ['with no-break spaces', V1.replaceAll(' ', '\u00a0')],
  ['with CR', V1.replaceAll('\n', '\r')],
  ['as UTF-16LE', Buffer.from(`\ufeff${V1}`, 'utf16le')],
  ['as UTF-16BE with no mark', Buffer.from(V1, 'utf16le').swap16()],
])('a version 1 file reads whole, %s', async (_, contents) => {
  expect(await resolve(contents)).toEqual({
    otlp: 'http://collector:4318',
    spans: 500,
    kafka: ['kafka-0:9092', 'kafka-1:9092'],
    topic: 'gpu.windows',
    listen: { host: '0.0.0.0', port: 9470 },
    socket: '/run/gpu/agent.sock',
    node: '010',
    cluster: 'zürich',
  });
});

test('a flag comes before a variable, and a variable before the file', async () => {
  const env = { WARPWATCH_NODE: 'env', WARPWATCH_CLUSTER: 'env', WARPWATCH_TOPIC: '' };
  expect(await resolve(V1, { node: 'flag', listen: '[::1]:80' }, env)).toMatchObject({
    node: 'flag',
    cluster: 'env',
    topic: 'gpu.windows',
    listen: { host: '::1', port: 80 },
  });
});

test.each(['', '# nothing yet\n', '---\n', 'otlp:\nkafka: []\nnode: null\n'])(
  '%j sets nothing',
  async (text) => {
    expect(await resolve(text)).toEqual({});
  },
);

test.each([
  ['otpl: x', '"otpl" is not a setting'],
  ['__proto__: x', '"__proto__" is not a setting'],
  ['spans: lots', 'config.yaml: spans must be all, none or a whole number, not "lots"'],
  ['kafka: [a:1, b]', 'kafka must be HOST:PORT'],
  ['node: {a: b}', 'node must be a single value'],
  ['node: a\nnode: b', 'unique at line 2'],
  ['```yaml\nnode: a', '"```yaml"'],
  ['- otlp', 'must hold lines of the form'],
  ['version: 2\nfuture: x', 'it has version 2'],
  [Buffer.from('cluster: zürich', 'latin1'), 'save it as UTF-8'],
  ['#'.repeat(2 ** 20 + 1), 'over the limit of 1 MiB'],
])('a wrong file is refused with its cause (%#)', async (contents, cause) => {
  const error = await resolve(contents).catch((it) => it);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(cause);
});

test("the spool's size comes from a flag, a variable or the file, in the usual units", async () => {
  const sizeOf = async (...given) => (await resolve(...given))['spool-size'];
  expect(await sizeOf('', { spoolSize: '1.5GiB' })).toBe(1_610_612_736);
  expect(await sizeOf('', {}, { WARPWATCH_SPOOL_SIZE: '64Mi' })).toBe(67_108_864);
  expect(await sizeOf('spool-size: 500 MB')).toBe(500_000_000);
  for (const text of ['256', '5GiB', '-1G', '1,5G', 'lots']) {
    await expect(sizeOf('', { spoolSize: text })).rejects.toThrow('--spool-size must be a size');
  }
});
