import { setTimeout as sleep } from 'node:timers/promises';
import { describeWithKafka, eventually, freePorts } from '@warpwatch/testing';
import { busEnds } from '../../test/replicas';
import { SequenceFold, sequenceFolds } from '../../test/sequence-fold';
import { FIXTURE, windows, windowWith } from '../../test/windows';
import { KafkaReplica } from './replica';
import { Session } from './session';
import { TopicClient } from './topic-client';

const { publisher, publish, replica, onCleanup } = busEnds(afterEach);
afterEach(() => jest.restoreAllMocks());

test.each([
  [{ brokers: [] }, /Bad Kafka broker/],
  [{ brokers: ['kafka'] }, /Bad Kafka broker "kafka": use HOST:PORT/],
  [{ brokers: ['kafka:70000'] }, /Bad Kafka broker/],
  [{ brokers: ['kafka:9092'], topic: 'a b' }, /Bad Kafka topic "a b"/],
  [{ brokers: ['kafka:9092'], topic: 'a'.repeat(240) }, /room for ".checkpoints"/],
])('refuses bad options at once (%#)', (options, message) => {
  expect(() => new KafkaReplica({ ...options, onWarning() {} }, sequenceFolds)).toThrow(message);
});

const EAGER_COMPACTION = {
  'cleanup.policy': 'compact',
  'segment.ms': '100',
  'min.cleanable.dirty.ratio': '0.001',
};

/** The broker compacts a segment only once it has begun the next. */
async function rollSegment(client) {
  await sleep(200);
  await client.append(0, [{ key: 'rolls-the-segment', value: null }]);
}

