// A time-sliced GPU whose truth is known tick by tick, and what a flawless driver would say of it.
import { DIRECTIONS, type DeviceReading, type RecordEvent } from '@warpwatch/records';
import { kernelBatch, testProcess, transferBatch } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { at, GPU, pod, reading } from './readings';

export const SECONDS = 30;
const TICKS_PER_SECOND = 10;
const TICK_NS = 1e8;
const PODS = ['a', 'b', 'c', 'd', 'e'];
const WORK = { gemm: 'compute', ncclDevKernel_AllReduce: 'communication', load: 'transfer' };

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);
const atTick = (tick: number) => at(tick / TICKS_PER_SECOND);

const lifetime = fc
  .tuple(fc.nat(SECONDS - 3), fc.integer({ min: 3, max: SECONDS }))
  .map(([from, length]) => ({ from, to: Math.min(SECONDS, from + length) }));

/** A process is listed for whole seconds. If traced, it attaches later and exits sooner. */
const actor = fc
  .record({
    kind: fc.constantFrom('traced', 'traced', 'untraced', 'untraced', 'standby'),
    pod: fc.constantFrom(...PODS.slice(0, 4)),
    listed: lifetime,
    margins: fc.tuple(fc.nat(7), fc.nat(7)),
  })
  .map(({ margins: [before, after], ...rest }) => {
    const ticksPerStep = rest.kind === 'traced' ? 2 : 0;
    const from = rest.listed.from * TICKS_PER_SECOND + before * ticksPerStep;
    return {
      ...rest,
      active: { from, to: rest.listed.to * TICKS_PER_SECOND - after * ticksPerStep },
    };
  });

export const world = fc.record({
  actors: fc.array(actor, { maxLength: 4 }),
  allocations: fc.uniqueArray(fc.record({ pod: fc.constantFrom(...PODS), span: lifetime }), {
    maxLength: 2,
    selector: (each) => each.pod,
  }),
  turns: fc.array(fc.record({ actor: fc.nat(5), work: fc.constantFrom(...Object.keys(WORK)) }), {
    minLength: SECONDS * TICKS_PER_SECOND,
    maxLength: SECONDS * TICKS_PER_SECOND,
  }),
  /** With samples, there are no holes. */
  isSampled: fc.boolean(),
  holes: fc.array(fc.integer({ min: 1, max: SECONDS - 2 }), { maxLength: 4 }),
  seesPids: fc.boolean(),
});

type World = typeof world extends fc.Arbitrary<infer Value> ? Value : never;

const within = ({ from, to }, value: number) => from <= value && value < to;
const secondOf = (tick: number) => Math.floor(tick / TICKS_PER_SECOND);
const isHole = (w: World, second: number) => !w.isSampled && w.holes.includes(second);
const listedAt = (w: World, second: number) => w.actors.filter((a) => within(a.listed, second));
const allocatedAt = (w: World, second: number) =>
  w.allocations.filter(({ span }) => within(span, second)).map((each) => each.pod);

function runnerAt({ actors, turns }: World, tick: number) {
  const runner = actors[turns[tick].actor];
  return runner && within(runner.active, tick) ? runner : undefined;
}

