import { TRACED_PROCESSES } from './declared/agent';
import { point, readAhead } from './source';

test('only a source that can pause is read ahead, and other work runs meanwhile', async () => {
  let turns = 0;
  setImmediate(() => turns++);
  const large = {
    canPause: true,
    onExported: jest.fn(),
    *points() {
      for (let i = 0; i < 2500; i++) yield point(TRACED_PROCESSES, {}, turns);
    },
  };
  const plain = { points: jest.fn() };
  const [first, second] = await readAhead([plain, large]);
  expect(first).toBe(plain);
  expect(plain.points).not.toHaveBeenCalled();
  const values = [...second.points()].map(({ value }) => value);
  expect([values.length, values[0], values.at(-1)]).toEqual([2500, 0, 1]);
  second.onExported(7);
  expect(large.onExported).toHaveBeenCalledWith(7);
});
