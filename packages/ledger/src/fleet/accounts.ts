import type { StuckStream } from '../stuck';
import { WINDOW_NS } from '../window';
import { Book } from './book';
import { Kernels } from './kernels';
import type { JobLabels, OwnerLabels, PoolLabels, RankLabels, SeatLabels } from './labels';
import { GPU_COLUMNS, HELD, HELD_UNKNOWN, IDLE, type Part, SHARE_COLUMNS, weigh } from './part';
import { EDGE_SLOTS, edgesUpTo } from './periods';
import { type Gap, Presence, silentRuns } from './presence';
import { type Refs, Slots } from './slots';
import type { CheckpointReader, CheckpointWriter, Stored } from './store/checkpoint';
import { Grid, WORDS } from './store/grid';
import { type LogClock, Names, type Ref, type Room, rowOf } from './store/names';
import { Texts } from './store/texts';

const HOUR_MS = 3_600_000;
const MAX_KERNEL_NAMES = 8192;
const IDLE_FRACTION = 0.99;

const RANK_GPU = 0;
const RANK_END = 1;
const RANK_IDLE_FROM = 2;

/** All the tables of one partition, and which of them a part is posted to. */
export class Accounts implements Stored {
  readonly clock: LogClock = { tick: 0, publishedMs: 0 };
  readonly gpus: Names<string>;
  readonly seats: Book<SeatLabels>;
  readonly pools: Book<PoolLabels>;
  readonly ranks: Book<RankLabels>;
  readonly jobs: Book<JobLabels>;
  readonly owners: Book<OwnerLabels>;
  readonly kernels: Kernels;

  // By the GPU's row.
  readonly slots = new Slots();
  readonly presence = new Presence((gap, sign) => this.postSilence(gap, sign));
  /** At the end of its latest window. */
  readonly stuck = new Texts<readonly StuckStream[]>();
  /** Forgotten ranks that its kept slots still name, in case a second report comes. */
  private readonly orphans = new Texts<[Ref, RankLabels][]>();

  private readonly rankTimes = new Grid(WORDS, RANK_IDLE_FROM + 1);
  latestEdge = -1;

  constructor(maxRows: number) {
    const { clock } = this;
    const room = (idleHours: number, rows: number, rowsPerGpu = 0): Room => ({
      maxRows,
      idleMs: idleHours * HOUR_MS,
      comfortableRows: () => Math.max(rows, rowsPerGpu * this.gpus.size),
    });
    this.gpus = new Names(clock, room(25, 10_000), (uuid) => uuid);
    this.gpus.onEvict = (ref) => this.clearGpu(rowOf(ref));
    this.seats = new Book(clock, room(25, 10_000), GPU_COLUMNS);
    this.pools = new Book(clock, room(Infinity, maxRows), GPU_COLUMNS);
    this.ranks = new Book(clock, room(1, 10_000, 1.5), SHARE_COLUMNS, (ref, labels) =>
      this.clearRank(ref, labels),
    );
    this.jobs = new Book(clock, room(1, 8000, 1), SHARE_COLUMNS, (ref) =>
      this.kernels.clearJob(rowOf(ref)),
    );
    this.owners = new Book(clock, room(25, 8000), SHARE_COLUMNS);
    this.kernels = new Kernels(clock, { ...room(Infinity, maxRows), maxRows: MAX_KERNEL_NAMES });
  }

  get evicted(): number {
    const books = [this.seats, this.pools, this.ranks, this.jobs, this.owners];
    return books.reduce((count, { names }) => count + names.evicted, 0);
  }

  /** Must come before anything is posted to `slot`. */
  reach(slot: number): void {
    const edge = slot - (slot % EDGE_SLOTS);
    if (edge <= this.latestEdge) return;
    this.latestEdge = edge;
    const edges = edgesUpTo(edge);
    for (const book of [this.seats, this.pools, this.jobs, this.owners]) book.keepMarks(edges);
  }

