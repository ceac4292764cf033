import { sequenceFolds } from '../test/sequence-fold';
import { windows, windowWith } from '../test/windows';
import { InProcessBus } from './in-process';

test('holds windows for a subscriber, then delivers at once and in order', async () => {
  const bus = new InProcessBus();
  bus.publish(windows(2000));
  await expect(bus.flush(1)).rejects.toThrow('nothing has subscribed');

  const received = [];
  bus.subscribe((window) => received.push(window));
  bus.publish(windows(1, 2000));
  expect(received).toEqual([...windows(2000), ...windows(1, 2000)]);
  expect(bus.stats).toEqual({ in: 2001, delivered: 2001, queued: 0, dropped: 0 });
  await bus.flush(0);
});

test("a replica's one live fold counts valid and invalid windows, and it warns once", () => {
  const [warn, onFold] = [jest.fn(), jest.fn()];
  const bus = new InProcessBus(warn);
  bus.publish([windowWith({ gpuUuid: 'GPU-0', sequence: 1 })]);
  bus.replica(sequenceFolds).start(onFold);
  bus.publish([NaN, 2, -1].map((sequence) => windowWith({ gpuUuid: 'GPU-0', sequence })));
  const [[partition, fold]] = onFold.mock.calls;
  expect(partition).toBe(0);
  expect(Object.fromEntries(fold.rows)).toEqual({ 'GPU-0': [1, 2], corrupt: [1, 1] });
  expect(warn.mock.calls).toEqual([[expect.stringContaining('sequence')]]);
});
