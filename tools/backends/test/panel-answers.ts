// What each panel must show for the watched fleet: from the JSON API, or from the fleet's scripts.
import { fakeUuid } from '@warpwatch/testing';
import { COPY_BYTES_A_SECOND, CLUSTER, MIB, TRAINING } from './watched-fleet';
import { BACKTICK_JOB, HOSTILE_JOB } from './watched-fleet';

export const WINDOW_SECONDS = 10;
const BUSY = ['compute', 'communication', 'transfer', 'untraced'];
const HELD = [...BUSY, 'idle'];
const KNOWN = [...HELD, 'free'];
const STATES = [...KNOWN, 'unknown'];
const FINDINGS = 'stuck silent straggler throttled idle starved hollow communication_bound';
const [GPU_1, GPU_2] = [fakeUuid(1), fakeUuid(2)];
/** The replay's four, the node's two and the sidecar's three. */
const GPUS = 9;

/** One series for each key, which is its value of `label`. A missing series counts as 0 if `sparse`. */
const by = (label, values, more = {}) => ({ label, values, ...more });
const one = (value, more) => by(null, { '': value }, more);
/** That many series, each with a value in the range of its unit. */
const some = (count) => ({ count });
const each = (keys, valueOf) => Object.fromEntries(keys.map((key) => [key, valueOf(key)]));
/** Rates of records, which come in batches, or of a stand-in's samples. */
const ROUGH = { tolerance: 0.15 };

export async function snapshot(api) {
  const levels = ['jobs', 'namespaces', 'users', 'nodes', 'clusters', 'findings', 'kernels'];
  const lists = await Promise.all(levels.map(async (it) => [it, (await api(it)).items]));
  return { ...Object.fromEntries(lists), fleet: await api('fleet') };
}

const gpusIn = (after, before, states) =>
  states.reduce(
    (sum, it) =>
      sum + Number(after.total.stateNs[it] ?? 0) - Number(before?.total.stateNs[it] ?? 0),
    0,
  ) /
  (WINDOW_SECONDS * 1e9);

/** `before` and `now` are snapshots one window apart. */
function fleetAnswers(before, now) {
  const rows = (level, key, valueOf) =>
    Object.fromEntries(
      now[level]
        .map((item) => {
          const earlier = before[level].find(
            (it) => it[key] === item[key] && it.cluster === item.cluster,
          );
          return [item[key], valueOf(item, (states) => gpusIn(item, earlier, states))];
        })
        .filter(([, value]) => value !== null),
    );
  const table = (title, level, key, label) => {
    const column = (valueOf, more) => by(label, rows(level, key, valueOf), more);
    const hours = WINDOW_SECONDS / 3600;
    return {
      [`fleet/${title}/Idle GPUs`]: column((_, gpus) => gpus(['idle'])),
      [`fleet/${title}/Idle GPU-hours`]: column((_, gpus) => gpus(['idle']) * hours),
      [`fleet/${title}/GPUs`]: column((_, gpus) => gpus(STATES)),
      [`fleet/${title}/Utilization`]: column(({ recent }) => recent.utilization),
    };
  };
  const hourly = ({ recent }) => (recent.idleCost === null ? null : recent.idleCost * 60);
  const gpus = (states) => gpusIn(now.fleet, before.fleet, states);
  const findings = (type) => now.findings.filter((it) => it.type === type).length;
  const idleByJob = rows('jobs', 'job', (_, held) => held(['idle']) || null);
  return {
    ...table('Who holds idle GPUs?', 'jobs', 'job', 'gpu_job_name'),
    ...table('Namespaces', 'namespaces', 'namespace', 'k8s_namespace_name'),
    ...table('Users', 'users', 'user', 'user_name'),
    ...table('Nodes', 'nodes', 'node', 'host_name'),
    'fleet/Who holds idle GPUs?/Idle cost an hour': by('gpu_job_name', rows('jobs', 'job', hourly)),
    'fleet/Held but idle': one(gpus(['idle'])),
    'fleet/Utilization': one(gpus(BUSY) / gpus(KNOWN)),
    'fleet/Idle cost an hour': by('warpwatch_currency', { USD: hourly(now.fleet) }),
    'fleet/GPUs reporting': one(GPUS),
    'fleet/GPUs silent': one(0),
    'fleet/Exporters': one(1),
    'fleet/GPUs by state': by(
      'gpu_state',
      each(STATES, (it) => gpus([it])),
      { total: GPUS },
    ),
    'fleet/Idle GPUs by job': by('gpu_job_name', idleByJob),
    'fleet/Findings': by('warpwatch_finding_type', each(FINDINGS.split(' '), findings)),
    'fleet/Longest kernels': by(
      'gpu_kernel_name',
      Object.fromEntries(now.kernels.map(({ name, totalNs }) => [name, Number(totalNs) / 1e9])),
    ),
  };
}

