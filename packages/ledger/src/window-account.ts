import { earlier, later } from '@warpwatch/records';
import { SECOND_NS, type Interval } from './instants';
import type { GpuAccount } from './intake';
import { MAX_STUCK_STREAMS, type StuckStream } from './stuck';
import { Tally } from './tally';
import { Timeline } from './timeline';
import { WINDOW_NS, WINDOW_SECONDS, type GpuWindow } from './window';
import { coverageField, wholeShares } from './window-shares';

const LENGTH_NS = BigInt(WINDOW_NS);

/** Three days. A longer stretch between two publications comes from a broken clock. */
const MAX_UNPUBLISHED = (3 * 24 * 3600) / WINDOW_SECONDS;

type Labels = Pick<GpuWindow, 'incarnation' | 'cluster' | 'node' | 'gpuUuid'>;

interface Draft extends Interval {
  readonly tally: Tally;
  stuck: readonly StuckStream[];
}

function windowStartNs(atNs: bigint): bigint {
  return atNs - (atNs % LENGTH_NS);
}

/** Cuts one GPU's timeline into windows. */
export class WindowAccount implements GpuAccount {
  readonly timeline = new Timeline();
  /** Operations in time that was passed over, for want of room for its windows. */
  skipped = 0;
  private readonly drafts: Draft[] = [];
  private sequence = 0;

  constructor(private readonly labels: Labels) {}

  noteLate(part: Interval): void {
    for (let i = this.drafts.length - 1; i >= 0 && this.drafts[i]!.endNs > part.atNs; i--) {
      const { atNs, endNs, tally } = this.drafts[i]!;
      tally.lateNs += Math.max(0, Number(earlier(endNs, part.endNs) - later(atNs, part.atNs)));
    }
  }

  settle(toNs: bigint): void {
    const { timeline, drafts } = this;
    for (let nextNs = timeline.nextNs; nextNs < toNs; nextNs = timeline.nextNs) {
      const atNs = windowStartNs(nextNs);
      if (drafts.at(-1)?.atNs !== atNs) {
        if (drafts.length >= MAX_UNPUBLISHED) {
          this.skip(toNs);
          return;
        }
        drafts.push({ atNs, endNs: atNs + LENGTH_NS, tally: new Tally(), stuck: [] });
      }
      const draft = drafts.at(-1)!;
      timeline.settle(earlier(toNs, draft.endNs), draft.tally);
      draft.stuck = timeline.stuck.slice(0, MAX_STUCK_STREAMS);
    }
  }

  /** The windows that end by `limitNs`. */
  publish(limitNs: bigint): GpuWindow[] {
    const endNs = windowStartNs(limitNs);
    this.settle(endNs);
    const due = this.drafts.splice(0, this.drafts.findLastIndex((d) => d.endNs <= endNs) + 1);
    // Nobody held the rest of the last one, but a record that arrives for it is late all the same.
    this.timeline.settle(due.at(-1)?.endNs ?? 0n, new Tally());
    return due.map((draft) => this.toWindow(draft));
  }

  private skip(toNs: bigint): void {
    const { folded } = this.timeline;
    this.timeline.settle(toNs, new Tally());
    this.skipped += this.timeline.folded - folded;
  }

  private toWindow(draft: Draft): GpuWindow {
    const { atNs, tally, stuck } = draft;
    const { model, smCount, device } = this.timeline;
    const knownNs = { ...tally.stateNs, idle: tally.idleNs, free: tally.freeNs };
    const unknown = Object.values(knownNs).reduce((restNs, ns) => restNs - ns, WINDOW_NS);
    const smWeightedNs = tally.smWeightedNs(smCount);
    return {
      ...this.labels,
      sequence: this.sequence++,
      gpuModel: model,
      startSeconds: Number(atNs / SECOND_NS),
      stateNs: { ...knownNs, unknown },
      smWeightedNs,
      shares: wholeShares(tally, smWeightedNs),
      ...coverageField(tally),
      ...(stuck.length > 0 && { stuck }),
      ...device.take(draft),
    };
  }
}
