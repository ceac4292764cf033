import { gpuIdOf, MAX_STUCK_STREAMS, stuckStream } from '@warpwatch/ledger';
import {
  UNKNOWN_STREAM,
  type RecordEvent,
  type RecordSink,
  type Resume,
  type Stall,
  type TracedProcess,
} from '@warpwatch/records';
import { point, STUCK_STREAM, type MetricSource, type Point } from '@warpwatch/telemetry';

const MAX_PROCESSES = 256;

function streamKey({ process, gpu, streamId }: Stall | Resume): string {
  return `${streamId}/${gpuIdOf(process, gpu)}`;
}

/** Publishes the streams that are stuck now, and warns once as each gets stuck. */
export class StuckStreams implements RecordSink, MetricSource {
  private readonly byProcess = new Map<TracedProcess, Map<string, Point>>();

  constructor(private readonly warn: (message: string) => void) {}

  push(event: RecordEvent): void {
    if (event.type === 'stall' && event.isStuck) this.add(event);
    else if (event.type === 'exit') this.byProcess.delete(event.process);
    else if (event.type === 'resume') {
      const streams = this.byProcess.get(event.process);
      streams?.delete(streamKey(event));
      if (streams?.size === 0) this.byProcess.delete(event.process);
    }
  }

  *points(): Iterable<Point> {
    for (const streams of this.byProcess.values()) yield* streams.values();
  }

  private add(stall: Stall): void {
    const { byProcess } = this;
    const { process, gpu } = stall;
    if (!byProcess.has(process) && byProcess.size >= MAX_PROCESSES) return;
    const streams = byProcess.get(process) ?? new Map<string, Point>();
    const key = streamKey(stall);
    if (streams.has(key) || streams.size >= MAX_STUCK_STREAMS) return;

    const { job, rank, streamId: stream, kernel: kernelName } = stuckStream(stall);
    const { node, pid } = process;
    const gpuId = gpuIdOf(process, gpu);
    streams.set(key, point(STUCK_STREAM, { node, gpuId, pid, job, rank, stream, kernelName }, 1));
    byProcess.set(process, streams);
    const who = `job ${JSON.stringify(job)}${rank === null ? '' : `, rank ${rank}`}`;
    const where = `${JSON.stringify(gpuId)} (${who})`;
    this.warn(
      stall.streamId === UNKNOWN_STREAM.streamId
        ? `${where} is stuck in a kernel whose name and stream are not known, since it was ` +
            'launched while tracing was paused. With --budget off it would be named.'
        : `Stream ${stream} of ${where} is stuck in ${JSON.stringify(kernelName)}.`,
    );
  }
}
