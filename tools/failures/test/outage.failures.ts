// The broker is killed for a minute. All the scenarios share that outage.
import { setTimeout as sleep } from 'node:timers/promises';
import { describeWithKafka, scratchPaths } from '@warpwatch/testing';
import { fakeNode, GPU_COUNT } from './agent';
import { silenceAmong } from './oracle';
import { scenario } from './scenario';
import { until } from './service';
import { range, sum, WINDOW_NS } from './windows';

const OUTAGE_MS = 60_000;
const scratchFile = scratchPaths(afterAll);
const nowSeconds = () => Date.now() / 1000;

/** The scenarios that have begun, each with its promises to be ready for the two turns. */
const parties = [];
let outage;

/**
 * `play` gets a function that waits until all are ready, and runs its argument while the broker is
 * down. The broker returns after a minute, or when the last of those is done.
 */
async function sharingOutage(kafka, options, play) {
  const [mayStop, mayReturn] = [gate(), gate()];
  parties.push({ mayStop, mayReturn });
  const duringOutage = async (work) => {
    mayStop.open();
    outage ??= beginOutage(kafka);
    await outage.stopped;
    const result = await work();
    mayReturn.open();
    await outage.returned;
    return result;
  };
  try {
    await scenario(kafka, options, (stage) => play(stage, duringOutage));
  } finally {
    mayStop.open();
    mayReturn.open();
  }
}

function beginOutage(kafka) {
  const allAt = (turn) => Promise.all(parties.map((party) => party[turn].opened));
  const stopped = allAt('mayStop').then(() => kafka.kill());
  const waited = stopped.then(() => Promise.all([sleep(OUTAGE_MS), allAt('mayReturn')]));
  return { stopped, returned: waited.then(() => kafka.restart()) };
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

/** What an agent numbered and the topic lacks, up to each GPU's last. */
function missingCount(windows) {
  const counts = new Map();
  for (const { incarnation, gpuUuid, sequence } of windows) {
    const key = `${incarnation} ${gpuUuid}`;
    counts.set(key, Math.max(counts.get(key) ?? 0, sequence + 1));
  }
  return sum([...counts.values()]) - windows.length;
}

/** The fleet's `unknown` time that no window reports, in windows. */
async function silentWindows(replica, windows) {
  const { total } = await replica.api('fleet');
  const reportedNs = sum(windows.map(({ stateNs }) => stateNs.unknown));
  return (Number(total.stateNs.unknown) - reportedNs) / WINDOW_NS;
}

describeWithKafka('through an outage of a minute, the totals are exact', (kafka) => {
  test.concurrent('with windows and checkpoints on their way', () =>
    sharingOutage(kafka(), { topic: 'sends', partitions: 4 }, async (stage, duringOutage) => {
      const feed = stage.feed(8, 100);
      await Promise.all([stage.addReplica(), stage.addReplica()]);
      await stage.progress();
      await duringOutage(async () => {
        for (const replica of stage.replicas) {
          await until('it is not ready', async () => !(await replica.api('status')).ready);
          expect((await stage.scraper.scrape(replica)).isExport).toBe(false);
        }
        await stage.replicas[0].end('SIGKILL');
        await stage.addReplica();
      });
      await stage.progress();
      await stage.expectExact(await feed.finish());
    }),
  );

  test.concurrent('with an agent that is killed, and restarted on its spool', () =>
    sharingOutage(kafka(), { topic: 'spool', partitions: 4 }, async (stage, duringOutage) => {
      const node = fakeNode(stage, scratchFile, ['train', 'serve']);
      const [killed, replica] = await Promise.all([node.start(), stage.addReplica()]);
      await stage.progress();
      const { spooled, agent } = await duringOutage(async () => {
        const sinceSeconds = nowSeconds();
        await until('it has spooled a window of the outage', () =>
          node.spooled().some(({ startSeconds }) => startSeconds > sinceSeconds),
        );
        await killed.end('SIGKILL');
        const spooled = node.spooled();
        // No agent sees the window that is open now.
        await sleep(10_000);
        return { spooled, agent: await node.start() };
      });
      await stage.progress();
      expect(await agent.end('SIGTERM')).toMatchObject({ status: 0 });
      expect(node.spooled()).toEqual([]);

      const windows = await stage.topic.windows();
      expect(windows).toEqual(expect.arrayContaining(spooled));
      expect(new Set(windows.map(({ incarnation }) => incarnation)).size).toBe(2);
      expect(missingCount(windows)).toBe(0);
      await stage.expectExact(windows);
      expect(await silentWindows(replica, windows)).toBeGreaterThanOrEqual(GPU_COUNT);
    }),
  );

  test.concurrent('with a full spool, whose oldest time is unknown', () => {
    const options = { topic: 'full', partitions: 4, scrapeGapMs: 2000 };
    return sharingOutage(kafka(), options, async (stage, duringOutage) => {
      // Many jobs with long names fill the smallest spool within the minute.
      const jobs = range(60).map((i) => `${i}`.padEnd(250, '節'));
      const node = fakeNode(stage, scratchFile, jobs, ['--spool-size', '1MB']);
      const [agent, replica] = await Promise.all([node.start(), stage.addReplica()]);
      await until('all are known', async () => (await replica.api('fleet')).gpus === GPU_COUNT);
      await duringOutage(() => until('the spool is full', () => /is full/.test(agent.log())));
      const returnSeconds = nowSeconds();
      await until('the spool is delivered', async () => {
        const { items } = await replica.api('gpus');
        return items.every(({ lastEndSeconds }) => lastEndSeconds > returnSeconds - 10);
      });
      const dropped = await agent.dropped();
      expect(await agent.end('SIGTERM')).toMatchObject({ status: 1 });

      const windows = await stage.topic.windows();
      await stage.expectExact(windows);
      const missing = missingCount(windows);
      expect(await silentWindows(replica, windows)).toBe(missing);
      expect(missing).toBeGreaterThan(0);
      // A file that is dropped while it is being sent counts as dropped, and may still arrive.
      expect(dropped - missing).toBeGreaterThanOrEqual(0);
      expect(dropped - missing).toBeLessThan(GPU_COUNT);
      const newest = Math.max(...silenceAmong(windows).map(({ startSeconds }) => startSeconds));
      expect(newest).toBeLessThan(returnSeconds - 30);
    });
  });
});
