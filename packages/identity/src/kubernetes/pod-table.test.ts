import { pod } from '../../test/cluster';
import { PodTable } from './pod-table';

test('deleted pods are forgotten, the oldest first, and live ones are limited', () => {
  const table = new PodTable([]);
  for (let n = 0; n < 1000; n++) table.replace([pod(n)]);
  const found = [0, 998, 999].map((n) => table.named('ml', `pod-${n}`)?.hasEnded);
  expect(found).toEqual([undefined, true, false]);
  const flood = Array.from({ length: 5000 }, (_, n) => pod(n));
  expect(() => table.replace(flood)).toThrow('over 4096 pods');
});
