import fc from 'fast-check';
import { scratch, startNode, writeFolder } from '../../test/node';
import { parseLabels } from './downward';

const volume = (name, labels) => writeFolder(scratch('info'), { name, namespace: 'ml', labels });

test.each([
  ['chat-7d9f-x2k4p', 'pod-template-hash="7d9f"', 'Deployment/chat'],
  ['db-0', 'statefulset.kubernetes.io/pod-name="db-0"', 'StatefulSet/db'],
  ['a', 'batch.kubernetes.io/job-name="s-0"\njobset.sigs.k8s.io/jobset-name="s"', 'JobSet/s'],
  ['a', 'ray.io/cluster="r"', 'RayCluster/r'],
  ['a', '', 'Pod/a'],
])("in a sidecar, a peer with no pid is the pod's: %s, %j", async (name, labels, workload) => {
  const podFolder = volume(name, `${labels}\nteam="vision"\napp="x"`);
  const { identities } = await startNode({ podFolder, labelKeys: ['team'] });
  const claims = new Map(Object.entries({ WARPWATCH_JOB: 'theirs', RANK: '2' }));
  const owner = { namespace: 'ml', pod: name, workload, labels: { team: 'vision' } };
  expect(identities.meet(0).holder(claims)).toEqual({
    job: `ml/${workload}`,
    rank: 2,
    owner: { isJobVerified: true, ...owner },
  });
});

test('a wrong volume fails at start, by name', async () => {
  await expect(startNode({ podFolder: scratch('none') })).rejects.toThrow(/none\/name/);
  await expect(startNode({ podFolder: volume('a', 'team: x') })).rejects.toThrow('not a label');
});

test('labels are read as they were written', () => {
  const [key, value] = [/^[a-z][\w./-]{0,20}$/, /^[\w.-]{1,20}$/].map((it) =>
    fc.stringMatching(it),
  );
  fc.assert(
    fc.property(fc.dictionary(key, value), (labels) => {
      const lines = Object.entries(labels).map(([k, v]) => `${k}=${JSON.stringify(v)}`);
      expect(parseLabels(lines.join('\n'))).toEqual({ ...labels });
    }),
  );
});
