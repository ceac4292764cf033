import { stuckStream } from '@warpwatch/ledger';
import {
  UNKNOWN_STREAM,
  type RecordEvent,
  type RecordSink,
  type Resume,
  type Stall,
} from '@warpwatch/records';
import type { Finding } from './report';
import { formatCount, formatDuration } from './terminal/units';

const MAX_FINDINGS = 100;

interface Episode {
  readonly stall: Stall;
  /** How far its process had reported while it lasted. */
  endNs: bigint;
  outcome: 'moved again' | 'its process exited' | null;
}

function isOfStream({ stall }: Episode, { gpu, streamId }: Stall | Resume): boolean {
  return stall.gpu === gpu && stall.streamId === streamId;
}

/** One finding for each time that a stream was stuck. */
export class StuckFindings implements RecordSink {
  private readonly episodes: Episode[] = [];

  push(event: RecordEvent): void {
    const { episodes } = this;
    const open = episodes.filter((e) => e.outcome === null && e.stall.process === event.process);
    if (event.type === 'stall' && event.isStuck) {
      if (episodes.length >= MAX_FINDINGS || open.some((e) => isOfStream(e, event))) return;
      episodes.push({ stall: event, endNs: event.atNs, outcome: null });
    }
    if (event.type !== 'progress' && event.type !== 'resume' && event.type !== 'exit') return;
    for (const episode of open) {
      if (event.type === 'resume' && !isOfStream(episode, event)) continue;
      if (event.atNs > episode.stall.atNs) episode.endNs = event.atNs;
      if (event.type === 'resume') episode.outcome = 'moved again';
      if (event.type === 'exit') episode.outcome = 'its process exited';
    }
  }

  findings(source: string): Finding[] {
    return this.episodes.map(({ stall, endNs, outcome }) => {
      const { job, rank, streamId, kernel } = stuckStream(stall);
      const who = rank === null ? `job ${job}` : `job ${job}, rank ${rank}`;
      const where = `GPU ${stall.gpu.device} (${who})`;
      const length = formatDuration(Number(endNs - stall.atNs));
      const end = outcome === null ? 'was not seen to move again' : `then ${outcome}`;
      const message =
        stall.streamId === UNKNOWN_STREAM.streamId
          ? `${source}: ${where} was stuck for at least ${length}; the kernel's name and ` +
            'stream are not known, since it was launched while tracing was paused'
          : `${source}: stream ${streamId} of ${where} was stuck in ${kernel} for ${length}, ` +
            `with ${formatCount(stall.queued, 'operation')} behind it, and ${end}`;
      return { type: 'stuck', rank, message };
    });
  }
}
