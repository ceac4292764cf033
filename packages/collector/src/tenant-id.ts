import { readFileSync } from 'node:fs';
import type { Peer } from './addon';

/** Who shares one set of quotas: a uid in a pod, job, container or service, or else a bare uid. */
export type TenantId = number | `${number} in ${string}`;

/** The cgroups that are made for a workload. What lies below one may be the workload's own doing. */
const WORKLOAD_CGROUPS = [
  /pod[\da-f]{8}(?:[-_]?[\da-f]{4}){3}[-_]?[\da-f]{12}/,
  /(?<=\/)job_\d+/,
  /slurmstepd\.scope\/[^/]+/,
  /(?<=\/)user-\d+\.slice/,
  /[\da-f]{64}/,
  // These two hold others' jobs and pods.
  /(?<!slurmstepd)\.scope|(?<!containerd)\.service/,
];
const OUTERMOST = new RegExp(`^.*?(?:${WORKLOAD_CGROUPS.map(({ source }) => source).join('|')})`);

function readCgroups(procFolder: string, pid: number): string {
  try {
    return readFileSync(`${procFolder}/${pid}/cgroup`, 'latin1');
  } catch {
    // It has gone, or we cannot see it.
    return '';
  }
}

export function tenantOf({ pid, uid }: Peer, procFolder = '/proc'): TenantId {
  const cgroups = readCgroups(procFolder, pid);
  // Version 1 has a tree for each controller, and every scheduler uses the one for memory.
  const line = /^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)/m.exec(cgroups) ?? /^0::(.*)/m.exec(cgroups);
  const workload = OUTERMOST.exec(line?.[1] ?? '')?.[0];
  return workload === undefined ? uid : `${uid} in ${workload}`;
}
