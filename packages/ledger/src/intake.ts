import {
  earlier,
  isBatch,
  type Batch,
  type DeviceReading,
  type Gpu,
  type RecordEvent,
  type RecordSink,
  type TracedProcess,
} from '@warpwatch/records';
import { NEVER_NS, SECOND_NS, type Interval } from './instants';
import { ProcessClock } from './process-clock';
import { gapKind, type KindedGap, type Tenant } from './tenant';
import type { Timeline } from './timeline';

/** How long a new process may take to attach. Nothing younger than this is settled early. */
export const ATTACH_GRACE_NS = SECOND_NS;

export const MAX_GPUS = 4096;

/** How many GPUs of one node may have a full backlog at once. */
const FULL_BACKLOGS = 8;

/** How many of its latest gaps a process brings to a GPU that it starts to hold. */
const RECENT_GAPS = 64;

/** In rows of 24 bytes, for each GPU. */
export interface BacklogLimits {
  /** Past this, the time that every process has reported is settled. */
  readonly compactAt: number;
  /** Past this, time is settled without waiting for a process that has fallen behind. */
  readonly max: number;
}

export const BACKLOG_LIMITS: BacklogLimits = { compactAt: 2 ** 17, max: 2 ** 22 };

/** Turns one GPU's timeline into figures. */
export interface GpuAccount {
  readonly timeline: Timeline;
  /** Sees each process that takes the GPU. */
  noteHolder?(process: TracedProcess): void;
  /** Sees each batch's valid rows. */
  noteBatch?(batch: Batch): void;
  /** Part of an operation came after its time had been settled. */
  noteLate(part: Interval): void;
  settle(toNs: bigint): void;
}

/** `recordsIn` is the sum of the others. */
export interface LedgerStats {
  readonly recordsIn: number;
  readonly folded: number;
  readonly late: number;
  readonly invalid: number;
  readonly queued: number;
}

interface Member<Account> {
  readonly clock: ProcessClock;
  readonly accounts: Set<Account>;
  readonly recentGaps: KindedGap[];
  /** Records were refused since its last progress. */
  lostRecords: boolean;
}

export function gpuIdOf(process: TracedProcess, gpu: Gpu): string {
  return gpu.uuid ?? `${process.node}/gpu${gpu.device}`;
}

/** Checks events, and routes them to an account for each GPU. */
export class Intake<Account extends GpuAccount> implements RecordSink {
  readonly accounts = new Map<string, Account>();
  /** The present, if the events are live. Progress cannot settle time that lies ahead of it. */
  nowNs = NEVER_NS;
  private readonly members = new WeakMap<TracedProcess, Member<Account>>();
  private readonly living = new Set<Member<Account>>();
  /** Of `folded`, only what forgotten accounts had. */
  private readonly counts = { recordsIn: 0, late: 0, invalid: 0, folded: 0 };

  constructor(
    private readonly openAccount: (gpuId: string, gpu: Gpu) => Account,
    private readonly limits: BacklogLimits = BACKLOG_LIMITS,
  ) {}

  get stats(): LedgerStats {
    const stats = { ...this.counts, queued: 0 };
    for (const { timeline } of this.accounts.values()) {
      stats.folded += timeline.folded;
      stats.queued += timeline.queued;
    }
    return stats;
  }

  get livingProcesses(): TracedProcess[] {
    return [...this.living].map(({ clock }) => clock.process);
  }

  /** How far the processes that hold no GPU yet have reported. They could take any GPU after it. */
  get newcomersNs(): bigint {
    return slowestNs([...this.living].filter(({ accounts }) => accounts.size === 0));
  }

  push(event: RecordEvent): void {
    if (event.type === 'detail' || event.type === 'notice') return;
    const member = this.member(event);
    switch (event.type) {
      case 'hold':
        this.join(member, event.gpu, member.clock.believable(event.atNs));
        break;
      case 'kernel':
      case 'memcpy':
      case 'memset':
        this.addBatch(member, event);
        break;
      case 'gap':
        this.addGap(member, { atNs: event.atNs, endNs: event.endNs, kind: gapKind(event.reason) });
        break;
      case 'sample':
        this.amend(member, event.gpu, (tenant) => tenant.addSample(event));
        break;
      case 'stall':
        this.amend(member, event.gpu, (tenant) => tenant.stall(event));
        break;
      case 'resume':
        this.amend(member, event.gpu, (tenant) => tenant.resume(event.streamId, event.atNs));
        break;
      case 'progress':
      case 'exit':
        this.advance(member, event.atNs, event.type);
        break;
      case 'attach':
      case 'anchor':
        break;
    }
  }

  observe(reading: DeviceReading): void {
    this.accountOf(reading.gpu.uuid, reading.gpu)?.timeline.observe(reading);
  }

