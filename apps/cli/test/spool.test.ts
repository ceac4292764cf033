// The built agent and its spool, with a real Kafka that goes away.
import { KafkaPublisher, openSpool } from '@warpwatch/bus';
import {
  COLLECTOR_PATH,
  describeWithKafka,
  eventually,
  FAKE_APP,
  fakeGpu,
  fakeKernel,
  fakeScript,
} from '@warpwatch/testing';
import { Kafka, logLevel } from 'kafkajs';
import { MS, scratchFile, start, startService, warpwatch } from './harness';

/** All of a topic, by a client that shares no code with the bus. */
async function readTopic(brokers, topic) {
  const client = new Kafka({ brokers, logLevel: logLevel.NOTHING });
  const [admin, consumer] = [
    client.admin(),
    client.consumer({ groupId: topic, maxWaitTimeInMs: 100 }),
  ];
  const windows = [];
  try {
    const offsets = await admin.fetchTopicOffsets(topic);
    const count = offsets.reduce((sum, { high }) => sum + Number(high), 0);
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({ eachMessage: ({ message }) => windows.push(JSON.parse(message.value)) });
    await eventually(() => windows.length === count, 60_000);
  } finally {
    await Promise.all([admin.disconnect(), consumer.disconnect()]);
  }
  return windows;
}

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const numbered = (from, to) =>
  range(from, to).map((sequence) => ({
    sequence,
    gpuUuid: 'GPU-1',
    cluster: 'c',
    node: 'n',
    shares: [],
  }));

test('a spool without Kafka is refused', async () => {
  expect(await warpwatch(['agent', '--spool', scratchFile('spool')])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('needs --kafka'),
  });
});

describeWithKafka('a spool', (kafka) => {
  test('loses nothing to an outage, whether its agent waits, is stopped or is killed', async () => {
    const { brokers } = kafka();
    const onWarning = () => undefined;
    const queue = await openSpool({ folder: scratchFile('spool'), maxBytes: 2 ** 20, onWarning });
    const waiting = new KafkaPublisher({ brokers, topic: 'waits', onWarning }, queue);
    try {
      waiting.publish(numbered(0, 100));
      await waiting.flush(60_000);
      waiting.publish(numbered(100, 1000));
      await kafka().kill();
      waiting.publish(numbered(1000, 5000));

      const socket = scratchFile('agent.sock');
      const flags = [
        'agent',
        '--kafka',
        brokers.join(','),
        '--topic',
        'restarts',
        '--spool',
        scratchFile('spool'),
      ];
      const stopped = await startService([...flags, '--socket', socket]);
      await start([FAKE_APP], {
        input: fakeScript(fakeGpu(0, 1), fakeKernel(10 * MS, 40 * MS), `until ${100 * MS}`),
        env: {
          CUDA_INJECTION64_PATH: COLLECTOR_PATH,
          WARPWATCH_SOCKET: socket,
          WARPWATCH_BUDGET: 'off',
        },
      }).ended;
      expect(await warpwatch(flags)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('another agent is using it'),
      });
      expect(await stopped.stop()).toMatchObject({
        status: 0,
        stderr: expect.stringMatching(/windows? w\w+ kept in the spool/),
      });

      const killed = await startService(flags);
      killed.child.kill('SIGKILL');
      await killed.ended;
      await kafka().restart();
      const last = await startService(flags);
      await eventually(
        async () => /^warpwatch_windows_total\{.*"out".*\} [1-9]/m.test(await last.metrics()),
        60_000,
      );
      expect((await last.stop()).status).toBe(0);

      await eventually(() => waiting.stats.queued === 0, 60_000);
      expect(waiting.stats).toEqual({ in: 5000, delivered: 5000, queued: 0, dropped: 0 });
    } finally {
      await waiting.close();
    }

    const [waited, restarted] = await Promise.all(
      ['waits', 'restarts'].map((topic) => readTopic(brokers, topic)),
    );
    expect([...new Set(waited.map(({ sequence }) => sequence))]).toEqual(range(0, 5000));
    const once = new Map(restarted.map((window) => [window.sequence, window.stateNs.compute]));
    expect([...once.values()].reduce((sum, ns) => sum + ns, 0)).toBe(30 * MS);
  }, 300_000);
});
