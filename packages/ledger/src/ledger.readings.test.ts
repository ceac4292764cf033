import { DIRECTIONS } from '@warpwatch/records';
import { kernelBatch, testProcess, transferBatch } from '@warpwatch/records/testing';
import { at, GPU, pod, reading } from '../test/readings';
import { Ledger } from './ledger';
import { MAX_SHARES } from './window';

const SLICE = { parentUuid: 'GPU-parent', profile: '3g.40gb', fraction: 3 / 7 };

const listed = (pid, holder = null, busyPercent = null) => ({ pid, holder, busyPercent });

function setUp(backlogLimits?) {
  const ledger = new Ledger({ incarnation: 'i', cluster: 'c', node: 'n', backlogLimits });
  const read = (from: number, to: number, fields = {}) => {
    for (let second = from; second < to; second++) ledger.observe(reading(second, fields));
  };
  const trace = (seconds: number, fields = {}, gpu = GPU) => {
    const origin = { process: testProcess({ pid: 1, ...fields }), gpu };
    const script = {
      push(type, seconds, more = {}) {
        ledger.push({ type, ...origin, atNs: at(seconds), ...more });
        return script;
      },
      kernel(from, to, name = 'gemm') {
        const row = { durationNs: Number(at(to) - at(from)), name };
        ledger.push(kernelBatch({ ...origin, baseNs: at(from) }, [row]));
        return script;
      },
      copies(direction, ...starts) {
        const fields = { durationNs: 1e6, direction: DIRECTIONS.indexOf(direction) };
        const rows = starts.map((start) => ({ startNs: Number(at(start) - at(0)), ...fields }));
        ledger.push(transferBatch('memcpy', { ...origin, baseNs: at(0) }, rows));
        return script;
      },
    };
    return script.push('attach', seconds).push('hold', seconds);
  };
  return { ledger, read, trace };
}

/** The seconds in each state that occurs, to a millisecond. */
const seconds = ({ stateNs }) =>
  Object.fromEntries(
    Object.entries(stateNs)
      .map(([state, ns]) => [state, Math.round(ns / 1e6) / 1e3])
      .filter(([, value]) => value > 0),
  );

const brief = (window) => [
  seconds(window),
  Object.fromEntries(
    window.shares.map((share) => [
      share.owner?.pod ?? share.owner?.user ?? share.job,
      seconds(share),
    ]),
  ),
];

