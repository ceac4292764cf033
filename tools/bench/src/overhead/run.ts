import { createReadStream } from 'node:fs';
import { constants, cpus } from 'node:os';
import { readRecording } from '@warpwatch/records';
import { Comparison } from './comparison';
import { describeGpu } from './machine';
import { figuresOf, printCosts, printTraced, printVerdicts } from './output';
import { type Plan, PROFILER_ARMS, type Result, WARPWATCH_ARMS } from './plan';
import { addTraced } from './recording';
import { jobOf, type Program, Rig } from './rig';
import { profileArms, runRounds } from './rounds';

/** Starts each arm of a program once, for all of that program's workloads. */
async function runProgram(program: Program, plan: Plan, rig: Rig): Promise<Result[]> {
  const workloads = plan.workloads.filter((name) => (name === 'storm') === (program === 'storm'));
  if (workloads.length === 0) return [];
  const workers = plan.arms
    .filter((arm) => program === 'python' || !PROFILER_ARMS.includes(arm))
    .map((arm) => ({ arm, worker: rig.startWorker(arm, program) }));
  const results: Result[] = [];
  for (const workload of workloads) {
    const entrants = workers
      .filter(({ arm }) => !results.some((result) => result.arm === arm && result.failure))
      .map(({ arm, worker }) => ({
        worker,
        result: { workload, arm, job: jobOf(arm, program), turns: [], allSteps: 0 },
      }));
    const workloadsLeft = plan.workloads.length - plan.workloads.indexOf(workload);
    const endMs = (nowMs: number): number =>
      nowMs + (plan.totalSeconds * 1000 - nowMs) / workloadsLeft;
    await runRounds(entrants, plan, rig.cores, endMs);
    if (workload === 'eager') await profileArms(entrants, rig.sampler);
    results.push(...entrants.map(({ result }) => result));
    printCosts(new Comparison(workload, results));
  }
  // Only warpwatch's arms have anything left to deliver.
  await Promise.allSettled(
    workers.map(async ({ arm, worker }) =>
      (await worker).finish(WARPWATCH_ARMS.includes(arm) ? 'SIGCONT' : 'SIGKILL'),
    ),
  );
  return results;
}

/** A collector that gave up costs nothing, and must not pass for a cheap one. */
function discardIfUnheard(result: Result): void {
  const { arm, traced } = result;
  if (!WARPWATCH_ARMS.includes(arm)) return;
  if (traced && (arm === 'standby' || traced.recordedKernels > 0)) return;
  console.log(`${result.workload}, ${arm} is void: the agent recorded nothing of it`);
  result.turns.length = 0;
  delete result.memory;
  process.exitCode = 1;
}

/** Prints results as they come. An arm's failure sets the exit status, and the others go on. */
export async function benchmarkOverhead(plan: Plan): Promise<Record<string, number>> {
  const gpu = describeGpu();
  // The exit handlers end the stopped workers. Each process has one.
  process.setMaxListeners(0);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  const rig = new Rig();
  const { launcher, workers, agent: agentCores } = rig.cores;
  const aslr = rig.aslrPrefix.length > 0 ? 'off' : 'on';
  console.log(`overhead, on ${gpu}, ${cpus()[0]?.model ?? 'an unknown CPU'}`);
  console.log(
    `launches on core ${launcher}, other threads on ${workers}, agent on ${agentCores}, ASLR ${aslr}`,
  );

  const agent = await rig.startAgent();
  const results = await runProgram('python', plan, rig);
  results.push(...(await runProgram('storm', plan, rig)));
  await agent.finish('SIGTERM');
  if (results.some(({ failure }) => failure !== undefined)) process.exitCode = 1;
  try {
    await addTraced(results, readRecording(createReadStream(rig.recording), console.log));
    results.forEach(discardIfUnheard);
  } catch (error) {
    console.log(`the agent's recording is unreadable: ${(error as Error).message}`);
    process.exitCode = 1;
  }

  const comparisons = plan.workloads.map((workload) => new Comparison(workload, results));
  printTraced(comparisons);
  comparisons.forEach(printVerdicts);
  return Object.fromEntries(comparisons.flatMap(figuresOf));
}
