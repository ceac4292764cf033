import { kernelBatch, testGpu, testProcess } from '@warpwatch/records/testing';
import { EPOCH_NS } from '../test/scenarios';
import type { BacklogLimits } from './intake';
import { Ledger } from './ledger';
import type { GpuWindow } from './window';

const DAY = 86_400;
const at = (seconds: number) => EPOCH_NS + BigInt(Math.round(seconds * 1e3)) * 1_000_000n;

function setUp(backlogLimits?: BacklogLimits) {
  const ledger = new Ledger({ incarnation: 'i', cluster: 'c', node: 'n', backlogLimits });
  const attach = (seconds: number, fields = {}, gpu = testGpu()) => {
    const process = testProcess(fields);
    ledger.push({ type: 'attach', process, atNs: at(seconds) });
    const script = {
      hold(seconds: number) {
        ledger.push({ type: 'hold', process, gpu, atNs: at(seconds) });
        return script;
      },
      progress(seconds: number) {
        ledger.push({ type: 'progress', process, atNs: at(seconds) });
        return script;
      },
      exit: (seconds: number) => ledger.push({ type: 'exit', process, atNs: at(seconds) }),
      kernel(from: number, to: number, gridX = 100) {
        const row = { durationNs: Number(at(to) - at(from)), gridX, gridY: 1, gridZ: 1 };
        return script.rows([row], from);
      },
      rows(rows, seconds = 0) {
        ledger.push(kernelBatch({ process, gpu, baseNs: at(seconds) }, rows));
        return script;
      },
    };
    return script;
  };
  return { ledger, attach };
}

/** Each window's start, and its seconds in each state that occurs. */
const brief = (windows: GpuWindow[]) =>
  windows.map(({ startSeconds, stateNs }) => ({
    at: startSeconds - 1_700_000_000,
    ...Object.fromEntries(
      Object.entries(stateNs).flatMap(([s, ns]) => (ns ? [[s, ns / 1e9]] : [])),
    ),
  }));

describe('a window', () => {
  test('splits overlapping time between jobs', () => {
    const { ledger, attach } = setUp();
    attach(0, { job: 'a' }).hold(0).kernel(0, 5, 10).exit(10);
    attach(0, { job: 'b', rank: 3 }).hold(0).kernel(0, 5, 30).exit(10);
    const held = { compute: 2.5e9, communication: 0, transfer: 0, untraced: 0, idle: 2.5e9 };
    expect(ledger.collect()).toEqual([
      {
        ...{ incarnation: 'i', sequence: 0, cluster: 'c', node: 'n' },
        ...{ gpuUuid: 'GPU-test-0', gpuModel: 'Test GPU', startSeconds: 1_700_000_000 },
        stateNs: { ...held, compute: 5e9, idle: 5e9, free: 0, unknown: 0 },
        smWeightedNs: 2e9,
        shares: [
          { job: 'a', rank: null, heldNs: 1e10, stateNs: held, smWeightedNs: 0.5e9, kernels: 1 },
          { job: 'b', rank: 3, heldNs: 1e10, stateNs: held, smWeightedNs: 1.5e9, kernels: 1 },
        ],
      },
    ]);
  });

  test('of an unidentified GPU has a made-up id, and no SM-weighted time once a kernel runs', () => {
    const { ledger, attach } = setUp();
    const gpu = testGpu({ uuid: null, device: 2, smCount: null });
    attach(0, {}, gpu).hold(0).kernel(1, 2).exit(20);
    expect(ledger.finish().map((w) => [w.gpuUuid, w.smWeightedNs])).toEqual([
      ['node-a/gpu2', null],
      ['node-a/gpu2', 0],
    ]);
  });
});

