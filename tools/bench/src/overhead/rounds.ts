import type { Child } from './child';
import { type Cores, memoryOf, pin, settle } from './machine';
import { type Arm, type Plan, PROFILER_ARMS, type Result, type Turn } from './plan';
import { stepNs } from './statistics';

const LOAD_LIMIT_SECONDS = 60;
const FEWEST_ROUNDS = 2;
/** Untimed steps before a turn, for the caches and clocks, as a share of its steps. */
const LEAD_IN_SHARE = 0.1;
const PROFILE_SECONDS = 1.5;

/**
 * The governor's bursts can be seconds apart, so its arm needs more time. It gets more turns and
 * not longer ones, because a GPU's clock sinks under a long load.
 */
const TURNS_IN_A_ROUND: Partial<Record<Arm, number>> = { default: 4, untraced: 2 };

export interface Entrant {
  readonly worker: Promise<Child>;
  readonly result: Result;
}

function shuffled<T>(items: readonly T[]): T[] {
  const keyed = items.map((item) => ({ item, key: Math.random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

/** Lets a worker run for one action. A failure ends that arm alone. */
async function wake<T>(
  { worker, result }: Entrant,
  action: (child: Child) => Promise<T>,
): Promise<T | null> {
  if (result.failure !== undefined) return null;
  try {
    const child = await worker;
    child.signal('SIGCONT');
    return await action(child).finally(() => child.signal('SIGSTOP'));
  } catch (error) {
    result.failure = (error as Error).message;
    console.log(`${result.workload}, ${result.arm} failed: ${result.failure}`);
    return null;
  }
}

function load(entrant: Entrant, cores: Cores): Promise<unknown> {
  return wake(entrant, async (child) => {
    pin(child.pid, cores.all);
    child.send(`load ${entrant.result.workload}`);
    await child.waitFor('reply', LOAD_LIMIT_SECONDS);
    pin(child.pid, cores.workers);
  });
}

function run(entrant: Entrant, steps: number, plan: Plan): Promise<Omit<Turn, 'round'> | null> {
  return wake(entrant, async (child) => {
    const leadIn = Math.ceil(steps * LEAD_IN_SHARE);
    child.send(`run ${leadIn} ${steps}`);
    const reply = await child.waitFor('reply ', Math.ceil(20 + 20 * plan.turnSeconds));
    const [startNs = NaN, endNs = NaN] = reply.split(' ').slice(-2).map(Number);
    if (!(endNs > startNs)) throw new Error(`answered "${reply}"`);
    entrant.result.allSteps += leadIn + steps;
    entrant.result.memory = memoryOf(child.pid);
    return { startNs, endNs, steps };
  });
}

/** How many steps make a turn, by the first arm that works. */
async function calibrate(entrants: readonly Entrant[], plan: Plan): Promise<number> {
  const turnNs = plan.turnSeconds * 1e9;
  for (const entrant of entrants) {
    for (let steps = 2, turn; (turn = await run(entrant, steps, plan)); steps *= 4) {
      const tookNs = turn.endNs - turn.startNs;
      if (tookNs > turnNs / 4) return Math.ceil((steps * turnNs) / tookNs);
    }
  }
  return 0;
}

/** Runs one workload in all arms, one at a time. `endMs` is on the clock of `performance.now`. */
export async function runRounds(
  entrants: readonly Entrant[],
  plan: Plan,
  cores: Cores,
  endMs: (nowMs: number) => number,
): Promise<void> {
  await Promise.all(entrants.map((entrant) => load(entrant, cores)));
  const deadlineMs = endMs(performance.now());
  const steps = await calibrate(entrants, plan);
  for (const entrant of entrants) {
    if (entrant.result.arm !== 'default') await run(entrant, Math.ceil(steps / 4), plan);
    else {
      const turns = plan.warmUpSeconds / plan.turnSeconds;
      for (let turn = 0; turn < turns; turn++) await run(entrant, steps, plan);
    }
  }
  // After the warm-up, so that the threads that a profiler starts do not inherit the one core.
  for (const entrant of entrants) {
    await wake(entrant, ({ pid }) =>
      settle(pid, cores)
        ? Promise.resolve()
        : Promise.reject(new Error('taskset could not pin it')),
    );
  }
  const order = entrants.flatMap((entrant) =>
    Array<Entrant>(TURNS_IN_A_ROUND[entrant.result.arm] ?? 1).fill(entrant),
  );
  const startMs = performance.now();
  const hasTime = (rounds: number): boolean =>
    rounds < FEWEST_ROUNDS ||
    performance.now() + (performance.now() - startMs) / rounds < deadlineMs;
  for (let round = 0; plan.rounds === null ? hasTime(round) : round < plan.rounds; round++) {
    if (entrants.every(({ result }) => result.failure !== undefined)) return;
    for (const entrant of shuffled(order)) {
      const turn = await run(entrant, steps, plan);
      if (turn) entrant.result.turns.push({ ...turn, round });
    }
  }
}

/** Samples each arm's launching thread, after its rounds. Times vary far more than these shares. */
export async function profileArms(
  entrants: readonly Entrant[],
  sampler: Promise<string>,
): Promise<void> {
  for (const entrant of entrants) {
    const { result } = entrant;
    if (PROFILER_ARMS.includes(result.arm) || result.turns.length === 0) continue;
    await wake(entrant, async (child) => {
      child.send(`profile ${Math.ceil((PROFILE_SECONDS * 1e9) / stepNs(result))} ${await sampler}`);
      const reply = await child.waitFor('reply ', 20);
      const [samples = NaN, inCupti = NaN, inCollector = NaN] = reply
        .split(' ')
        .slice(-3)
        .map(Number);
      result.profile = { samples, inCupti, inCollector };
    });
  }
}
