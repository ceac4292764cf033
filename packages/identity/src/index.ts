export { containerCgroupIn, workloadCgroupIn } from './cgroup';
export { IDENTITY_SOURCES } from './failures';
export { startIdentities } from './identities';
export type { Arrival, IdentitySettings, NodeIdentities } from './identities';
export { claimedNumber, isOfJob, MAX_CLAIM_CHARS, selfDescribed } from './launchers';
export { Proc } from './proc';
