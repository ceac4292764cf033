import { execFileSync, spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import type * as Testcontainers from 'testcontainers';
import {
  BROKER_STARTED,
  type BrokerPlan,
  brokerSettings,
  KAFKA_VERSION,
  START_TIMEOUT_MS,
  type TestKafka,
} from './kafka-broker';
import { scramCommands } from './kafka-security';

export function dockerRuns(): boolean {
  return spawnSync('docker', ['info'], { stdio: 'ignore', timeout: 10_000 }).status === 0;
}

export async function startKafkaInDocker(plan: BrokerPlan): Promise<TestKafka> {
  const { port, security } = plan;
  const ports = security ? [port, security.tlsPort, security.saslPort] : [port];
  // A bundler would follow import(), and testcontainers has native parts that can't be bundled.
  const { GenericContainer, Wait } = createRequire(__filename)(
    'testcontainers',
  ) as typeof Testcontainers;
  const environment = Object.entries(brokerSettings('0.0.0.0', plan)).map(
    ([name, value]) =>
      [`KAFKA_${name.toUpperCase().replaceAll('.', '_').replaceAll('-', '___')}`, value] as const,
  );
  const container = await new GenericContainer(`apache/kafka:${KAFKA_VERSION}`)
    .withEnvironment(Object.fromEntries(environment))
    // The broker advertises its port, so the host's must be known before it starts.
    .withExposedPorts(...ports.map((at) => ({ container: at, host: at })))
    .withWaitStrategy(Wait.forLogMessage(BROKER_STARTED))
    .withStartupTimeout(START_TIMEOUT_MS)
    .start();
  const id = container.getId();
  for (const args of security ? scramCommands(port, security) : []) {
    execFileSync('docker', ['exec', id, '/opt/kafka/bin/kafka-configs.sh', ...args]);
  }
  let stopped: Promise<unknown> | undefined;
  return {
    brokers: [`127.0.0.1:${port}`],
    security,
    kill() {
      execFileSync('docker', ['kill', id]);
      return Promise.resolve();
    },
    restart: () => container.restart(),
    async stop() {
      await (stopped ??= container.stop());
    },
  };
}
