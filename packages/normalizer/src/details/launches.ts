import type { CorrelationId } from '@warpwatch/catalog';
import { holdBatch, releaseBatch, type Gpu, type KernelBatch } from '@warpwatch/records';
import { DETAIL_METRICS } from '@warpwatch/telemetry';
import type { Durations } from '../durations';
import type { Reporter } from './reporter';

// A launch call and its kernels come in either order, and a runtime call shares its correlation id
// with its driver call, as a graph's kernels do with each other. So a slot keeps the earliest of
// each side, and is measured when the process has reported past it, or when a newer id needs it.

const SLOTS = 1 << 16;
const MAX_EARLY_ROWS = 65_536;
const MAX_EARLY_BATCHES = 256;
/** In place of a call's start, so that a graph's later kernels are not measured again. */
const MEASURED = -Infinity;

class Slots {
  readonly ids = new Uint32Array(SLOTS);
  readonly callNs = new Float64Array(SLOTS).fill(Infinity);
  readonly kernelNs = new Float64Array(SLOTS).fill(Infinity);
  readonly gpus = new Array<Gpu | null>(SLOTS).fill(null);
  /** The slots that the next progress must look at, each listed once. */
  readonly touched: number[] = [];
  readonly isTouched = new Uint8Array(SLOTS);

  touch(slot: number): void {
    if (this.isTouched[slot] === 0) this.touched.push(slot);
    this.isTouched[slot] = 1;
  }
}

/** Joins the launch calls of one process with their kernels, in a fixed amount of memory. */
export class Launches {
  /** Made at the first launch call, which most processes never record. */
  private slots: Slots | null = null;
  /** Until then, the kernels whose call could still come. */
  private early: KernelBatch[] = [];
  private earlyRows = 0;
  private originNs: bigint | null = null;
  private unpaired = 0;
  private excusedBeforeNs = -Infinity;
  private readonly latencies = new Map<Gpu, Durations>();

  constructor(private readonly reporter: Reporter) {}

  /** What to add to a batch's offsets, to put them on the clock of `call`. */
  shiftOf(baseNs: bigint): number {
    return Number(baseNs - (this.originNs ??= baseNs));
  }

  call(correlationId: CorrelationId, startNs: number): void {
    const slots = this.slots ?? this.start();
    const slot = this.claim(slots, correlationId);
    if (slot >= 0 && startNs < slots.callNs[slot]!) slots.callNs[slot] = startNs;
  }

  kernels(batch: KernelBatch): void {
    const { slots } = this;
    if (!slots) {
      this.keepEarly(batch);
      return;
    }
    const { correlationId, startNs } = batch.columns;
    const shiftNs = this.shiftOf(batch.baseNs);
    for (let row = 0; row < batch.count; row++) {
      const slot = this.claim(slots, correlationId[row] as CorrelationId);
      if (slot < 0 || shiftNs + startNs[row]! >= slots.kernelNs[slot]!) continue;
      slots.kernelNs[slot] = shiftNs + startNs[row]!;
      slots.gpus[slot] = batch.gpu;
    }
  }

  /** Tracing was off on purpose until `endNs`, so an earlier call may rightly lack its kernel. */
  excuseBefore(endNs: bigint): void {
    this.excusedBeforeNs = Math.max(this.excusedBeforeNs, this.shiftOf(endNs));
  }

  /** Measures the launches whose first kernel started before `atNs`, or all. */
  settle(atNs?: bigint): void {
    this.early = this.early.filter((batch) => {
      const isKept = atNs !== undefined && reaches(batch, atNs);
      if (!isKept) releaseBatch(batch);
      return isKept;
    });
    this.earlyRows = this.early.reduce((sum, { count }) => sum + count, 0);
    this.reporter.skip({ kind: 'launch', gpu: null }, 'unpaired', this.unpaired);
    this.unpaired = 0;

    const { slots } = this;
    if (!slots) return;
    const beforeNs = atNs === undefined ? Infinity : this.shiftOf(atNs);
    for (const slot of slots.touched.splice(0)) {
      slots.isTouched[slot] = 0;
      if (!Number.isFinite(slots.callNs[slot]) || slots.kernelNs[slot] === Infinity) continue;
      if (slots.kernelNs[slot]! < beforeNs) this.measure(slots, slot);
      else slots.touch(slot);
    }
  }

  private start(): Slots {
    const slots = (this.slots = new Slots());
    for (const batch of this.early.splice(0)) {
      this.kernels(batch);
      releaseBatch(batch);
    }
    return slots;
  }

  private keepEarly(batch: KernelBatch): void {
    holdBatch(batch);
    this.early.push(batch);
    this.earlyRows += batch.count;
    while (this.earlyRows > MAX_EARLY_ROWS || this.early.length > MAX_EARLY_BATCHES) {
      const oldest = this.early.shift()!;
      this.earlyRows -= oldest.count;
      releaseBatch(oldest);
    }
  }

  /** The id's slot, or -1 if the id is unknown or a newer one has taken it. */
  private claim(slots: Slots, id: CorrelationId): number {
    if (!id) return -1;
    const slot = id & (SLOTS - 1);
    const holder = slots.ids[slot]!;
    slots.touch(slot);
    if (holder === id) return slot;
    // Ids wrap around at 2^32.
    if (holder !== 0 && ((id - holder) | 0) < 0) return -1;
    if (Number.isFinite(slots.callNs[slot])) {
      if (slots.kernelNs[slot] !== Infinity) this.measure(slots, slot);
      else if (slots.callNs[slot]! >= this.excusedBeforeNs) this.unpaired++;
    }
    slots.ids[slot] = id;
    slots.callNs[slot] = slots.kernelNs[slot] = Infinity;
    return slot;
  }

  private measure(slots: Slots, slot: number): void {
    const gpu = slots.gpus[slot]!;
    let latency = this.latencies.get(gpu);
    if (!latency) {
      latency = this.reporter.on(gpu).durations(DETAIL_METRICS.launchLatency, {});
      this.latencies.set(gpu, latency);
    }
    // The device's clock is mapped to the host's, and can be a little ahead of the truth.
    latency.add(Math.max(0, slots.kernelNs[slot]! - slots.callNs[slot]!));
    slots.callNs[slot] = MEASURED;
  }
}

function reaches({ baseNs, count, columns: { startNs } }: KernelBatch, atNs: bigint): boolean {
  const offsetNs = Number(atNs - baseNs);
  for (let row = count - 1; row >= 0; row--) if (startNs[row]! >= offsetNs) return true;
  return false;
}
