import { json, scrape, setClock, startWith, status } from '../test/service';
import { endMs, office, OFFICE_SLOTS, PRICES, range, windowOf } from '../test/windows';

const samplesOf = (text) => text.split('\n').filter((line) => /^\w/.test(line));

async function valuesOf(server) {
  const samples = samplesOf(await scrape(server)).map((line) => line.split(/ (?=\S+$)/));
  const values = new Map(samples.map(([series, value]) => [series, Number(value)]));
  expect(values.size).toBe(samples.length);
  return values;
}

beforeEach(() => setClock(endMs(OFFICE_SLOTS)));

test("metrics keep names as text, omit the unknown, and drop a stale GPU's gauges", async () => {
  const aggregator = await startWith([windowOf(0, 3e9, { job: 'a"b\n' })]);
  const gpu = 'gpu_cluster_name="east",host_name="n0",hw_id="GPU-0"';
  const counter = `warpwatch_fleet_gpu_time_seconds_total{${gpu},gpu_state="idle"} 7\n`;

  const live = await scrape(aggregator);
  expect(live).toContain('warpwatch_fleet_utilization_ratio 0.3\n');
  expect(live).toContain(`warpwatch_fleet_gpu_utilization_ratio{${gpu}} 0.3\n`);
  expect(live).toContain('gpu_job_name="a\\"b\\n"} 0.3\n');
  expect(live).toContain(counter);
  expect(live).not.toMatch(/sm_weighted|activity|cost|price/);

  setClock(Date.now() + 121_000);
  const stale = await scrape(aggregator);
  expect(stale).not.toContain('utilization');
  expect(stale).toContain('warpwatch_fleet_gpus{warpwatch_status="stale"} 1\n');
  expect(stale).toContain(counter);
});

test("every level has its series, without Prometheus's own labels", async () => {
  const values = await valuesOf(await startWith(office(), { prices: PRICES }));
  const east = 'gpu_cluster_name="east"';
  const euros = 'warpwatch_currency="EUR"';
  const expected = {
    [`hourly_cost{${euros}}`]: 13,
    [`hourly_idle_cost{${euros}}`]: 5.3,
    [`cluster_sm_activity_ratio{${east}}`]: 0.6,
    [`node_tensor_activity_ratio{${east},host_name="n0"}`]: 0.45,
    'model_time_seconds_total{hw_model="L4",gpu_state="idle"}': 180,
    [`model_hourly_price{hw_model="L4",${euros}}`]: 1,
    [`namespace_utilization_ratio{${east},k8s_namespace_name="research"}`]: 0.6,
    [`job_hourly_idle_cost{${east},gpu_job_name="notebook",${euros}}`]: 4,
    [`user_time_seconds_total{${east},user_name="ada",gpu_state="compute"}`]: 648,
    'label_utilization_ratio{gpu_label_name="team",gpu_label_value="cy"}': 0.5,
    'top_kernel_time_seconds{gpu_kernel_name="serve_gemm"}': 180,
    'findings{warpwatch_finding_type="idle"}': 1,
    'findings{warpwatch_finding_type="stuck"}': 0,
    silent_gpus: 0,
    unknown_time_seconds: 0,
    lag: 0,
  };
  for (const [series, value] of Object.entries(expected)) {
    expect([series, values.get(`warpwatch_fleet_${series}`)]).toEqual([
      series,
      expect.closeTo(value, 9),
    ]);
  }
  expect([...values.keys()].join()).not.toMatch(/[{,](job|instance|pod|namespace|container)=/);
});

test('silence is unknown time in a gauge, so that a late spool lowers no counter', async () => {
  const windows = range(31).map((slot) => windowOf(slot, 1e9, { watch: 'always' }));
  const aggregator = await startWith([]);
  setClock(endMs(0));
  aggregator.bus.publish(windows.slice(0, 1));
  setClock(endMs(30));
  const silent = await valuesOf(aggregator);
  expect(silent.get('warpwatch_fleet_silent_gpus')).toBe(1);
  // Of 300 silent seconds, the last 120 are not overdue yet.
  expect(silent.get('warpwatch_fleet_unknown_time_seconds')).toBe(180);
  expect(silent.get('warpwatch_fleet_time_seconds_total{gpu_state="unknown"}')).toBe(0);

  aggregator.bus.publish(windows.slice(1));
  const heard = await valuesOf(aggregator);
  expect(heard.get('warpwatch_fleet_silent_gpus')).toBe(0);
  expect(heard.get('warpwatch_fleet_unknown_time_seconds')).toBe(0);
});

test('a replica that is not the exporter answers the API, and exports only its own state', async () => {
  const aggregator = await startWith(office());
  const lagMessages = new Map([
    [1, 5],
    [0, 2],
  ]);
  Object.assign(aggregator.replica, { isExporter: false, lagMessages });
  expect(samplesOf(await scrape(aggregator))).toEqual([
    'warpwatch_fleet_ready 1',
    'warpwatch_fleet_exporter 0',
    'warpwatch_fleet_lag 7',
  ]);
  expect(await json(aggregator, 'status')).toMatchObject({
    isExporter: false,
    lag: { messages: 7, partitions: [{ partition: 0, messages: 2 }, { messages: 5 }] },
  });
  expect((await json(aggregator, 'fleet')).gpus).toBe(4);
});

test('when the source is cut, figures vanish and readiness fails, until it is back', async () => {
  const aggregator = await startWith(office());
  const before = await scrape(aggregator);
  aggregator.replica.notReadyReason = 'Kafka is away';
  expect(samplesOf(await scrape(aggregator))).toEqual([
    'warpwatch_fleet_ready 0',
    'warpwatch_fleet_exporter 0',
    'warpwatch_fleet_lag 0',
  ]);
  expect(await status(aggregator, '/readyz')).toBe(503);
  aggregator.replica.notReadyReason = null;
  expect(await scrape(aggregator)).toBe(before);
  expect(await status(aggregator, '/readyz')).toBe(200);
});

test('past the cap the series still sum to the fleet, and each exporter names its overflow', async () => {
  const aggregator = await startWith(
    range(1200).map((i) => windowOf(0, 1e9, { gpuUuid: `G${i}` })),
  );
  async function overflowOf() {
    const series = [...(await valuesOf(aggregator))].filter(([name]) =>
      /^warpwatch_fleet_gpu_time.*"compute"/.test(name),
    );
    expect([series.length, series.reduce((sum, [, it]) => sum + it, 0)]).toEqual([1001, 1200]);
    return series.find(([name]) => name.includes('otel_metric_overflow="true"'))[0];
  }
  const first = await overflowOf();
  setClock(Date.now() + 1000);
  expect(await overflowOf()).toBe(first);
  aggregator.replica.isExporter = false;
  await scrape(aggregator);
  aggregator.replica.isExporter = true;
  expect(await overflowOf()).not.toBe(first);
});
