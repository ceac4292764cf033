import { earlier, later, PAUSES, type Sample, type Stall } from '@warpwatch/records';
import type { LoggedReading } from './device-log';
import { hull, NEVER_NS, SECOND_NS, type Interval } from './instants';
import { Mix } from './mix';
import type { ProcessClock } from './process-clock';
import { ROW_LENGTH } from './row-layout';
import { Runs } from './runs';
import type { Payee } from './share-key';
import { stuckStream, type StuckStream } from './stuck';

/** What a run, gap, sample, stall or tenant costs in memory, counted in rows. */
export const OBJECT_ROWS = 32;

/** Past this, the newest gap grows to cover the next one. */
const MAX_GAPS = 8192;
const MAX_SAMPLES = 65_536;
const MAX_STALLS = 1024;

/** How far progress may run ahead of the samples before they are taken to have stopped. */
const SAMPLE_WAIT_NS = SECOND_NS;

/** `off` is a pause with no bursts to go by. */
export type GapKind = 'sampled' | 'off' | 'lost';

export interface KindedGap extends Interval {
  readonly kind: GapKind;
}

export type Reading = Pick<Sample, 'atNs' | 'endNs' | 'busyPercent' | 'processCount'>;

interface StalledStream {
  readonly streamId: number;
  readonly atNs: bigint;
  endNs: bigint;
  stuck: StuckStream | null;
}

/** Whether a gap's reason says that tracing was off on purpose. */
export function isPause(reason: string): boolean {
  return PAUSES.some((pause) => pause === reason);
}

export function gapKind(reason: string): GapKind {
  if (reason === 'sampled') return 'sampled';
  return isPause(reason) ? 'off' : 'lost';
}

/** What one process has said of one GPU's unsettled time. */
export class Tenant {
  holdNs = NEVER_NS;
  readonly runs = new Runs();
  gaps: KindedGap[] = [];
  /** In order, and disjoint. */
  samples: Reading[] = [];
  stalls: StalledStream[] = [];
  readonly mix = new Mix();
  /** Whose share its time goes to. */
  payee: Payee;
  private sampledToNs = 0n;

  constructor(readonly clock: ProcessClock) {
    this.payee = clock.process;
  }

  /** A sample comes only at its end, so progress can be ahead of it. */
  get completeNs(): bigint {
    const { reportedNs } = this.clock;
    if (this.sampledToNs === 0n) return reportedNs;
    return later(earlier(reportedNs, this.sampledToNs), reportedNs - SAMPLE_WAIT_NS);
  }

  get objects(): number {
    return 1 + this.runs.all.length + this.gaps.length + this.samples.length + this.stalls.length;
  }

  get backlog(): number {
    return this.objects * OBJECT_ROWS + this.runs.cells / ROW_LENGTH;
  }

  addGap(gap: KindedGap): void {
    const { gaps } = this;
    const last = gaps.at(-1);
    const continues = last?.kind === gap.kind && last.endNs === gap.atNs;
    if (!last || (!continues && gaps.length < MAX_GAPS)) {
      gaps.push(gap);
      return;
    }
    gaps[gaps.length - 1] = { ...hull(last, gap), kind: continues ? gap.kind : 'lost' };
  }

  addSample({ atNs, endNs, busyPercent, processCount }: Sample): void {
    const fromNs = later(atNs, this.sampledToNs);
    const believed = this.clock.believable(atNs) === atNs && this.clock.believable(endNs) === endNs;
    const valid = believed && fromNs < endNs && busyPercent >= 0 && busyPercent <= 100;
    if (!valid || this.samples.length >= MAX_SAMPLES) return;
    this.samples.push({ atNs: fromNs, endNs, busyPercent, processCount });
    this.sampledToNs = endNs;
  }

  /** A process that attached while its scheduler was silent must not go unbilled for life. */
  learnOwner(readings: readonly LoggedReading[]): void {
    if (this.payee.owner?.isJobVerified) return;
    const { process, exitNs } = this.clock;
    for (const { endNs, reading } of readings) {
      if (endNs <= this.holdNs || endNs > exitNs) continue;
      const holder = reading.processes?.find(({ pid }) => pid === process.pid)?.holder;
      if (holder?.owner.isJobVerified) this.payee = { ...holder, rank: process.rank };
    }
  }

  /** A stream that is stalled already keeps its start. */
  stall(event: Stall): void {
    const { streamId } = event;
    const stuck = event.isStuck ? stuckStream(event) : null;
    const open = this.openStall(streamId);
    if (open) {
      open.stuck = stuck ?? open.stuck;
    } else if (this.stalls.length < MAX_STALLS) {
      // Earlier time may be in a published window, and a report must agree with that.
      const atNs = later(this.clock.believable(event.atNs), this.clock.reportedNs);
      this.stalls.push({ streamId, atNs, endNs: NEVER_NS, stuck });
    }
  }

  resume(streamId: number, atNs: bigint): void {
    const open = this.openStall(streamId);
    if (open) open.endNs = this.clock.believable(atNs);
  }

  stuckAt(atNs: bigint): StuckStream[] {
    if (this.clock.exitNs <= atNs) return [];
    const { job } = this.payee;
    return this.stalls.flatMap((s) =>
      s.stuck && s.atNs < atNs && atNs < s.endNs ? { ...s.stuck, job } : [],
    );
  }

  forget(toNs: bigint): void {
    const lasts = ({ endNs }: Interval): boolean => endNs > toNs;
    this.gaps = this.gaps.filter(lasts);
    this.samples = this.samples.filter(lasts);
    this.stalls = this.stalls.filter(lasts);
  }

  private openStall(streamId: number): StalledStream | undefined {
    return this.stalls.find((stall) => stall.streamId === streamId && stall.endNs === NEVER_NS);
  }
}
