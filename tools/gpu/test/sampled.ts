import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { compile, injection, scratchFile } from './harness';
import { jsonLines, lossesOf, ofType, toMs } from './timeline';
import { trial } from './trial';

const SECONDS = '12';
const BUDGET = ['--budget', '0.5'];

function checkSampled(t, stdout, { gpu, kernels, gaps, events }) {
  const [truth] = jsonLines(stdout);
  const { coverage, spanNs, idleNs, unknownNs } = gpu;
  const utilization = 1 - idleNs / (spanNs - unknownNs);
  const tracedShare = kernels.length / truth.kernels;
  t.note('measured', { utilization, truth: truth.utilization, coverage, tracedShare });

  t.between("the workload's own duty cycle", truth.utilization, 0.4, 0.8);
  t.between('utilization', utilization, truth.utilization - 0.03, truth.utilization + 0.03);
  t.between('unknown share', unknownNs / spanNs, 0, 0.1);
  t.between('coverage', coverage, 0.001, 0.5);
  t.between('share of the kernels traced', tracedShare, 0.001, 0.5);
  t.between('sampled gaps', gaps.filter(({ reason }) => reason === 'sampled').length, 1, Infinity);
  t.between("the driver's samples", ofType(events, 'sample').length, 1, Infinity);
  // A launch that is in flight when tracing goes off yields kernels that last until the next flush.
  const wrong = kernels.filter(({ durationMs }) => durationMs < 0.004 || durationMs > 0.5);
  t.none('wrong durations of a 5 µs kernel', wrong);
  t.none('losses', lossesOf(events));
}

trial('a sampled run is within 3 points of the true utilization', 30, async (t) => {
  const run = await t.trace([await compile('bursts.cu'), SECONDS], { flags: BUDGET });
  checkSampled(t, run.stdout, run);
});

trial('a sidecar with no NVML is within 3 points of the true utilization', 30, async (t) => {
  const program = await compile('bursts.cu');
  const folder = scratchFile('no-nvml');
  mkdirSync(folder);
  writeFileSync(join(folder, 'libnvidia-ml.so.1'), '');
  const LD_LIBRARY_PATH = [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(':');
  const socket = scratchFile('agent.sock');
  const agent = await t.startAgent(socket, BUDGET, { LD_LIBRARY_PATH });

  const job = await t.start([program, SECONDS], { env: injection(socket) }).ended;
  await sleep(500);
  agent.child.kill('SIGTERM');
  t.equal('exit statuses of job and agent', [job.status, (await agent.ended).status], [0, 0]);
  checkSampled(t, job.stdout, await t.read(agent.recording));
});

trial('bursts keep coming in a job that launches without a break', 30, async (t) => {
  const { kernels, events } = await t.trace([await compile('mixed_storm.cu'), '8'], {
    flags: ['--budget', '5'],
  });
  const starts = kernels.filter((it, i) => i === 0 || it.startMs - kernels[i - 1].startMs > 100);
  t.note(
    'bursts at ms',
    starts.map(({ startMs }) => Math.round(startMs - kernels[0].startMs)),
  );
  t.between('bursts', starts.length, 4, 40);
  t.between(
    'ms from the first burst to the last',
    starts.at(-1).startMs - starts[0].startMs,
    5000,
    8100,
  );
  t.none('losses', lossesOf(events));
});

/** Runs so many steps of each of the benchmark's workloads, and adds the time that each took. */
async function traceSteps(t, stepsByWorkload, budget) {
  const orders = Object.entries(stepsByWorkload).map(([name, n]) => `load ${name}\nrun 0 ${n}`);
  const worker = join(__dirname, 'overhead/worker.py');
  const command = ['sh', '-c', 'echo "$0" | python3 "$1" warpwatch', orders.join('\n'), worker];
  const run = await t.trace(command, { flags: ['--budget', budget] });
  const [{ atNs, monotonicNs }] = ofType(run.events, 'anchor');
  const spans = [...run.stdout.matchAll(/^reply (\d+) (\d+)$/gm)].map(([, ...times]) =>
    times.map((ns) => toMs(BigInt(ns) + atNs - monotonicNs)),
  );
  return { ...run, spans };
}

trial('sampled decoding, eager or as queued graphs, is within 3 points', 40, async (t) => {
  const tracedSteps = { eager: 40, graph: 200 };
  const sampledSteps = { eager: 350, graph: 2500 };
  const full = await traceSteps(t, tracedSteps, 'off');
  for (const [i, name] of Object.keys(tracedSteps).entries()) {
    const [fromMs, endMs] = full.spans[i];
    // They run on one stream, so their sum is their union.
    const kernels = full.kernels.filter(({ startMs }) => startMs >= fromMs && startMs < endMs);
    const stepMs = kernels.reduce((sum, it) => sum + it.durationMs, 0) / tracedSteps[name];

    const { gpu, spans } = await traceSteps(t, { [name]: sampledSteps[name] }, '1');
    const elapsedMs = spans[0][1] - spans[0][0];
    const truth = (stepMs * sampledSteps[name]) / elapsedMs;
    // Loading adds only a few milliseconds of work.
    const utilization = gpu.busyNs / 1e6 / elapsedMs;
    t.note(name, { utilization, truth, coverage: gpu.coverage });
    t.between(`${name}: utilization`, utilization, truth - 0.03, truth + 0.03);
    t.between(`${name}: coverage`, gpu.coverage, 0.001, 0.7);
  }
});
