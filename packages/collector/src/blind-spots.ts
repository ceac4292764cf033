import {
  earlier,
  later,
  isBatch,
  UNKNOWN_STREAM,
  type Batch,
  type Gap,
  type Gpu,
  type RecordEvent,
  type RecordSink,
  type Sample,
  type TracedProcess,
} from '@warpwatch/records';
import { hangAfterNs, type Orders } from './orders';

const MIN_BUSY_PERCENT = 50;
/** A kernel that never ends reads 99 or 100. */
const MIN_HUNG_PERCENT = 95;
/** NVML's figure can lag the work by this much. */
const LAG_NS = 1_500_000_000n;
const MAX_SAMPLES = 1024;

/** What is known of one GPU of the process. */
interface Watch {
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  workEndNs: bigint;
  sampledToNs: bigint;
  /** No one kernel of this process can be shown to have run without a break since before this. */
  movedNs: bigint;
  readonly stalledStreams: Set<number>;
  isHung: boolean;
}

/**
 * Adds a gap where NVML finds a process's GPU busy, and nothing explains it. A profiler that we did
 * not notice has then taken CUPTI, or a kernel from a pause is still running. That is not idle time.
 * Adds a stall if the GPU stays full from a pause between bursts on, and no record comes.
 */
export class BlindSpots implements RecordSink {
  private readonly watches = new Map<Gpu, Watch>();
  private readonly hangAfterNs: bigint;
  private gapEndNs = 0n;
  /** Null if a gap of another kind has come since the last pause between bursts. */
  private pauseEndNs: bigint | null = null;
  /** On any GPU. */
  private workEndNs = 0n;
  private progressNs = 0n;
  private samples: Sample[] = [];

  constructor(
    private readonly sink: RecordSink,
    orders: Orders,
  ) {
    this.hangAfterNs = hangAfterNs(orders);
  }

  push(event: RecordEvent): void {
    if (event.type === 'hold') {
      const { process, gpu, atNs } = event;
      const times = { workEndNs: atNs, sampledToNs: atNs, movedNs: atNs };
      this.watches.set(gpu, { process, gpu, ...times, stalledStreams: new Set(), isHung: false });
    } else if (event.type === 'gap') {
      this.noteGap(event);
    } else if (event.type === 'progress' || event.type === 'exit') {
      this.addGaps(event.atNs);
      this.addStalls(event.atNs);
      this.progressNs = event.atNs;
    } else if ('gpu' in event && event.gpu) {
      const watch = this.watches.get(event.gpu);
      if (watch) this.noteOnGpu(watch, event);
    }
    this.sink.push(event);
  }

  private noteGap({ atNs, endNs, reason }: Gap): void {
    this.gapEndNs = later(this.gapEndNs, endNs);
    if (endNs === atNs) return;
    this.pauseEndNs = reason === 'sampled' ? endNs : null;
    for (const watch of this.watches.values()) {
      if (reason !== 'sampled') this.move(watch, endNs);
      // A burst on one GPU and a new pause: kernels that outlast the bursts leave no record.
      else if (watch.movedNs < this.workEndNs && this.workEndNs < endNs)
        this.move(watch, this.workEndNs);
    }
  }

  private noteOnGpu(watch: Watch, event: RecordEvent): void {
    if (isBatch(event)) {
      // Rows are in no order, but all had ended when they came, soon after the latest sample.
      watch.workEndNs = later(watch.workEndNs, later(lastRowEndNs(event), watch.sampledToNs));
      this.workEndNs = later(this.workEndNs, watch.workEndNs);
      this.move(watch, watch.workEndNs);
    } else if (event.type === 'stall') {
      watch.stalledStreams.add(event.streamId);
      this.move(watch, event.atNs);
    } else if (event.type === 'resume') {
      watch.stalledStreams.delete(event.streamId);
      watch.workEndNs = later(watch.workEndNs, event.atNs);
      this.move(watch, event.atNs);
    } else if (event.type === 'sample') {
      // Nothing shows that the GPU was full in a hole between samples.
      if (event.atNs > watch.sampledToNs + LAG_NS) this.move(watch, event.atNs);
      watch.sampledToNs = event.endNs;
      // Another process's work is the ledger's to find.
      const ownPercent = event.processCount === 1 ? event.busyPercent : 0;
      if (ownPercent < MIN_HUNG_PERCENT) this.move(watch, event.endNs);
      const isSuspect = ownPercent >= MIN_BUSY_PERCENT;
      if (isSuspect && this.samples.length < MAX_SAMPLES) this.samples.push(event);
    }
  }

  /** Ends a hang at the last progress. From there on, records and samples tell what ran. */
  private move(watch: Watch, atNs: bigint): void {
    watch.movedNs = later(watch.movedNs, atNs);
    if (!watch.isHung) return;
    watch.isHung = false;
    const { process, gpu } = watch;
    const { streamId } = UNKNOWN_STREAM;
    this.sink.push({ type: 'resume', process, gpu, streamId, atNs: this.progressNs });
  }

  private addGaps(untilNs: bigint): void {
    for (const { process, gpu, ...sample } of this.samples) {
      const { workEndNs, stalledStreams, isHung } = this.watches.get(gpu)!;
      if (stalledStreams.size > 0 || isHung) continue;
      const atNs = later(sample.atNs, this.progressNs);
      const endNs = earlier(sample.endNs, untilNs);
      if (atNs >= endNs || sample.atNs < later(workEndNs, this.gapEndNs) + LAG_NS) continue;
      this.sink.push({ type: 'gap', process, atNs, endNs, lostRecords: 0, reason: 'unexplained' });
    }
    this.samples = this.samples.filter(({ endNs }) => endNs > untilNs);
  }

  private addStalls(untilNs: bigint): void {
    if (this.pauseEndNs === null) return;
    for (const watch of this.watches.values()) {
      const { process, gpu, movedNs: atNs } = watch;
      const isFromPause = atNs <= this.pauseEndNs + LAG_NS;
      const isLong = earlier(untilNs, watch.sampledToNs) - atNs >= this.hangAfterNs;
      if (watch.isHung || watch.stalledStreams.size > 0 || !isFromPause || !isLong) continue;
      watch.isHung = true;
      this.sink.push({ type: 'stall', process, gpu, atNs, ...UNKNOWN_STREAM, isStuck: true });
    }
  }
}

function lastRowEndNs({ baseNs, count, columns: { startNs, durationNs } }: Batch): bigint {
  return count === 0 ? 0n : baseNs + BigInt(startNs[count - 1]! + durationNs[count - 1]!);
}
