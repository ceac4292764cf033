import { earlier, later, type Batch, type DeviceReading, type Gpu } from '@warpwatch/records';
import { Attribution, type Condition, type Edge } from './attribution';
import { DeviceLog } from './device-log';
import { hull, NEVER_NS, overlap, SECOND_NS, type Interval } from './instants';
import type { ProcessClock } from './process-clock';
import { CONTINUED, ROW_LENGTH } from './row-layout';
import { sortedRows } from './rows';
import type { StuckStream } from './stuck';
import { Sweep } from './sweep';
import type { Tally } from './tally';
import { OBJECT_ROWS, Tenant, type Reading } from './tenant';

/** How long time that is settled early, to save memory, waits for the GPU's readings. */
const READING_WAIT_NS = 4n * SECOND_NS;

/** The earliest holder's samples count first. */
function bySeniority(a: Tenant, b: Tenant): number {
  return Number(a.holdNs - b.holdNs) || (a.clock.process.id < b.clock.process.id ? -1 : 1);
}

/**
 * What is known of one GPU from `settledNs` on. Settling turns the oldest part into totals and
 * forgets it. The ledger's windows and a report's totals are both made this way.
 */
export class Timeline {
  settledNs = 0n;
  model: string | null = null;
  smCount: number | null = null;
  /** Operations that wait, and operations that have been tallied. */
  queued = 0;
  folded = 0;
  /** Roughly the memory in use, in rows. */
  backlog = 0;
  readonly device = new DeviceLog();
  private readonly tenants = new Map<ProcessClock, Tenant>();
  private closedNs = NEVER_NS;
  /** For how long up to `settledNs` the records show that nothing ran. */
  private quietNs = -Infinity;

  /** The operations that started before this have all been delivered, with samples and readings. */
  get completeNs(): bigint {
    let atNs = this.device.completeNs;
    for (const tenant of this.tenants.values()) {
      if (!tenant.clock.exited) atNs = earlier(atNs, tenant.completeNs);
    }
    return atNs;
  }

  /** The latest instant that any tenant, or the driver, has reported. */
  get heardNs(): bigint {
    let atNs = later(this.settledNs, this.device.readToNs);
    for (const clock of this.tenants.keys()) atNs = later(atNs, clock.reportedNs);
    return atNs;
  }

  /** The first unsettled instant at which the GPU is held or watched, or `NEVER_NS`. */
  get nextNs(): bigint {
    let atNs = this.device.nextNs(this.settledNs);
    for (const tenant of this.tenants.values()) {
      const holdNs = later(tenant.holdNs, this.settledNs);
      if (holdNs < this.releaseNs(tenant)) atNs = earlier(atNs, holdNs);
      for (const { baseNs, rows, next } of tenant.runs.all) {
        atNs = earlier(atNs, baseNs + BigInt(rows[next]!));
      }
    }
    return atNs;
  }

  /** Settling up to here frees a good part of the backlog. */
  get middleNs(): bigint {
    const middles = [...this.tenants.values()]
      .flatMap(({ runs }) => runs.all)
      .map(({ baseNs, rows, next }) => {
        const middle = Math.floor((next + rows.length) / 2 / ROW_LENGTH) * ROW_LENGTH;
        return baseNs + BigInt(rows[middle]!) + 1n;
      })
      .sort((a, b) => Number(a - b));
    return middles[middles.length >> 1] ?? this.heardNs;
  }

  /** From the first to the last unsettled stall, or sample that shows work during a gap. */
  get untimedWork(): Interval | null {
    const { heardNs } = this;
    let extent: Interval | null = null;
    for (const tenant of this.tenants.values()) {
      const heard = { atNs: tenant.holdNs, endNs: earlier(this.releaseNs(tenant), heardNs) };
      const isBusyInGap = (sample: Reading): boolean =>
        sample.busyPercent > 0 && tenant.gaps.some((gap) => overlap(gap, sample));
      const ends = [tenant.samples.find(isBusyInGap), tenant.samples.findLast(isBusyInGap)];
      for (const work of [...ends, ...tenant.stalls]) {
        const part = work && overlap(work, heard);
        if (part) extent = hull(extent, part);
      }
    }
    return extent;
  }

