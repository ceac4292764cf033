import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { eventually } from '@warpwatch/testing';
import { certificate, cgroupOf, pod, reference } from '../../test/cluster';
import { startApiServer, startKubelet } from '../../test/cluster';
import { scratch, startNode } from '../../test/node';
import { deviceIdOf } from './kubelet';

async function startCluster(pods, { grants = undefined, ...options } = {}) {
  const api = await startApiServer(pods);
  const kubelet = grants && (await startKubelet(grants));
  const kubernetes = { ...api.address, kubeletSocket: kubelet?.socketPath };
  const node = await startNode({ kubernetes, ...options });
  const { identities, proc, clock } = node;
  await eventually(() => api.watches.size);
  return {
    ...node,
    api,
    kubelet,
    /** Starts a process in a pod, and waits until its owner is known. */
    holderIn(n, pid = 100 + n, env = {}) {
      proc.start(pid, { cgroup: cgroupOf(n), env });
      return eventually(() => identities.holderOf(pid));
    },
    /** Lets time pass until the GPU's allocations are as wanted. */
    async allocations(uuid, isWanted = (found) => found !== null, minor = null) {
      let found;
      await eventually(() => {
        clock.nowMs += 1000;
        return isWanted((found = identities.allocationsOf(uuid, minor)));
      });
      return found;
    },
  };
}

test.each([
  ['Deployment', 'apps/v1', ['apps/v1', 'ReplicaSet']],
  ['CronJob', 'batch/v1', ['batch/v1', 'Job']],
  ['JobSet', 'jobset.x-k8s.io/v1alpha2', ['batch/v1', 'Job']],
  ['RayJob', 'ray.io/v1', ['ray.io/v1', 'RayCluster']],
  ['StatefulSet', 'apps/v1', null],
  ['PyTorchJob', 'kubeflow.org/v1', null],
])('a pod of a %s belongs to it, whatever it claims', async (kind, version, between) => {
  const top = reference(version, kind, 'chat');
  const first = between ? reference(...between, 'chat-1') : top;
  const { api, holderIn, warnings } = await startCluster([pod(1, { ownerReferences: first })]);
  api.addController(top);
  if (between) api.addController(first, top);
  const workload = `${kind}/chat`;
  expect(await holderIn(1, 7, { WARPWATCH_JOB: 'theirs', RANK: 3 })).toEqual({
    job: `ml/${workload}`,
    rank: 3,
    owner: { isJobVerified: true, namespace: 'ml', pod: 'pod-1', container: 'main', workload },
  });
  expect(warnings).toEqual([]);
  const ofPods = api.requests.filter(({ pathname }) => pathname === '/api/v1/pods');
  expect(ofPods.map((it) => it.fieldSelector)).toEqual(Array(2).fill('spec.nodeName=node-a'));
});

test("a pod's labels come before its namespace's and the node's, and its job label before all", async () => {
  const pods = [
    pod(1, { labels: { team: 'vision', run: 'sweep', other: 'x' } }),
    pod(2, { labels: { run: 'sweep' }, namespace: 'lab' }),
  ];
  const rules = { labelKeys: ['team', 'site'], nodeLabels: { team: 'it', pool: 'spot' } };
  const { api, holderIn } = await startCluster(pods, { ...rules, jobLabel: 'run' });
  api.addNamespace('ml', { team: 'all', site: 'oslo' });
  const holders = [await holderIn(1), await holderIn(2)];
  expect(holders.map(({ job, owner }) => [job, owner.labels])).toEqual([
    ['ml/sweep', { team: 'vision', site: 'oslo', pool: 'spot' }],
    ['lab/sweep', { team: 'it', pool: 'spot' }],
  ]);
});

test('a controller that we may not read is the topmost known, with one warning', async () => {
  const ownerReferences = reference('apps/v1', 'ReplicaSet', 'chat-1');
  const cluster = await startCluster([1, 2].map((n) => pod(n, { ownerReferences })));
  cluster.api.addController(ownerReferences);
  cluster.api.state.failure = (path) => path.includes('replicasets') && 403;
  for (const n of [1, 2]) expect((await cluster.holderIn(n)).job).toBe('ml/ReplicaSet/chat-1');
  expect(cluster.warnings).toEqual([expect.stringContaining('may not get a ReplicaSet')]);
  expect(cluster.identities.failures.get('kubernetes')).toBe(2);
});

