// What all tenants together may cost the agent. docs/security.md explains each limit.
import { readFileSync } from 'node:fs';
import { Connections } from './connections';
import { MAX_DEVICES } from './devices';
import { GpuIds } from './gpu-ids';
import { Rejection, type Incident } from './incidents';
import { Allowance, Quota } from './quota';
import type { TenantId } from './tenant-id';

const LIMITS = {
  connections: 1024,
  nameBytes: 128 << 20,
  backlogBytes: 256 << 20,
  /** Apart from the backlog, or rows that wait for their GPU could cost a process its ring. */
  waitingBytes: 256 << 20,
  tapBytes: 192 << 20,
  gpus: 1024,
};
export type Limits = typeof LIMITS;

/** For exports, Kafka and scrapes. */
const OWN_DESCRIPTORS = 128;

function affordableConnections(): number {
  const limit = /^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1];
  // A socket and a ring.
  return Math.max(2, Math.floor((Number(limit ?? Infinity) - OWN_DESCRIPTORS) / 2));
}

/** What one process may hold, out of its tenant's quotas. */
export interface Account {
  readonly nameBytes: Allowance;
  /** Copied from its ring, and not decoded yet. */
  readonly unreadBytes: Allowance;
  /** Work that waits for its GPU's description. */
  readonly waitingBytes: Allowance;
  /** Throws if it or its tenant has made up too many. */
  admitGpu(uuid: string): void;
  /** Counts each reason once. */
  report(reason: Incident): void;
  close(): void;
}

/** The quotas of one server, and the count of what it refused. */
export class Tenancy {
  readonly incidents = new Map<Incident, number>();
  readonly connections: Connections;
  readonly quotas: Readonly<Record<Exclude<keyof Limits, 'connections'>, Quota>>;
  private readonly gpuIds: GpuIds;

  constructor(overrides: Partial<Limits> = {}) {
    const limits = { ...LIMITS, ...overrides };
    const places = Math.min(limits.connections, affordableConnections());
    this.connections = new Connections(new Quota(places));
    this.quotas = {
      nameBytes: new Quota(limits.nameBytes),
      backlogBytes: new Quota(limits.backlogBytes),
      waitingBytes: new Quota(limits.waitingBytes),
      tapBytes: new Quota(limits.tapBytes),
      gpus: new Quota(limits.gpus),
    };
    this.gpuIds = new GpuIds(this.quotas.gpus);
  }

  count(reason: Incident): void {
    this.incidents.set(reason, (this.incidents.get(reason) ?? 0) + 1);
  }

  open(tenant: TenantId): Account {
    const { quotas, gpuIds } = this;
    const gpuUuids = new Set<string>();
    const reported = new Set<Incident>();
    const allowances = {
      nameBytes: new Allowance(quotas.nameBytes, tenant),
      unreadBytes: new Allowance(quotas.backlogBytes, tenant),
      waitingBytes: new Allowance(quotas.waitingBytes, tenant),
    };
    return {
      ...allowances,
      admitGpu(uuid) {
        if (gpuUuids.has(uuid)) return;
        if (gpuUuids.size === MAX_DEVICES || !gpuIds.take(uuid, tenant)) {
          throw new Rejection('too_many_gpus', `uid ${tenant} has named too many GPUs`);
        }
        gpuUuids.add(uuid);
      },
      report: (reason) => {
        if (!reported.has(reason)) this.count(reason);
        reported.add(reason);
      },
      close() {
        for (const allowance of Object.values(allowances)) allowance.resize(0);
        for (const uuid of gpuUuids) gpuIds.release(uuid);
        gpuUuids.clear();
      },
    };
  }
}
