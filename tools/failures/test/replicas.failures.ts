// Aggregators fail, and messages go wrong, while the broker stays up.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWithKafka } from '@warpwatch/testing';
import { differences, scenario } from './scenario';
import { totalsOf, until } from './service';
import { messageOf } from './topic';
import { MadeUpFleet, range, seeded, shuffled, sum } from './windows';

const fixture = (name) => readFileSync(join(__dirname, '../fixtures', name), 'utf8');

const WRITES = ['claim', 'chunks', 'manifest', 'deletions'];
const writesAmong = (kinds) => kinds.filter((kind) => WRITES.includes(kind));

// Each says, from the kinds of a replica's requests, whether the last is the one to stop before.
const isManifestAfterChunks = (kinds) =>
  kinds.at(-1) === 'manifest' && writesAmong(kinds).at(-2) === 'chunks';
const isCommitAfterManifest = (kinds) =>
  kinds.at(-1) === 'commit' && kinds.includes('manifest', kinds.lastIndexOf('commit', -2) + 1);
const isDeletionAfterManifest = (kinds) =>
  kinds.at(-1) === 'deletions' && writesAmong(kinds).at(-2) === 'manifest';
const isFirstCheckpoint = (kinds) => ['chunks', 'manifest'].includes(kinds.at(-1));

/** Each victim is alone in the group, and goes on from an earlier checkpoint. */
async function killAt(stage, points) {
  await stage.addReplica();
  await stage.progress();
  for (const stopAt of points) {
    await stage.replicas[0].end('SIGTERM');
    const victim = await stage.addReplica({ stopAt });
    await until(stopAt.name, () => victim.held.release);
    await victim.end('SIGKILL');
    await stage.addReplica();
    await stage.progress();
  }
}

