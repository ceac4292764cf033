// Each of these needs the GPU to itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { UNKNOWN_STREAM } from '@warpwatch/records';
import { BUILT_IN_WORKLOAD, compile, injection, python, scratchFile } from './harness';
import { countBy, isInside, joined, jsonLines, lossesOf, ofType, toMs } from './timeline';
import { trial } from './trial';

const STORM_KERNELS = 200_000;

const compileBoth = () => Promise.all([compile('on_cue.cu'), compile('hang.cu')]);

/** Starts an agent, and under it a job that goes on when it is given its cue. */
async function startUnderAgent(t, command, { flags = [], env = {} } = {}) {
  const socket = scratchFile('agent.sock');
  const agent = await t.startAgent(socket, flags);
  const job = t.start(command, { env: { ...injection(socket), ...env }, input: null });
  return {
    agent,
    job,
    cue() {
      job.child.stdin.end();
      return job.ended;
    },
    async read() {
      await sleep(1000);
      agent.child.kill('SIGTERM');
      t.equal("the agent's exit status", (await agent.ended).status, 0);
      return t.read(agent.recording);
    },
  };
}

trial("an uninjected process's work beside a resting holder is untraced", 25, async (t) => {
  const [program] = await compileBoth();
  const { job, cue, read } = await startUnderAgent(t, [program, '2']);
  await job.printed(/ready/);
  await sleep(700);
  // For 3 s, 80% of the time.
  const stranger = await t.start([BUILT_IN_WORKLOAD, '300', '80']).ended;
  await sleep(700);
  t.equal('exit statuses of holder and stranger', [(await cue()).status, stranger.status], [7, 0]);

  const { gpu, kernels, gaps } = await read();
  const [spanMs, untracedMs, idleMs] = [gpu.spanNs, gpu.untracedNs, gpu.idleNs].map(toMs);
  t.note('measured', { spanMs, untracedMs, idleMs, gaps: countBy(gaps, 'reason') });
  t.equal('kernels', countBy(kernels, 'name'), { add_one: 2 });
  t.between('untraced ms', untracedMs, 2000, 2800);
  t.between('idle ms', idleMs, 1400, spanMs - 2000);
});

trial('a storm that fills the ring of a stopped agent is unharmed, and counted', 25, async (t) => {
  const [program] = await compileBoth();
  const command = [program, `${STORM_KERNELS}`];
  t.control(command);
  const { agent, job, cue, read } = await startUnderAgent(t, command, {
    flags: ['--budget', 'off'],
    env: { WARPWATCH_RING_MIB: '1' },
  });
  await job.printed(/ready/);
  await sleep(300);
  agent.child.kill('SIGSTOP');
  const { status, stdout, stderr } = await cue();
  agent.child.kill('SIGCONT');
  t.equal("the job's end", [status, stdout, stderr], [7, `ready\n${STORM_KERNELS}\n`, '']);

  const { kernels, gaps } = await read();
  const dropped = gaps
    .filter(({ reason }) => reason === 'ring_full')
    .reduce((sum, { lostRecords }) => sum + lostRecords, 0);
  t.note('measured', { delivered: kernels.length, dropped, gaps: countBy(gaps, 'reason') });
  t.between('kernels delivered', kernels.length, 1000, STORM_KERNELS / 2);
  t.equal('kernels delivered or dropped', kernels.length + dropped, STORM_KERNELS);
});

trial("JAX's profiler has 2 whole turns, and we resume after each", 60, async (t) => {
  const command = python('jax_profiler_turns.py');
  t.control(command);
  const { stdout, kernels, gaps, events, gpu } = await t.trace(command);
  const phases = jsonLines(stdout);
  const turns = phases.filter(({ seen }) => seen);
  const yields = joined(gaps.filter(({ reason }) => reason === 'yielded'));
  t.equal('phases and turns', [phases.length, turns.length], [5, 2]);

  for (const [index, phase] of phases.entries()) {
    const { seen, launched, startMs, endMs } = phase;
    const ours = kernels.filter((it) => isInside(it, phase));
    t.equal(`phase ${index}: our kernels`, ours.length, seen ? 0 : launched);
    if (!seen) continue;
    t.equal(`phase ${index}: the profiler's kernels`, seen.kernels, launched);
    t.between(`phase ${index}: their total ms`, seen.totalMs, 0.2 * launched, endMs - startMs);
    // On another clock, they would lie days from the trace's start.
    t.between(`phase ${index}: ms to their first`, seen.firstMs, 10, 10_000);
    const isYielded = yields.some((gap) => isInside(phase, gap));
    t.check(isYielded, `phase ${index}: no yielded gap covers it`);
  }
  t.none('losses', lossesOf(events));
  const busyMs = turns.reduce((sum, { seen }) => sum + seen.totalMs, 0);
  t.between('untraced ms', toMs(gpu.untracedNs), busyMs / 2, toMs(gpu.spanNs));
});

