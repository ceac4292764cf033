import type { TracedProcess } from '@warpwatch/records';

/** Who pays for a series. One process is one owner, under however many names it connects. */
export function ownerOf({ id, node, pid }: TracedProcess): string {
  return pid === null ? id : `${pid}@${node}`;
}

/** Shares a cap between owners. Each may hold half of what the others leave, so room remains. */
export class Shares {
  private readonly heldByOwner = new Map<string, number>();

  constructor(private free: number) {}

  take(owner: string): boolean {
    const held = this.heldByOwner.get(owner) ?? 0;
    if (held >= this.free) return false;
    this.heldByOwner.set(owner, held + 1);
    this.free--;
    return true;
  }

  give(owner: string, count = 1): void {
    const held = (this.heldByOwner.get(owner) ?? 0) - count;
    if (held === 0) this.heldByOwner.delete(owner);
    else this.heldByOwner.set(owner, held);
    this.free += count;
  }
}
