import { MAX_CHUNK_BYTES } from '@warpwatch/ledger';
import type { Admin } from 'kafkajs';
import { MAX_MESSAGE_BYTES } from '../message';
import { loadKafkaJs } from './load';

const PARTITIONS = 12;
const HEADER_BYTES = 64 * 1024;

/** The broker's clock, not each agent's, then decides which GPUs are stale. */
const WINDOWS_CONFIG = { 'cleanup.policy': 'delete', 'message.timestamp.type': 'LogAppendTime' };

/** The broker never compacts the segment that it is writing, so segments are small and short. */
const CHECKPOINTS_CONFIG = {
  'cleanup.policy': 'compact',
  'max.message.bytes': String(2 * MAX_CHUNK_BYTES),
  'segment.bytes': String(32 * 1024 * 1024),
  'segment.ms': '600000',
  'min.cleanable.dirty.ratio': '0.3',
  'min.compaction.lag.ms': '0',
  'delete.retention.ms': '3600000',
};

export function checkpointTopicOf(topic: string): string {
  return `${topic}.checkpoints`;
}

export function createWindowsTopic(admin: Admin, topic: string): Promise<void> {
  return createIfMissing(admin, topic, PARTITIONS, WINDOWS_CONFIG);
}

/** Creates or checks both topics. Throws if their settings would lose data. */
export async function prepareReplicaTopics(
  admin: Admin,
  topic: string,
  warn: (message: string) => void,
): Promise<void> {
  const checkpoints = checkpointTopicOf(topic);
  await createWindowsTopic(admin, topic);
  const count = await countPartitions(admin, topic);
  await createIfMissing(admin, checkpoints, count, CHECKPOINTS_CONFIG);
  if ((await countPartitions(admin, checkpoints)) < count) {
    await admin
      .createPartitions({ topicPartitions: [{ topic: checkpoints, count }] })
      .catch((error: unknown) => {
        throw new Error(
          `${checkpoints} needs ${count} partitions, as ${topic} has (${(error as Error).message})`,
        );
      });
  }

  const windowsConfig = await configOf(admin, topic, warn);
  if (windowsConfig) {
    if (windowsConfig['cleanup.policy']?.includes('compact')) {
      throw new Error(
        `${topic} is compacted, which loses windows: set its cleanup.policy to delete`,
      );
    }
    if (windowsConfig['message.timestamp.type'] !== 'LogAppendTime') {
      warn(
        `${topic} has the agents' timestamps, so a wrong clock can make GPUs look stale: set its message.timestamp.type to LogAppendTime.`,
      );
    }
    const tooSmall = findTooSmall(topic, windowsConfig, MAX_MESSAGE_BYTES);
    if (tooSmall) warn(`${tooSmall}.`);
  }
  const checkpointsConfig = await configOf(admin, checkpoints, warn);
  if (checkpointsConfig) {
    if (checkpointsConfig['cleanup.policy'] !== 'compact') {
      throw new Error(
        `${checkpoints} would let checkpoints expire: set its cleanup.policy to compact`,
      );
    }
    const tooSmall = findTooSmall(checkpoints, checkpointsConfig, MAX_CHUNK_BYTES);
    if (tooSmall) throw new Error(tooSmall);
  }
}

type Config = Partial<Record<string, string>>;

function findTooSmall(topic: string, config: Config, sizeBytes: number): string | null {
  const neededBytes = sizeBytes + HEADER_BYTES;
  if (Number(config['max.message.bytes']) >= neededBytes) return null;
  return `${topic} refuses large messages: set its max.message.bytes to ${neededBytes} or more`;
}

async function createIfMissing(
  admin: Admin,
  topic: string,
  numPartitions: number,
  config: Record<string, string>,
): Promise<void> {
  // Looking first spares a client that may not create topics.
  if ((await admin.listTopics()).includes(topic)) return;
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
  await admin.createTopics({
    topics: [{ topic, numPartitions, configEntries }],
    waitForLeaders: false,
  });
}

async function countPartitions(admin: Admin, topic: string): Promise<number> {
  return (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]!.partitions.length;
}

/** Null if this client may not read it. */
async function configOf(
  admin: Admin,
  name: string,
  warn: (message: string) => void,
): Promise<Config | null> {
  const { ConfigResourceTypes } = await loadKafkaJs();
  try {
    const { resources } = await admin.describeConfigs({
      resources: [{ type: ConfigResourceTypes.TOPIC, name }],
      includeSynonyms: false,
    });
    return Object.fromEntries(
      resources[0]!.configEntries.map((entry) => [entry.configName, entry.configValue]),
    );
  } catch (error) {
    if ((error as { type?: string }).type !== 'TOPIC_AUTHORIZATION_FAILED') throw error;
    warn(`The settings of ${name} are not checked, since this client may not read them.`);
    return null;
  }
}