describe('with nothing traced', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => pod(name, 'one-deployment'));
  test.each([
    ['nobody is there', {}, { free: 10 }, {}],
    ['a pod has no process', { allocations: [a] }, { idle: 10 }, { a: { idle: 10 } }],
    [
      "a pod's process sleeps beside another pod's allocation",
      { allocations: [a, b], processes: [listed(1, { ...a, rank: 0 })] },
      { idle: 10 },
      { a: { idle: 5 }, b: { idle: 5 } },
    ],
    [
      'time-sliced pods have figures of their own',
      { busyPercent: 70, processes: [listed(1, a, 10), listed(2, b, 20), listed(3, c, 40)] },
      { untraced: 7, idle: 3 },
      { a: { untraced: 1, idle: 1 }, b: { untraced: 2, idle: 1 }, c: { untraced: 4, idle: 1 } },
    ],
    [
      'two MPS clients overlap',
      { busyPercent: 50, processes: [listed(1, a, 50), listed(2, b, 50)] },
      { untraced: 5, idle: 5 },
      { a: { untraced: 2.5, idle: 2.5 }, b: { untraced: 2.5, idle: 2.5 } },
    ],
    [
      'only one has a figure',
      { busyPercent: 70, processes: [listed(1, a, 10), listed(2, b), listed(3, c)] },
      { untraced: 7, idle: 3 },
      { a: { untraced: 1, idle: 1 }, b: { untraced: 3, idle: 1 }, c: { untraced: 3, idle: 1 } },
    ],
    [
      'work runs on a GPU that another pod was given',
      { busyPercent: 60, processes: [listed(1, a)], allocations: [b] },
      { untraced: 6, idle: 4 },
      { a: { untraced: 6, idle: 2 }, b: { idle: 2 } },
    ],
    [
      'no pid can be seen',
      { busyPercent: 60, processes: [listed(1)] },
      { untraced: 6, idle: 4 },
      {},
    ],
    [
      'an allocation has a process that cannot be seen',
      { busyPercent: 60, processes: [listed(1)], allocations: [a] },
      { untraced: 6, idle: 4 },
      { a: { idle: 4 } },
    ],
    [
      "a process only claims an allocation's job",
      {
        processes: [listed(1, { job: 'slurm-41', rank: null, owner: { user: '1000' } })],
        allocations: [{ job: 'slurm-41', rank: null, owner: { isJobVerified: true, user: 'ada' } }],
      },
      { idle: 10 },
      { 1000: { idle: 5 }, ada: { idle: 5 } },
    ],
    ['utilization is missing', { busyPercent: null }, { unknown: 10 }, {}],
    ['utilization is absurd', { busyPercent: NaN, allocations: [a] }, { unknown: 10 }, { a: {} }],
    [
      'processes are missing',
      { busyPercent: 20, processes: null },
      { untraced: 2, unknown: 8 },
      {},
    ],
    ['allocations are missing', { allocations: null }, { unknown: 10 }, {}],
  ])('%s', (_, fields, states, shares) => {
    const { ledger, read } = setUp();
    read(0, 10, fields);
    expect(ledger.collect(at(11)).map(brief)).toEqual([[states, shares]]);
  });

  test("a pid that is used again carries its new owner's name, and no coverage", () => {
    const { ledger, read } = setUp();
    read(0, 4, { busyPercent: 100, processes: [listed(1, a)] });
    read(4, 20, { busyPercent: 100, processes: [listed(1, b)] });
    const share = ({ owner }, ns) => ({
      owner,
      heldNs: ns,
      coverage: { tracedNs: 0, pausedNs: ns },
    });
    expect(ledger.finish()).toMatchObject([
      { shares: [share(a, 4e9), share(b, 6e9)], coverage: { tracedNs: 0, pausedNs: 1e10 } },
      { shares: [share(b, 1e10)], smWeightedNs: null },
    ]);
  });

  test("a crowd's smallest shares become one", () => {
    const { ledger, read } = setUp();
    const processes = Array.from({ length: 200 }, (_, i) => listed(i, pod(`p${i}`), i / 1000));
    read(0, 10, { busyPercent: 50, processes });
    const [{ shares }] = ledger.finish();
    expect(shares).toHaveLength(MAX_SHARES);
    expect([shares[0].job, shares.at(-1).job, shares.at(-1).heldNs]).toEqual([
      'p199',
      '(other)',
      1e10,
    ]);
    for (const state of ['untraced', 'idle']) {
      expect(shares.reduce((sumNs, { stateNs }) => sumNs + stateNs[state], 0)).toBe(5e9);
    }
  });
});

