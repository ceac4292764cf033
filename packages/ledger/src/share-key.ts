import type { Owner } from '@warpwatch/records';

/** Whoever a share can be for: a traced process, a holder, or a share itself. */
export interface Payee {
  readonly job: string;
  readonly rank: number | null;
  readonly owner?: Owner | undefined;
}

function sortedEntries(fields: object): unknown[] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => [
      key,
      typeof value === 'object' ? sortedEntries(value as object) : (value as unknown),
    ]);
}

/** Equal for those who form one share. */
export function shareKey({ job, rank, owner }: Payee): string {
  return JSON.stringify([job, rank, sortedEntries(owner ?? {})]);
}