/** Ranks 0 and 1 make four steps a second, and rank 2 hangs. */
function jobAnswers(before, now) {
  const [earlier, job] = [before, now].map(({ jobs }) => jobs.find((it) => it.job === TRAINING));
  const gpus = (states) => gpusIn(job, earlier, states);
  const ranks = (first, second) => by('gpu_job_rank', { 0: first, 1: second }, ROUGH);
  const kernels = (gemm, collective) => by('gpu_kernel_class', { gemm, collective }, ROUGH);
  return {
    'job/GPUs held': one(3),
    'job/Utilization': one(job.recent.utilization),
    'job/SM-weighted': one(
      now.jobs.find((it) => it.job === 'graph-decoding').recent.smWeightedUtilization,
    ),
    'job/Idle GPU-hours': one((gpus(['idle']) * WINDOW_SECONDS) / 3600),
    'job/Tracing coverage': one(job.recent.coverage),
    'job/Stuck streams': one(1),
    'job/GPUs by state': by(
      'gpu_state',
      each(HELD, (it) => gpus([it])),
      { total: 3 },
    ),
    'job/Ranks side by side/Other kernels': ranks(0.2, 0.5),
    'job/Ranks side by side/Collectives': ranks(0.4, 0.1),
    'job/Ranks side by side/Launches': ranks(8, 8),
    'job/Ranks side by side/Copies and memsets': ranks(COPY_BYTES_A_SECOND, COPY_BYTES_A_SECOND),
    'job/Time in collectives, by rank': ranks(0.4, 0.1),
    'job/Time in other kernels, by rank': ranks(0.2, 0.5),
    'job/Kernels/Share of kernel time': kernels(0.7 / 1.2, 0.5 / 1.2),
    'job/Kernels/Launches': kernels(8, 8),
    'job/Kernels/Mean duration': kernels(0.0875, 0.0625),
    'job/Kernels/Occupancy': by('gpu_kernel_name', { gemm: 1 }),
    'job/Kernel time by class': kernels(0.7, 0.5),
    'job/Copies by direction': by(
      'gpu_transfer_direction',
      { host_to_device: 2 * COPY_BYTES_A_SECOND },
      ROUGH,
    ),
  };
}

function nodeAnswers() {
  const gpus = (first, second = first, more = {}) =>
    by('hw_id', { [GPU_1]: first, [GPU_2]: second }, more);
  const lines = (first, second = first, more = {}) =>
    by('gpu', { 'GPU-01010101': first, 'GPU-02020202': second }, more);
  const jobs = (first, second) =>
    by('gpu_job_name', { [HOSTILE_JOB]: first, [BACKTICK_JOB]: second });
  const states = { ...each(STATES, () => 0), untraced: 0.2, idle: 0.8 };
  return {
    'node/GPUs/Idle': gpus(0.6, 1, ROUGH),
    'node/GPUs/Busy': gpus(0.4, 0, ROUGH),
    'node/GPUs/Free': gpus(0),
    'node/GPUs/Memory': gpus(8000 * MIB),
    'node/Time by state': by('gpu_state', states, { ...ROUGH, total: 1 }),
    'node/Utilization': lines(0.4, 0, ROUGH),
    'node/Processes/Memory': jobs(1500 * MIB, 1500 * MIB),
    'node/Processes/Load': jobs(0.4, 0),
    'node/Memory in use': lines(2000 * MIB),
    'node/Measured activity/{{gpu}} SMs': lines(0.25),
    'node/Measured activity/{{gpu}} tensor cores': lines(0.1),
    'node/PCIe traffic': { ...some(4), total: 2 * (2 + 3) * MIB },
    'node/Power/{{gpu}}': lines(70.5),
    'node/Power/{{gpu}} limit': lines(700),
    'node/Temperature': lines(41),
    'node/SM clock': lines(1.98e9),
    'node/Throttled GPUs': { ...some(8), total: 1 },
    'node/Errors/In range': { ...some(8), total: 0 },
    'node/Errors/Total': { ...some(8), total: 2 * (6 + 7 + 8) + 1 },
  };
}

