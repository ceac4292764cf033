// Which slots of each GPU are counted, and which of the missing ones are silence.
import { WINDOW_NS } from '../window';
import { RETIRE_AFTER_SLOTS, SLOT_MS, STALE_AFTER_MS } from './periods';
import type { Refs } from './slots';
import type { CheckpointReader, CheckpointWriter, Stored } from './store/checkpoint';
import { DOUBLES, Grid } from './store/grid';
import { Lists, Words } from './store/lists';

const MAX_GAPS = 256;
export const MAX_INCARNATIONS = 16;
/** 30 days, whose nanoseconds are an exact number. */
const MAX_VOUCHED_SLOTS = 259_200;

/** Of several reports of one slot, the highest holds. */
export const WATCHES = { none: 0, farewell: 1, always: 2 } as const;

/** What a window says of the time around it. */
export interface Edge {
  readonly watch: number;
  /** How many windows its watching agent made before it. Those that are missing were lost. */
  readonly vouched: number;
  readonly refs: Refs;
  readonly fraction: number;
}

/** Missing slots, with the `watch` and rows of the window before, and the `vouched` of the one after. */
export interface Gap {
  from: number;
  to: number;
  watch: number;
  vouched: number;
  refs: Refs;
  /** A slot's weight in whole GPUs. */
  weightNs: number;
}

const GAP_WORDS = 9;

const FIRST = 0;
const FIRST_VOUCHED = 1;
/** The slot after the latest, so 0 for a GPU that has none. */
const END = 2;
const WATCH = 3;
const HEARD_MS = 4;
const FRACTION = 5;
/** The three rows of its latest window. */
const REFS = 6;

/** The runs of a gap that are silence: up to retirement, and whatever its agent is known to have lost. */
export function silentRuns({ from, to, watch, vouched }: Gap): [number, number][] {
  if (watch !== WATCHES.always) return [];
  const retired = Math.min(to, from + RETIRE_AFTER_SLOTS);
  return [
    [from, retired],
    [Math.max(retired, to - Math.min(vouched, MAX_VOUCHED_SLOTS)), to],
  ];
}

function gapAfter(slot: number, edge: Edge, to: number, vouched: number): Gap {
  const weightNs = Math.round(WINDOW_NS * edge.fraction);
  return { from: slot + 1, to, watch: edge.watch, vouched, refs: edge.refs, weightNs };
}

export class Presence implements Stored {
  private readonly ends = new Grid(DOUBLES, REFS + 3);
  private readonly gaps = new Lists(0);
  /** For each agent: its incarnation, and its first and last slot. The latest to be new comes last. */
  private readonly agents = new Lists(3);
  private readonly words = new Words();

  constructor(private readonly postSilence: (gap: Gap, sign: 1 | -1) => void) {}

  endSlot(gpu: number): number {
    return this.ends.get(gpu, END);
  }

  /** The seat of its latest window. */
  seat(gpu: number): number {
    return this.ends.get(gpu, REFS);
  }

  /** When its last counted window was published. */
  heardMs(gpu: number): number {
    return this.ends.get(gpu, HEARD_MS);
  }

  watch(gpu: number): number {
    return this.ends.get(gpu, WATCH);
  }

  isStale(gpu: number, nowMs: number): boolean {
    return nowMs - this.heardMs(gpu) > STALE_AFTER_MS;
  }

  isRetired(gpu: number, nowMs: number): boolean {
    const watch = this.watch(gpu);
    if (watch === WATCHES.farewell) return this.isStale(gpu, nowMs);
    return watch === WATCHES.always && nowMs - this.heardMs(gpu) > RETIRE_AFTER_SLOTS * SLOT_MS;
  }

  /** How many slots after its latest window are overdue, from `fromSlot` on. */
  silentSlots(gpu: number, fromSlot: number, nowMs: number): number {
    if (this.watch(gpu) !== WATCHES.always) return 0;
    const end = this.endSlot(gpu);
    const due = (nowMs - STALE_AFTER_MS) / SLOT_MS;
    // An agent that still publishes is catching up, or its clock is behind.
    if (due < end + 1 || !this.isStale(gpu, nowMs)) return 0;
    const to = Math.min(Math.floor(due), end + RETIRE_AFTER_SLOTS);
    return Math.max(0, to - Math.max(end, fromSlot));
  }

  isCounted(gpu: number, slot: number): boolean {
    if (slot >= this.endSlot(gpu) || slot < this.ends.get(gpu, FIRST)) return false;
    return !this.gapsOf(gpu).some(({ from, to }) => from <= slot && slot < to);
  }

  /** Whether that agent has reported this slot, or slots on both sides of it. */
  hasCovered(gpu: number, slot: number, incarnation: number): boolean {
    const at = this.findAgent(gpu, incarnation);
    return at >= 0 && this.words.items[at + 1]! <= slot && slot <= this.words.items[at + 2]!;
  }

