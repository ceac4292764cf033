import { isDeepStrictEqual } from 'node:util';
import { type GpuWindow, WINDOW_SECONDS } from '../window';
import { Accounts } from './accounts';
import { combine, type Combined, heldUnknownNs } from './combine';
import { compareText } from './labels';
import type { FoldFactory, LogFold } from './log-fold';
import { fillSharePart, fillWindowPart, newPart } from './part';
import { MAX_AHEAD_SLOTS, SLOT_MS } from './periods';
import { Placer, type Seat } from './placer';
import { MAX_INCARNATIONS, WATCHES } from './presence';
import type { FoldCounts } from './reader';
import { flagsOf, readReports } from './reports';
import { IS_REPORT, IS_SHARE, SlotReader, SlotWriter } from './slots';
import { CheckpointReader, CheckpointWriter } from './store/checkpoint';
import { rowOf } from './store/names';

/** `overlap`: another agent's report of this time is counted, and can no longer be combined. */
type Refusal = 'duplicate' | 'overlap' | 'future';

/** Slots are stored in 32 bits. */
const MAX_SLOT = 2 ** 31 - 2;

const part = newPart();
const reader = new SlotReader();
const writer = new SlotWriter();

/** Sums one partition's valid windows, each once. It reads no clock: the same log gives the same bytes. */
export class FleetFold implements LogFold {
  readonly accounts: Accounts;
  private readonly placer: Placer;
  private skipped = new Map<string, number>([
    ['duplicate', 0],
    ['overlap', 0],
  ]);

  /** `maxRows` bounds each table. */
  constructor(private readonly maxRows = 500_000) {
    this.accounts = new Accounts(maxRows);
    this.placer = new Placer(this.accounts);
  }

  static restore(chunks: readonly Uint8Array[]): FleetFold {
    const input = new CheckpointReader(chunks);
    const fold = new FleetFold(input.value() as number);
    fold.skipped = new Map(input.value() as [string, number][]);
    fold.accounts.load(input);
    return fold;
  }

  get counts(): FoldCounts {
    const { clock, evicted } = this.accounts;
    return { counted: clock.tick, skipped: Object.fromEntries(this.skipped), evictedRows: evicted };
  }

  add(window: GpuWindow, publishedMs: number): void {
    const refusal = this.admit(window, publishedMs);
    if (refusal) this.skip(refusal);
  }

  skip(reason: string, count = 1): void {
    this.skipped.set(reason, (this.skipped.get(reason) ?? 0) + count);
  }

  checkpoint(): Uint8Array[] {
    const out = new CheckpointWriter();
    out.value(this.maxRows);
    out.value([...this.skipped].sort(([a], [b]) => compareText(a, b)));
    this.accounts.save(out);
    return out.finish();
  }

  private admit(window: GpuWindow, publishedMs: number): Refusal | undefined {
    const { accounts } = this;
    const { presence, clock } = accounts;
    const slot = window.startSeconds / WINDOW_SECONDS;
    if (!(slot <= publishedMs / SLOT_MS + MAX_AHEAD_SLOTS && slot <= MAX_SLOT)) return 'future';
    if (publishedMs > clock.publishedMs) clock.publishedMs = publishedMs;
    const gpu = rowOf(accounts.gpus.open(window.gpuUuid));
    const incarnation = hash(window.incarnation);

    writer.start(slot);
    let seat: Seat | Refusal;
    if (presence.isCounted(gpu, slot)) {
      seat = this.recount(gpu, slot, window, incarnation);
      if (typeof seat === 'string') return seat;
    } else {
      clock.tick++;
      accounts.reach(slot);
      seat = this.placer.seatOf(gpu, window);
      this.enter(gpu, slot, seat, window, incarnation, 0);
    }
    accounts.slots.write(gpu, slot, writer);

    this.addKernels(gpu, seat, window);
    this.noteStuck(gpu, slot, window);
    const watch = WATCHES[window.watch ?? 'none'];
    const vouched = window.watch ? window.sequence : 0;
    presence.add(gpu, slot, { watch, vouched, refs: seat.refs, fraction: seat.fraction });
    presence.hear(gpu, slot, incarnation, publishedMs);
    return undefined;
  }

