import { apportion } from './apportion';
import type { Company, Payer } from './company';
import type { ShareTally, Tally } from './tally';

/** A holder whose operations are missing. */
export interface Suspect extends Payer {
  readonly betweenBursts: boolean;
}

/** Time in which no traced operation ran, and its holders did not change. */
export interface Quiet {
  readonly lengthNs: number;
  readonly holders: readonly Payer[];
  /** Null if no record is missing. */
  readonly suspects: readonly Suspect[] | null;
  /** Null if no reading covers it. */
  readonly company: Company | null;
}

/** With no shares, it goes to no job. */
export function chargeEqually(
  tally: Tally,
  state: 'idle' | 'untraced',
  lengthNs: number,
  shares: readonly ShareTally[],
): void {
  tally.stateNs[state] += lengthNs;
  if (shares.length === 0) tally.unchargedNs[state] += lengthNs;
  for (const share of shares) share.stateNs[state] += lengthNs / shares.length;
}

/** Counts part of a quiet in which nothing at all ran. */
export function chargeRest(tally: Tally, lengthNs: number, { holders, company }: Quiet): void {
  const state = company?.atRest ?? 'idle';
  if (state === 'free') tally.freeNs += lengthNs;
  if (state !== 'idle') return;
  chargeEqually(tally, state, lengthNs, company?.idlers ?? holders.map(({ share }) => share));
}

function totalNs(quiets: readonly Quiet[]): number {
  return quiets.reduce((sumNs, { lengthNs }) => sumNs + lengthNs, 0);
}

/** The quiet parts under one figure of the driver's. They wait until its traced work has been seen. */
export class QuietTime {
  readonly quiets: Quiet[] = [];

  constructor(
    private readonly busyPercent: number,
    private readonly tally: Tally,
    private readonly smCount: number,
  ) {}

  get lengthNs(): number {
    return totalNs(this.quiets);
  }

  /**
   * Busy time that nothing explains goes first where records are missing, then where a stranger may
   * have run. Returns what did not fit.
   */
  close(unexplainedNs: number, mayHaveStranger: (quiet: Quiet) => boolean): number {
    const blind = this.quiets.filter(({ suspects }) => suspects !== null);
    const traced = this.quiets.filter(({ suspects }) => suspects === null);
    for (const quiet of traced) {
      if (!mayHaveStranger(quiet)) chargeRest(this.tally, quiet.lengthNs, quiet);
    }
    return this.spread(this.spread(unexplainedNs, blind), traced.filter(mayHaveStranger));
  }

  /** Returns the busy time that did not fit. */
  private spread(busyNs: number, quiets: readonly Quiet[]): number {
    const fittingNs = Math.min(busyNs, totalNs(quiets));
    const weights = quiets.map(({ lengthNs }) => lengthNs);
    apportion(fittingNs, weights).forEach((partNs, i) => {
      const quiet = quiets[i]!;
      chargeRest(this.tally, quiet.lengthNs - this.chargeBusy(partNs, quiet), quiet);
    });
    return busyNs - fittingNs;
  }

  /** Returns how much of what the driver saw was work. */
  private chargeBusy(seenNs: number, quiet: Quiet): number {
    const { tally } = this;
    const { company } = quiet;
    const suspects = quiet.suspects ?? [];
    const strangers = company?.strangers ?? [];
    const weights = [
      ...suspects.map(({ process }) => company?.weights.get(process) ?? 1),
      ...strangers.map(({ weight }) => weight),
    ];
    if (weights.length === 0) chargeEqually(tally, 'untraced', seenNs, []);
    if (quiet.holders.length === 0 && company?.atRest !== 'idle') {
      // Whoever ran was not listed, but held the GPU for that long.
      tally.heldNs += seenNs;
      tally.pausedNs += seenNs;
    }
    if (!weights.some((weight) => weight > 0)) weights.fill(1);
    let chargedNs = seenNs;
    apportion(seenNs, weights).forEach((partNs, i) => {
      const suspect = suspects[i];
      if (!suspect?.betweenBursts || !suspect.mix.isKnown) {
        const { share } = suspect ?? strangers[i - suspects.length]!;
        return chargeEqually(tally, 'untraced', partNs, share ? [share] : []);
      }
      const workNs = suspect.mix.withoutMargins(partNs, this.busyPercent);
      suspect.mix.charge(workNs, this.smCount, tally, suspect.share);
      chargedNs -= partNs - workNs;
    });
    return chargedNs;
  }
}
