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

test("a pod that is annotated with another's UID neither replaces nor ends it", () => {
  const table = new PodTable([]);
  const { uid } = pod(1).metadata;
  const mirror = pod(2, { annotations: { 'kubernetes.io/config.mirror': uid } });
  table.replace([mirror, pod(1)]);
  table.delete(mirror);
  const found = table.at({ type: 'pod', uid: uid.replaceAll('-', ''), containerId: null });
  expect(found).toMatchObject({ name: 'pod-1', hasEnded: false });
});
