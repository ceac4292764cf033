import { setImmediate as nextTurn } from 'node:timers/promises';
import { range } from '../test/windows';
import { Findings } from './findings';

const opened = [];
beforeEach(() => jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] }));
afterEach(() => {
  opened.splice(0).forEach((it) => it.close());
  jest.useRealTimers();
});

/** A fleet whose nodes, of one GPU each, are all silent. */
function setUp(nodes) {
  const fleet = { nodes, isReady: true, examined: 0, errors: [], failure: null };
  const reader = {
    jobEvidence: () => [],
    *gpuEvidence() {
      for (const i of range(fleet.nodes)) {
        if (fleet.failure) throw fleet.failure;
        fleet.examined++;
        yield { cluster: 'c', node: `n${i}`, gpuUuid: `G${i}`, jobs: [], silentSeconds: 200 };
      }
    },
  };
  const onError = (error) => fleet.errors.push(error);
  const findings = new Findings(reader, () => fleet.isReady, onError);
  opened.push(findings);
  return { fleet, findings };
}

test('a small fleet is examined at each question, and sets no timer', () => {
  const { fleet, findings } = setUp(2);
  expect(findings.latest().items).toHaveLength(2);
  fleet.nodes = 3;
  expect(findings.latest().items).toHaveLength(3);
  expect(jest.getTimerCount()).toBe(0);
});

test('a large fleet is examined in slices, and answered from the last pass', async () => {
  const { fleet, findings } = setUp(3500);
  findings.keepWarm();
  expect([findings.latest(), fleet.examined]).toEqual([null, 1000]);
  expect((await findings.whenKnown()).items).toHaveLength(3500);

  fleet.nodes = 2500;
  expect((await findings.whenKnown()).items).toHaveLength(3500);
  expect(fleet.examined).toBe(3500);
  jest.advanceTimersByTime(30_000);
  expect(findings.latest().items).toHaveLength(3500);
  while (jest.getTimerCount() === 0) await nextTurn();
  expect(findings.latest().items).toHaveLength(2500);
});

test('a pass is given up when the replica stops being ready, or when it fails', async () => {
  const { fleet, findings } = setUp(3500);
  const cut = findings.whenKnown();
  fleet.isReady = false;
  expect(await cut).toBeNull();

  fleet.isReady = true;
  const failing = findings.whenKnown();
  fleet.failure = new Error('bug');
  expect([await failing, fleet.errors]).toEqual([null, [fleet.failure]]);

  fleet.failure = null;
  expect((await findings.whenKnown()).items).toHaveLength(3500);
});