  /** The streams that are stuck at `settledNs`. */
  get stuck(): StuckStream[] {
    return [...this.tenants.values()].flatMap((tenant) => tenant.stuckAt(this.settledNs));
  }

  /** How far to settle early, given that the records up to `atNs` have come. It cuts no figure in two. */
  earlyEdgeNs(atNs: bigint): bigint {
    const { device } = this;
    const readNs = later(earlier(atNs, device.completeNs), atNs - READING_WAIT_NS);
    // Under samples, a reading says only who was there, so it can be cut as far as they reach.
    let edgeNs = later(device.edgeNs(readNs), earlier(readNs, this.settledNs));
    for (let part; edgeNs < readNs && (part = this.sampleAt(edgeNs));) {
      edgeNs = earlier(part.endNs, readNs);
    }
    return this.sampleEdgeNs(edgeNs);
  }

  observe(reading: DeviceReading): void {
    this.model ??= reading.gpu.model;
    this.device.add(reading, this.settledNs);
  }

  hold(clock: ProcessClock, gpu: Gpu, atNs: bigint): void {
    const tenant = this.tenant(clock, gpu);
    tenant.holdNs = earlier(tenant.holdNs, atNs);
  }

  /** Gives a tenant a run, gap, sample or stall. */
  amend(clock: ProcessClock, change: (tenant: Tenant) => void): void {
    const tenant = this.tenants.get(clock);
    if (!tenant) return;
    const { objects } = tenant;
    change(tenant);
    this.backlog += (tenant.objects - objects) * OBJECT_ROWS;
  }

  /** Queues a batch that is not empty. Whatever lies before `settledNs` goes to `onLate` instead. */
  addBatch(clock: ProcessClock, batch: Batch, onLate: (part: Interval) => void): void {
    const { baseNs } = batch;
    const rows = sortedRows(batch);
    const settledNs = Number(this.settledNs - baseNs);
    let next = 0;
    while (next < rows.length && rows[next]! < settledNs) next += ROW_LENGTH;
    this.queued += (rows.length - next) / ROW_LENGTH;

    for (let at = next - ROW_LENGTH; at >= 0; at -= ROW_LENGTH) {
      const endNs = rows[at + 1]!;
      const atNs = baseNs + BigInt(rows[at]!);
      onLate({ atNs, endNs: baseNs + BigInt(Math.min(endNs, settledNs)) });
      if (endNs <= settledNs) continue;
      next -= ROW_LENGTH;
      rows.set([settledNs, endNs, rows[at + 2]! | CONTINUED], next);
    }
    if (next === rows.length) return;
    this.tenant(clock, batch.gpu);
    this.amend(clock, ({ runs }) => runs.add(baseNs, rows.subarray(next)));
    this.backlog += (rows.length - next) / ROW_LENGTH;
  }

  /** No more events will come, so living tenants hold the GPU only as far as anything was heard. */
  close(nowNs = 0n): void {
    this.closedNs = this.heardNs;
    this.device.close(later(this.closedNs, nowNs), this.settledNs);
  }

  /** Adds the time from `settledNs` up to `toNs` to the tally. */
  settle(toNs: bigint, tally: Tally): void {
    if (toNs <= this.settledNs) return;
    const fromNs = this.nextNs;
    if (fromNs > this.settledNs) this.quietNs = -Infinity;
    if (fromNs < toNs) this.sweep({ atNs: fromNs, endNs: toNs }, tally);
    this.settledNs = toNs;

    this.backlog = 0;
    for (const [clock, tenant] of this.tenants) {
      tenant.forget(toNs);
      if (clock.exitNs <= toNs && tenant.runs.all.length === 0) this.tenants.delete(clock);
      else this.backlog += tenant.backlog;
    }
  }