  /** Drops an account that no living process holds, and that has nothing queued. */
  forget(gpuId: string): void {
    this.counts.folded += this.accounts.get(gpuId)?.timeline.folded ?? 0;
    this.accounts.delete(gpuId);
  }

  /** Keeps all backlogs together near one limit, however many GPUs are claimed. The largest yield. */
  shed(): void {
    const accounts = [...this.accounts.values()];
    const { max } = this.limits;
    const total = (): number => accounts.reduce((sum, { timeline }) => sum + timeline.backlog, 0);
    for (let rows = max / 2; rows >= 1 && total() > FULL_BACKLOGS * max; rows /= 2) {
      for (const account of accounts) if (account.timeline.backlog > rows) this.settleHalf(account);
    }
  }

  private settleHalf(account: Account): void {
    account.settle(earlier(account.timeline.middleNs, this.nowNs));
  }

  private member(event: Exclude<RecordEvent, { type: 'detail' }>): Member<Account> {
    let member = this.members.get(event.process);
    if (!member) {
      const clock = new ProcessClock(event.process, isBatch(event) ? event.baseNs : event.atNs);
      member = { clock, accounts: new Set(), recentGaps: [], lostRecords: false };
      this.members.set(event.process, member);
      this.living.add(member);
    }
    return member;
  }

  /** Undefined if there is no room for another. */
  private accountOf(gpuId: string, gpu: Gpu): Account | undefined {
    const { accounts } = this;
    if (!accounts.has(gpuId) && accounts.size < MAX_GPUS) {
      accounts.set(gpuId, this.openAccount(gpuId, gpu));
    }
    return accounts.get(gpuId);
  }

  private join(member: Member<Account>, gpu: Gpu, holdNs: bigint): Account | undefined {
    const { clock } = member;
    const account = this.accountOf(gpuIdOf(clock.process, gpu), gpu);
    if (!account) return undefined;
    account.timeline.hold(clock, gpu, holdNs);
    if (!member.accounts.has(account)) {
      member.accounts.add(account);
      account.noteHolder?.(clock.process);
      account.timeline.amend(clock, (tenant) => {
        for (const gap of member.recentGaps) tenant.addGap(gap);
      });
    }
    return account;
  }

  private amend(member: Member<Account>, gpu: Gpu, change: (tenant: Tenant) => void): void {
    this.join(member, gpu, NEVER_NS)?.timeline.amend(member.clock, change);
  }

  private addBatch(member: Member<Account>, batch: Batch): void {
    const valid = member.clock.validRows(batch);
    const account = this.join(member, batch.gpu, NEVER_NS);
    const accepted = account !== undefined && valid.count > 0 && this.makeRoom(account);
    const refused = batch.count - (accepted ? valid.count : 0);
    this.counts.recordsIn += batch.count;
    this.counts.invalid += refused;
    if (refused > 0) member.lostRecords = true;
    if (!accepted) return;

    account.noteBatch?.(valid);
    account.timeline.addBatch(member.clock, valid, (part) => {
      this.counts.late++;
      account.noteLate(part);
    });
  }

  private makeRoom(account: Account): boolean {
    const { timeline } = account;
    if (timeline.backlog > this.limits.max) this.settleHalf(account);
    return timeline.backlog <= this.limits.max;
  }

  private addGap(member: Member<Account>, gap: KindedGap): void {
    if (member.recentGaps.push(gap) > RECENT_GAPS) member.recentGaps.shift();
    for (const { timeline } of member.accounts) {
      timeline.amend(member.clock, (tenant) => tenant.addGap(gap));
    }
  }

  private advance(member: Member<Account>, atNs: bigint, type: 'progress' | 'exit'): void {
    const { clock } = member;
    const fromNs = clock.pendingFromNs;
    clock[type](atNs);
    if (clock.exited) this.living.delete(member);
    if (member.lostRecords && clock.reportedNs > fromNs) {
      this.addGap(member, { atNs: fromNs, endNs: clock.reportedNs, kind: 'lost' });
      member.lostRecords = false;
    }
    for (const account of member.accounts) {
      if (account.timeline.backlog < this.limits.compactAt) continue;
      // Any living process counts, since one that holds another GPU may take this one too.
      const safeNs = earlier(slowestNs(this.living), earlier(clock.reportedNs, this.nowNs));
      account.settle(account.timeline.earlyEdgeNs(safeNs - ATTACH_GRACE_NS));
    }
  }
}

function slowestNs(members: Iterable<{ readonly clock: ProcessClock }>): bigint {
  let atNs = NEVER_NS;
  for (const { clock } of members) atNs = earlier(atNs, clock.reportedNs);
  return atNs;
}