describe('publication', () => {
  test('waits for the slowest holder of that GPU only', () => {
    const { ledger, attach } = setUp();
    attach(0).hold(0).progress(25);
    const slow = attach(0).hold(0).progress(9);
    attach(0, {}, testGpu({ device: 1 })).hold(0);
    expect(ledger.collect()).toEqual([]);
    slow.progress(10);
    expect(brief(ledger.collect())).toEqual([{ at: 0, idle: 10 }]);
    expect(ledger.collect()).toEqual([]);
    slow.exit(11);
    expect(brief(ledger.collect())).toEqual([{ at: 10, idle: 10 }]);
  });

  test('waits for a process that holds nothing yet, until it too has progressed', () => {
    const { ledger, attach } = setUp();
    attach(0).hold(0).progress(25);
    const newcomer = attach(12);
    expect(ledger.collect(at(26))).toEqual([]);
    newcomer.progress(13);
    expect(brief(ledger.collect(at(26)))).toEqual([{ at: 0, idle: 10 }]);
  });

  test('live, leaves a second for a new process to attach', () => {
    const { ledger, attach } = setUp();
    attach(0).hold(0).exit(4);
    expect(ledger.collect(at(10.999))).toEqual([]);
    expect(brief(ledger.collect(at(11)))).toEqual([{ at: 0, idle: 4, unknown: 6 }]);
  });

  test('in a replay, keeps a window open for the next process, and skips unheld ones', () => {
    const { ledger, attach } = setUp();
    attach(0).hold(0).exit(4);
    expect(ledger.collect()).toEqual([]);
    attach(5).hold(5).kernel(6, 7).exit(8);
    attach(50).hold(50).exit(60);
    expect(brief(ledger.collect())).toEqual([
      { at: 0, compute: 1, idle: 6, unknown: 3 },
      { at: 50, idle: 10 },
    ]);
  });

  test('at the deadline, unreported time is unknown, and what then arrives for it is late', () => {
    const { ledger, attach } = setUp();
    const stalled = attach(0).hold(0).progress(2).kernel(3, 4);
    expect(ledger.collect(at(54.999))).toEqual([]);
    const [forced] = ledger.collect(at(55));
    expect(brief([forced])).toEqual([{ at: 0, compute: 1, idle: 2, unknown: 7 }]);
    expect(forced.shares[0].heldNs).toBe(1e10);
    stalled.kernel(5, 6).kernel(8, 13).kernel(14, 15).kernel(21, 22).progress(20);
    expect(brief(ledger.collect(at(56)))).toEqual([{ at: 10, compute: 4, idle: 6 }]);
    expect(ledger.stats).toEqual({ recordsIn: 5, folded: 2, late: 2, invalid: 0, queued: 1 });
  });

  test("at shutdown, the time after a living process's progress is unknown", () => {
    const { ledger, attach } = setUp();
    attach(0).hold(0).progress(3).kernel(8, 12);
    attach(0).hold(0).progress(5);
    expect(brief(ledger.finish())).toEqual([
      { at: 0, compute: 2, idle: 3, unknown: 5 },
      { at: 10, compute: 2, unknown: 8 },
    ]);
    expect(ledger.finish()).toEqual([]);
  });
});

describe('memory', () => {
  test('records are folded a second behind progress, and one that comes later is not idle', () => {
    const { ledger, attach } = setUp({ compactAt: 0, max: 1e6 });
    attach(0).hold(0).kernel(1, 2).kernel(7.5, 8).progress(8).exit(10);
    attach(3).hold(3).kernel(3, 5).exit(6);
    expect(ledger.stats).toMatchObject({ folded: 2, late: 1, queued: 0 });
    expect(brief(ledger.collect())).toEqual([{ at: 0, compute: 1.5, idle: 6.5, unknown: 2 }]);
  });

  test('a stalled process cannot make its neighbour queue without end', () => {
    const { ledger, attach } = setUp({ compactAt: 100, max: 200 });
    attach(0).hold(0);
    const busy = attach(0).hold(0);
    for (let i = 0; i < 1000; i++) {
      busy.kernel(i / 100, i / 100 + 0.005).progress((i + 1) / 100);
      // Two tenants and a run count as 96 rows.
      expect(ledger.stats.queued).toBeLessThanOrEqual(200 - 96 + 1);
    }
    expect(brief(ledger.finish())).toEqual([{ at: 0, compute: 5, unknown: 5 }]);
  });
});

describe('bad times', () => {
  test.each([
    { durationNs: 1e18 },
    { startNs: 1e14 },
    { startNs: -1 },
    { startNs: NaN },
    { durationNs: -1 },
    { durationNs: 0.5 },
  ])('a record with %p is invalid, and the time around it unknown', (row) => {
    const { ledger, attach } = setUp();
    const good = { startNs: 2e9, durationNs: 1e9 };
    attach(0).hold(0).progress(2).rows([row, good]).progress(4).exit(10);
    expect(brief(ledger.finish())).toEqual([{ at: 0, compute: 1, idle: 8, unknown: 1 }]);
    expect(ledger.stats).toMatchObject({ recordsIn: 2, folded: 1, invalid: 1 });
  });

  test('a lone absurd hold, progress or exit is ignored', () => {
    const { ledger, attach } = setUp();
    const process = attach(0).hold(-1000 * DAY);
    process.progress(5000 * DAY).progress(6);
    process.exit(9000 * DAY);
    expect(brief(ledger.finish())).toEqual([{ at: 0, idle: 6, unknown: 4 }]);
  });

  test('a clock that jumps for good is followed, with at most three days of windows', () => {
    const { ledger, attach } = setUp();
    const later = 10_000 * DAY;
    const process = attach(0).hold(0).progress(later);
    process.progress(later + 1).kernel(later + 2, later + 3);
    expect(ledger.collect(at(later + 4))).toHaveLength((3 * DAY) / 10);
    process.exit(later + 10);
    expect(brief(ledger.finish())).toEqual([{ at: later, compute: 1, idle: 9 }]);
  });
});
