// The token, the prices, OTLP and Kafka's security, through the built command.
import { writeFileSync } from 'node:fs';
import {
  describeWithKafka,
  eventually,
  FAKE_DRIVER_FOLDER,
  startOtlpReceiver,
} from '@warpwatch/testing';
import { scratchFile, shipped, startService, warpwatch } from './harness';

const NO_GPU = { LD_LIBRARY_PATH: FAKE_DRIVER_FOLDER, FAKE_DRIVER_NO_GPU: '1' };
const headers = { authorization: 'Bearer sesame' };

function fileWith(text) {
  const path = scratchFile('settings');
  writeFileSync(path, text);
  return path;
}

test("the agent's server asks for the token, but not of probes", async () => {
  const flags = ['--socket', scratchFile('agent.sock'), '--token-file', fileWith('sesame\n')];
  const agent = await startService(['agent', ...flags], { env: NO_GPU });
  const statusOf = async (path, options) => (await fetch(agent.url + path, options)).status;
  for (const path of ['/metrics', '/api/v1/jobs', '/api/v1/openapi.json']) {
    expect([await statusOf(path), await statusOf(path, { headers })]).toEqual([401, 200]);
  }
  expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 200]);
  expect((await agent.stop()).stderr).not.toContain('sesame');
});

test('bad prices stop the aggregator at start', async () => {
  const config = fileWith('prices:\n  currency: EUR\n  default: 2,50\n');
  const { status, stderr } = await warpwatch(['aggregator', '--config', config]);
  expect([status, stderr]).toEqual([2, expect.stringContaining('default has a price from 0')]);
});

function withKafka(kafka) {
  test('prices what it reads, and sends the same totals over OTLP', async () => {
    const brokers = ['--kafka', kafka().brokers.join(',')];
    expect((await warpwatch(['replay', ...brokers, shipped('training.wwr')])).status).toBe(0);
    const receiver = await startOtlpReceiver();
    try {
      const config = fileWith('prices:\n  currency: EUR\n  default: 2.5\n');
      const aggregator = await startService(
        ['aggregator', ...brokers, '--config', config, '--otlp', receiver.url],
        { env: { WARPWATCH_TOKEN: 'sesame', OTEL_METRIC_EXPORT_INTERVAL: '200' } },
      );
      const computeSeconds = await eventually(
        () =>
          receiver.metrics.find(
            ({ name, attributes }) =>
              name === 'warpwatch.fleet.time' && attributes['gpu.state'] === 'compute',
          )?.value,
      );
      const fleetUrl = `${aggregator.url}/api/v1/fleet`;
      expect((await fetch(fleetUrl)).status).toBe(401);
      const { total, currency } = await (await fetch(fleetUrl, { headers })).json();
      expect(computeSeconds).toBe(Number(total.stateNs.compute) / 1e9);
      expect(currency).toBe('EUR');
      const hours = (Number(total.knownNs) + Number(total.stateNs.unknown)) / 3600e9;
      expect(total.cost).toBeCloseTo(2.5 * hours, 12);
      expect((await aggregator.stop()).status).toBe(0);
    } finally {
      await receiver.close();
    }
  }, 120_000);

  test('reads with a client certificate what was sent with a password', async () => {
    const { tlsPort, saslPort, broker, client, username, password } = kafka().security;
    const at = (port) => [
      ...['--kafka', `127.0.0.1:${port}`, '--topic', 'secured'],
      ...['--kafka-ca', fileWith(broker.cert)],
    ];
    const sasl = [...at(saslPort), '--kafka-sasl', 'scram-sha-512', '--kafka-user', username];
    const sent = await warpwatch([
      ...['replay', ...sasl, '--kafka-password-file', fileWith(`${password}\n`)],
      shipped('one-thread-spin.wwr'),
    ]);
    expect(sent.status).toBe(0);

    const keys = ['--kafka-cert', fileWith(client.cert), '--kafka-key', fileWith(client.key)];
    const reader = await startService(['aggregator', ...at(tlsPort), ...keys]);
    await eventually(async () => (await reader.json('/api/v1/status')).ready);
    expect((await reader.json('/api/v1/jobs')).count).toBe(1);
    await reader.stop();

    const env = { WARPWATCH_KAFKA_PASSWORD: 'wrong-guess' };
    const refused = await startService(['aggregator', ...sasl], { env });
    await eventually(async () =>
      /authentication failed/i.test((await refused.json('/api/v1/status')).notReadyReason),
    );
    expect((await refused.stop()).stderr).not.toContain('wrong-guess');
  }, 120_000);
}

describeWithKafka('the aggregator command', withKafka, { secure: true });
