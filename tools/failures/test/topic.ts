// A topic, through a client that shares no code with the bus.
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { until } from './service';
import { sum } from './windows';

const BATCH_BYTES = 500_000;

export const messageOf = (window) => ({
  key: window.gpuUuid,
  value: JSON.stringify({ version: 1, ...window }),
});

export class Topic {
  private client;

  constructor(
    readonly brokers,
    readonly name,
  ) {
    const patience = { connectionTimeout: 30_000, retry: { retries: 10 } };
    this.client = new Kafka({ brokers, logLevel: logLevel.NOTHING, ...patience });
  }

  async create(numPartitions) {
    const configEntries = [{ name: 'message.timestamp.type', value: 'LogAppendTime' }];
    const topics = [{ topic: this.name, numPartitions, configEntries }];
    await using(this.client.admin(), (admin) =>
      admin.createTopics({ topics, waitForLeaders: false, timeout: 60_000 }),
    );
    await until(`${this.name} has leaders`, () => this.size().then(String, () => false));
  }

  size() {
    return using(this.client.admin(), async (admin) =>
      sum((await admin.fetchTopicOffsets(this.name)).map(({ high }) => Number(high))),
    );
  }

  send(messages) {
    const longest = Math.max(
      ...new Set(messages.map(({ value }) => Buffer.byteLength(value ?? ''))),
    );
    const count = Math.floor(BATCH_BYTES / longest);
    const createPartitioner = Partitioners.DefaultPartitioner;
    return using(this.client.producer({ createPartitioner }), async (producer) => {
      for (let at = 0; at < messages.length; at += count) {
        await producer.send({ topic: this.name, messages: messages.slice(at, at + count) });
      }
    });
  }

  /** Each window once. */
  async windows() {
    const size = await this.size();
    const values = [];
    const options = { groupId: `${this.name}.test`, maxWaitTimeInMs: 100 };
    await using(this.client.consumer(options), async (consumer) => {
      await consumer.subscribe({ topic: this.name, fromBeginning: true });
      await consumer.run({ eachMessage: ({ message }) => values.push(String(message.value)) });
      await until(`${this.name} is read`, () => values.length >= size);
    });
    return [...new Set(values)].map((value) => JSON.parse(value));
  }
}

async function using(connection, work) {
  try {
    await connection.connect();
    return await work(connection);
  } finally {
    await connection.disconnect();
  }
}
