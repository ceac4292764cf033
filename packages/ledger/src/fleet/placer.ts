import type { GpuWindow, JobShare } from '../window';
import type { Accounts } from './accounts';
import { isSameOwner, isSameSlice, type RankLabels, type SeatLabels, tidyOwner } from './labels';
import type { Refs } from './slots';

const MAX_SHARED = 32_768;
const sharedValues = new Map<string, unknown>();

/** An equal value that rows already hold, if it was seen lately. */
function shared<T>(value: T): T {
  const key = JSON.stringify(value);
  if (!sharedValues.has(key)) {
    if (sharedValues.size >= MAX_SHARED) sharedValues.clear();
    sharedValues.set(key, value);
  }
  return sharedValues.get(key) as T;
}

/** Where a GPU's window is posted. */
export interface Seat {
  readonly labels: SeatLabels & { readonly gpuUuid: string };
  readonly refs: Refs;
  readonly fraction: number;
}

/**
 * Finds the rows of windows and shares, and makes those that are missing. It remembers each GPU's
 * last ones, to build no keys for a window like the one before. That never changes the outcome.
 */
export class Placer {
  private readonly seats: (Seat | undefined)[] = [];
  private readonly shares: (Refs[] | undefined)[] = [];

  constructor(private readonly accounts: Accounts) {}

  /** A window that lacks the model or the slice has that of the GPU's latest. */
  seatOf(gpu: number, window: GpuWindow): Seat {
    const { seats, presence } = this.accounts;
    const { cluster, node, gpuUuid } = window;
    const latest = seats.names.get(presence.seat(gpu));
    const gpuModel = window.gpuModel ?? latest?.gpuModel ?? null;
    const slice = window.slice ?? latest?.slice ?? null;
    const last = this.seats[gpu];
    if (
      last?.labels.gpuUuid === gpuUuid &&
      last.labels.cluster === cluster &&
      last.labels.node === node &&
      last.labels.gpuModel === gpuModel &&
      isSameSlice(last.labels.slice, slice) &&
      seats.names.touch(last.refs[0]) &&
      (!slice || seats.names.touch(last.refs[1])) &&
      this.accounts.pools.names.touch(last.refs[2])
    ) {
      return last;
    }
    const tidySlice = slice && {
      parentUuid: slice.parentUuid,
      profile: slice.profile,
      fraction: slice.fraction,
    };
    return (this.seats[gpu] = this.open({
      cluster: shared(cluster),
      gpuModel: shared(gpuModel),
      node: shared(node),
      gpuUuid: this.accounts.gpus.labels.get(gpu)!,
      slice: tidySlice,
    }));
  }

  open(labels: Seat['labels']): Seat {
    const { seats, pools } = this.accounts;
    const { cluster, gpuModel, slice } = labels;
    const refs: Refs = [
      seats.names.open(labels),
      slice ? seats.names.open({ ...labels, gpuUuid: null, slice: null }) : 0,
      pools.names.open({ cluster, gpuModel }),
    ];
    return { labels, refs, fraction: slice?.fraction ?? 1 };
  }

  /** `index` is the share's place in its window. */
  rowsOf(gpu: number, { labels: seat }: Seat, share: JobShare, index: number): Refs {
    const { ranks, jobs, owners } = this.accounts;
    const lastShares = (this.shares[gpu] ??= new Array<Refs>(1));
    const last = lastShares[index];
    if (
      last &&
      isRankOf(ranks.names.get(last[0]), seat, share) &&
      ranks.names.touch(last[0]) &&
      jobs.names.touch(last[1]) &&
      (last[2] === 0 || owners.names.touch(last[2]))
    ) {
      return last;
    }

    const { cluster, gpuModel, node, gpuUuid, slice } = seat;
    const { rank } = share;
    const job = shared(share.job);
    const owner = shared(tidyOwner(share.owner, shared));
    const jobOwner = shared(tidyOwner({ ...owner, pod: undefined, container: undefined }, shared));
    const payer = shared(tidyOwner({ ...jobOwner, isJobVerified: false, workload: undefined }));
    return (lastShares[index] = [
      ranks.names.open({ cluster, gpuModel, owner, job, rank, node, gpuUuid, slice }),
      jobs.names.open({ cluster, gpuModel, owner: jobOwner, job }),
      payer ? owners.names.open({ cluster, gpuModel, owner: payer }) : 0,
    ]);
  }
}

function isRankOf(labels: RankLabels | null, seat: SeatLabels, share: JobShare): boolean {
  return (
    labels?.job === share.job &&
    labels.rank === share.rank &&
    labels.gpuUuid === seat.gpuUuid &&
    labels.cluster === seat.cluster &&
    labels.node === seat.node &&
    labels.gpuModel === seat.gpuModel &&
    isSameSlice(labels.slice, seat.slice) &&
    isSameOwner(labels.owner, share.owner)
  );
}
