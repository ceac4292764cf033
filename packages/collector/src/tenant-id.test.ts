import { mkdirSync, writeFileSync } from 'node:fs';
import { scratchPaths } from '@warpwatch/testing';
import { tenantOf } from './tenant-id';

const procFolder = scratchPaths(afterAll)('proc');
const POD = 'pod2c48913c-b29f-11e7-9350-020968147796';
const SLICE = `kubepods-burstable-${POD.replaceAll('-', '_')}`;
const ID = '9b'.repeat(32);
/** What a workload that may make cgroups could call its own. */
const BELOW = `/pod${'1'.repeat(32)}/job_7/${'2'.repeat(64)}/a.scope`;

function tenantIn(cgroups) {
  mkdirSync(`${procFolder}/7`, { recursive: true });
  writeFileSync(`${procFolder}/7/cgroup`, cgroups);
  return tenantOf({ pid: 7, uid: 0 }, procFolder);
}

test.each([
  [`/kubepods/burstable/${POD}`, `/${ID}`],
  [`/kubepods.slice/kubepods-burstable.slice/${SLICE}`, `.slice/crio-${ID}.scope`],
  [`/system.slice/containerd.service/${SLICE}`, `.slice:cri-containerd:${ID}`],
  [`/../../${POD}`, `/${ID}`],
  [`/../${ID}`, ''],
  [`/system.slice/docker-${ID}`, '.scope'],
  ['/system.slice/slurmstepd.scope/job_41', '/step_0/user/task_0'],
  ['/slurm/uid_0/job_41', '/step_0'],
  ['/user.slice/user-0.slice', '/user@0.service/app.slice/run-1.scope'],
  ['/system.slice/train.service', ''],
])('%s is one tenant, whatever lies below it', (workload, rest) => {
  expect(tenantIn(`0::${workload}${rest}\n`)).toBe(`0 in ${workload}`);
  expect(tenantIn(`0::${workload}${rest}${BELOW}\n`)).toBe(`0 in ${workload}`);
});

test('version 1 goes by the memory controller', () => {
  const cgroups = '9:name=systemd:/system.slice/slurmd.service\n4:memory:/slurm/job_3\n0::/\n';
  expect(tenantIn(cgroups)).toBe('0 in /slurm/job_3');
});

test('an unknown layout, or a process that cannot be seen, goes by its uid', () => {
  expect([tenantIn('0::/\n'), tenantIn('0::/mine/a\n')]).toEqual([0, 0]);
  expect(tenantOf({ pid: 0, uid: 5 })).toBe(5);
});