const HEALTH_ANSWERS = {
  'health/Exporters': one(1),
  'health/Replicas not ready': one(0),
  'health/Agents': one(3),
  'health/Traced processes': one(4 + 3),
  'health/Windows dropped': one(0),
  'health/Windows skipped': one(0),
  'health/Windows a second/delivered by agents': one(GPUS / WINDOW_SECONDS, ROUGH),
  'health/Windows a second/counted by the aggregator': one(GPUS / WINDOW_SECONDS),
  'health/Aggregator lag': some(2),
  'health/Windows waiting': { ...some(3), total: 0 },
  // Nothing traces the node's two.
  'health/Tracing coverage': one((GPUS - 2) / GPUS),
  'health/Records a second': some(2),
  'health/Records lost': some(4),
  'health/Spans a second': by('warpwatch_stage', { budget: 24, otlp: 24 }, ROUGH),
  'health/Spans lost': one(0),
  'health/Refusals and identity failures/refused: {{warpwatch_reason}}': some(12),
  'health/Refusals and identity failures/failed: {{warpwatch_identity_source}}': some(5),
};

export const panelAnswers = (before, now) => ({
  ...fleetAnswers(before, now),
  ...jobAnswers(before, now),
  ...nodeAnswers(),
  ...HEALTH_ANSWERS,
});

/** The recording rules' sums, and which alerts' conditions hold. The others must give nothing. */
export function ruleAnswers(before, now) {
  const total = (level) =>
    now[level].reduce((sum, item, i) => sum + gpusIn(item, before[level][i], STATES), 0);
  const recorded = (level, states) => ({
    ...some(now[level].length * states.length),
    total: total(level),
  });
  const found = (type) => some(Number(now.findings.some((it) => it.type === type)));
  return {
    'cluster_state:warpwatch_gpus:rate5m': recorded('clusters', STATES),
    'node_state:warpwatch_gpus:rate5m': recorded('nodes', STATES),
    'job_state:warpwatch_gpus:rate5m': recorded('jobs', HELD),
    'namespace_state:warpwatch_gpus:rate5m': recorded('namespaces', HELD),
    'user_state:warpwatch_gpus:rate5m': recorded('users', HELD),
    WarpwatchJobIdle: by('gpu_job_name', { [BACKTICK_JOB]: 0 }),
    WarpwatchJobHung: by('gpu_job_name', { [TRAINING]: 1 }),
    WarpwatchJobStarved: one(1),
    WarpwatchGpuThrottled: found('throttled'),
    WarpwatchGpuXid: by('hw_id', { [GPU_1]: 79 }),
    WarpwatchGpuMemoryFailing: by('hw_id', { [GPU_2]: 1 }),
  };
}

export const variableAnswers = ({ jobs }) => ({
  'fleet/cluster': [CLUSTER, 'replay'],
  'job/cluster': [CLUSTER, 'replay'],
  'job/job': jobs
    .filter(({ cluster, job }) => cluster === CLUSTER && job !== BACKTICK_JOB)
    .map(({ job }) => job),
  'node/cluster': [CLUSTER, 'replay'],
  'node/node': ['gpu.node', 'pod-node'],
  'node/gpu': [GPU_1, GPU_2],
});
