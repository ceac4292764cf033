import { setMaxListeners } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Admin, Cluster, Kafka, Producer, SASLOptions } from 'kafkajs';
import { loadKafkaJs } from './load';
import { createWindowsTopic } from './topics';

export interface KafkaSecurity {
  /** PEM. Without `ca`, Node's own authorities are trusted. */
  readonly tls?:
    | {
        readonly ca?: string | undefined;
        readonly cert?: string | undefined;
        readonly key?: string | undefined;
      }
    | undefined;
  readonly sasl?:
    | {
        readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
        readonly username: string;
        readonly password: string;
      }
    | undefined;
}

/**
 * One use of kafkajs, thrown away at its first failure. kafkajs's own recovery can stall, restart
 * without end, or keep a failed producer's state, so retries are left to `Link`.
 */
export class Session {
  private readonly sockets = new Set<Socket>();
  private readonly destroyed = new AbortController();
  readonly signal = this.destroyed.signal;

  constructor(
    private readonly brokers: readonly string[],
    private readonly topic: string,
    private readonly security: KafkaSecurity = {},
  ) {
    // A replica has a waiting loop for each broker.
    setMaxListeners(0, this.signal);
  }

  async client(): Promise<Kafka> {
    const { Kafka, logLevel } = await loadKafkaJs();
    const { sasl } = this.security;
    return new Kafka({
      clientId: 'warpwatch',
      brokers: [...this.brokers],
      ...(sasl && { sasl: sasl as SASLOptions }),
      logLevel: logLevel.NOTHING,
      connectionTimeout: 5000,
      requestTimeout: 15_000,
      // Just enough to try each of the brokers.
      retry: { retries: this.brokers.length - 1, initialRetryTime: 10, maxRetryTime: 50 },
      socketFactory: ({ host, port, onConnect }) => this.openSocket(host, port, onConnect),
    });
  }

  async withAdmin<Result>(work: (admin: Admin) => Promise<Result>): Promise<Result> {
    const admin = (await this.client()).admin();
    await admin.connect();
    const result = await work(admin);
    await admin.disconnect();
    return result;
  }

  /** New connections, for single requests. kafkajs gives out a cluster only to an assigner. */
  async cluster(): Promise<Cluster> {
    const { PartitionAssigners } = await loadKafkaJs();
    const client = await this.client();
    const cluster = await new Promise<Cluster>((resolve) => {
      client.consumer({
        groupId: 'never-joined',
        allowAutoTopicCreation: false,
        readUncommitted: true,
        partitionAssigners: [
          (context) => {
            resolve(context.cluster);
            return PartitionAssigners.roundRobin(context);
          },
        ],
      });
    });
    await cluster.connect();
    return cluster;
  }

  /** Creates the topic if it is missing. */
  async producer(): Promise<Producer> {
    await this.withAdmin(async (admin) => {
      await createWindowsTopic(admin, this.topic);
      // Fails until each partition has a leader.
      await admin.fetchTopicOffsets(this.topic);
    });
    const { Partitioners } = await loadKafkaJs();
    const producer = (await this.client()).producer({
      allowAutoTopicCreation: false,
      createPartitioner: Partitioners.DefaultPartitioner,
    });
    await producer.connect();
    return producer;
  }

  /** Fails every request at once. kafkajs's `disconnect` would wait for a dead broker's answers. */
  destroy(): void {
    this.destroyed.abort(new Error('closed'));
    for (const socket of this.sockets) socket.destroy(new Error('closed'));
  }

  private openSocket(host: string, port: number, onConnect: () => void): Socket {
    this.signal.throwIfAborted();
    const { tls } = this.security;
    const socket = tls
      ? connectTls({ host, port, ...tls, ...(!isIP(host) && { servername: host }) }, onConnect)
      : connect({ host, port }, onConnect);
    this.sockets.add(socket.setKeepAlive(true).setNoDelay(true));
    return socket.once('close', () => this.sockets.delete(socket));
  }
}