  /** Replaces what counts for a slot by its combination with one more report. */
  private recount(
    gpu: number,
    slot: number,
    window: GpuWindow,
    incarnation: number,
  ): Seat | Refusal {
    const { accounts } = this;
    if (!accounts.slots.read(gpu, slot, reader)) {
      return accounts.presence.hasCovered(gpu, slot, incarnation) ? 'duplicate' : 'overlap';
    }
    const reports = readReports(reader, (rank) => accounts.rankLabels(gpu, rank));
    if (reports.some((other) => other.incarnation === incarnation)) return 'duplicate';
    reader.rewind();
    reader.next();
    const labels = accounts.seats.names.get(reader.refs[0]) as Seat['labels'] | null;
    if (!labels || reports.length >= MAX_INCARNATIONS) return 'overlap';

    accounts.clock.tick++;
    const fraction = labels.slice?.fraction ?? 1;
    accounts.postWindow(reader.refs, slot, reader.part, fraction, -1);
    while (reader.nextCounted()) accounts.postShare(reader.refs, slot, reader.part, fraction, -1);

    // The first report names the node.
    const seat = this.placer.open(labels);
    reports.push({ incarnation, report: window });
    this.enter(gpu, slot, seat, combine(reports.map(({ report }) => report)), 0, 0);
    for (const one of reports) this.enter(gpu, slot, seat, one.report, one.incarnation, IS_REPORT);
    return seat;
  }

  /** Packs a window and its shares. Unless it is one report of several, it also posts them. */
  private enter(
    gpu: number,
    slot: number,
    seat: Seat,
    window: Combined,
    incarnation: number,
    flags: number,
  ): void {
    const { accounts } = this;
    fillWindowPart(part, window);
    writer.entry(flags | flagsOf(window), seat.refs, part, incarnation);
    if (flags === 0) accounts.postWindow(seat.refs, slot, part, seat.fraction, 1);

    const unknownNs = window.stateNs.unknown > 0 ? heldUnknownNs(window) : null;
    for (let i = 0; i < window.shares.length; i++) {
      const share = window.shares[i]!;
      const refs = this.placer.rowsOf(gpu, seat, share, i);
      fillSharePart(part, share, unknownNs?.[i] ?? 0, window);
      writer.entry(flags | IS_SHARE | flagsOf(share), refs, part);
      if (flags !== 0) continue;
      accounts.postShare(refs, slot, part, seat.fraction, 1);
      accounts.noteRank(refs[0], gpu, slot, part);
    }
  }

  private addKernels(gpu: number, seat: Seat, { shares }: GpuWindow): void {
    for (let i = 0; i < shares.length; i++) {
      const { kernelTimes } = shares[i]!;
      if (!kernelTimes) continue;
      const job = rowOf(this.placer.rowsOf(gpu, seat, shares[i]!, i)[1]);
      for (const kernel of kernelTimes) {
        this.accounts.kernels.add(seat.labels.cluster, job, kernel, seat.fraction);
      }
    }
  }

  private noteStuck(gpu: number, slot: number, window: GpuWindow): void {
    const { stuck, presence } = this.accounts;
    const before = stuck.get(gpu);
    const end = presence.endSlot(gpu);
    if ((!before && !window.stuck) || slot < end - 1) return;
    const streams = [...(slot < end ? (before ?? []) : []), ...(window.stuck ?? [])];
    if (!isDeepStrictEqual(streams, before)) stuck.set(gpu, streams.length > 0 ? streams : null);
  }
}

export const fleetFolds: FoldFactory<FleetFold> = {
  create: () => new FleetFold(),
  restore: (chunks) => FleetFold.restore(chunks),
};

/** FNV-1a. It only has to tell apart the few agents of one GPU. */
function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  return value >>> 0;
}
