import { MARGIN } from './lane';
import { chargeEqually, SampledTime, type Payer, type Suspect } from './sampled-time';
import type { Sweep } from './sweep';
import type { Tally } from './tally';
import type { GapKind, Reading } from './tenant';

/** Something that is true of a process for a while. */
export type Condition = 'hold' | 'stall' | GapKind | Reading;

/** At `atNs`, a condition starts or stops applying to a party. */
export interface Edge {
  readonly atNs: number;
  readonly party: number;
  readonly condition: Condition;
  readonly opens: boolean;
}

/** How many times a condition applies to each party. */
type Counts = Map<number, number>;

/**
 * Drives a sweep from edge to edge, and decides the time in which no traced operation ran. Where
 * several parties have a sample, the first party's counts.
 */
export class Attribution {
  private nowNs = 0;
  private readonly open: Record<Exclude<Condition, Reading>, Counts> = {
    hold: new Map(),
    stall: new Map(),
    sampled: new Map(),
    off: new Map(),
    lost: new Map(),
  };
  private readonly partyBySample = new Map<Reading, number>();
  private sampled: SampledTime | null = null;

  constructor(
    private readonly sweep: Sweep,
    private readonly payers: readonly Payer[],
    private readonly tally: Tally,
    private readonly smCount: number,
  ) {}

  /** `edges` are in order of time. */
  run(edges: readonly Edge[], endNs: number): void {
    for (const edge of edges) {
      this.advance(edge.atNs);
      this.apply(edge);
    }
    this.advance(endNs);
    this.switchSample(undefined);
  }

  private apply({ party, condition, opens }: Edge): void {
    if (typeof condition !== 'string') {
      if (opens) this.partyBySample.set(condition, party);
      else this.partyBySample.delete(condition);
      return;
    }
    const counts = this.open[condition];
    const count = (counts.get(party) ?? 0) + (opens ? 1 : -1);
    if (count === 0) counts.delete(party);
    else counts.set(party, count);
    if (condition === 'hold') this.sweep[opens ? 'hold' : 'release'](party);
  }

  private advance(toNs: number): void {
    const { tally, open } = this;
    const lengthNs = toNs - this.nowNs;
    if (lengthNs === 0) return;
    this.nowNs = toNs;
    this.switchSample(this.firstSample());
    const quietNs = this.sweep.advance(toNs);

    const holders = this.holdersThat(() => true);
    tally.heldNs += holders.length > 0 ? lengthNs : lengthNs - quietNs;
    const paused = this.holdersThat((party) => open.sampled.has(party) || open.off.has(party));
    if (paused.length > 0) tally.pausedNs += lengthNs;
    for (const share of new Set(paused.map((payer) => payer.share))) share.pausedNs += lengthNs;
    this.sampled?.extend(lengthNs, holders);
    if (quietNs === 0 || holders.length === 0) return;

    const stalled = this.holdersThat((party) => open.stall.has(party));
    const suspects = this.suspects();
    if (stalled.length > 0) chargeEqually(tally, 'untraced', quietNs, stalled);
    else if (this.sampled) this.sampled.addQuiet({ lengthNs: quietNs, holders, suspects });
    else if (suspects === null) chargeEqually(tally, 'idle', quietNs, holders);
  }

  private holdersThat(matches: (party: number) => boolean): Payer[] {
    return [...this.open.hold.keys()].filter(matches).map((party) => this.payers[party]!);
  }

  private suspects(): Suspect[] | null {
    const { hold, sampled, off, lost } = this.open;
    if (sampled.size + off.size + lost.size === 0) return null;
    return [...hold.keys()].flatMap((party) => {
      const isDark = off.has(party) || lost.has(party);
      if (!isDark && !sampled.has(party)) return [];
      return { ...this.payers[party]!, betweenBursts: !isDark };
    });
  }

  private firstSample(): Reading | undefined {
    return [...this.partyBySample].sort((a, b) => a[1] - b[1])[0]?.[0];
  }

  private switchSample(sample: Reading | undefined): void {
    const { sampled } = this;
    if (sample === sampled?.sample) return;
    let marginsNs = 0;
    this.payers.forEach(({ mix }, party) => {
      const work = this.sweep.takeWork(party);
      marginsNs += work[MARGIN]!;
      if (sampled) mix.add(work, sampled.sample.busyPercent);
    });
    sampled?.close(marginsNs);
    this.sampled = sample ? new SampledTime(sample, this.tally, this.smCount) : null;
  }
}
