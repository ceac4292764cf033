// An oracle for the ledger and the report. It shares no code with them, and is slow on purpose:
// it cuts time at every boundary, and looks through every list for each piece.

/** From `startNs` up to, and not including, `endNs`, in epoch nanoseconds. */
export interface OracleSpan {
  readonly startNs: bigint;
  readonly endNs: bigint;
}

export interface OracleOperation extends OracleSpan {
  readonly state: 'compute' | 'communication' | 'transfer';
  /** A kernel's grid size. Absent or 0 when not known. */
  readonly blocks?: number;
}

export interface OracleGap extends OracleSpan {
  /** A loss, unless it is `sampled`, `standby` or `yielded`. */
  readonly reason?: string;
}

export interface OracleSample extends OracleSpan {
  readonly busyPercent: number;
  readonly processCount: number | null;
}

/** One process on the GPU. It holds it from `startNs` to `endNs`, and during its operations. */
export interface OracleProcess extends OracleSpan {
  readonly job: string;
  readonly rank: number | null;
  readonly operations: readonly OracleOperation[];
  /** Where its operations may be missing. */
  readonly gaps?: readonly OracleGap[];
  readonly samples?: readonly OracleSample[];
  readonly stalls?: readonly OracleSpan[];
}

export interface OracleGpu {
  readonly smCount: number | null;
  readonly processes: readonly OracleProcess[];
}

type HeldState = OracleOperation['state'] | 'untraced' | 'idle';

/** Split time is left fractional. */
export interface OracleShare {
  readonly job: string;
  readonly rank: number | null;
  heldNs: number;
  pausedNs: number;
  readonly stateNs: Record<HeldState, number>;
  smWeightedNs: number;
  kernels: number;
  collectiveNs: number;
}

export interface OracleCount {
  readonly stateNs: Record<HeldState | 'unknown', number>;
  readonly heldNs: number;
  readonly pausedNs: number;
  /** The `untraced` time that is no job's. */
  readonly unchargedNs: number;
  /** Not rounded. Null if a kernel of unknown size ran, or over 5% of the work is untraced. */
  readonly smWeightedNs: number | null;
  readonly shares: readonly OracleShare[];
}

const WINDOW_NS = 10_000_000_000n;
/** The driver counts a kernel from this long before its start. */
const HEAD_START_NS = 1800;
/** A wait that is no longer than this is tracing's own doing, and no head start. */
const OWN_WAIT_NS = 300n;
const PAUSES = ['sampled', 'standby', 'yielded'];
const PRECEDENCE = ['compute', 'communication', 'transfer'] as const;

const covers = (span: OracleSpan, atNs: bigint): boolean =>
  span.startNs <= atNs && atNs < span.endNs;

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

function boundaries(gpu: OracleGpu, ...more: OracleSpan[]): bigint[] {
  const spans = gpu.processes.flatMap((p) =>
    [p, p.operations, p.gaps ?? [], p.samples ?? [], p.stalls ?? []].flat(),
  );
  const instants = [...spans, ...more].flatMap(({ startNs, endNs }) => [startNs, endNs]);
  return [...new Set(instants)].sort((a, b) => Number(a - b));
}

/** What one process does in a piece of time, as fractions of that time. */
interface Work extends Record<OracleOperation['state'], number> {
  readonly process: OracleProcess;
  readonly smWeight: number;
  readonly unsized: boolean;
}

/** Time in which nothing changes. */
interface Piece {
  readonly atNs: bigint;
  readonly lengthNs: number;
  /** One for each holder. */
  readonly works: readonly Work[];
  readonly stalled: readonly OracleProcess[];
  readonly kind: 'traced' | 'stalled' | 'blind' | 'quiet' | 'unheld';
  readonly sample: OracleSample | undefined;
}

const reasonsAt = (p: OracleProcess, atNs: bigint): string[] =>
  (p.gaps ?? []).filter((gap) => covers(gap, atNs)).map(({ reason }) => reason ?? 'lost');