/** In order of arrival. Each second's reading comes `lagSeconds` after that second's records. */
export function inputsOf(w: World, lagSeconds: number): (RecordEvent | DeviceReading)[] {
  const percent = (ticks: number[], matches) =>
    (100 * ticks.filter((tick) => matches(runnerAt(w, tick))).length) / ticks.length;
  const ticksOf = (second: number) => range(second * 10, second * 10 + 10);
  const readingAt = (second: number) =>
    reading(second, {
      busyPercent: percent(ticksOf(second), Boolean),
      allocations: allocatedAt(w, second).map((name) => pod(name)),
      processes: listedAt(w, second).map((a) => ({
        pid: w.actors.indexOf(a) + (w.seesPids ? 1 : 5000),
        holder: w.seesPids ? pod(a.pod) : null,
        busyPercent: percent(ticksOf(second), (runner) => runner === a),
      })),
    });
  const processes = w.actors.map((a, i) => {
    return testProcess({
      pid: i + 1,
      job: a.pod,
      owner: w.seesPids ? pod(a.pod).owner : undefined,
    });
  });
  const eventsAt = (tick: number) =>
    w.actors.flatMap((a, i) => {
      if (a.kind === 'untraced' || !within(a.active, tick)) return [];
      const origin = { process: processes[i], gpu: GPU };
      const times = { atNs: atTick(tick), endNs: atTick(tick + 1) };
      const events = [];
      const add = (type, fields = {}) => events.push({ type, ...origin, ...times, ...fields });
      if (tick === a.active.from) ['attach', 'hold'].forEach((type) => add(type));
      if (a.kind === 'standby') add('gap', { reason: 'standby', lostRecords: 0 });
      else if (runnerAt(w, tick) === a) {
        const [from, name] = [{ ...origin, baseNs: times.atNs }, w.turns[tick].work];
        const direction = DIRECTIONS.indexOf('host_to_device');
        events.push(
          name === 'load'
            ? transferBatch('memcpy', from, [{ durationNs: TICK_NS, direction }])
            : kernelBatch(from, [{ durationNs: TICK_NS, name }]),
        );
      }
      if (w.isSampled && tick % 2 === 1) {
        const busyPercent = percent([tick - 1, tick], Boolean);
        const processCount = listedAt(w, secondOf(tick)).length;
        add('sample', { atNs: atTick(tick - 1), busyPercent, processCount });
      }
      add(tick + 1 === a.active.to ? 'exit' : 'progress', { atNs: times.endNs });
      return events;
    });
  // The first reading says that there will be more, so it cannot lag.
  return [
    readingAt(0),
    ...range(0, SECONDS + lagSeconds).flatMap((second) => {
      const due = second - lagSeconds;
      const readings = due > 0 && !isHole(w, due) ? [readingAt(due)] : [];
      return [...ticksOf(second).flatMap(eventsAt), ...readings];
    }),
  ];
}

/** What one window must say, as `state` for the GPU and `pod/state` for shares. */
export function truthOf(w: World, window: number): Record<string, number> {
  const truth = {};
  const count = (key: string, ticks = 1) => (truth[key] = (truth[key] ?? 0) + ticks * TICK_NS);
  const holdersAt = (tick) =>
    w.actors.filter((a) => a.kind !== 'untraced' && within(a.active, tick));
  const isTraced = (tick) => runnerAt(w, tick)?.kind === 'traced';
  const isSeen = (tick) =>
    holdersAt(tick).length > 0 && holdersAt(tick).every(({ kind }) => kind === 'traced');

  for (const tick of range(window * 100, window * 100 + 100)) {
    const second = secondOf(tick);
    const runner = runnerAt(w, tick);
    const isDark = isHole(w, second);
    const pods = (isDark ? holdersAt(tick) : listedAt(w, second)).map((a) => a.pod);
    if (!isDark) pods.push(...allocatedAt(w, second).filter((name) => !pods.includes(name)));
    for (const name of new Set(pods)) count(`${name}/held`);

    if (isTraced(tick) || (runner && !isDark)) {
      const state = isTraced(tick) ? WORK[w.turns[tick].work] : 'untraced';
      count(state);
      count(`${runner.pod}/${state}`);
    } else if (isDark && !isSeen(tick)) count('unknown');
    else count(pods.length > 0 ? 'idle' : 'free');
    const isIdle = isDark ? isSeen(tick) && !isTraced(tick) : !runner;
    for (const name of isIdle ? pods : []) count(`${name}/idle`, 1 / pods.length);

    if (isTraced(tick) && w.turns[tick].work === 'load' && isSeen(tick)) {
      let from = tick;
      while (from > 0 && !isTraced(from - 1) && isSeen(from - 1)) from--;
      let last = from - 1;
      while (last >= 0 && !isTraced(last) && holdersAt(last).length > 0) last--;
      if (last >= 0 && isTraced(last)) count(`${runner.pod}/wait`, tick - from);
    }
  }
  return truth;
}
