import type { DeviceProcess, Holder, TracedProcess } from '@warpwatch/records';
import type { LoggedReading } from './device-log';
import type { Mix } from './mix';
import type { Payee } from './share-key';
import type { ShareTally, Tally } from './tally';

/** A traced process that time can be charged to. */
export interface Payer {
  readonly process: TracedProcess;
  readonly share: ShareTally;
  readonly mix: Mix;
}

/** A listed process that is not traced. */
interface Stranger {
  /** Null if it cannot be identified. */
  readonly share: ShareTally | null;
  readonly weight: number;
}

/** Everyone who holds a GPU at one instant, each once. */
export interface Company {
  readonly strangers: readonly Stranger[];
  /** The traced holders' claims on busy time that has no timing, beside the strangers'. */
  readonly weights: ReadonlyMap<TracedProcess, number>;
  /** Who splits idle time. A share is here once for each of its holders. */
  readonly idlers: readonly ShareTally[];
  /** The shares of identified strangers, and of allocations with no process. */
  readonly untraced: ReadonlySet<ShareTally>;
  /** The state of time in which nothing runs. */
  readonly atRest: 'idle' | 'free' | 'unknown';
  readonly areProcessesKnown: boolean;
}

/**
 * Each traced holder's entry in the driver's list. Outside the host's pid namespace no pid matches,
 * and nobody is identified: then each stands for one such entry, the busiest first.
 */
function entriesOf(
  holders: readonly Payer[],
  listed: readonly DeviceProcess[],
): (DeviceProcess | undefined)[] {
  const byPid = holders.map(({ process }) => listed.find(({ pid }) => pid === process.pid));
  const nameless = listed
    .filter((entry) => entry.holder === null && !byPid.includes(entry))
    .sort((a, b) => (b.busyPercent ?? 0) - (a.busyPercent ?? 0));
  return byPid.map((entry) => entry ?? nameless.shift());
}

/** Those with no figure of their own split what the others leave of the GPU's. */
function weightsOf(percents: readonly (number | null)[], busyPercent: number | null): number[] {
  const known = percents.filter((each): each is number => each !== null && each >= 0);
  const restPercent = known.reduce((rest, each) => rest - each, busyPercent ?? 100);
  const guess = Math.max(0, restPercent) / (percents.length - known.length);
  return percents.map((each) => (each !== null && each >= 0 ? each : guess));
}

function belongsTo({ job, owner }: Payee, allocation: Holder): boolean {
  const { pod, namespace } = allocation.owner;
  if (pod !== undefined && owner?.pod !== undefined) {
    return pod === owner.pod && namespace === owner.namespace;
  }
  // Otherwise anyone could take a job's idle time off its bill by claiming its name.
  return job === allocation.job && owner?.isJobVerified === true;
}

function isOwnerKnown({ owner }: Payee): boolean {
  return owner?.pod !== undefined || owner?.user !== undefined;
}

export function companyOf(
  holders: readonly Payer[],
  { reading: { processes, allocations, busyPercent }, tracedPids }: LoggedReading,
  tally: Tally,
): Company {
  const entries = entriesOf(holders, processes ?? []);
  const others = (processes ?? []).filter((entry) => !entries.includes(entry));
  const percents = [...entries, ...others].map((entry) => entry?.busyPercent ?? null);
  const weights = weightsOf(percents, busyPercent);
  const strangers = others.map(({ holder, pid }, i) => ({
    share: holder && tally.shareOf(holder),
    // Just before its hold or after its exit, a traced process's figure is of work that is counted.
    weight: tracedPids.has(pid) ? 0 : weights[holders.length + i]!,
  }));
  const identified = strangers.flatMap(({ share }) => share ?? []);

  let present = [...holders.map(({ share }) => share), ...identified];
  let vacant = (allocations ?? []).filter((each) => !present.some((p) => belongsTo(p, each)));
  // A process that nothing is known of is taken to be an allocation's own. If there are too few of
  // them to go round, nothing tells whose they are, and the allocations stand for them.
  const isLoose = (share: ShareTally): boolean =>
    !isOwnerKnown(share) && !allocations?.some((each) => belongsTo(share, each));
  if (present.filter(isLoose).length >= vacant.length) vacant = [];
  else present = present.filter((share) => !isLoose(share));
  const allocated = vacant.map((each) => tally.shareOf(each));

  const isHeld = holders.length + others.length + allocated.length > 0;
  return {
    strangers,
    weights: new Map(holders.map(({ process }, i) => [process, weights[i]!])),
    idlers: [...present, ...allocated],
    untraced: new Set([...identified, ...allocated]),
    atRest: isHeld ? 'idle' : processes && allocations ? 'free' : 'unknown',
    areProcessesKnown: processes !== null,
  };
}