function pieceAt({ processes, smCount }: OracleGpu, atNs: bigint, endNs: bigint): Piece {
  const running = (p: OracleProcess): OracleOperation[] =>
    p.operations.filter((operation) => covers(operation, atNs));
  const holders = processes.filter((p) => covers(p, atNs) || running(p).length > 0);
  const runners = (state: string): OracleProcess[] =>
    holders.filter((p) => running(p).some((operation) => operation.state === state));
  const winner = PRECEDENCE.find((state) => runners(state).length > 0);
  const fills = holders.map((p) =>
    running(p)
      .filter((operation) => operation.state !== 'transfer')
      .map(({ blocks }) => (blocks && smCount ? Math.min(1, blocks / smCount) : 0)),
  );
  const works = holders.map((process, i) => {
    const smWeight = sum(fills[i]!) / Math.max(1, sum(fills.flat()));
    const time = { compute: 0, communication: 0, transfer: 0 };
    if (winner && runners(winner).includes(process)) time[winner] = 1 / runners(winner).length;
    return { process, ...time, smWeight, unsized: fills[i]!.includes(0) };
  });

  const stalled = holders.filter((p) => p.stalls?.some((stall) => covers(stall, atNs)));
  const inGap = processes.some((p) => reasonsAt(p, atNs).length > 0);
  const quietKind = stalled.length > 0 ? 'stalled' : inGap ? 'blind' : 'quiet';
  const kind = winner ? 'traced' : holders.length > 0 ? quietKind : 'unheld';
  const sample = processes
    .filter((p) => covers(p, atNs))
    .sort((a, b) => Number(a.startNs - b.startNs))
    .flatMap((p) => p.samples ?? [])
    .find((each) => covers(each, atNs));
  return { atNs, lengthNs: Number(endNs - atNs), works, stalled, kind, sample };
}

/** Neighbouring pieces with the same sample, and on the same side of each of `breaks`. */
function groupBySample(pieces: readonly Piece[], breaks: readonly bigint[]): Piece[][] {
  const groups: Piece[][] = [];
  for (const [i, piece] of pieces.entries()) {
    const continues = piece.sample && piece.sample === pieces[i - 1]?.sample;
    if (continues && !breaks.includes(piece.atNs)) groups.at(-1)!.push(piece);
    else groups.push([piece]);
  }
  return groups;
}

/** The time in a group in which the process ran no kernel, and one of the group's was about to. */
function headStartsNs(process: OracleProcess, group: readonly Piece[]): number {
  const kernels = process.operations.filter(({ state }) => state !== 'transfer');
  const hasWaited = (atNs: bigint): boolean =>
    atNs - group[0]!.atNs > OWN_WAIT_NS &&
    kernels.every(({ startNs, endNs }) => startNs >= atNs || atNs - endNs > OWN_WAIT_NS);
  const starters = group.filter(({ atNs }) => kernels.some(({ startNs }) => startNs === atNs));
  return sum(
    group.map(({ atNs, lengthNs }) => {
      const next = starters.find((piece) => piece.atNs > atNs);
      if (!next || !hasWaited(next.atNs) || kernels.some((kernel) => covers(kernel, atNs)))
        return 0;
      const earlyNs = Math.max(0, Number(next.atNs - atNs) - HEAD_START_NS);
      return Math.max(0, lengthNs - earlyNs);
    }),
  );
}

/** The fraction of a blind or quiet piece that its sample shows to be busy. */
function busyFraction(gpu: OracleGpu, { kind, sample }: Piece, group: readonly Piece[]): number {
  if (!sample) return 0;
  const timeIn = (...kinds: Piece['kind'][]): number =>
    sum(group.filter((piece) => kinds.includes(piece.kind)).map((piece) => piece.lengthNs));
  const busyNs = (timeIn('traced', 'stalled', 'blind', 'quiet') * sample.busyPercent) / 100;
  const earlyNs = sum(gpu.processes.map((p) => headStartsNs(p, group)));
  const extraNs = busyNs - timeIn('traced', 'stalled') - earlyNs;
  // Only declared holds are weighed against the driver's count of processes.
  const holders = new Set(
    group.flatMap(({ works, atNs }) =>
      works.map((work) => work.process).filter((p) => covers(p, atNs)),
    ),
  );
  if (kind === 'quiet' && (sample.processCount ?? 0) <= holders.size) return 0;
  const mineNs = kind === 'blind' ? extraNs : extraNs - timeIn('blind');
  return Math.max(0, Math.min(1, mineNs / timeIn(kind)));
}