  /** The part of the sample that counts at `atNs`. */
  private sampleAt(atNs: bigint): Interval | null {
    for (const tenant of [...this.tenants.values()].sort(bySeniority)) {
      const sample = tenant.samples.find(({ endNs }) => endNs > atNs);
      const part = sample && overlap(sample, this.held(tenant));
      if (part && part.atNs <= atNs && atNs < part.endNs) return part;
    }
    return null;
  }

  private sampleEdgeNs(atNs: bigint): bigint {
    const startNs = this.sampleAt(atNs)?.atNs ?? atNs;
    return startNs === atNs ? atNs : this.sampleEdgeNs(startNs);
  }

  private tenant(clock: ProcessClock, gpu: Gpu): Tenant {
    let tenant = this.tenants.get(clock);
    if (!tenant) {
      tenant = new Tenant(clock);
      this.tenants.set(clock, tenant);
      this.backlog += OBJECT_ROWS;
      this.model ??= gpu.model;
      if (gpu.smCount) this.smCount ??= gpu.smCount;
    }
    return tenant;
  }

  private releaseNs({ clock }: Tenant): bigint {
    return clock.exited ? clock.exitNs : this.closedNs;
  }

  private held(tenant: Tenant): Interval {
    return { atNs: tenant.holdNs, endNs: this.releaseNs(tenant) };
  }

  private sweep(span: Interval, tally: Tally): void {
    const tenants = [...this.tenants.values()].sort(bySeniority);
    for (const tenant of tenants) tenant.learnOwner(this.device.readings);
    const parties = tenants.map(({ clock: { process }, payee, runs, mix }) => {
      return { process, share: tally.shareOf(payee), runs: runs.all, mix };
    });
    const smCount = this.smCount ?? 0;
    const sweep = new Sweep(parties, span.atNs, smCount, tally);
    const lengthNs = Number(span.endNs - span.atNs);
    sweep.quietSinceNs = -this.quietNs;
    new Attribution(sweep, parties, tally, smCount).run(this.edges(tenants, span), lengthNs);

    sweep.close().forEach((unfinished, party) => {
      const { runs } = tenants[party]!;
      runs.dropSwept();
      if (unfinished.length === 0) return;
      runs.all.push({ baseNs: span.endNs, rows: Float64Array.from(unfinished), next: 0 });
    });
    this.quietNs = lengthNs - sweep.quietSinceNs;
    this.queued -= sweep.started;
    this.folded += sweep.started;
  }

  private edges(tenants: readonly Tenant[], span: Interval): Edge[] {
    const edges: Edge[] = [];
    tenants.forEach((tenant, party) => {
      const add = (condition: Condition, interval: Interval, limits: Interval): void => {
        const limited = overlap(interval, limits);
        const part = limited && overlap(limited, span);
        if (!part) return;
        edges.push(
          { atNs: Number(part.atNs - span.atNs), party, condition, opens: true },
          { atNs: Number(part.endNs - span.atNs), party, condition, opens: false },
        );
      };
      const held = this.held(tenant);
      const alive = { atNs: 0n, endNs: tenant.clock.exitNs };
      add('hold', held, held);
      add('lost', { atNs: tenant.clock.pendingFromNs, endNs: NEVER_NS }, alive);
      for (const gap of tenant.gaps) add(gap.kind, gap, alive);
      for (const stall of tenant.stalls) add('stall', stall, held);
      for (const sample of tenant.samples) add(sample, sample, held);
    });
    for (const logged of this.device.readings) {
      const part = overlap(logged, span);
      if (!part) continue;
      for (const tenant of tenants) {
        if (overlap(this.held(tenant), logged)) logged.tracedPids.add(tenant.clock.process.pid);
      }
      edges.push(
        { atNs: Number(part.atNs - span.atNs), logged, opens: true },
        { atNs: Number(part.endNs - span.atNs), logged, opens: false },
      );
    }
    return edges.sort((a, b) => a.atNs - b.atNs);
  }
}