describe('a traced process', () => {
  const a = pod('a');

  test('is one holder with its entry and its allocation, before it attaches and after it exits', () => {
    const { ledger, read, trace } = setUp();
    trace(2.5, a).kernel(3, 5).push('exit', 7.5);
    const held = { processes: [listed(1, a)], allocations: [a] };
    read(0, 3, held);
    read(3, 5, { ...held, busyPercent: 100 });
    read(5, 10, held);
    const [window] = ledger.finish();
    expect(brief(window)).toEqual([{ compute: 2, idle: 8 }, { a: { compute: 2, idle: 8 } }]);
    expect(window.shares).toMatchObject([{ heldNs: 1e10, coverage: { tracedNs: 5e9 } }]);
  });

  test.each([
    [[listed(900)], [a], { compute: 5, idle: 5 }, { train: { compute: 5, idle: 5 } }],
    [
      [listed(900), listed(901)],
      [],
      { compute: 5, untraced: 2, idle: 3 },
      { train: { compute: 5, idle: 3 } },
    ],
    [
      [listed(900)],
      [a, pod('b')],
      { compute: 5, idle: 5 },
      { train: { compute: 5 }, a: { idle: 2.5 }, b: { idle: 2.5 } },
    ],
  ])("counts once outside the host's pid namespace (%#)", (processes, allocations, ...expected) => {
    const { ledger, read, trace } = setUp();
    const process = trace(0);
    for (let second = 0; second < 10; second++) process.kernel(second, second + 0.5);
    process.push('exit', 10);
    read(0, 10, { busyPercent: 70, processes, allocations });
    expect(ledger.finish().map(brief)).toEqual([expected]);
  });

  test.each([
    [[listed(1, a)], { compute: 2, idle: 8 }],
    [[listed(1, a), listed(2, pod('b'))], { compute: 2, unknown: 8 }],
  ])('on a slice with no utilization is idle only if it is alone (%#)', (processes, states) => {
    const { ledger, read, trace } = setUp();
    trace(0, a).kernel(3, 5).push('exit', 10);
    read(0, 10, { busyPercent: null, slice: SLICE, processes });
    expect(ledger.finish().map(seconds)).toEqual([states]);
  });

  // Samples count no graphics process, and an MPS server for all its clients.
  test.each([1, null])(
    'leaves a listed stranger its work when samples count %s',
    (processCount) => {
      const { ledger, read, trace } = setUp();
      const process = trace(0, a);
      for (let second = 0; second < 10; second++) {
        process.kernel(second, second + 0.1);
        process.push('sample', second, { endNs: at(second + 1), busyPercent: 70, processCount });
      }
      process.push('exit', 10);
      read(0, 10, { busyPercent: 70, processes: [listed(1, a), listed(2, pod('b'))] });
      expect(brief(ledger.finish()[0])).toEqual([
        { compute: 1, untraced: 6, idle: 3 },
        { a: { compute: 1, idle: 1.5 }, b: { untraced: 6, idle: 1.5 } },
      ]);
    },
  );

  test('that attached with no owner takes the one that readings find, and keeps it', () => {
    const { ledger, read, trace } = setUp();
    const process = trace(0, { job: 'claimed' }).kernel(1, 2).push('progress', 10);
    read(0, 10, { processes: [listed(1)] });
    const first = ledger.collect(at(11));
    process.kernel(11, 13).kernel(21, 24).push('exit', 30);
    read(10, 20, { processes: [listed(2, pod('b'), 0), listed(1, a)] });
    expect([...first, ...ledger.finish()].map((window) => brief(window)[1])).toEqual([
      { claimed: { compute: 1, idle: 9 } },
      { a: { compute: 2, idle: 4 }, b: { idle: 4 } },
      { a: { compute: 3, idle: 7 } },
    ]);
  });

  test("works on the UUID that ran it, whatever its number for it and the kubelet's choice", () => {
    const { ledger, read, trace } = setUp();
    const second = { ...GPU, uuid: 'GPU-test-1', device: 1 };
    // As under CUDA_VISIBLE_DEVICES=1,0.
    trace(0, a, { ...second, device: 0 })
      .kernel(0, 6)
      .push('exit', 10);
    read(0, 10, { allocations: [a] });
    read(0, 10, { gpu: second, busyPercent: 60, processes: [listed(1, a)] });
    const byUuid = Object.fromEntries(ledger.finish().map((w) => [w.gpuUuid, brief(w)[1]]));
    expect(byUuid).toEqual({
      [GPU.uuid]: { a: { idle: 10 } },
      [second.uuid]: { a: { compute: 6, idle: 4 } },
    });
  });

  test("between bursts on a slice has its bursts' mix, and leaves a stranger its own part", () => {
    const { ledger, read, trace } = setUp();
    const pause = { endNs: at(10), reason: 'sampled', lostRecords: 0 };
    trace(0, a).kernel(0, 1).push('gap', 1, pause).push('exit', 10);
    read(0, 1, { busyPercent: 100, processes: [listed(1, a, 100), listed(2, pod('b'), 0)] });
    read(1, 10, { busyPercent: 100, processes: [listed(1, a, 80), listed(2, pod('b'), 20)] });
    expect(brief(ledger.finish()[0])[1]).toEqual({ a: { compute: 8.2 }, b: { untraced: 1.8 } });
  });

  test("that ends at a window's edge leaves none of its work to the next", () => {
    const { ledger, read, trace } = setUp();
    trace(9, a).kernel(9.5, 10).push('exit', 10);
    read(9.5, 10.5, { busyPercent: 50 });
    expect(ledger.finish().map(seconds)[1]).toEqual({ free: 0.5, unknown: 9.5 });
  });

  test('is folded early even while the driver hangs', () => {
    const { ledger, read, trace } = setUp({ compactAt: 0, max: 1e6 });
    read(0, 1);
    const process = trace(1).kernel(2, 3).push('progress', 5);
    expect(ledger.stats.queued).toBe(1);
    process.push('progress', 8);
    expect(ledger.stats.queued).toBe(0);
  });

  test('waits for input in long gaps before copies from the host, and in no others', () => {
    const { ledger, trace } = setUp();
    const pause = { endNs: at(7), reason: 'sampled', lostRecords: 0 };
    const process = trace(0).push('gap', 6, pause).kernel(2, 3);
    process.copies('host_to_device', 1, 3.004, 3.01, 4.011, 7, 12).copies('device_to_host', 5, 9);
    process.kernel(12.001, 13).push('exit', 20);
    expect(ledger.finish().map(({ shares }) => shares[0].inputWaitNs)).toEqual([1005e6, 2999e6]);
  });
});