interface Mix extends Work {
  /** The fraction of what the driver saw of that work that was head starts. */
  readonly excess: number;
  readonly topPercent: number;
}

/** What a process did in the last 16 samples in which it did anything, over its busy time. */
function mixOf(process: OracleProcess, groups: readonly Piece[][]): Mix | null {
  const total = (pieces: readonly Piece[], valueOf: (work: Work) => number): number =>
    sum(
      pieces.flatMap(({ works, lengthNs }) =>
        works.filter((work) => work.process === process).map((work) => valueOf(work) * lengthNs),
      ),
    );
  const busy = (work: Work): number => work.compute + work.communication + work.transfer;
  const bursts = groups.filter((group) => group[0]!.sample && total(group, busy) > 0).slice(-16);
  const recent = bursts.flat();
  if (recent.length === 0) return null;
  const mean = (valueOf: (work: Work) => number): number =>
    total(recent, valueOf) / total(recent, busy);
  const earlyNs = sum(bursts.map((group) => headStartsNs(process, group)));
  return {
    process,
    excess: earlyNs / (earlyNs + total(recent, busy)),
    topPercent: Math.max(...recent.map(({ sample }) => sample!.busyPercent)),
    compute: mean((work) => work.compute),
    communication: mean((work) => work.communication),
    transfer: mean((work) => work.transfer),
    smWeight: Math.min(
      1,
      mean((work) => work.smWeight),
    ),
    unsized: mean((work) => Number(work.unsized)) > 0,
  };
}