  /** Notes a report that counts. */
  add(gpu: number, slot: number, edge: Edge): void {
    const cells = this.ends.write(gpu);
    const at = this.ends.offset(gpu);
    const end = cells[at + END]!;
    const first = cells[at + FIRST]!;
    if (end > 0 && slot > end) {
      const refs = [...cells.subarray(at + REFS, at + REFS + 3)] as Refs;
      const before = { refs, fraction: cells[at + FRACTION]!, watch: this.watch(gpu), vouched: 0 };
      this.change(gpu, (gaps) => [...gaps, gapAfter(end - 1, before, slot, edge.vouched)]);
    } else if (end > 0 && slot < first - 1) {
      this.change(gpu, (gaps) => [
        gapAfter(slot, edge, first, cells[at + FIRST_VOUCHED]!),
        ...gaps,
      ]);
    } else if (slot >= first && slot < end) {
      this.change(gpu, (gaps) => gaps.flatMap((gap) => around(gap, slot, edge)));
    }

    if (end === 0 || slot < first) {
      cells[at + FIRST] = slot;
      cells[at + FIRST_VOUCHED] = edge.vouched;
    } else if (slot === first) {
      cells[at + FIRST_VOUCHED] = Math.max(cells[at + FIRST_VOUCHED]!, edge.vouched);
    }
    if (slot >= end) {
      cells[at + END] = slot + 1;
      cells[at + WATCH] = edge.watch;
      cells[at + FRACTION] = edge.fraction;
      for (let i = 0; i < 3; i++) cells[at + REFS + i] = edge.refs[i]!;
    } else if (slot === end - 1) {
      cells[at + WATCH] = Math.max(cells[at + WATCH]!, edge.watch);
    }
  }

  hear(gpu: number, slot: number, incarnation: number, publishedMs: number): void {
    if (publishedMs > this.heardMs(gpu)) this.ends.set(gpu, HEARD_MS, publishedMs);
    const { words } = this;
    const at = this.findAgent(gpu, incarnation);
    if (at < 0) {
      // A forgotten agent's duplicates are still stopped, as overlaps.
      if (words.length === 3 * MAX_INCARNATIONS) {
        words.items.copyWithin(0, 3);
        words.length -= 3;
      }
      for (const word of [incarnation, slot, slot]) words.push(word);
    } else if (slot < words.items[at + 1]!) {
      words.items[at + 1] = slot;
    } else if (slot > words.items[at + 2]!) {
      words.items[at + 2] = slot;
    }
    this.agents.write(gpu, words);
  }

  /** Earliest first. */
  gapsOf(gpu: number): Gap[] {
    this.gaps.read(gpu, this.words);
    const { items, length } = this.words;
    const gaps: Gap[] = [];
    for (let at = 0; at < length; at += GAP_WORDS) {
      gaps.push({
        from: items[at]!,
        to: items[at + 1]!,
        watch: items[at + 2]!,
        vouched: items[at + 3]!,
        refs: [items[at + 4]!, items[at + 5]!, items[at + 6]!],
        weightNs: items[at + 7]! * 2 ** 32 + items[at + 8]!,
      });
    }
    return gaps;
  }

  clear(gpu: number): void {
    for (const table of [this.ends, this.gaps, this.agents]) table.clear(gpu);
  }

  save(out: CheckpointWriter): void {
    for (const table of [this.ends, this.gaps, this.agents]) table.save(out);
  }

  load(input: CheckpointReader): void {
    for (const table of [this.ends, this.gaps, this.agents]) table.load(input);
  }

  /** Leaves the GPU's agents in `words`. */
  private findAgent(gpu: number, incarnation: number): number {
    this.agents.read(gpu, this.words);
    let at = this.words.length - 3;
    while (at >= 0 && this.words.items[at] !== incarnation) at -= 3;
    return at;
  }

  private change(gpu: number, edit: (gaps: Gap[]) => Gap[]): void {
    const before = new Set(this.gapsOf(gpu));
    const after = edit([...before]);
    const added = after.filter((gap) => !before.delete(gap));
    if (added.length + before.size === 0) return;
    for (const gap of before) this.postSilence(gap, -1);
    for (const gap of added) this.postSilence(gap, 1);

    // The oldest gap closes with its silence: a very late window can be lost, but none counts twice.
    const { words } = this;
    words.length = 0;
    for (const { from, to, watch, vouched, refs, weightNs } of after.slice(-MAX_GAPS)) {
      const fields = [from, to, watch, Math.min(vouched, MAX_VOUCHED_SLOTS), ...refs];
      for (const word of [...fields, weightNs / 2 ** 32, weightNs]) words.push(word);
    }
    this.gaps.write(gpu, words);
  }
}

/** What a report of `slot` leaves of a gap. */
function around(gap: Gap, slot: number, edge: Edge): Gap[] {
  if (slot === gap.from - 1 && edge.watch > gap.watch) return [{ ...gap, watch: edge.watch }];
  if (slot === gap.to && edge.vouched > gap.vouched) return [{ ...gap, vouched: edge.vouched }];
  if (slot < gap.from || slot >= gap.to) return [gap];
  const before = { ...gap, to: slot, vouched: edge.vouched };
  return [before, gapAfter(slot, edge, gap.to, gap.vouched)].filter(({ from, to }) => from < to);
}
