// The floor: kafkajs's consumer, which only counts. Prints the messages read for each CPU second.
import { Kafka, logLevel } from 'kafkajs';
import { cpuMicroseconds } from '../benchmark';

async function main(brokers: string, topic: string, wanted: number): Promise<void> {
  const kafka = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: `${topic}.floor` });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  let messages = 0;
  const spentUs = await cpuMicroseconds(
    () =>
      new Promise((resolve, reject) => {
        const eachBatch = ({ batch }: { batch: { messages: unknown[] } }): Promise<void> => {
          if ((messages += batch.messages.length) >= wanted) resolve();
          return Promise.resolve();
        };
        consumer.run({ autoCommit: false, eachBatch }).catch(reject);
      }),
  );
  console.log((messages / spentUs) * 1e6);
  process.exit();
}

void main(process.argv[2]!, process.argv[3]!, Number(process.argv[4]));
