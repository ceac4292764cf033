import { eventually, fakeKernel, fakeRecord } from '@warpwatch/testing';
import { MS, runTraced, startWarpwatch } from './command';
import { scratchFile, startCollector, startJaeger, startPrometheus } from './servers';

const JOB = 'a "job"\\';
const MEMORY_BYTES = 80 * 2 ** 30;
const BLOCK = { BLOCK_Y: 1, BLOCK_Z: 1, REGISTERS_PER_THREAD: 32 };
const HOST_TO_DEVICE = 1;
const WORK = [
  fakeRecord('DEVICE', {
    ...{ ID: 0, UUID: Buffer.alloc(16, 1), NAME: 'NVIDIA Fake', COMPUTE_CAPABILITY_MAJOR: 9 },
    ...{ NUM_MULTIPROCESSORS: 100, GLOBAL_MEMORY_SIZE: MEMORY_BYTES },
  }),
  fakeRecord('CONTEXT', { DEVICE_ID: 0, CONTEXT_ID: 1 }),
  // Blocks of 256 threads can fill an SM, and blocks of 32 half of it.
  fakeKernel(0, 30 * MS, { NAME: 'gemm', STREAM_ID: 1, BLOCK_X: 256, ...BLOCK }),
  fakeKernel(10 * MS, 40 * MS, { NAME: 'gemm', STREAM_ID: 2, BLOCK_X: 32, ...BLOCK }),
  fakeRecord('MEMCPY', {
    START: { atNs: 50 * MS },
    END: { atNs: 55 * MS },
    BYTES: 4096,
    COPY_KIND: HOST_TO_DEVICE,
  }),
  fakeKernel(80 * MS, 100 * MS, { NAME: 'ncclDevKernel_AllReduce_Sum_f32_RING_LL' }),
  `until ${100 * MS}`,
];
const BUSY_NS = { compute: 40 * MS, communication: 20 * MS, transfer: 5 * MS };

/** Runs `WORK` under a new agent, and gives that agent's URL. */
async function agentAfterWork(flags = [], env = {}) {
  const socket = ['--socket', scratchFile('agent.sock')];
  const agent = startWarpwatch(['agent', ...socket, '--listen', '127.0.0.1:0', ...flags], { env });
  const [, url] = await agent.printed(/"url":"(.*?)"/);
  await runTraced(socket, WORK, { WARPWATCH_JOB: JOB });
  return url;
}

/** Idle time lasts until the process exits, so the script cannot fix it: the fleet API says it. */
async function expectLedgerFigures(prometheus, agentUrl) {
  const heldNs = 'round(gpu_time_seconds_total{gpu_state!="unknown"} * 1e9) > 0';
  // Windows close one by one, and a scrape lags behind them.
  const [byState, idleNs] = await eventually(async () => {
    const scraped = await prometheus.valuesBy('gpu_state', heldNs);
    const { total } = await (await fetch(`${agentUrl}/api/v1/fleet`)).json();
    const isCurrent = total.busyNs === `${65 * MS}` && total.stateNs.idle === `${scraped.idle}`;
    return isCurrent && [scraped, Number(total.stateNs.idle)];
  });
  expect(byState).toEqual({ ...BUSY_NS, idle: idleNs });
  expect(idleNs).toBeGreaterThanOrEqual(35 * MS);

  const gemm = (part) => `gpu_kernel_duration_seconds_${part}{gpu_kernel_name="gemm"}`;
  const byJob = (promql) => prometheus.valuesBy('gpu_job_name', promql);
  expect(await byJob(gemm('count'))).toEqual({ [JOB]: 2 });
  // The two kernels overlap, so this is more than the compute time.
  expect(await byJob(`round(${gemm('sum')} * 1e9)`)).toEqual({ [JOB]: 60 * MS });
  const buckets = await prometheus.valuesBy('le', gemm('bucket'));
  expect(buckets).toMatchObject({ '0.01': 0, '0.1': 2, '+Inf': 2 });
  expect(await byJob('sum by (gpu_job_name) (gpu_kernel_launches_total)')).toEqual({ [JOB]: 3 });
  expect(
    await prometheus.valuesBy('gpu_kernel_name', 'gpu_kernel_theoretical_occupancy_ratio'),
  ).toEqual({ gemm: 0.75 });

  const byDirection = (promql) => prometheus.valuesBy('gpu_transfer_direction', promql);
  expect(await byDirection('gpu_transfer_bytes_total')).toEqual({ host_to_device: 4096 });
  expect(await byDirection('gpu_transfer_bandwidth_bytes_per_second')).toEqual({
    host_to_device: 4096 / 0.005,
  });

  const byVendor = (promql) => prometheus.valuesBy('hw_vendor', promql);
  expect(await byVendor('hw_gpu_memory_limit_bytes')).toEqual({ NVIDIA: MEMORY_BYTES });
  expect(
    await byVendor('hw_gpu_utilization_ratio{hw_gpu_task="general",hw_id=~"GPU-01.*"}'),
  ).toEqual({ NVIDIA: (65 * MS) / (65 * MS + idleNs) });
}

test("PromQL on the agent's /metrics gives the ledger's figures", async () => {
  const url = await agentAfterWork([], { OTEL_RESOURCE_ATTRIBUTES: 'k8s.pod.name=agent-x' });
  const prometheus = await startPrometheus(url);
  await expectLedgerFigures(prometheus, url);

  const jobNs = `round(warpwatch_fleet_job_time_seconds_total{gpu_state="compute"} * 1e9)`;
  expect(await prometheus.valuesBy('gpu_job_name', jobNs)).toEqual({ [JOB]: BUSY_NS.compute });
  expect(await prometheus.valuesBy('k8s_pod_name', 'target_info')).toEqual({ 'agent-x': 1 });
});

test.each(['http/protobuf', 'grpc'])(
  'the same queries fit metrics that reached the Collector over %s',
  async (protocol) => {
    const collector = await startCollector(await startJaeger());
    const prometheus = await startPrometheus(collector.scrapeUrl);
    const url = await agentAfterWork(['--otlp', collector.otlp[protocol]], {
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_METRIC_EXPORT_INTERVAL: '500',
    });
    await expectLedgerFigures(prometheus, url);
  },
);