function suite(kafka) {
  let topics = 0;

  /** A new topic, and direct ways to it. */
  async function newTopic(numPartitions = 1, config = {}) {
    const at = { brokers: kafka().brokers, topic: `topic-${topics++}` };
    const checkpoints = `${at.topic}.checkpoints`;
    const session = new Session(at.brokers, at.topic);
    onCleanup(() => session.destroy());
    const admin = (work) => session.withAdmin(work);
    const create = (topic, partitions, settings) => {
      const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
      const spec = { topic, numPartitions: partitions, configEntries };
      return admin((it) => it.createTopics({ topics: [spec], waitForLeaders: false }));
    };
    const open = (topic) =>
      eventually(async () => {
        const client = await TopicClient.open(session, topic).catch(() => null);
        return (await client?.bounds().catch(() => null)) && client;
      });
    /** The keys of the records that partition 0 of the checkpoints holds, tombstones aside. */
    async function storedKeys() {
      const client = await open(checkpoints);
      const keys = [];
      for (let { low: offset, high } = (await client.bounds()).get(0); offset < high;) {
        const [{ messages }] = await client.fetch(new Map([[0, offset]]), {
          minBytes: 1,
          maxWaitTime: 100,
        });
        const fresh = messages.filter((record) => Number(record.offset) >= offset);
        keys.push(...fresh.filter(({ value }) => value).map(({ key }) => key.toString()));
        offset = Number(fresh.at(-1)?.offset ?? offset) + 1;
      }
      return keys;
    }
    await create(at.topic, numPartitions, { 'message.timestamp.type': 'LogAppendTime', ...config });
    return { at, checkpoints, admin, create, open, storedKeys };
  }

  /** Catches the next checkpoint before it is sent, and leaves its writer waiting for good. */
  function catchCheckpoint() {
    const { append } = TopicClient.prototype;
    return new Promise((resolve) => {
      const spy = jest
        .spyOn(TopicClient.prototype, 'append')
        .mockImplementation(function (partition, records) {
          if (!records.at(-1).value || !records.at(-1).key.startsWith('manifest'))
            return append.call(this, partition, records);
          spy.mockRestore();
          resolve(records);
          return new Promise(() => {});
        });
    });
  }

  /** Without a word to the group. */
  const kill = (victim) => victim.link.close();

  test('takes over a topic with no checkpoints, and is ready only with all of it', async () => {
    const [deadPort] = await freePorts(1);
    const at = { brokers: [`127.0.0.1:${deadPort}`, ...kafka().brokers] };
    await publish(at, [...windows(5000), windowWith({ gpuUuid: 'GPU-large', sequence: 5000 })]);
    const first = replica({ ...at, checkpointIntervalMs: 3_600_000 });
    await first.ready();
    expect(first.row('GPU')).toEqual([...Array(5001).keys()]);
    expect([...first.lagMessages.values()]).toEqual(Array(12).fill(0));

    // A quiet log doesn't wait for the interval.
    await publish(at, windows(9, 5001));
    await first.has(5010);
    const session = new Session(at.brokers, '');
    onCleanup(() => session.destroy());
    await eventually(async () => {
      const group = { groupId: 'warpwatch.windows.aggregators', topics: ['warpwatch.windows'] };
      const [{ partitions }] = await session.withAdmin((admin) => admin.fetchOffsets(group));
      return partitions.reduce((sum, { offset }) => sum + Math.max(Number(offset), 0), 0) === 5010;
    });
  });

  test('counts each message once while replicas join, leave and die, with one exporter', async () => {
    const { at } = await newTopic(4);
    const all = [];
    let [sent, mostExporters] = [0, 0];
    const agent = publisher(at);
    const timer = setInterval(() => {
      agent.publish(windows(7, (sent += 7) - 7));
      mostExporters = Math.max(mostExporters, all.filter((each) => each.isExporter).length);
    }, 20);
    onCleanup(() => clearInterval(timer));
    const exporter = () => eventually(() => all.find((each) => each.isExporter));

    for (const end of [(it) => it.close(), kill, (it) => it.close()]) {
      all.push(replica(at), ...(all.length === 0 ? [replica(at)] : []));
      await all.at(-1).ready();
      const last = await exporter();
      const exported = last.row('GPU').length;
      await end(last);
      expect((await exporter()).row('GPU').length).toBeGreaterThanOrEqual(exported);
    }
    clearInterval(timer);
    await (await exporter()).has(sent);
    await replica(at).has(sent);
    expect(mostExporters).toBe(1);
  });

  test('a replica that stalls stops exporting before the group gives up on it', async () => {
    const { at } = await newTopic();
    const stalled = replica({ ...at, sessionTimeoutMs: 1500 });
    await eventually(() => stalled.isExporter);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
    expect(stalled.isExporter).toBe(false);
    await eventually(() => stalled.isExporter);
  });

  test("a death before the manifest, and the dead replica's late write, change nothing, even after compaction", async () => {
    const { at, checkpoints, create, open, storedKeys } = await newTopic();
    await create(checkpoints, 1, EAGER_COMPACTION);
    await publish(at, windows(70));
    const zombie = replica(at);
    await zombie.has(70);
    const caught = catchCheckpoint();
    await publish(at, windows(3, 70));
    const records = await caught;
    expect(records).toHaveLength(3 + 1);
    kill(zombie);
    const client = await open(checkpoints);
    await client.append(0, records.slice(0, -1));

    const heir = replica(at);
    await publish(at, windows(1, 73));
    await heir.has(74);
    await client.append(0, records);
    await heir.close();
    const next = replica(at);
    await next.ready();
    expect(next.row('GPU')).toHaveLength(74);

    // One claim, one manifest and a chunk for each GPU are all that is left.
    await eventually(async () => {
      await rollSegment(client);
      return (await storedKeys()).length === 1 + 1 + 7;
    }, 50_000);
    await next.close();
    const add = jest.spyOn(SequenceFold.prototype, 'add');
    const last = replica(at);
    await publish(at, windows(1, 74));
    await last.has(75);
    expect(add).toHaveBeenCalledTimes(1);
  }, 120_000);

  test('reads past a batch whose last records were compacted away', async () => {
    const { at, checkpoints, create, open, storedKeys } = await newTopic();
    await create(checkpoints, 1, EAGER_COMPACTION);
    const client = await open(checkpoints);
    const filler = (key, sizeBytes) => ({ key, value: Buffer.alloc(sizeBytes) });
    await client.append(0, [filler('kept', 100_000), filler('replaced', 1)]);
    // This batch doesn't fit in the same answer.
    await client.append(0, [filler('replaced', 1_000_000)]);
    await eventually(async () => {
      await rollSegment(client);
      return (await storedKeys()).length === 2;
    }, 50_000);
    await publish(at, windows(1));
    await replica(at).has(1);
  });

  test('stays in the group through a backlog of three session timeouts', async () => {
    const { at } = await newTopic();
    await publish(at, windows(600));
    const { add } = SequenceFold.prototype;
    jest.spyOn(SequenceFold.prototype, 'add').mockImplementation(function (window) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      add.call(this, window);
    });
    const slow = replica({ ...at, sessionTimeoutMs: 2000 });
    const { memberId } = await eventually(() => slow.group.leased && slow.group);
    await eventually(() => slow.lagMessages.get(0) > 0 && /^catching up/.test(slow.notReadyReason));
    await slow.has(600);
    expect(slow.group.memberId).toBe(memberId);
  });

  test('counts and skips bad messages, and reads on', async () => {
    const { at, open } = await newTopic();
    const good = windowWith();
    const unbalanced = { version: 1, ...good, stateNs: { ...good.stateNs, free: 0 } };
    const values = [FIXTURE, null, '{"vers', '{"version":2}', JSON.stringify(unbalanced), FIXTURE];
    await (
      await open(at.topic)
    ).append(
      0,
      values.map((value) => ({ key: 'GPU', value })),
    );
    const reader = replica(at);
    await reader.ready();
    expect(
      ['GPU', 'corrupt', 'newer_version', 'unbalanced'].map((name) => reader.row(name).length),
    ).toEqual([2, 2, 1, 1]);
    expect(reader.warnings.filter((text) => text.startsWith('Skipped'))).toHaveLength(3);
  });

  test('counts the messages that expired past the checkpoint', async () => {
    const { at, admin } = await newTopic();
    await publish(at, windows(10));
    const first = replica(at);
    await first.has(10);
    await first.close();
    await publish(at, [...windows(25, 1000), ...windows(5, 10)]);
    await admin(async (it) => {
      await it.fetchTopicOffsets(at.topic);
      await it.deleteTopicRecords({
        topic: at.topic,
        partitions: [{ partition: 0, offset: '35' }],
      });
    });
    const second = replica(at);
    await second.has(15);
    expect(second.row('expired').reduce((a, b) => a + b)).toBe(25);
    expect(second.warnings).toContainEqual(expect.stringMatching(/25 messages expired/));
  });

  test('keeps its sums when either topic is made anew, and follows added partitions', async () => {
    const { at, checkpoints, admin, create } = await newTopic();
    await publish(at, windows(10));
    const first = replica(at);
    await first.has(10);
    await first.close();

    // The new log is already longer than the old one was.
    await admin((it) => it.deleteTopics({ topics: [at.topic] }));
    await eventually(() => create(at.topic, 1, {}));
    await publish(at, windows(20, 10));
    const second = replica(at);
    await second.has(30);
    expect(second.warnings).toContainEqual(expect.stringMatching(/made anew/));

    await admin((it) => it.deleteTopics({ topics: [checkpoints] }));
    await eventually(() => second.warnings.some((text) => text.includes('again from memory')));
    await admin((it) => it.createPartitions({ topicPartitions: [{ topic: at.topic, count: 3 }] }));
    await eventually(() => second.lagMessages.size === 3);
    await publish(at, windows(20, 30));
    await second.has(50);
    await replica(at).has(50);
  });

  test('never starts from zero over a checkpoint that it cannot read', async () => {
    const { at, checkpoints, create, open, storedKeys } = await newTopic();
    await create(checkpoints, 1, { 'cleanup.policy': 'compact' });
    await publish(at, windows(10));
    const written = [
      { key: 'claim/later', value: '{"version":2}' },
      { key: 'manifest/0/0', value: '{"version":2}' },
    ];
    await (await open(checkpoints)).append(0, written);
    const old = replica(at);
    await eventually(
      () => old.group.leased && old.warnings.some((text) => text.includes('version 2')),
    );
    await sleep(500);
    expect(old.notReadyReason).toMatch(/partition 0 .* version 2.* Upgrade/);
    expect([old.isExporter, old.row('GPU')]).toEqual([false, []]);
    expect(await storedKeys()).toEqual(written.map(({ key }) => key));
  });

  test.each([
    [{ 'cleanup.policy': 'compact' }, { 'cleanup.policy': 'compact' }, /cleanup.policy to delete/],
    [{}, {}, /checkpoints would let .* cleanup.policy to compact/],
    [
      {},
      { 'cleanup.policy': 'compact', 'max.message.bytes': '9999' },
      /max.message.bytes to 589824/,
    ],
  ])(
    'is not ready on topics with the settings %j and %j',
    async (config, checkpointsConfig, reason) => {
      const { at, checkpoints, create } = await newTopic(1, config);
      await create(checkpoints, 1, checkpointsConfig);
      const refusing = replica(at);
      await eventually(() => reason.test(refusing.notReadyReason));
    },
  );

  test("warns of a topic with the agents' timestamps, and reads it", async () => {
    const { at } = await newTopic(1, { 'message.timestamp.type': 'CreateTime' });
    const reader = replica(at);
    await reader.ready();
    expect(reader.warnings).toContainEqual(expect.stringContaining('LogAppendTime'));
  });

  /** Options for the listener that needs a client certificate, or for the one that needs SASL. */
  function secured(mechanism, changes = {}) {
    const { tlsPort, saslPort, broker, client, username, password } = kafka().security;
    if (!mechanism)
      return { brokers: [`127.0.0.1:${tlsPort}`], tls: { ca: broker.cert, ...client, ...changes } };
    return {
      brokers: [`127.0.0.1:${saslPort}`],
      tls: { ca: broker.cert },
      sasl: { mechanism, username, password, ...changes },
    };
  }

  test.each([undefined, 'plain', 'scram-sha-256', 'scram-sha-512'])(
    'publishes and folds over TLS, with SASL %s',
    async (mechanism) => {
      const at = { ...(await newTopic()).at, ...secured(mechanism) };
      await publish(at, windows(10));
      await replica(at).has(10);
    },
  );

  test.each([
    [
      'a wrong password',
      () => secured('plain', { password: 'guess' }),
      /authentication failed.*Invalid username or password/i,
    ],
    [
      'a wrong SCRAM password',
      () => secured('scram-sha-512', { password: 'guess' }),
      /SCRAM.*authentication failed/i,
    ],
    [
      'an unknown authority',
      () => secured(undefined, { ca: undefined }),
      /self-signed certificate/,
    ],
    [
      'no client certificate',
      () => secured(undefined, { cert: undefined, key: undefined }),
      /certificate/,
    ],
    ['no TLS', () => ({ ...secured(), tls: undefined }), /TLS/],
    ['no SASL', () => ({ ...secured('plain'), sasl: undefined }), /SASL/],
    ['TLS to a plain port', () => ({ ...secured(), brokers: kafka().brokers }), /TLS/],
  ])('names the cause with %s', async (_, options, cause) => {
    const [agent, reader] = [publisher(options()), replica(options())];
    agent.publish(windows(1));
    const reasons = await eventually(async () => {
      const both = [await agent.flush(1).catch(String), reader.notReadyReason];
      return both.every((reason) => !reason.includes('not answered')) && both;
    });
    expect(reasons).toEqual([expect.stringMatching(cause), expect.stringMatching(cause)]);
    expect(reasons.join()).not.toContain('guess');
  });

  test('an idle publisher sets no timers', async () => {
    const agent = publisher({ brokers: kafka().brokers });
    agent.publish(windows(1));
    await agent.flush(30_000);
    const timers = jest.spyOn(globalThis, 'setTimeout');
    await sleep(100);
    expect(timers).not.toHaveBeenCalled();
  });

  test('while the broker is away, both ends say why, and then go on', async () => {
    const { at } = await newTopic(2);
    const [early, reader] = [publisher(at), replica(at)];
    early.publish(windows(70));
    await reader.has(70);
    await early.flush(30_000);

    await kafka().kill();
    const late = publisher(at);
    early.publish(windows(7, 70));
    late.publish(windows(7, 77));
    await eventually(() => late.warnings.length > 0 && /ECONNREFUSED/.test(reader.notReadyReason));
    expect(reader.isExporter).toBe(false);
    await expect(late.flush(1)).rejects.toThrow(
      /^7 windows were not delivered: Kafka at 127\.0\.0\.1:\d+: .*ECONNREFUSED.*$/,
    );

    await kafka().restart();
    await Promise.all([early.flush(60_000), late.flush(60_000)]);
    await reader.has(84);
    await eventually(() => reader.notReadyReason === null && reader.isExporter);
    expect(late.warnings).toHaveLength(1);
  }, 180_000);
}

describeWithKafka('the Kafka bus', suite, { secure: true });
