import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { securitySettings, type TestSecurity } from './kafka-security';

export const KAFKA_VERSION = '4.1.0';

export interface TestKafka {
  readonly brokers: string[];
  /** Only if it was started with `secure`. */
  readonly security: TestSecurity | undefined;
  /** Kills the broker, and keeps its data. */
  kill(): Promise<void>;
  /** After `kill`: starts it again on the same data and ports. */
  restart(): Promise<void>;
  /** Ends the broker and deletes its data. Safe to call twice. */
  stop(): Promise<void>;
}

export interface BrokerPlan {
  readonly port: number;
  readonly controllerPort: number;
  readonly security?: TestSecurity | undefined;
}

/** Distinct loopback ports that nothing listens on. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** One KRaft node that is both broker and controller, with the waits meant for clusters removed. */
export function brokerSettings(
  bindHost: string,
  { port, controllerPort, security }: BrokerPlan,
): Record<string, string> {
  const ports = {
    PLAINTEXT: port,
    ...(security && { TLS: security.tlsPort, SASL: security.saslPort }),
  };
  const listenersOn = (host: string): string =>
    Object.entries(ports)
      .map(([name, at]) => `${name}://${host}:${at}`)
      .join(',');
  return {
    ...(security && securitySettings(security)),
    'node.id': '1',
    'process.roles': 'broker,controller',
    listeners: `${listenersOn(bindHost)},CONTROLLER://127.0.0.1:${controllerPort}`,
    'advertised.listeners': listenersOn('127.0.0.1'),
    'listener.security.protocol.map':
      'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,SASL:SASL_SSL',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    'auto.create.topics.enable': 'false',
    'group.initial.rebalance.delay.ms': '0',
    'group.min.session.timeout.ms': '500',
    // A killed broker can register again only after this long.
    'broker.session.timeout.ms': '5000',
    'broker.heartbeat.interval.ms': '500',
    'log.cleaner.backoff.ms': '500',
    'offsets.topic.num.partitions': '1',
    'offsets.topic.replication.factor': '1',
    'log.cleaner.dedupe.buffer.size': '2097152',
    'log.index.size.max.bytes': '65536',
  };
}

export const BROKER_STARTED = /Kafka Server started/;
export const START_TIMEOUT_MS = 120_000;
