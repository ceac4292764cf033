import type {
  Exit,
  Gpu,
  Progress,
  RecordEvent,
  RecordSink,
  Sample,
  TracedProcess,
} from '@warpwatch/records';
import type { Reading } from './reader';

/** With the time until the next poll, this is under a second. */
const MAX_WAIT_NS = 900_000_000n;
/** How far the last figure may be carried forward, when there is no time to wait for the next. */
const MAX_CARRY_NS = 1_000_000_000n;
const MAX_WAITING_EVENTS = 64;

/** What a gate needs to know of the agent's own NVML. */
export interface SampleSource {
  readonly clock: { readonly monotonicNs: bigint; readonly offsetNs: bigint };
  /** Then the samples in the process's ring are used instead. */
  readonly isAbsent: boolean;
  /** The latest readings, oldest first, or null if none are to be expected. */
  readingsOf(uuid: string): readonly Reading[] | null;
}

type Figure = Pick<Sample, 'atNs' | 'endNs' | 'busyPercent' | 'processCount'>;

interface Lane {
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  readonly uuid: string;
  /** Samples have been delivered up to here, in epoch time. */
  coveredNs: bigint;
  last: Figure | null;
  lastReading?: Reading;
}

/** Adds samples to one process's events, and holds its progress and exit back until they are in. */
export class SampleGate implements RecordSink {
  hasEnded = false;

  private readonly lanes = new Map<Gpu, Lane>();
  private readonly waiting: { event: Progress | Exit; cameNs: bigint }[] = [];
  private releasedNs = 0n;

  constructor(
    private readonly source: SampleSource,
    private readonly sink: RecordSink,
  ) {}

  get uuids(): string[] {
    return Array.from(this.lanes.values(), ({ uuid }) => uuid);
  }

  push(event: RecordEvent): void {
    if (event.type === 'progress' || event.type === 'exit') return this.enqueue(event);
    if (event.type === 'sample') {
      const lane = this.lanes.get(event.gpu);
      if (lane && this.source.isAbsent) this.deliver(lane, event);
      return;
    }
    this.sink.push(event);
    // NVML has no utilization for a MIG slice.
    if (event.type === 'hold' && event.gpu.uuid?.startsWith('GPU-')) {
      const { process, gpu, atNs } = event;
      this.lanes.set(gpu, { process, gpu, uuid: event.gpu.uuid, coveredNs: atNs, last: null });
    }
  }

  /** Delivers new readings, and what waited for them or has waited long enough. */
  poll(): void {
    if (this.hasEnded) return;
    this.deliverReadings();
    this.releaseReady(this.source.clock.monotonicNs - MAX_WAIT_NS);
  }

  /** Delivers everything that waits. */
  flush(): void {
    if (this.hasEnded) return;
    this.deliverReadings();
    const last = this.waiting.at(-1);
    if (last) this.carryForward(last.event.atNs);
    while (this.waiting.length > 0) this.releaseFirst();
  }

  private enqueue(event: Progress | Exit): void {
    // Later progress says all that earlier progress did.
    const replaced = this.waiting.length < MAX_WAITING_EVENTS ? undefined : this.waiting.pop();
    this.waiting.push({ event, cameNs: replaced?.cameNs ?? this.source.clock.monotonicNs });
    // No sample follows an exit in a ring.
    if (event.type === 'exit' && this.source.isAbsent) return this.flush();
    // Only a poll gives up waiting: after a long sleep, the samples may be just ahead.
    this.releaseReady(-1n);
  }

  private deliverReadings(): void {
    const { offsetNs } = this.source.clock;
    for (const lane of this.lanes.values()) {
      for (const reading of this.source.readingsOf(lane.uuid) ?? []) {
        const endNs = reading.endNs + offsetNs;
        // A slewing offset must not make a reading that was delivered look new.
        if (endNs <= lane.coveredNs || reading === lane.lastReading) continue;
        const followsLast = reading.startNs === lane.lastReading?.endNs;
        lane.lastReading = reading;
        const atNs = followsLast ? lane.coveredNs : reading.startNs + offsetNs;
        this.deliver(lane, { ...reading, atNs, endNs });
      }
    }
  }

  /** Cuts off what was delivered already, or lies outside the time that the GPU was held. */
  private deliver(lane: Lane, figure: Figure): void {
    const newest = this.waiting.at(-1)?.event;
    const atNs = figure.atNs > lane.coveredNs ? figure.atNs : lane.coveredNs;
    const endNs =
      newest?.type === 'exit' && newest.atNs < figure.endNs ? newest.atNs : figure.endNs;
    if (endNs <= atNs) return;
    lane.coveredNs = endNs;
    lane.last = figure;
    if (endNs < this.releasedNs) return;
    const { process, gpu } = lane;
    const { busyPercent, processCount } = figure;
    this.sink.push({ type: 'sample', process, gpu, atNs, endNs, busyPercent, processCount });
  }

  private carryForward(endNs: bigint): void {
    for (const lane of this.lanes.values()) {
      // From the measured figure's own end, so that one carry cannot build on another.
      const { last } = lane;
      if (!last || endNs - last.endNs > MAX_CARRY_NS) continue;
      this.deliver(lane, { ...last, endNs });
      lane.last = last;
    }
  }

  private awaitsSample(atNs: bigint): boolean {
    const { source } = this;
    for (const { uuid, coveredNs, last } of this.lanes.values()) {
      const isSampled = source.isAbsent ? last !== null : source.readingsOf(uuid) !== null;
      if (isSampled && coveredNs < atNs) return true;
    }
    return false;
  }

  private releaseReady(overdueNs: bigint): void {
    for (let first = this.waiting[0]; first; first = this.waiting[0]) {
      if (first.cameNs > overdueNs && this.awaitsSample(first.event.atNs)) return;
      if (first.event.type === 'exit') this.carryForward(first.event.atNs);
      this.releaseFirst();
    }
  }

  private releaseFirst(): void {
    const { event } = this.waiting.shift()!;
    this.releasedNs = event.atNs;
    this.hasEnded = event.type === 'exit';
    this.sink.push(event);
  }
}