describe('a watched GPU', () => {
  const watches = (windows) => windows.map((window) => [window.watch, seconds(window)]);

  test('has every window through a hole, and says farewell with what is known', () => {
    const { ledger, read } = setUp();
    read(3, 8);
    read(26, 34);
    expect(watches([...ledger.collect(at(34)), ...ledger.finish(), ...ledger.finish()])).toEqual([
      ['always', { free: 5, unknown: 5 }],
      ['always', { unknown: 10 }],
      ['always', { free: 4, unknown: 6 }],
      ['farewell', { free: 4, unknown: 6 }],
    ]);
  });

  test('waits for its readings, but not past the deadline', () => {
    const { ledger, read, trace } = setUp();
    trace(0).kernel(8, 10).push('progress', 50);
    read(0, 9);
    expect(ledger.collect(at(54.999))).toEqual([]);
    expect(watches(ledger.collect(at(55)))).toEqual([['always', { compute: 2, idle: 8 }]]);
    read(9, 20, { xids: [79] });
    expect(ledger.collect(at(56))).toMatchObject([
      { stateNs: { idle: 1e10 }, device: { xids: [79] } },
    ]);
    expect(ledger.finish().at(-1)).toMatchObject({
      startSeconds: 1_700_000_050,
      watch: 'farewell',
    });
  });

  test('says farewell in a window of its own if the last has been published', () => {
    const { ledger, read } = setUp();
    read(0, 10);
    expect(watches(ledger.collect(at(11)))).toEqual([['always', { free: 10 }]]);
    expect(watches(ledger.finish())).toEqual([['farewell', { unknown: 10 }]]);
  });

  test('says farewell when it is gone, and is watched again when it returns', () => {
    const { ledger, read } = setUp();
    read(0, 4, { slice: SLICE });
    ledger.observe(reading(4, { slice: SLICE, endNs: at(4), isGone: true }));
    expect(ledger.collect(at(100))).toMatchObject([{ watch: 'farewell', slice: SLICE }]);
    read(100, 110, { slice: SLICE });
    expect(ledger.collect(at(111))).toMatchObject([{ watch: 'always', sequence: 1 }]);
  });

  test('has the figures that the driver gave, and no others', () => {
    const { ledger, read } = setUp();
    read(0.5, 7.5, { xids: [13] });
    read(7.5, 10.5, { smActivity: 0.5, tensorActivity: 0.1, throttleReasons: ['thermal'] });
    read(10.5, 21.5, { throttleReasons: null });
    const figures = (coveredNs) => ({
      gpm: { coveredNs, smNs: coveredNs / 2, tensorNs: coveredNs / 10 },
      throttledNs: { thermal: coveredNs },
    });
    expect(ledger.finish().map(({ device }) => device)).toEqual([
      { ...figures(2.5e9), xids: [13] },
      figures(0.5e9),
      undefined,
    ]);
  });

  test('takes no second twice, and none from a reading that spans a suspension', () => {
    const { ledger, read } = setUp();
    read(0, 3);
    read(1, 2, { busyPercent: 100 });
    read(2.5, 3.5);
    ledger.observe(reading(3.5, { endNs: at(70) }));
    expect(seconds(ledger.finish()[0])).toEqual({ free: 3.5, unknown: 6.5 });
  });
});