  postWindow(refs: Refs, slot: number, part: Part, fraction: number, sign: 1 | -1): void {
    const weighed = weigh(part, fraction, false);
    this.seats.post(refs[0], slot, part, sign);
    if (refs[1] !== 0) this.seats.post(refs[1], slot, weighed, sign);
    this.pools.post(refs[2], slot, weighed, sign);
  }

  postShare(refs: Refs, slot: number, part: Part, fraction: number, sign: 1 | -1): void {
    const weighed = weigh(part, fraction, true);
    this.ranks.post(refs[0], slot, part, sign);
    this.jobs.post(refs[1], slot, weighed, sign);
    this.owners.post(refs[2], slot, weighed, sign);
  }

  /** Follows a rank's run of idle windows. A window that is missing ends the run. */
  noteRank(rank: Ref, gpu: number, slot: number, part: Part): void {
    if (!this.ranks.names.has(rank)) return;
    const cells = this.rankTimes.write(rowOf(rank));
    const at = this.rankTimes.offset(rowOf(rank));
    const notIdleNs = part[0]! + part[1]! + part[2]! + part[3]! + part[HELD_UNKNOWN]!;
    const isIdle = part[IDLE]! > 0 && notIdleNs <= (1 - IDLE_FRACTION) * part[HELD]!;
    cells[at + RANK_GPU] = gpu;
    if (slot > cells[at + RANK_END]!) cells[at + RANK_IDLE_FROM] = slot;
    if (slot >= cells[at + RANK_END]!) cells[at + RANK_END] = slot + 1;
    if (!isIdle && slot >= cells[at + RANK_IDLE_FROM]!) cells[at + RANK_IDLE_FROM] = slot + 1;
  }

  rankSlots(row: number): { end: number; idleFrom: number } {
    const { rankTimes } = this;
    return { end: rankTimes.get(row, RANK_END), idleFrom: rankTimes.get(row, RANK_IDLE_FROM) };
  }

  /** Of a rank that one of the GPU's kept slots names. */
  rankLabels(gpu: number, rank: Ref): RankLabels | undefined {
    return this.ranks.names.get(rank) ?? this.orphans.get(gpu)?.find(([ref]) => ref === rank)?.[1];
  }

  save(out: CheckpointWriter): void {
    out.value([this.clock, this.latestEdge]);
    for (const table of this.contents()) table.save(out);
  }

  load(input: CheckpointReader): void {
    const [clock, latestEdge] = input.value() as [LogClock, number];
    Object.assign(this.clock, clock);
    this.latestEdge = latestEdge;
    for (const table of this.contents()) table.load(input);
  }

  private contents(): Stored[] {
    const { gpus, seats, pools, ranks, jobs, owners, kernels, slots, presence } = this;
    const extras = [this.stuck, this.orphans, this.rankTimes];
    return [gpus, seats, pools, ranks, jobs, owners, kernels, slots, presence, ...extras];
  }

  private postSilence(gap: Gap, sign: 1 | -1): void {
    for (const [from, to] of silentRuns(gap)) {
      this.seats.postSilence(gap.refs[0], from, to, sign * WINDOW_NS);
      this.seats.postSilence(gap.refs[1], from, to, sign * gap.weightNs);
      this.pools.postSilence(gap.refs[2], from, to, sign * gap.weightNs);
    }
  }

  private clearGpu(gpu: number): void {
    this.slots.clear(gpu);
    this.presence.clear(gpu);
    for (const texts of [this.stuck, this.orphans]) if (texts.get(gpu)) texts.set(gpu, null);
  }

  private clearRank(ref: Ref, labels: RankLabels): void {
    const gpu = this.rankTimes.get(rowOf(ref), RANK_GPU);
    this.rankTimes.clear(rowOf(ref));
    const named = this.slots.ranksOf(gpu);
    if (!named.has(ref)) return;
    const kept = this.orphans.get(gpu)?.filter(([other]) => named.has(other)) ?? [];
    this.orphans.set(gpu, [...kept, [ref, labels]]);
  }
}
