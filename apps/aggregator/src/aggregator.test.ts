import { InProcessBus, KafkaPublisher, KafkaReplica } from '@warpwatch/bus';
import { fleetFolds } from '@warpwatch/ledger';
import { point, serve, TRACED_PROCESSES } from '@warpwatch/telemetry';
import { describeWithKafka, eventually, freePorts } from '@warpwatch/testing';
import { closeLater, json, listen, log, scrape, start, startWith, status } from '../test/service';
import { range, windowOf } from '../test/windows';

const onWarning = () => {};
const ALL = { offset: 0, limit: 100 };

test("serves the reader's views as JSON", async () => {
  const aggregator = await startWith([]);
  expect(await json(aggregator, 'fleet')).toMatchObject({ gpus: 0, total: { utilization: null } });

  jest.spyOn(Date, 'now').mockReturnValue(Date.now());
  const windows = [windowOf(0, 3e9), windowOf(0, 3e9), windowOf(0, 5e9, { gpuUuid: 'GPU-1' })];
  aggregator.bus.publish(windows);
  const fleet = aggregator.reader.fleet(Date.now());
  expect(fleet).toMatchObject({ gpus: 2, total: { utilization: 0.4, busyNs: '8000000000' } });
  expect(await json(aggregator, 'fleet')).toMatchObject({
    ...fleet,
    ready: true,
    windows: { in: 3, counted: 2, skipped: { duplicate: 1, corrupt: 0 } },
  });
  for (const level of ['cluster', 'node', 'gpu', 'job'] as const) {
    const page = aggregator.reader.list(level, ALL, Date.now());
    expect(await json(aggregator, `${level}s`)).toEqual({ ready: true, ...page });
  }
  expect((await json(aggregator, 'jobs')).items).toMatchObject([
    { job: 'train', gpus: 2, ranks: [{ rank: 0 }, { rank: 0 }] },
  ]);
  expect(await status(aggregator, '/readyz')).toBe(200);
});

test('shows coverage, and stuck streams until they move', async () => {
  const coverage = { tracedNs: 1e9, pausedNs: 9e9 };
  const stuck = [{ job: 'train', rank: 0, streamId: 7, kernel: 'spin', sinceSeconds: 1.7e9 }];
  const sampled = windowOf(1, 3e9, { coverage, stuck, share: { coverage } });
  const aggregator = await startWith([windowOf(0, 3e9), sampled]);
  const total = { coverage: 0.55, pausedNs: '9000000000' };
  expect((await json(aggregator, 'gpus')).items).toMatchObject([{ total, stuck }]);
  expect((await json(aggregator, 'jobs')).items).toMatchObject([
    { total, stuck: [{ ...stuck[0], node: 'n0', gpuUuid: 'GPU-0' }] },
  ]);
  expect(await scrape(aggregator)).toContain('warpwatch_fleet_coverage_ratio 0.55\n');
  aggregator.bus.publish([windowOf(2, 3e9)]);
  for (const list of ['gpus', 'jobs']) {
    expect((await json(aggregator, list)).items).toMatchObject([{ stuck: [] }]);
  }
});

test("mounts on another server, beside that server's metrics", async () => {
  const aggregator = await startWith([windowOf(0, 1e9)], { listen: undefined });
  expect(aggregator.url).toBeNull();
  const own = { points: () => [point(TRACED_PROCESSES, {}, 5)] };
  const server = closeLater(await serve(listen, log, (app) => aggregator.mount(app, [own])));
  expect(await scrape(server)).toMatch(/warpwatch_processes 5\n.*fleet_utilization_ratio 0.1\n/s);
  expect((await json(server, 'gpus')).count).toBe(1);
});

test('names a port that is in use', async () => {
  const port = Number(new URL((await startWith([])).url).port);
  await expect(
    start(new InProcessBus().replica(fleetFolds), { listen: { ...listen, port } }),
  ).rejects.toThrow(`cannot listen on 127.0.0.1:${port}: the port is in use.`);
});

test('without its broker it is healthy, not ready, and exports no fleet figures', async () => {
  const brokers = [`127.0.0.1:${await freePorts(1)}`];
  const aggregator = await start(new KafkaReplica({ brokers, onWarning }, fleetFolds));
  expect(await status(aggregator, '/healthz')).toBe(200);
  expect(await status(aggregator, '/readyz')).toBe(503);
  expect((await json(aggregator, 'fleet')).notReadyReason).toContain(`Kafka at ${brokers}`);
  const metrics = await scrape(aggregator);
  expect(metrics).toContain('warpwatch_fleet_ready 0\n');
  expect(metrics).not.toContain('warpwatch_fleet_time');
});

describeWithKafka('the aggregator', (kafka) => {
  test('has whole, exact totals once it is ready, and one replica at a time exports them', async () => {
    const options = { brokers: kafka().brokers, onWarning, checkpointIntervalMs: 200 };
    const computeNs = range(3000).map((i) => (i * 7_654_321_987) % 1e10);
    const busyNs = computeNs.reduce((a, b) => a + b);
    const windows = computeNs.map((ns, i) =>
      windowOf(Math.floor(i / 30), ns, { gpuUuid: `GPU-${i % 30}` }),
    );
    const publisher = closeLater(new KafkaPublisher(options));
    publisher.publish([...windows, ...windows.slice(0, 500)]);
    await publisher.flush(30_000);

    async function join() {
      const aggregator = await start(new KafkaReplica(options, fleetFolds));
      const fleet = await eventually(async () => {
        const answer = await json(aggregator, 'fleet');
        return answer.ready && answer;
      });
      expect(fleet).toMatchObject({
        gpus: 30,
        staleGpus: 0,
        windows: { counted: 3000 },
        total: { busyNs: String(busyNs), knownNs: String(3000 * 1e10) },
      });
      return aggregator;
    }
    const counter = `warpwatch_fleet_time_seconds_total{gpu_state="compute"} ${busyNs / 1e9}\n`;
    const exporterOf = (replicas) =>
      eventually(async () => {
        const texts = await Promise.all(replicas.map(scrape));
        const exporters = replicas.filter((_, i) => texts[i].includes('warpwatch_fleet_time'));
        expect(exporters.length).toBeLessThan(2);
        if (exporters.length > 0) expect(texts.join('')).toContain(counter);
        return exporters[0];
      });

    const replicas = [await join(), await join()];
    const first = await exporterOf(replicas);
    await first.close();
    await exporterOf(replicas.filter((it) => it !== first));
    await join();
  }, 120_000);
});
