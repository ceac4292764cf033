import { createHash } from 'node:crypto';
import { claimedNumber, MAX_CLAIM_CHARS, selfDescribed, type Arrival } from '@warpwatch/identity';
import type { TracedProcess } from '@warpwatch/records';

export interface Origin {
  readonly node: string;
  /** From the kernel; 0 if it cannot say. */
  readonly peerPid: number;
  /** Without it, the process's own word is all that is known. */
  readonly arrival?: Arrival | undefined;
}

/** Who a process is. Its rank is its own claim, and so is its job unless its owner says otherwise. */
export function identifyProcess(
  { node, peerPid, arrival }: Origin,
  claims: ReadonlyMap<string, string>,
  sinceNs: bigint,
): TracedProcess {
  const claim = (key: string): string | undefined => claims.get(key)?.slice(0, MAX_CLAIM_CHARS);
  const pid = peerPid > 0 ? peerPid : claimedNumber(claims, 'pid');
  const executable = claim('executable') ?? 'unknown';
  const { job, rank, owner } = arrival?.holder(claims) ?? selfDescribed(claims, pid, node);
  const id = createHash('sha256')
    .update([node, pid, sinceNs].join('\0'))
    .digest('hex')
    .slice(0, 32);
  const traceparent = claim('TRACEPARENT') ?? null;
  const process = { id, pid, node, executable, job, rank, traceparent };
  return Object.keys(owner).length > 0 ? { ...process, owner } : process;
}
