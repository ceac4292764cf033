import type { Quota } from './quota';
import type { TenantId } from './tenant-id';

/** By then the ledger has published a GPU's last window, and its series have been exported. */
const LINGER_MS = 300_000;

interface Use {
  /** The first to name it. */
  readonly payer: TenantId;
  processes: number;
  releasedMs: number;
}

/** The GPU ids that the later stages keep something for. An id that is in use costs no more. */
export class GpuIds {
  private readonly uses = new Map<string, Use>();

  constructor(private readonly quota: Quota) {}

  /** False if the id is new, and the tenant has no room for it. */
  take(uuid: string, tenant: TenantId): boolean {
    let use = this.uses.get(uuid);
    if (!use) {
      if (this.quota.roomFor(tenant) < 1) this.forgetUnused();
      if (!this.quota.take(tenant, 1)) return false;
      this.uses.set(uuid, (use = { payer: tenant, processes: 0, releasedMs: 0 }));
    }
    use.processes++;
    return true;
  }

  release(uuid: string): void {
    const use = this.uses.get(uuid)!;
    use.processes--;
    use.releasedMs = performance.now();
  }

  private forgetUnused(): void {
    const beforeMs = performance.now() - LINGER_MS;
    for (const [uuid, { payer, processes, releasedMs }] of this.uses) {
      if (processes > 0 || releasedMs > beforeMs) continue;
      this.uses.delete(uuid);
      this.quota.give(payer, 1);
    }
  }
}
