import type { RecordEvent } from '@warpwatch/records';
import { kernelBatch, testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import type { OracleGpu, OracleProcess } from '@warpwatch/testing';
import fc from 'fast-check';

/** The start of a window. */
export const EPOCH_NS = 1_700_000_000_000_000_000n;

const GPUS = [testGpu({ device: 0 }), testGpu({ device: 1, smCount: 7 })];

/** Half of these fall on whole seconds, so that edges often coincide, also with a window's. */
const nanoseconds = (maxSeconds: number) =>
  fc.oneof(
    fc.nat(maxSeconds).map((seconds) => seconds * 1e9),
    fc.tuple(fc.nat(maxSeconds - 1), fc.nat(1e9 - 1)).map(([seconds, ns]) => seconds * 1e9 + ns),
  );

const operation = (longSeconds: number) =>
  fc.record({
    gpu: fc.nat(1),
    state: fc.constantFrom('compute', 'communication', 'transfer'),
    startNs: nanoseconds(40),
    durationNs: fc.oneof(nanoseconds(1), nanoseconds(longSeconds)),
    blocks: fc.oneof(
      { arbitrary: fc.constant(0), weight: 1 },
      { arbitrary: fc.nat(150), weight: 30 },
    ),
  });

/** Microseconds long and apart, around the edges of samples, so that the driver's margins matter. */
const briefOperation = fc
  .tuple(operation(1), fc.constantFrom(3e9, 10e9), fc.integer({ min: -8, max: 8 }), fc.nat(4))
  .map(([base, edgeNs, start, length]) => ({
    ...base,
    startNs: edgeNs + start * 700,
    durationNs: length * 600,
  }));

const fullyTraced = {
  job: fc.constantFrom('a', 'b'),
  rank: fc.constantFrom(null, 0),
  holdNs: fc.tuple(nanoseconds(30), nanoseconds(30)),
  exitNs: nanoseconds(45),
  progressNs: fc.array(nanoseconds(45), { maxLength: 8 }),
  operations: fc.oneof(
    ...[1, 3, 25].map((long) => fc.array(operation(long), { maxLength: 16, size: 'max' })),
  ),
  gaps: fc.array(fc.tuple(nanoseconds(40), nanoseconds(8), fc.constant('ring_full')), {
    maxLength: 2,
  }),
  samples: fc.constant([]),
  firstSampleNs: fc.constant(0),
  stalls: fc.constant([]),
};

const reason = fc.constantFrom('sampled', 'sampled', 'sampled', 'standby', 'yielded', 'ring_full');

/** Samples follow each other, and a null percentage is a hole. Each stall has its own stream. */
const sampledPlan = fc.record({
  ...fullyTraced,
  operations: fc.oneof(
    fullyTraced.operations,
    fc.array(briefOperation, { maxLength: 16, size: 'max' }),
  ),
  holdNs: fc.tuple(nanoseconds(8), nanoseconds(8)),
  exitNs: nanoseconds(30).map((ns) => ns + 15e9),
  gaps: fc.array(fc.tuple(nanoseconds(30), nanoseconds(25), reason), { maxLength: 3 }),
  firstSampleNs: nanoseconds(3),
  samples: fc.array(
    fc.record({
      lengthNs: fc.constantFrom(1e9, 1e9, 700e6, 999_999_937),
      busyPercent: fc.option(fc.oneof(fc.nat(100), fc.constantFrom(0, 100)), { freq: 10 }),
      processCount: fc.option(fc.nat(4)),
    }),
    { maxLength: 45, size: 'max' },
  ),
  stalls: fc.array(fc.tuple(nanoseconds(40), fc.option(nanoseconds(4), { freq: 8 })), {
    maxLength: 2,
  }),
});

type Plan = typeof sampledPlan extends fc.Arbitrary<infer Value> ? Value : never;

const at = (offsetNs: number) => EPOCH_NS + BigInt(offsetNs);

function samplesOf(plan: Plan) {
  let endNs = plan.firstSampleNs;
  return plan.samples.flatMap(({ lengthNs, busyPercent, processCount }) => {
    const times = { startNs: at(endNs), endNs: at((endNs += lengthNs)) };
    return busyPercent === null ? [] : { ...times, busyPercent, processCount };
  });
}

function eventsOf(plan: Plan, index: number): RecordEvent[] {
  const process = testProcess({ id: `p${index}`, job: plan.job, rank: plan.rank });
  const events: RecordEvent[] = [{ type: 'attach', process, atNs: EPOCH_NS }];
  GPUS.forEach((gpu, i) => events.push({ type: 'hold', process, gpu, atNs: at(plan.holdNs[i]) }));
  for (const [fromNs, lengthNs, reason] of plan.gaps) {
    const times = { atNs: at(fromNs), endNs: at(fromNs + lengthNs) };
    events.push({ type: 'gap', process, ...times, lostRecords: 1, reason });
  }
  plan.stalls.forEach(([fromNs, lengthNs], streamId) => {
    const stream = { process, gpu: GPUS[0], streamId };
    events.push({
      type: 'stall',
      ...stream,
      atNs: at(fromNs),
      name: 'spin',
      queued: 0,
      isStuck: true,
    });
    if (lengthNs !== null) events.push({ type: 'resume', ...stream, atNs: at(fromNs + lengthNs) });
  });
  const samples = samplesOf(plan);
  const sendSamples = (count: number) => {
    for (const { startNs, ...sample } of samples.splice(0, count)) {
      for (const gpu of GPUS)
        events.push({ type: 'sample', process, gpu, atNs: startNs, ...sample });
    }
  };
  // The first says that there will be samples. The others come as late as they may.
  sendSamples(1);
  const marks = plan.progressNs.filter((ns) => ns < plan.exitNs).sort((a, b) => a - b);
  let fromNs = 0;
  for (const markNs of [...marks, Infinity]) {
    const due = plan.operations.filter(({ startNs }) => startNs >= fromNs && startNs < markNs);
    GPUS.forEach((gpu, i) => {
      const origin = { process, gpu, baseNs: at(fromNs) };
      const rows = due
        .filter((op) => op.gpu === i)
        .map((op) => ({
          ...op,
          startNs: op.startNs - fromNs,
          name: op.state === 'communication' ? 'ncclDevKernel_AllReduce_Sum_f32_RING_LL' : 'gemm',
          ...{ gridX: 1, gridY: op.blocks, gridZ: 1 },
        }));
      const kernels = rows.filter(({ state }) => state !== 'transfer');
      const copies = rows.filter(({ state }) => state === 'transfer');
      events.push(kernelBatch(origin, kernels), transferBatch('memcpy', origin, copies));
    });
    sendSamples(samples.filter(({ endNs }) => Number(endNs - EPOCH_NS) < markNs).length);
    if (markNs !== Infinity) events.push({ type: 'progress', process, atNs: at(markNs) });
    fromNs = markNs;
  }
  return [...events, { type: 'exit', process, atNs: at(plan.exitNs) }];
}

function truthOf(plan: Plan, gpu: number): OracleProcess {
  const untilExit = (fromNs: number, toNs: number) => ({
    startNs: at(fromNs),
    endNs: at(Math.max(fromNs, Math.min(toNs, plan.exitNs))),
  });
  return {
    job: plan.job,
    rank: plan.rank,
    ...untilExit(plan.holdNs[gpu], Infinity),
    gaps: plan.gaps.map(([fromNs, lengthNs, reason]) => ({
      ...untilExit(fromNs, fromNs + lengthNs),
      reason,
    })),
    samples: samplesOf(plan),
    stalls: plan.stalls
      .filter(() => gpu === 0)
      .map(([fromNs, lengthNs]) => untilExit(fromNs, fromNs + (lengthNs ?? Infinity))),
    operations: plan.operations
      .filter((op) => op.gpu === gpu)
      .map((op) => ({ ...op, startNs: at(op.startNs), endNs: at(op.startNs + op.durationNs) })),
  };
}

/** Processes that share two GPUs: their events, interleaved at random, and what really happened. */
const scenarioOf = (plan: fc.Arbitrary<Plan>) =>
  fc
    .tuple(fc.array(plan, { minLength: 1, maxLength: 4 }), fc.infiniteStream(fc.nat(11)))
    .map(([plans, choices]) => {
      const queues = plans.map(eventsOf);
      const events = queues.map((queue) => queue.shift()!);
      for (let open = queues; open.length > 0; open = open.filter((queue) => queue.length > 0)) {
        events.push(...open[choices.next().value % open.length].splice(0, 3));
      }
      const truth = new Map<string, OracleGpu>(
        GPUS.map(({ uuid, smCount }, gpu) => [
          uuid!,
          { smCount, processes: plans.map((plan) => truthOf(plan, gpu)) },
        ]),
      );
      return { events, truth, records: plans.flatMap((plan) => plan.operations).length };
    });

export const scenario = scenarioOf(fc.record(fullyTraced));

/** With pauses, the driver's samples and stalls. */
export const sampledScenario = scenarioOf(sampledPlan);
