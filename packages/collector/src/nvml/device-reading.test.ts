import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readingOf } from './device-reading';

// An H200's own figures, with its UUID replaced: before, while and just after two processes filled
// every multiprocessor for 20% and 40% of each 10 ms.
const DEVICES = JSON.parse(
  readFileSync(join(__dirname, '../../fixtures/survey-h200.json'), 'utf8'),
);

function read(name) {
  const device = DEVICES[name];
  const occupants = device.processes.map((process) => ({ ...process, holder: null }));
  const when = { atNs: BigInt(device.startNs), endNs: BigInt(device.endNs), xids: [] };
  return readingOf({ device, occupants, allocations: [] }, device, when);
}

test('a real GPU at rest has zeros that were measured, and is not throttled', () => {
  expect(read('free')).toMatchObject({
    gpu: { model: 'NVIDIA H200', architecture: '9.0' },
    ...{ busyPercent: 0, processes: [], smActivity: 0, throttleReasons: [] },
  });
});

test('a real shared GPU reads as its known load, which its processes sum to', () => {
  const { busyPercent, smActivity, tensorActivity, processes } = read('shared');
  expect(busyPercent / 100).toBeCloseTo(0.6, 1);
  expect([smActivity, tensorActivity]).toEqual([expect.closeTo(0.6, 2), 0]);
  expect(processes[0].busyPercent + processes[1].busyPercent).toBe(busyPercent);
});

test("a job's last work counts, though it is no longer listed", () => {
  const { busyPercent, processes } = read('ended');
  expect([busyPercent > 0, processes]).toEqual([true, []]);
});
