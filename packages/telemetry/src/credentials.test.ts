import { eventually, scratchPaths } from '@warpwatch/testing';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import nodeTls from 'node:tls';
import { backend, balanceOf, spans, start, warnings } from '../test/harness';

const scratch = scratchPaths(afterAll);

function certificate(name, issuer, address = '127.0.0.1') {
  const [cert, key] = [scratch(`${name}.crt`), scratch(`${name}.key`)];
  const request = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');
  const signed = issuer ? ['-CA', issuer.cert, '-CAkey', issuer.key] : [];
  const names = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=IP:${address}`];
  execFileSync('openssl', [...request, ...signed, ...names, '-out', cert, '-keyout', key], {
    stdio: 'pipe',
  });
  return { cert, key };
}

const authority = certificate('authority');
const server = certificate('server', authority);
const client = certificate('client', authority);
const elsewhere = certificate('elsewhere', authority, '127.0.0.2');
const stranger = certificate('stranger');

const TLS = { cert: readFileSync(server.cert), key: readFileSync(server.key) };
const MISPLACED = { cert: readFileSync(elsewhere.cert), key: readFileSync(elsewhere.key) };
const MUTUAL = { ...TLS, ca: readFileSync(authority.cert), requestCert: true };
const TRUST = { CERTIFICATE: authority.cert };
const IDENTITY = { ...TRUST, CLIENT_CERTIFICATE: client.cert, CLIENT_KEY: client.key };

function set(variables) {
  for (const [name, value] of Object.entries(variables)) {
    process.env[`OTEL_EXPORTER_OTLP_${name}`] = value;
  }
}

describe.each(['http/protobuf', 'grpc'])('over %s', (protocol) => {
  async function connect(tls, variables) {
    const receiver = await backend(undefined, { protocol, tls });
    set({ PROTOCOL: protocol, ENDPOINT: receiver.url, ...variables });
    const telemetry = await start();
    telemetry.spans.write(spans(1000));
    return { receiver, telemetry };
  }

  const forEachSignal = Object.entries(IDENTITY).flatMap(([name, path]) => [
    [name, name === 'CLIENT_KEY' ? stranger.key : stranger.cert],
    [`TRACES_${name}`, path],
    [`METRICS_${name}`, path],
  ]);

  test.each([
    ['TLS', TLS, TRUST],
    ['mutual TLS', MUTUAL, IDENTITY],
    ["mutual TLS by each signal's variables", MUTUAL, Object.fromEntries(forEachSignal)],
    ['plain text, which reads no TLS file,', undefined, { CERTIFICATE: scratch('missing') }],
  ])('%s carries spans and metrics', async (_, tls, variables) => {
    const { receiver, telemetry } = await connect(tls, variables);
    await telemetry.shutdown(Infinity);
    expect(receiver.spans).toHaveLength(1000);
    expect(receiver.metrics.map(({ name }) => name)).toContain('warpwatch.spans');
  });

  test.each([
    ['an unknown server', TLS, {}, /certificate/],
    ['a server of another authority', TLS, { CERTIFICATE: stranger.cert }, /certificate/],
    ['a server with the certificate of another address', MISPLACED, TRUST, /does not match/],
    ['a server that wants a client certificate', MUTUAL, TRUST, /^could not deliver/],
  ])('%s gets nothing, and every span is counted', async (_, tls, variables, cause) => {
    const { receiver, telemetry } = await connect(tls, variables);
    expect(await eventually(() => warnings[0])).toMatch(cause);
    await expect(telemetry.shutdown(0)).rejects.toThrow(`1000 spans to ${receiver.url}`);
    expect(receiver.requests).toEqual([]);
    expect(balanceOf(telemetry)).toMatchObject({ in: 1000, out: 0, queued: 0 });
  });

  test("an IP address is not sent as the server's name, which Node 26 refuses", async () => {
    const connects = jest.spyOn(nodeTls, 'connect');
    await (await connect(TLS, TRUST)).telemetry.shutdown(Infinity);
    const names = connects.mock.calls.map(([{ servername }]) => servername || null);
    connects.mockRestore();
    expect(new Set(names)).toEqual(new Set([null]));
  });

  test('headers are decoded and merged, and bodies are gzipped', async () => {
    const { receiver, telemetry } = await connect(TLS, {
      ...TRUST,
      COMPRESSION: 'gzip',
      HEADERS: 'Authorization=Basic%20YQ==, x-tenant=all,',
      TRACES_HEADERS: 'x-tenant=spans',
    });
    await telemetry.shutdown(Infinity);
    const encoding = protocol === 'grpc' ? 'grpc-encoding' : 'content-encoding';
    const common = { authorization: 'Basic YQ==', [encoding]: 'gzip' };
    expect(receiver.requests).toMatchObject([
      { path: '/v1/traces', headers: { ...common, 'x-tenant': 'spans' } },
      { path: '/v1/metrics', headers: { ...common, 'x-tenant': 'all' } },
    ]);
    expect(receiver.spans).toHaveLength(1000);
  });

  test.each([
    [/_OTLP_CERTIFICATE must be .*missing" \(ENOENT\)$/, { CERTIFICATE: scratch('missing') }],
    [/_METRICS_CERTIFICATE must be .* PEM file/, { METRICS_CERTIFICATE: client.key }],
    [/_CLIENT_CERTIFICATE needs \w+_CLIENT_KEY$/, { CLIENT_CERTIFICATE: client.cert }],
    [/_CLIENT_KEY needs \w+_CLIENT_CERTIFICATE$/, { CLIENT_KEY: client.key }],
    [/_CLIENT_KEY is not the key of/, { ...IDENTITY, CLIENT_KEY: stranger.key }],
    [/_CLIENT_KEY .* not its text$/, { ...IDENTITY, CLIENT_KEY: TLS.key.toString() }],
    [/_OTLP_HEADERS .* entry 2 is malformed$/, { HEADERS: 'a=b,Authorization: secret' }],
    [/_TRACES_HEADERS .* entry 1 is malformed$/, { TRACES_HEADERS: 'key=sec%0Aret' }],
    [/_OTLP_HEADERS .* entry 1 is malformed$/, { HEADERS: 'api key=secret' }],
  ])('refuses to start: %s', async (message, variables) => {
    await expect(connect(TLS, variables)).rejects.toThrow(message);
  });
});

test.each([
  ['TLS', TLS, TRUST],
  ['plain text if it is called insecure', undefined, { INSECURE: 'true' }],
])('a gRPC address without a scheme uses %s', async (_, tls, variables) => {
  const receiver = await backend(undefined, { protocol: 'grpc', tls });
  set({ PROTOCOL: 'grpc', ENDPOINT: new URL(receiver.url).host, ...variables });
  await (await start()).shutdown(Infinity);
  expect(receiver.metrics.map(({ name }) => name)).toContain('warpwatch.spans');
});
