import type { TenantId } from './tenant-id';

/** How much an owner may hold of what its tenant's other owners leave. */
const OWNER_FRACTION = 3 / 4;

/** Shares a total between tenants. Each may hold half of what the others leave, so room remains. */
export class Quota {
  private readonly heldByTenant = new Map<TenantId, number>();
  private held = 0;

  constructor(private readonly total: number) {}

  /** How much more the tenant may take. */
  roomFor(tenant: TenantId): number {
    const own = this.heldByTenant.get(tenant) ?? 0;
    return (this.total - (this.held - own)) / 2 - own;
  }

  take(tenant: TenantId, amount: number): boolean {
    if (amount > this.roomFor(tenant)) return false;
    this.change(tenant, amount);
    return true;
  }

  give(tenant: TenantId, amount: number): void {
    this.change(tenant, -amount);
  }

  private change(tenant: TenantId, amount: number): void {
    const own = (this.heldByTenant.get(tenant) ?? 0) + amount;
    this.held += amount;
    if (own === 0) this.heldByTenant.delete(tenant);
    else this.heldByTenant.set(tenant, own);
  }
}

/** One owner's part of its tenant's quota. It is never all of it, so room remains for a sibling. */
export class Allowance {
  private held = 0;

  constructor(
    private readonly quota: Quota,
    private readonly tenant: TenantId,
  ) {}

  canHold(amount: number): boolean {
    const { held } = this;
    return amount <= held || amount <= (this.quota.roomFor(this.tenant) + held) * OWNER_FRACTION;
  }

  /** False, with no change, if there is no room to grow. */
  resize(amount: number): boolean {
    if (!this.canHold(amount)) return false;
    this.quota.give(this.tenant, this.held - amount);
    this.held = amount;
    return true;
  }
}