test('a static pod, and one whose UID a cgroup namespace hides, are found', async () => {
  const annotations = { 'kubernetes.io/config.mirror': 'ab'.repeat(16) };
  const ownerReferences = reference('v1', 'Node', 'node-a');
  const { proc, identities } = await startCluster([
    pod(1, { annotations, ownerReferences }),
    pod(2),
  ]);
  proc.start(7, { cgroup: `/kubepods/pod${'ab'.repeat(16)}/${cgroupOf(1).slice(-64)}` });
  proc.start(8, { cgroup: `/../cri-containerd-${cgroupOf(2).slice(-64)}.scope` });
  expect((await eventually(() => identities.holderOf(7))).job).toBe('ml/Pod/pod-1');
  expect((await eventually(() => identities.holderOf(8))).job).toBe('ml/Pod/pod-2');
});

test('a process waits for a pod that the watch has not delivered, even once it has ended', async () => {
  const { api, proc, identities } = await startCluster([]);
  proc.start(7, { cgroup: cgroupOf(1) });
  const arrival = identities.meet(7);
  expect([arrival.isSettled(), identities.holderOf(7)]).toEqual([false, null]);
  proc.end(7);
  api.send('ADDED', { ...pod(1), status: { phase: 'Pending' } });
  api.send('MODIFIED', pod(1));
  await eventually(() => arrival.isSettled());
  expect(arrival.holder(new Map()).owner).toMatchObject({ pod: 'pod-1', container: 'main' });
});

test('in an outage known pods stay known, and a new one bills nobody until it is over', async () => {
  const cluster = await startCluster([pod(1)], { nodeLabels: { team: 'it' } });
  const { api, proc, identities, clock, warnings } = cluster;
  await cluster.holderIn(1);
  api.state.failure = () => 503;
  api.endWatches();
  api.send('ADDED', pod(2));
  await eventually(() => identities.failures.get('kubernetes') >= 2);
  expect((await cluster.holderIn(1, 8)).job).toBe('ml/Pod/pod-1');
  proc.start(9, { cgroup: cgroupOf(2) });
  const arrival = identities.meet(9);
  clock.nowMs += 3000;
  expect(arrival.isSettled()).toBe(true);
  const claims = new Map([['WARPWATCH_JOB', 'mine']]);
  expect(arrival.holder(claims)).toEqual({ job: 'mine', rank: null, owner: {} });
  expect(identities.failures.get('late_pod')).toBe(1);
  api.state.failure = () => 0;
  await eventually(() => identities.holderOf(9).job === 'ml/Pod/pod-2');
  expect(warnings).toEqual([expect.stringContaining('503'), expect.stringContaining('no owner')]);
});

test('a failed question about a controller is asked again, and never taken for an answer', async () => {
  const ownerReferences = reference('apps/v1', 'ReplicaSet', 'chat-1');
  const { api, proc, identities, clock } = await startCluster([pod(1, { ownerReferences })]);
  api.addController(ownerReferences, reference('apps/v1', 'Deployment', 'chat'));
  api.state.failure = () => 500;
  proc.start(7, { cgroup: cgroupOf(1) });
  await eventually(() => identities.holderOf(7) ?? identities.failures.get('kubernetes'));
  api.state.failure = () => 0;
  clock.nowMs += 1000;
  expect((await eventually(() => identities.holderOf(7))).job).toBe('ml/Deployment/chat');
});

test('a watch goes on where it ended, with the new token, and lists again when it has expired', async () => {
  const { api, holderIn, warnings } = await startCluster([]);
  api.send('ADDED', pod(1));
  await holderIn(1);
  api.rotateToken('second');
  api.endWatches();
  await eventually(() => api.watches.size);
  expect(api.requests.at(-1)).toMatchObject({ watch: 'true', resourceVersion: '1' });
  api.pods.set('missed', pod(2));
  api.endWatches('{"type":"ERROR","object":{"code":410}}\n');
  expect((await holderIn(2)).owner.pod).toBe('pod-2');
  expect(warnings).toEqual([]);
});

test.each([
  ['secret{\n', 'not JSON'],
  ['{"type":"ADDED","object":{"metadata":{}}}\n', 'wrong "metadata.uid"'],
  ['x'.repeat(4 << 20), 'over 3 MiB'],
])('a bad event is named, and the watch recovers (%#)', async (text, cause) => {
  const { api, holderIn, warnings } = await startCluster([]);
  api.endWatches(text);
  api.send('ADDED', pod(1));
  await holderIn(1);
  expect(warnings).toEqual([expect.stringContaining(cause)]);
});

test('a server with another certificate never gets the token', async () => {
  const api = await startApiServer();
  writeFileSync(`${api.address.accountFolder}/ca.crt`, certificate().cert);
  const { warnings } = await startNode({ kubernetes: api.address });
  expect(await eventually(() => warnings[0])).toContain('certificate');
  expect(api.requests).toEqual([]);
});

