// The real agent on a GPU that nothing else uses, seen through its own routes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, parseSeries } from '@warpwatch/testing';
import { BUILT_IN_WORKLOAD, compile, injection, lastGpu, python } from './harness';
import { scratchFile, succeed } from './harness';
import { trial } from './trial';

const TICKS_PER_SECOND = 100;

async function startNode(t) {
  const socket = scratchFile('agent.sock');
  const agent = await t.startAgent(socket, ['--dcgm-metrics']);
  const [, url] = await agent.printed(/"url":"(.*?)"/);
  const { uuid } = await lastGpu();
  const items = async (path) => (await (await fetch(`${url}/api/v1/${path}`)).json()).items;
  const gpu = async () => (await items(`gpus?gpuUuid=${uuid}`))[0];
  async function after(seconds) {
    while (!((await gpu())?.lastEndSeconds >= seconds)) await sleep(500);
    return { gpu: await gpu(), jobs: await items('jobs') };
  }
  return {
    agent,
    uuid,
    items,
    series: async () => parseSeries(await (await fetch(`${url}/metrics`)).text()),
    job: (name, command, isInjected = false) => {
      const env = { CUDA_VISIBLE_DEVICES: uuid, TORCHELASTIC_RUN_ID: name };
      return t.start(command, { env: { ...env, ...(isInjected && injection(socket)) } });
    },
    /** The part of the next whole windows that the GPU, and each job, spent in each state. */
    async measure(seconds = 10) {
      const from = await after(Date.now() / 1000 + 1);
      const to = await after(from.gpu.lastEndSeconds + seconds);
      const spanNs = (to.gpu.lastEndSeconds - from.gpu.lastEndSeconds) * 1e9;
      const parts = (before, now) =>
        Object.fromEntries(
          Object.entries({ ...now.total.stateNs, busy: now.total.busyNs }).map(([state, ns]) => {
            const beforeNs = state === 'busy' ? before?.total.busyNs : before?.total.stateNs[state];
            return [state, (Number(ns) - Number(beforeNs ?? 0)) / spanNs];
          }),
        );
      const named = (jobs, name) => jobs.find(({ job }) => job.includes(name));
      return {
        gpu: parts(from.gpu, to.gpu),
        job: (name) => parts(named(from.jobs, name), named(to.jobs, name)),
      };
    },
  };
}

const duty = (percent) => [BUILT_IN_WORKLOAD, '20000', `${percent}`];

async function waitForProcesses(node, count) {
  const listed = async () => (await node.series()).all('gpu_process_memory_usage_bytes').length;
  await eventually(async () => (await listed()) === count);
  await sleep(1500);
}

async function measureSharers(t, node) {
  await waitForProcesses(node, 2);
  const { gpu, job } = await node.measure(20);
  const [small, large] = [job('small'), job('large')];
  t.note('busy', { gpu: gpu.busy, small: small.busy, large: large.busy });
  t.between('their sum', small.busy + large.busy, gpu.busy - 1e-6, gpu.busy + 1e-6);
  return { gpu, small, large };
}

/** Of one core, over a minute. */
async function cpuPercentOf(pid) {
  const ticks = () => {
    const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ');
    return Number(fields[11]) + Number(fields[12]);
  };
  const before = ticks();
  await sleep(60_000);
  return ((ticks() - before) / TICKS_PER_SECOND / 60) * 100;
}

trial("the declarations of NVML agree with the vendor's header", 60, async () => {
  await compile('nvml_abi.cpp', '-std=c++17', `-I${join(__dirname, 'include')}`);
});

trial('a GPU that nobody holds is free, and costs little to watch', 150, async (t) => {
  const node = await startNode(t);
  const { gpu } = await node.measure(30);
  t.equal('free', gpu.free, 1);
  const cpuPercent = await cpuPercentOf(node.agent.child.pid);
  t.note('measured', { cpuPercent });
  t.between('percent of a core', cpuPercent, 0, 0.5);
});

