import { apportion } from './apportion';
import type { Mix } from './mix';
import type { ShareTally, Tally } from './tally';
import type { Reading } from './tenant';

/** A process that time can be charged to. */
export interface Payer {
  readonly share: ShareTally;
  readonly mix: Mix;
}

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
}

export function chargeEqually(
  tally: Tally,
  state: 'idle' | 'untraced',
  lengthNs: number,
  payers: readonly Payer[],
): void {
  tally.stateNs[state] += lengthNs;
  for (const { share } of payers) share.stateNs[state] += lengthNs / payers.length;
}

/** The time under one sample. Its quiet parts wait until all of its traced work has been seen. */
export class SampledTime {
  private lengthNs = 0;
  private readonly holders = new Set<Payer>();
  private readonly quiets: Quiet[] = [];

  constructor(
    readonly sample: Reading,
    private readonly tally: Tally,
    private readonly smCount: number,
  ) {}

  /** Whatever `addQuiet` does not take of this time is known to be busy. */
  extend(lengthNs: number, holders: readonly Payer[]): void {
    this.lengthNs += lengthNs;
    for (const holder of holders) this.holders.add(holder);
  }

  addQuiet(quiet: Quiet): void {
    this.quiets.push(quiet);
  }

  /**
   * Busy time that nothing explains goes first where records are missing, then to strangers.
   * `marginsNs` is what the driver added to the traced kernels.
   */
  close(marginsNs: number): void {
    const { sample, quiets, lengthNs } = this;
    const explainedNs = lengthNs - totalNs(quiets) + marginsNs;
    const busyNs = Math.round((lengthNs * sample.busyPercent) / 100);
    const unexplainedNs = Math.max(0, busyNs - explainedNs);
    const blind = quiets.filter(({ suspects }) => suspects !== null);
    const traced = quiets.filter(({ suspects }) => suspects === null);
    const restNs = this.spread(unexplainedNs, blind);
    const hasStranger = (sample.processCount ?? 0) > this.holders.size;
    this.spread(hasStranger ? restNs : 0, traced);
  }

  /** Returns the busy time that did not fit. */
  private spread(busyNs: number, quiets: readonly Quiet[]): number {
    const fittingNs = Math.min(busyNs, totalNs(quiets));
    const weights = quiets.map(({ lengthNs }) => lengthNs);
    apportion(fittingNs, weights).forEach((partNs, i) => {
      const { lengthNs, holders, suspects } = quiets[i]!;
      const chargedNs = this.chargeBusy(partNs, suspects ?? []);
      chargeEqually(this.tally, 'idle', lengthNs - chargedNs, holders);
    });
    return busyNs - fittingNs;
  }

  /** Returns how much of what the driver saw was work. */
  private chargeBusy(seenNs: number, suspects: readonly Suspect[]): number {
    const { tally } = this;
    if (suspects.length === 0) {
      tally.stateNs.untraced += seenNs;
      tally.unchargedNs += seenNs;
    }
    let chargedNs = seenNs;
    const equalWeights = suspects.map(() => 1);
    apportion(seenNs, equalWeights).forEach((partNs, i) => {
      const suspect = suspects[i]!;
      const { betweenBursts, mix, share } = suspect;
      if (!betweenBursts || !mix.isKnown)
        return chargeEqually(tally, 'untraced', partNs, [suspect]);
      const workNs = mix.withoutMargins(partNs, this.sample.busyPercent);
      mix.charge(workNs, this.smCount, tally, share);
      chargedNs -= partNs - workNs;
    });
    return chargedNs;
  }
}

function totalNs(quiets: readonly Quiet[]): number {
  return quiets.reduce((sumNs, { lengthNs }) => sumNs + lengthNs, 0);
}
