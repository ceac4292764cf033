import fc from 'fast-check';
import { placeIn } from './cgroup';

const hex = (length) => fc.stringMatching(new RegExp(`^[0-9a-f]{${length}}$`));
const OTHER = `pod${'1'.repeat(32)}`;
/** What a workload that may make cgroups could call its own. */
const below = fc
  .array(fc.constantFrom(OTHER, 'job_7', '2'.repeat(64), 'slurmstepd.scope', 'a.service'))
  .map((names) => names.map((name) => `/${name}`).join(''));
const asVersion = [(path) => `0::${path}\n`, (path) => `5:cpu:/\n4:memory:${path}\n0::/\n`];
const version = fc.constantFrom(...asVersion);

test('every form of a pod gives its UID and container, whatever lies below', () => {
  const qos = fc.constantFrom('', 'burstable', 'besteffort');
  fc.assert(
    fc.property(fc.uuid(), hex(64), qos, below, version, (uuid, id, qos, rest, write) => {
      const uid = uuid.replaceAll('-', '');
      const parent = qos ? `kubepods-${qos}` : 'kubepods';
      const slice = `${parent}-pod${uuid.replaceAll('-', '_')}.slice`;
      for (const path of [
        `/kubepods/${qos && `${qos}/`}pod${uuid}/${id}`,
        `/kubepods/pod${uid}/${id}`,
        `/kubepods.slice/${parent}.slice/${slice}/cri-containerd-${id}.scope`,
        `/kubepods.slice/${slice}/crio-${id}.scope`,
        `/system.slice/containerd.service/${slice}:cri-containerd:${id}`,
        `/../../pod${uuid}/${id}`,
        `/../../${slice}/docker-${id}.scope`,
      ]) {
        expect(placeIn(write(path + rest))).toEqual({ type: 'pod', uid, containerId: id });
      }
      expect(placeIn(write(`/../${id}${rest}`))).toEqual({
        type: 'pod',
        uid: null,
        containerId: id,
      });
    }),
  );
});

test.each([
  ['/system.slice/slurmstepd.scope/job_41/step_0/user/task_0', '41'],
  ['/system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00/step_batch', 's5K1KKYAYG5D00'],
  ['/slurm_n1/uid_1000/job_41/step_0', '41'],
  ['/system.slice/slurmstepd.scope/system', null],
  ['/user.slice/user-1000.slice/user@1000.service', null],
  [`/system.slice/docker-${'a'.repeat(64)}.scope`, null],
])('%s is the Slurm job %s, whatever lies below', (path, jobKey) => {
  fc.assert(
    fc.property(below, version, (rest, write) => {
      expect(placeIn(write(path + rest))).toEqual(jobKey && { type: 'slurm', jobKey });
    }),
  );
});

test('where Slurm does not limit memory, the freezer names the job', () => {
  const cgroups = '6:freezer:/slurm/uid_5/job_3/step_0\n4:memory:/system.slice/slurmd.service\n';
  expect(placeIn(cgroups)).toEqual({ type: 'slurm', jobKey: '3' });
});

test.each(['\r', '\u2028', '\u2029'])("%j in a cgroup's name starts no line", (character) => {
  const below = `/a${character}4:memory:/kubepods/${OTHER}`;
  expect(placeIn(`0::/user.slice/user-1000.slice${below}\n`)).toBeNull();
  expect(placeIn(`0::/slurm/job_41${below}\n`)).toEqual({ type: 'slurm', jobKey: '41' });
});
