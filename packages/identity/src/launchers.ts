// What a process's variables say of its job. They are its own word.
import type { Holder } from '@warpwatch/records';

export type Claims = ReadonlyMap<string, string>;

export const MAX_CLAIM_CHARS = 256;
const JOB_PREFIXES = {
  WARPWATCH_JOB: '',
  SLURM_JOB_ID: 'slurm-',
  TORCHELASTIC_RUN_ID: 'torchrun-',
  RAY_JOB_ID: 'ray-',
};
// An inner launcher's rank comes before an outer one's.
const RANK_VARIABLES = ['RANK', 'OMPI_COMM_WORLD_RANK', 'PMI_RANK', 'SLURM_PROCID'];

/** Copies, since a slice would keep a whole environment, and its secrets, in memory. */
export function launcherClaims(all: Claims): Claims {
  const kept = new Map<string, string>();
  for (const name of [...Object.keys(JOB_PREFIXES), ...RANK_VARIABLES]) {
    const value = all.get(name)?.slice(0, MAX_CLAIM_CHARS);
    if (value) kept.set(name, Buffer.from(value).toString());
  }
  return kept;
}

export function claimedJob(claims: Claims): string | undefined {
  for (const [variable, prefix] of Object.entries(JOB_PREFIXES)) {
    const value = claims.get(variable)?.slice(0, MAX_CLAIM_CHARS);
    // torchrun's id is "none" unless the user gives one.
    if (value && !(prefix && value === 'none')) return prefix + value;
  }
  return undefined;
}

export function claimedNumber(claims: Claims, key: string): number | null {
  const text = claims.get(key) ?? '';
  return /^\d{1,9}$/.test(text) ? Number(text) : null;
}

export function claimedRank(claims: Claims): number | null {
  return RANK_VARIABLES.map((key) => claimedNumber(claims, key)).find((n) => n !== null) ?? null;
}

/** The job of a process that has no better name, and of those that it launches. */
export function jobNamedAfter(executable: string, pid: number, node: string): string {
  return `${executable.slice(0, MAX_CLAIM_CHARS)}-${pid}@${node}`;
}

/** The job and rank of a process that `/proc` does not show. */
export function selfDescribed(claims: Claims, pid: number | null, node: string): Holder {
  const loneJob = jobNamedAfter(claims.get('executable') ?? 'unknown', pid ?? 0, node);
  return { job: claimedJob(claims) ?? loneJob, rank: claimedRank(claims), owner: {} };
}

/** Whether `selfDescribed` can give the process that job, on some node. */
export function isOfJob(claims: Claims, pid: number, job: string): boolean {
  const claimed = claimedJob(claims);
  return claimed === undefined ? job.includes(jobNamedAfter('', pid, '')) : claimed === job;
}
