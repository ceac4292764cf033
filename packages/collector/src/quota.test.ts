import fc from 'fast-check';
import { Allowance, Quota } from './quota';

test('an owner leaves room for its sibling', () => {
  const quota = new Quota(1024);
  const [greedy, sibling] = [0, 1].map(() => new Allowance(quota, 0));
  expect([greedy.resize(385), greedy.resize(384), sibling.resize(96)]).toEqual([false, true, true]);
});

test('whatever four uids ask for, room is left for a fifth, and all of it comes back', () => {
  const request = fc.tuple(fc.nat(7), fc.nat(600));
  fc.assert(
    fc.property(fc.array(request, { size: 'medium' }), (requests) => {
      const quota = new Quota(1024);
      const owners = Array.from({ length: 8 }, (_, i) => new Allowance(quota, i % 4));
      for (const [owner, amount] of requests) owners[owner].resize(amount);
      expect(new Allowance(quota, 5).resize(513)).toBe(false);
      expect(quota.take(5, 32)).toBe(true);
      quota.give(5, 32);
      for (const owner of owners) owner.resize(0);
      expect(quota.take(0, 512)).toBe(true);
    }),
  );
});