test('four pods that share a GPU are four holders, each the same as its process', async () => {
  const numbers = [1, 2, 3, 4];
  const { allocations, holderIn } = await startCluster(
    numbers.map((n) => pod(n, { namespace: `ns-${n}` })),
    {
      grants: numbers.map((n) => ({
        name: `pod-${n}`,
        namespace: `ns-${n}`,
        ids: [`GPU-a::${n}`, `GPU-a::1${n}`],
      })),
    },
  );
  const holders = await Promise.all(numbers.map((n) => holderIn(n)));
  expect(holders.map(({ job }) => job)).toEqual(numbers.map((n) => `ns-${n}/Pod/pod-${n}`));
  expect(await allocations('GPU-a')).toEqual(holders);
  expect(await allocations('GPU-b')).toEqual([]);
});

test.each([
  [{ resource: 'nvidia.com/mig-1g.10gb', ids: ['MIG-a'] }, 'MIG-a', 0, []],
  [{ ids: ['nvidia3/vgpu1'] }, 'GPU-a', 3, []],
  [{ cdi: `k8s.gpu.nvidia.com/device=GPU-${'a'.repeat(36)}` }, `GPU-${'a'.repeat(36)}`, 0, []],
  [{ ids: ['GPU-a', '1'] }, 'GPU-a', 0, null],
  [{ ids: ['GPU-a'], cdi: 'k8s.gpu.nvidia.com/claim=x-gpu-1' }, 'GPU-a', 0, null],
])('the kubelet may name a GPU as in %j', async (grant, uuid, minor, others) => {
  const card = { name: 'pod-2', resource: 'nvidia.com/hostdev', ids: ['0000:3b:00.0'] };
  const grants = [{ name: 'pod-1', ...grant }, card];
  const { allocations, identities } = await startCluster([pod(1), pod(2)], { grants });
  expect(await allocations(uuid, undefined, minor)).toMatchObject([{ job: 'ml/Pod/pod-1' }]);
  expect(identities.allocationsOf('GPU-other', 1)).toEqual(others);
});

test("an ended pod's pid and GPU go to the next pod", async () => {
  const grants = [{ name: 'pod-1', ids: ['GPU-a'] }];
  const { api, kubelet, allocations, holderIn } = await startCluster([pod(1)], { grants });
  expect([await holderIn(1, 7)]).toEqual(await allocations('GPU-a'));
  // The kubelet lists it still.
  api.send('MODIFIED', pod(1, {}, 'Succeeded'));
  await allocations('GPU-a', (found) => found?.length === 0);
  api.send('DELETED', pod(1));
  api.send('ADDED', pod(2, { name: 'pod-1', namespace: 'lab' }));
  kubelet.grants = [{ name: 'pod-1', namespace: 'lab', ids: ['GPU-a'] }];
  const next = await holderIn(2, 7);
  expect(next.job).toBe('lab/Pod/pod-1');
  expect(await allocations('GPU-a', (found) => found?.length)).toEqual([next]);
});

test('without the kubelet nothing is known to be free, and it is heard again when it is back', async () => {
  const cluster = await startCluster([], { grants: [] });
  const { kubelet, allocations, identities, warnings } = cluster;
  expect(await allocations('GPU-a')).toEqual([]);
  kubelet.stop();
  await allocations('GPU-a', () => identities.failures.get('kubelet') >= 5);
  expect(identities.allocationsOf('GPU-a', 0)).toBeNull();
  expect(warnings).toEqual([expect.stringContaining(kubelet.socketPath)]);
  await startKubelet([], kubelet.socketPath);
  expect(await allocations('GPU-a')).toEqual([]);
});

test('a missing token or socket is named', async () => {
  const { address } = await startApiServer();
  const kubernetes = { ...address, accountFolder: scratch('none'), kubeletSocket: scratch('s') };
  const { identities, warnings } = await startNode({ kubernetes });
  expect(identities.allocationsOf('GPU-a', 0)).toBeNull();
  await eventually(() => warnings.length === 2);
  expect(warnings.join()).toContain(`${kubernetes.accountFolder}/token`);
  expect(warnings.join()).toContain(kubernetes.kubeletSocket);
});

test('any replica of a UUID is that UUID, and a bare index is none', () => {
  fc.assert(
    fc.property(fc.constantFrom('GPU', 'MIG'), fc.uuid(), fc.nat(), (kind, uuid, n) => {
      const id = `${kind}-${uuid}`;
      expect([id, `${id}::${n}`, `${n}`, `${id}/1/0`].map(deviceIdOf)).toEqual([
        id,
        id,
        null,
        null,
      ]);
    }),
  );
});