trial("a GPU-bound job's hang is named under the default budget", 25, async (t) => {
  const [, program] = await compileBoth();
  const flags = ['--stall', '2'];
  const { agent, job, cue, read } = await startUnderAgent(t, [program], { flags });
  await job.printed(/hanging/);
  await sleep(3500);
  const cuedMs = Date.now();
  const { status, stdout } = await cue();
  t.equal('exit status', status, 0);

  const { kernels, gaps, events, gpu } = await read();
  const stuck = ofType(events, 'stall').filter(({ isStuck }) => isStuck);
  const named = stuck.map(({ name, queued }) => ({ name, queued }));
  t.equal('stuck streams', named, [{ name: 'deadlocked', queued: 0 }]);
  t.check(/deadlocked/.test((await agent.ended).stderr), 'the agent did not log the kernel');
  t.equal('resumptions', ofType(events, 'resume').length, 1);
  const losses = gaps.map(({ reason, lostRecords }) => ({ reason, lostRecords }));
  t.equal('losses, of the stuck kernel alone', losses, [{ reason: 'unfinished', lostRecords: 1 }]);
  t.equal('kernels', countBy(kernels, 'name'), { layer: 4300 });

  const [{ startMs, endMs }] = jsonLines(stdout);
  t.between('ms from the cue to the end of the hang', endMs - cuedMs, -20, 1000);
  t.between('untraced ms', toMs(gpu.untracedNs), endMs - startMs - 200, endMs - startMs + 200);
  t.between('idle ms', toMs(gpu.idleNs), 0, 200);
});

trial('a hang that is launched between bursts is published, and is never idle', 60, async (t) => {
  // At the default budget, a shorter silence could be a pause.
  const foundAfterMs = 26_000;
  const [, program] = await compileBoth();
  const command = [program, 'launch-bound'];
  const { agent, job, cue, read } = await startUnderAgent(t, command, { flags: ['--stall', '2'] });
  await job.printed(/hanging/);
  await sleep(foundAfterMs + 6000);
  const { status, stdout } = await cue();
  t.equal('exit status', status, 0);

  const { kernels, gaps, events, gpu } = await read();
  const [hang] = jsonLines(stdout);
  const hangMs = hang.endMs - hang.startMs;
  const pauses = joined(gaps.filter(({ reason }) => reason === 'sampled'));
  const isPaused = pauses.some((pause) => isInside(hang, pause));
  t.check(isPaused, 'no pause covers the hang');
  const stalls = ofType(events, 'stall');
  const stuck = stalls.map(({ name, streamId, isStuck }) => [name, streamId, isStuck]);
  t.equal('stuck streams', stuck, [[UNKNOWN_STREAM.name, UNKNOWN_STREAM.streamId, true]]);
  t.check(/is stuck in a kernel/.test((await agent.ended).stderr), 'the agent did not log it');
  const resumes = ofType(events, 'resume');
  t.equal('resumptions', resumes.length, 1);
  t.none('losses', lossesOf(events));
  t.equal('kernels traced after it', countBy(kernels, 'name').layer, 300);

  const [spanMs, untracedMs, idleMs] = [gpu.spanNs, gpu.untracedNs, gpu.idleNs].map(toMs);
  const [computeMs, unknownMs] = [gpu.computeNs, gpu.unknownNs].map(toMs);
  const stallLagMs = toMs(stalls[0]?.atNs) - hang.startMs;
  const resumeLagMs = toMs(resumes[0]?.atNs) - hang.endMs;
  const figures = { spanMs, hangMs, untracedMs, idleMs, computeMs, unknownMs };
  t.note('measured', { ...figures, stallLagMs, resumeLagMs });
  t.between("ms from the hang's start to the stall's", stallLagMs, -200, 1500);
  // It is dated at the last progress, which may wait 1 s for its sample.
  t.between("ms from the hang's end to the resumption", resumeLagMs, -1200, 200);
  t.between('untraced ms', untracedMs, hangMs - foundAfterMs - 2000, hangMs + 200);
  // The kernels after it take 300 ms. Until it is found, NVML's 99% can leave the rest idle.
  t.between('idle ms', idleMs, 0, spanMs - hangMs - 300 + foundAfterMs / 100);
});
