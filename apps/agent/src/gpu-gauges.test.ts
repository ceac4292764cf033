import { detailBatch, kernelBatch, testGpu, testProcess } from '@warpwatch/records/testing';
import { renderPrometheus } from '@warpwatch/telemetry';
import { Accountant } from './accountant';

const at = (seconds) => BigInt(1_700_000_000 + seconds) * 10n ** 9n;

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function setUp(model = 'NVIDIA H100') {
  const stats = { in: 0, delivered: 0, dropped: 0, queued: 0 };
  const accountant = new Accountant('c', { publish: () => undefined, stats });
  const ledger = accountant.open('n');
  const origin = { process: testProcess(), gpu: testGpu({ model }) };
  const push = (type, seconds, fields = {}) => {
    ledger.push({ type, ...origin, atNs: at(seconds), ...fields });
    ledger.publishDue();
  };
  push('attach', 0);
  push('hold', 0);
  return {
    push,
    work: (seconds, forSeconds) =>
      ledger.push(
        kernelBatch({ ...origin, baseNs: at(seconds) }, [{ durationNs: forSeconds * 1e9 }]),
      ),
    describe: (row) => ledger.push(detailBatch('DEVICE', { ...origin, baseNs: at(0) }, [row])),
    pointOf: (name) => [...accountant.points()].find(({ metric }) => metric.name === name),
    scrape: () => renderPrometheus([accountant]),
  };
}

test('utilization is busy time in the latest minute, where overlapping kernels count once', () => {
  const { push, work, pointOf } = setUp();
  const utilization = () => pointOf('hw.gpu.utilization')?.value;
  work(0, 4);
  work(1, 5);
  expect(utilization()).toBeUndefined();
  push('progress', 10);
  expect(utilization()).toBe(0.6);
  push('progress', 60);
  expect(utilization()).toBe(0.1);
  push('progress', 70);
  expect(utilization()).toBe(0);
});

test('unknown time is on neither side, and without known time there is no figure', () => {
  const { push, work, pointOf } = setUp();
  push('gap', 0, { endNs: at(16), reason: 'standby', lostRecords: 0 });
  push('progress', 10);
  expect(pointOf('gpu.time')).toBeDefined();
  expect(pointOf('hw.gpu.utilization')).toBeUndefined();
  work(16, 1);
  push('progress', 20);
  expect(pointOf('hw.gpu.utilization').value).toBe(0.25);
});

test('utilization goes when the ledger has had no word for a minute', () => {
  const { push, work, pointOf } = setUp();
  work(0, 10);
  push('exit', 10);
  jest.advanceTimersByTime(59_000);
  expect(pointOf('hw.gpu.utilization').value).toBe(1);
  jest.advanceTimersByTime(2000);
  expect(pointOf('hw.gpu.utilization')).toBeUndefined();
});

test.each([
  ['NVIDIA H100', { 'hw.model': 'NVIDIA H100', 'hw.name': 'NVIDIA H100', 'hw.vendor': 'NVIDIA' }],
  ['AMD MI300X', { 'hw.model': 'AMD MI300X', 'hw.name': 'AMD MI300X', 'hw.vendor': 'AMD' }],
  ['Mine', { 'hw.model': 'Mine', 'hw.name': 'Mine' }],
  [null, {}],
])('the model %s gives the attributes %j', (model, attributes) => {
  const { push, pointOf } = setUp(model);
  push('progress', 10);
  expect(pointOf('hw.gpu.utilization').attributes).toEqual({
    ...{ 'host.name': 'n', 'hw.id': 'GPU-test-0', 'hw.gpu.task': 'general' },
    ...attributes,
  });
});

test('the memory limit is there once a device record has given it', () => {
  const { push, describe, scrape } = setUp();
  describe({ ID: 0 });
  describe({ GLOBAL_MEMORY_SIZE: 0n });
  push('progress', 10);
  expect(scrape()).not.toContain('hw_gpu_memory_limit');
  describe({ GLOBAL_MEMORY_SIZE: 85_000_000_000n });
  push('progress', 20);
  expect(scrape()).toMatch(
    /TYPE hw_gpu_memory_limit_bytes gauge\nhw_gpu_memory_limit_bytes\{.*"GPU-test-0".*\} 85000000000\n/,
  );
});