/** Where one GPU's time went within `range`. Samples are cut at its edges, and at `breaks`. */
export function bruteForce(
  gpu: OracleGpu,
  range: OracleSpan,
  breaks: readonly bigint[] = [],
): OracleCount {
  const shares: OracleShare[] = [];
  const shareOf = ({ job, rank }: OracleProcess): OracleShare => {
    const known = shares.find((share) => share.job === job && share.rank === rank);
    if (known) return known;
    const stateNs = { compute: 0, communication: 0, transfer: 0, untraced: 0, idle: 0 };
    const sums = { heldNs: 0, pausedNs: 0, smWeightedNs: 0, kernels: 0, collectiveNs: 0 };
    shares.push({ job, rank, stateNs, ...sums });
    return shares.at(-1)!;
  };
  for (const process of gpu.processes) {
    for (const { state, startNs } of process.operations) {
      if (covers(range, startNs)) shareOf(process).kernels += state === 'transfer' ? 0 : 1;
    }
  }

  const stateNs = { compute: 0, communication: 0, transfer: 0, untraced: 0, idle: 0, unknown: 0 };
  const totals = { heldNs: 0, pausedNs: 0, unchargedNs: 0, smWeightedNs: 0, sized: true };
  const split = (state: HeldState, lengthNs: number, payers: readonly OracleProcess[]): void => {
    stateNs[state] += lengthNs;
    if (payers.length === 0) totals.unchargedNs += lengthNs;
    for (const payer of payers) shareOf(payer).stateNs[state] += lengthNs / payers.length;
  };
  const charge = (work: Work, lengthNs: number): void => {
    for (const state of PRECEDENCE) split(state, work[state] * lengthNs, [work.process]);
    totals.smWeightedNs += work.smWeight * lengthNs;
    shareOf(work.process).smWeightedNs += work.smWeight * lengthNs;
    if (work.unsized && lengthNs > 0) totals.sized = false;
  };

  const hasHistory = gpu.processes.some((p) => p.samples?.length);
  const cuts = boundaries(gpu, range, ...breaks.map((atNs) => ({ startNs: atNs, endNs: atNs })));
  const pieces = cuts.flatMap((atNs, i) =>
    covers(range, atNs) || (hasHistory && atNs < range.startNs)
      ? pieceAt(gpu, atNs, cuts[i + 1]!)
      : [],
  );
  const groups = groupBySample(pieces, [range.startNs, ...breaks]);
  for (const [index, group] of groups.entries()) {
    for (const piece of group.filter(({ atNs }) => covers(range, atNs))) {
      const { atNs, lengthNs, works, kind } = piece;
      const holders = works.map((work) => work.process);
      const paused = holders.filter(
        (p) => covers(p, atNs) && reasonsAt(p, atNs).some((reason) => PAUSES.includes(reason)),
      );
      for (const share of new Set(holders.map(shareOf))) share.heldNs += lengthNs;
      for (const share of new Set(paused.map(shareOf))) share.pausedNs += lengthNs;
      const talkers = holders.filter((p) =>
        p.operations.some((each) => each.state === 'communication' && covers(each, atNs)),
      );
      for (const share of new Set(talkers.map(shareOf))) share.collectiveNs += lengthNs;
      if (holders.length > 0) totals.heldNs += lengthNs;
      if (paused.length > 0) totals.pausedNs += lengthNs;

      if (kind === 'unheld' || (kind === 'blind' && !piece.sample)) stateNs.unknown += lengthNs;
      else if (kind === 'traced') works.forEach((work) => charge(work, lengthNs));
      else if (kind === 'stalled') split('untraced', lengthNs, piece.stalled);
      else {
        const busyNs = busyFraction(gpu, piece, group) * lengthNs;
        split('idle', lengthNs - busyNs, holders);
        const suspects = holders.filter((p) => reasonsAt(p, atNs).length > 0);
        if (suspects.length === 0) split('untraced', busyNs, []);
        for (const suspect of suspects) {
          const isSampled = reasonsAt(suspect, atNs).every((reason) => reason === 'sampled');
          const mix = isSampled && mixOf(suspect, groups.slice(0, index + 1));
          const seenNs = busyNs / suspects.length;
          if (!mix || seenNs === 0) {
            split('untraced', seenNs, [suspect]);
            continue;
          }
          const { busyPercent } = piece.sample!;
          const likeness = Math.min(1, (1.5 * mix.topPercent) / busyPercent);
          const alike = likeness < 1 && busyPercent >= 95 ? 0 : likeness;
          split('idle', seenNs * alike * mix.excess, holders);
          charge(mix, seenNs * (1 - alike * mix.excess));
        }
      }
    }
  }
  const { sized, smWeightedNs, ...times } = totals;
  const busyNs = sum(PRECEDENCE.map((state) => stateNs[state])) + stateNs.untraced;
  // Traced time is whole, and only its thirds were not.
  for (const state of PRECEDENCE) stateNs[state] = Math.round(stateNs[state]);
  const isWeighted = sized && stateNs.untraced <= busyNs / 20;
  return { stateNs, ...times, smWeightedNs: isWeighted ? smWeightedNs : null, shares };
}

/** The count for each 10 s window in which anyone held the GPU, in order. */
export function bruteForceWindows(gpu: OracleGpu): (OracleCount & { startSeconds: number })[] {
  const cuts = boundaries(gpu);
  if (cuts.length === 0) return [];
  const windows = [];
  const breaks: bigint[] = [];
  for (let index = cuts[0]! / WINDOW_NS; index <= cuts.at(-1)! / WINDOW_NS; index++) {
    const count = bruteForce(
      gpu,
      { startNs: index * WINDOW_NS, endNs: (index + 1n) * WINDOW_NS },
      breaks,
    );
    breaks.push(index * WINDOW_NS);
    if (count.shares.length > 0) windows.push({ startSeconds: Number(index) * 10, ...count });
  }
  return windows;
}
