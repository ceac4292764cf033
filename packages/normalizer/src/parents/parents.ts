import type { Batch } from '@warpwatch/records';
import type { PARENT_FALLBACKS, ValuesOf } from '@warpwatch/telemetry';
import type { DetailSpans } from '../details/spans';
import { parseTraceparent, type Traceparent } from '../ids';
import { Frame, type Request, type RequestTrace, type RowFrames } from './frame';
import { LaunchSites } from './launch-sites';
import { LOST, Timeline } from './timeline';

const REQUEST_PREFIX = 'traceparent=';
const KEPT_REQUEST_TRACES = 4096;
const MAX_REQUEST_TRACES = 5120;

export type Fallback = NonNullable<ValuesOf<typeof PARENT_FALLBACKS.attributes>['reason']>;

/** The request that a range with this name stands for, if any. */
export function requestIn(name: string | null): Traceparent | null {
  if (!name?.startsWith(REQUEST_PREFIX)) return null;
  return parseTraceparent(name.slice(REQUEST_PREFIX.length));
}

/** Finds the range around each record of one process. */
export class Parents {
  readonly launches = new LaunchSites();
  /** The process's `TRACEPARENT`. */
  readonly root: Request | null;
  private readonly timeline = new Timeline(() => this.onFallback('range_lost', 1));
  /** Least recently named first. */
  private readonly traces = new Map<string, RequestTrace>();
  private originNs: bigint | null = null;
  private firstOpenNs = Infinity;

  constructor(
    traceparent: string | null,
    readonly onFallback: (reason: Fallback, count: number) => void,
  ) {
    this.root = this.requestOf(parseTraceparent(traceparent));
  }

  /** An epoch instant as a plain number. */
  clockOf(atNs: bigint): number {
    return Number(atNs - (this.originNs ??= atNs));
  }

  open(id: number, threadId: number, startNs: bigint, named: Traceparent | null): Frame {
    const request = this.requestOf(named);
    const frame = new Frame(id, threadId, startNs, this.clockOf(startNs), request);
    this.firstOpenNs = Math.min(this.firstOpenNs, frame.openNs);
    this.timeline.add(frame);
    return frame;
  }

  nest(frames: readonly Frame[]): void {
    for (const frame of frames) this.timeline.nest(frame);
  }

  trim(beforeNs: bigint): void {
    this.timeline.trim(this.clockOf(beforeNs));
  }

  /** An operation is in the range of its launch, and any other record in that of its start. */
  framesOf(rows: Batch | DetailSpans): RowFrames {
    if (this.firstOpenNs === Infinity) return null;
    return rows.type === 'detail' ? this.ofDetails(rows) : this.ofOperations(rows);
  }

  private ofOperations({ baseNs, count, columns }: Batch): RowFrames {
    const { launches, timeline } = this;
    const frames = new Array<Frame | null>(count).fill(null);
    // Launches are recorded only from the first range on.
    const recordedFromNs = this.firstOpenNs - this.clockOf(baseNs);
    let [launchesLost, rangesLost] = [0, 0];
    for (let row = 0; row < count; row++) {
      if (launches.find(columns.correlationId[row]!)) {
        const frame = timeline.at(launches.threadId, launches.startNs);
        if (frame === LOST) rangesLost++;
        else frames[row] = frame;
      } else if (columns.startNs[row]! >= recordedFromNs) launchesLost++;
    }
    this.onFallback('launch_lost', launchesLost);
    this.onFallback('range_lost', rangesLost);
    return frames;
  }

  private ofDetails({ baseNs, count, columns, threadIds }: DetailSpans): RowFrames {
    const frames = new Array<Frame | null>(count).fill(null);
    const shiftNs = this.clockOf(baseNs);
    let lost = 0;
    for (let i = 0; i < count; i++) {
      const threadId = threadIds[columns.row[i]!]!;
      if (!threadId) continue;
      const frame = this.timeline.at(threadId, shiftNs + columns.startNs[i]!);
      if (frame === LOST) lost++;
      else frames[i] = frame;
    }
    this.onFallback('range_lost', lost);
    return frames;
  }

  private requestOf(parsed: Traceparent | null): Request | null {
    if (!parsed) return null;
    const { traces } = this;
    const { traceId, context, isSampled } = parsed;
    const trace = traces.get(traceId) ?? { spans: 0, allowance: null };
    traces.delete(traceId);
    if (traces.size === MAX_REQUEST_TRACES) this.forgetOldestTraces();
    traces.set(traceId, trace);
    return { context, isSampled, trace };
  }

  /** Many at once, since a Map finds its first key by stepping over the deleted ones. */
  private forgetOldestTraces(): void {
    for (const traceId of this.traces.keys()) {
      if (this.traces.size === KEPT_REQUEST_TRACES) return;
      this.traces.delete(traceId);
    }
  }
}
