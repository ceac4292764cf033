import { Proc, workloadCgroupIn } from '@warpwatch/identity';
import type { Peer } from './addon';

/** Who shares one set of quotas: a uid in a pod, job, container or service, or else a bare uid. */
export type TenantId = number | `${number} in ${string}`;

export function tenantOf({ pid, uid }: Peer, procFolder?: string): TenantId {
  const workload = workloadCgroupIn(new Proc(procFolder).cgroups(pid));
  return workload === null ? uid : `${uid} in ${workload}`;
}