describeWithKafka('the totals are exact', (kafka) => {
  test.concurrent("after SIGKILL between a checkpoint's chunks and its manifest", () => {
    const options = { topic: 'chunks', partitions: 1, scrapeGapMs: 2000, intervalSeconds: 5 };
    return scenario(kafka(), options, async (stage) => {
      // So much changes at a time that a checkpoint takes several requests.
      const feed = stage.feed(960, 6000, 2);
      await killAt(stage, [isManifestAfterChunks]);
      await stage.expectExact(await feed.finish());
    });
  });

  test.concurrent(
    "after SIGKILL between a manifest and the group's commit, and at other steps",
    () =>
      scenario(kafka(), { topic: 'steps', partitions: 2 }, async (stage) => {
        const feed = stage.feed(24, 500);
        await killAt(stage, [isCommitAfterManifest, isDeletionAfterManifest, isFirstCheckpoint]);
        await stage.expectExact(await feed.finish());
      }),
  );

  test.concurrent('after SIGKILL at random points, and of every replica at once', () =>
    scenario(kafka(), { topic: 'random', partitions: 4 }, async (stage) => {
      const below = seeded('kills');
      const feed = stage.feed(24, 500);
      await stage.addReplica({});
      for (let kill = 0; kill < 6; kill++) {
        await stage.addReplica({});
        const exporter = await stage.progress();
        const victim = below(3) > 0 ? exporter : stage.replicas.find((it) => it !== exporter);
        const count = 1 + below(40);
        const held = victim.proxy.hold((kinds) => kinds.length === count);
        await until(`a replica makes ${count} requests`, () => held.release);
        await victim.end('SIGKILL');
        // The request was on its way, and may still arrive.
        if (below(2) > 0) held.release();
      }
      await stage.progress();
      await stage.replicas[0].end('SIGKILL');
      await stage.addReplica();
      await stage.expectExact(await feed.finish());
    }),
  );

  test.concurrent(
    'after the exporter is frozen past its session, and its manifest lands late',
    () =>
      scenario(kafka(), { topic: 'frozen', partitions: 4 }, async (stage) => {
        const feed = stage.feed(24, 500);
        await Promise.all([stage.addReplica({}), stage.addReplica({})]);
        await until('both write checkpoints', () =>
          stage.replicas.every(({ proxy }) => proxy.requests.includes('manifest')),
        );
        for (let freeze = 0; freeze < 2; freeze++) {
          const frozen = await stage.progress();
          const held = frozen.proxy.hold((kinds) => kinds.at(-1) === 'manifest');
          await until('it writes a manifest', () => held.release);
          frozen.signal('SIGSTOP');
          const { requests } = stage.replicas.find((replica) => replica !== frozen).proxy;
          const before = requests.length;
          await until('the other takes over', () => requests.includes('claim', before));
          await until('the other exports', async () => (await stage.progress()) !== frozen);
          await stage.progress();

          held.release();
          await stage.progress();
          const from = frozen.proxy.requests.length;
          // It must know by itself that it is no longer the exporter, before the group can say so.
          const news = frozen.proxy.hold((kinds) => ['heartbeat', 'commit'].includes(kinds.at(-1)));
          frozen.signal('SIGCONT');
          expect((await stage.scraper.scrape(frozen)).isExport).toBe(false);
          (await until('it asks the group', () => news.release))();
          await until('it works again', () => {
            const kinds = frozen.proxy.requests.slice(from);
            return kinds.includes('claim') && kinds.includes('manifest', kinds.indexOf('claim'));
          });
        }
        await stage.expectExact(await feed.finish());
      }),
  );

  test.concurrent('while replicas join and leave, even more of them than partitions', () =>
    scenario(kafka(), { topic: 'members', partitions: 3 }, async (stage) => {
      const feed = stage.feed(24, 500);
      for (const change of '++++--+--+-') {
        if (change === '+') {
          const joiner = await stage.addReplica();
          await until('it is ready', async () => (await joiner.api('status')).ready);
        } else {
          const exporter = await stage.progress();
          expect(await exporter.end('SIGTERM')).toMatchObject({ status: 0 });
        }
        await stage.progress();
      }
      await stage.addReplica();
      await stage.expectExact(await feed.finish());
    }),
  );

  test.concurrent('after duplicate, late, reordered, corrupt and future-dated messages', () =>
    scenario(kafka(), { topic: 'messy', partitions: 4 }, async (stage) => {
      const below = seeded('messy');
      const windows = new MadeUpFleet(24).lasting(400);
      const some = (count) => shuffled(windows, below).slice(0, count);
      // Each moves by up to a minute, and one in twenty by up to an hour.
      const delayed = windows
        .map((window) => [window.startSeconds + below(below(20) ? 60 : 3600), window])
        .sort(([a], [b]) => a - b)
        .map(([, window]) => messageOf(window));
      const tomorrow = 10 * Math.ceil(Date.now() / 10_000) + 86_400;
      const spoiled = (count, change) => some(count).map((it) => messageOf(change(it)));
      const bad = {
        duplicate: some(2000).map(messageOf),
        corrupt: [
          ...some(30)
            .map(messageOf)
            .map(({ key, value }) => ({ key, value: value.slice(0, below(value.length)) })),
          ...spoiled(10, (it) => ({ ...it, startSeconds: it.startSeconds + 1 })),
          ...spoiled(10, (it) => ({ ...it, stateNs: { ...it.stateNs, idle: -1 } })),
          ...[null, 'null', Buffer.from([0xff, 0, 0xfe])].map((value) => ({ key: 'GPU-1', value })),
        ],
        unbalanced: spoiled(20, (it) => ({
          ...it,
          stateNs: { ...it.stateNs, unknown: it.stateNs.unknown + 1 },
        })),
        newer_version: spoiled(20, (it) => ({ ...it, version: 2 })),
        future: spoiled(20, (it) => ({ ...it, startSeconds: tomorrow + 10 * it.sequence })),
      };
      const messages = [...delayed];
      for (const message of Object.values(bad).flat()) {
        messages.splice(below(messages.length), 0, message);
      }

      // Each part meets a new aggregator, which knows the earlier ones only from checkpoints.
      const partSize = Math.ceil(messages.length / 3);
      for (const part of range(3)) {
        await stage.replicas[0]?.end('SIGKILL');
        await stage.addReplica();
        await stage.topic.send(messages.slice(part * partSize, (part + 1) * partSize));
        await stage.settle();
        await stage.nextExport();
      }
      await stage.expectExact(windows);
      const counts = Object.entries(bad).map(([reason, { length }]) => [reason, length]);
      const { skipped } = (await stage.replicas[0].api('status')).windows;
      expect(skipped).toEqual({ overlap: 0, expired: 0, ...Object.fromEntries(counts) });
    }),
  );

  test.concurrent('after a backlog of three session timeouts, which costs no rebalance', () => {
    const sessionSeconds = 6;
    return scenario(kafka(), { topic: 'backlog', partitions: 2, sessionSeconds }, async (stage) => {
      const windows = new MadeUpFleet(24).lasting(800);
      const messages = windows.map(messageOf);
      await stage.topic.send(messages);
      // A slow link makes it last that long on any machine.
      const bytesPerSecond = sum(messages.map(({ value }) => value.length)) / (3 * sessionSeconds);
      const sinceMs = performance.now();
      const { proxy } = await stage.addReplica({ bytesPerSecond });
      await until('it has joined', () => proxy.requests.includes('claim'));
      const from = proxy.requests.length;
      await stage.progress();
      const [first] = stage.scraper.exports;
      expect(first.endMs - sinceMs).toBeGreaterThan(3000 * sessionSeconds);
      expect(proxy.requests.slice(from)).not.toContain('join');

      await stage.expectExact(windows);
      // Catching up must not look like a burst of work.
      expect(first.seconds).toBe(stage.scraper.exports.at(-1).seconds);
    });
  });

  // The fixture's totals are the answers of the aggregator of commit 5f9e22b, which had no checkpoints.
  // Its two utilizations and `smKnownNs` could be wrong, so those are worked out from the messages.
  test.concurrent("for a released topic, and equal the released aggregator's", () =>
    scenario(kafka(), { topic: 'released', partitions: 12 }, async (stage) => {
      const released = JSON.parse(fixture('released-totals.json'));
      const lines = fixture('released-messages.jsonl').trimEnd().split('\n');
      await stage.topic.send(lines.map((value) => ({ key: JSON.parse(value).gpuUuid, value })));
      const replica = await stage.addReplica();
      await stage.settle();
      const totals = await totalsOf(replica, ['clusters', 'nodes', 'gpus', 'jobs']);
      expect(differences(totals, released.totals)).toEqual([]);
      const skipped = { ...released.windows.skipped, expired: 0, future: 0 };
      expect((await replica.api('fleet')).windows).toEqual({ ...released.windows, skipped });
    }),
  );
});
