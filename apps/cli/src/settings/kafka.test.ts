import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { scratchPaths } from '@warpwatch/testing';
import { SETTINGS } from './declared';
import { kafkaOptionsOf } from './kafka';
import { resolveSettings } from './resolve';

const scratchFile = scratchPaths(afterAll);
const [cert, key] = [scratchFile('cert.pem'), scratchFile('key.pem')];
const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=client'.split(' ');
execFileSync('openssl', [...request, '-keyout', key, '-out', cert], { stdio: 'pipe' });
const [certPem, keyPem] = [cert, key].map((path) => readFileSync(path, 'utf8'));

let files = 0;
function fileWith(contents) {
  const path = scratchFile(`file-${files++}`);
  writeFileSync(path, contents);
  return path;
}

async function optionsOf(flags, env = {}) {
  const settings = await resolveSettings(Object.keys(SETTINGS), { kafka: 'k:1', ...flags }, env);
  return kafkaOptionsOf(settings, env);
}

const user = { kafkaSasl: 'SCRAM-SHA-512', kafkaUser: 'me' };

test('TLS is off unless it, or one of its files, is given', async () => {
  expect(await optionsOf({})).toEqual({ brokers: ['k:1'] });
  expect((await optionsOf({}, { WARPWATCH_KAFKA_TLS: 'true' })).tls).toEqual({});
  const kafkaCa = fileWith(`\ufeff${certPem.replaceAll('\n', '\r\n')}`);
  const { tls } = await optionsOf({ kafkaCa, kafkaCert: cert, kafkaKey: key });
  expect(tls).toEqual({ ca: certPem, cert: certPem, key: keyPem });
});

test('a password comes from its file, else from its variable, and keeps its spaces', async () => {
  const env = { WARPWATCH_KAFKA_PASSWORD: 'variable' };
  const sasl = { mechanism: 'scram-sha-512', username: 'me', password: 'variable' };
  expect((await optionsOf(user, env)).sasl).toEqual(sasl);
  const options = await optionsOf({ ...user, kafkaPasswordFile: fileWith(' é x \r\n') }, env);
  expect(options.sasl.password).toBe(' é x ');
});

test('times are given in seconds', async () => {
  const options = await optionsOf({ checkpointInterval: '0.25', sessionTimeout: '45s' });
  expect(options).toMatchObject({ checkpointIntervalMs: 250, sessionTimeoutMs: 45_000 });
});

const otherKey = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });

test.each([
  [{ kafkaCert: cert }, 'go together'],
  [{ kafkaCa: cert, kafkaTls: 'false' }, 'need TLS'],
  [{ kafkaCa: key }, 'must hold a PEM certificate'],
  [{ kafkaCa: `${cert}.missing` }, 'cannot read'],
  [{ kafkaCa: fileWith('#'.repeat(2 ** 20 + 1)) }, 'over the limit of 1 MiB'],
  [{ kafkaCert: cert, kafkaKey: cert }, 'must hold a PEM private key'],
  [{ kafkaCert: cert, kafkaKey: fileWith(otherKey) }, 'is not the key of'],
  [{ kafkaUser: 'me' }, 'need --kafka-sasl'],
  [{ kafkaSasl: 'gssapi' }, 'plain or scram-sha-256'],
  [user, 'WARPWATCH_KAFKA_PASSWORD'],
  [{ ...user, kafkaPasswordFile: fileWith('secret\nsecret') }, 'on one line'],
  [{ ...user, kafkaPasswordFile: fileWith(Buffer.from('secret', 'utf16le')) }, 'not UTF-8'],
  [{ sessionTimeout: '30000' }, 'seconds from 0.1 to 600'],
])('wrong settings are refused with their cause, and no secret (%#)', async (flags, cause) => {
  const { message } = await optionsOf(flags).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain('secret');
});