trial('a sleeping holder is idle, and the readings agree with nvidia-smi', 90, async (t) => {
  const node = await startNode(t);
  await node.job('sleeper', python('steady.py', 'sleep')).printed(/begun/);
  const { gpu, job } = await node.measure();
  t.between("the GPU's idle time", gpu.idle, 0.99, 1);
  t.between("the job's idle time", job('sleeper').idle, 0.99, 1);

  const fields = {
    'memory.used': ['DEV_FB_USED', 1],
    'memory.free': ['DEV_FB_FREE', 1],
    'memory.reserved': ['DEV_FB_RESERVED', 1],
    'power.draw': ['DEV_POWER_USAGE', 15],
    'temperature.gpu': ['DEV_GPU_TEMP', 3],
    'temperature.memory': ['DEV_MEMORY_TEMP', 3],
    'clocks.sm': ['DEV_SM_CLOCK', 30],
    'clocks.mem': ['DEV_MEM_CLOCK', 0],
    'utilization.gpu': ['DEV_GPU_UTIL', 0],
  };
  const query = `--query-gpu=${Object.keys(fields).join()}`;
  const smi = await succeed(['nvidia-smi', '-i', node.uuid, query, '--format=csv,noheader']);
  const series = await node.series();
  Object.values(fields).forEach(([name, tolerance], i) => {
    const theirs = parseFloat(smi.stdout.split(', ')[i]);
    const ours = series.value(`DCGM_FI_${name}`, { UUID: node.uuid });
    t.note(name, { ours, theirs });
    if (Number.isNaN(theirs)) t.equal(name, ours, undefined);
    else t.between(name, ours, theirs - tolerance, theirs + tolerance);
  });
});

for (const [how, isSmallInjected, isLargeInjected] of [
  ['injected', true, true],
  ['mixed', true, false],
]) {
  trial(`two ${how} processes that are time-sliced sum to the GPU's figure`, 90, async (t) => {
    const node = await startNode(t);
    node.job('small', duty(20), isSmallInjected);
    node.job('large', duty(40), isLargeInjected);
    const { gpu, small, large } = await measureSharers(t, node);
    const driver = (await node.series()).value('gpu_driver_utilization_ratio', {
      hw_id: node.uuid,
    });
    t.between("the GPU's figure", gpu.busy, driver - 0.03, driver + 0.03);
    // Their kernels spin on the clock, so any time in which they overlap is spent only once.
    t.between('the small share', small.busy, 0.09, 0.23);
    t.between('the large share', large.busy, 0.19, 0.45);
    t.between("the small one's untraced time", small.untraced, 0, 0.02);
    t.between("the large one's", isLargeInjected ? large.untraced : large.compute, 0, 0.02);
  });
}

// The driver gives each 200 ms to one process, so loads with a fixed beat can fool it.
trial("two uninjected processes that are time-sliced sum to the GPU's figure", 90, async (t) => {
  const node = await startNode(t);
  const job = (name, percent) => node.job(name, python('steady.py', 'now-and-then', percent));
  await Promise.all([job('small', '15').printed(/begun/), job('large', '45').printed(/begun/)]);
  const { gpu, small, large } = await measureSharers(t, node);
  t.equal('untraced', gpu.untraced, gpu.busy);
  // These come from only 100 samples.
  t.between('the small share', small.busy, 0.02, 0.22);
  t.between('the large share', large.busy, 0.3, 0.55);
});

trial('an uninjected job is untraced for as long as it is busy', 90, async (t) => {
  const node = await startNode(t);
  node.job('plain', duty(30));
  await waitForProcesses(node, 1);
  const { gpu, job } = await node.measure();
  t.note('measured', { gpu });
  t.between('untraced', gpu.untraced, 0.28, 0.32);
  t.between('untraced and idle', gpu.untraced + gpu.idle, 0.9999, 1.0001);
  t.equal("the job's untraced time", job('plain').untraced, gpu.untraced);
});

for (const [work, isInjected] of [
  ['spin', true],
  ['spin', false],
  ['matmul', true],
]) {
  const isHollow = work === 'spin';
  const name = `${isInjected ? 'a traced' : 'an untraced'} ${work} is ${isHollow ? '' : 'not '}hollow`;
  trial(name, 150, async (t) => {
    const node = await startNode(t);
    await node.job(work, python('steady.py', work), isInjected).printed(/begun/);
    const { gpu } = await node.measure(60);
    const findings = await node.items('findings');
    const [{ recent }] = await node.items(`gpus?gpuUuid=${node.uuid}`);
    const { smActivity, tensorActivity, smWeightedUtilization } = recent;
    t.note('measured', { busy: gpu.busy, smActivity, tensorActivity, smWeightedUtilization });
    t.note(
      'findings',
      findings.map(({ message }) => message),
    );
    t.between('busy', gpu.busy, 0.9, 1);
    t.equal(
      'hollow',
      findings.some(({ type }) => type === 'hollow'),
      isHollow,
    );
    t.between("GPM's SM activity", smActivity, isHollow ? 0.001 : 0.8, isHollow ? 0.05 : 1);
    if (!isInjected) return;
    t.between('SM-weighted', smWeightedUtilization, smActivity - 0.1, smActivity + 0.1);
  });
}
