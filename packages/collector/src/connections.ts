import { Rejection } from './incidents';
import type { Quota } from './quota';
import type { TenantId } from './tenant-id';

/** A dropped collector offers a new ring twice a second, and each keeps its place for 5 s. */
const MAX_PER_PROCESS = 32;
/** What the kernel gives for every peer outside our pid namespace, as in a sidecar. */
const UNSEEN_PID = 0;

interface Holder {
  readonly pid: number;
  readonly tenant: TenantId;
}

/** The places for rings, taps and newcomers. A process gets few of its tenant's. */
export class Connections {
  private readonly heldByPid = new Map<number, number>();

  constructor(private readonly quota: Quota) {}

  /** Gives the refusal if there is no place. */
  take({ pid, tenant }: Holder): Rejection | null {
    const held = this.heldByPid.get(pid) ?? 0;
    if (held === MAX_PER_PROCESS) {
      return new Rejection('too_many_connections', `it has ${held} connections already`);
    }
    if (!this.quota.take(tenant, 1)) {
      return new Rejection('too_many_connections', `uid ${tenant} has too many connections`);
    }
    if (pid !== UNSEEN_PID) this.heldByPid.set(pid, held + 1);
    return null;
  }

  give({ pid, tenant }: Holder): void {
    this.quota.give(tenant, 1);
    const held = this.heldByPid.get(pid) ?? 0;
    if (held > 1) this.heldByPid.set(pid, held - 1);
    else this.heldByPid.delete(pid);
  }
}
