import { companyOf, type Company, type Payer } from './company';
import type { LoggedReading } from './device-log';
import { MARGIN } from './lane';
import { chargeEqually, chargeRest, type Suspect } from './quiet-time';
import { ReadTime } from './read-time';
import { SampledTime } from './sampled-time';
import type { Sweep } from './sweep';
import type { Tally } from './tally';
import type { GapKind, Reading } from './tenant';

/** Something that is true of a process for a while. */
export type Condition = 'hold' | 'stall' | GapKind | Reading;

/** At `atNs`, a condition starts or stops applying to a party, or a reading to the GPU. */
export type Edge = { readonly atNs: number; readonly opens: boolean } & (
  { readonly party: number; readonly condition: Condition } | { readonly logged: LoggedReading }
);

/** How many times a condition applies to each party. */
type Counts = Map<number, number>;

/**
 * Drives a sweep from edge to edge, and decides the time in which no traced operation ran. Where
 * several parties have a sample, the first party's counts. Where none has, the GPU's reading does.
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
  private logged: LoggedReading | undefined;
  private sampled: SampledTime | null = null;
  private read: ReadTime | null = null;
  private company: Company | null = null;
  private hasCompanyChanged = false;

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
    this.switchFigures(undefined, undefined);
    this.switchCompany([]);
  }

  private apply(edge: Edge): void {
    if ('logged' in edge) {
      this.logged = edge.opens ? edge.logged : undefined;
      this.hasCompanyChanged = true;
      return;
    }
    const { party, condition, opens } = edge;
    if (typeof condition !== 'string') {
      if (opens) this.partyBySample.set(condition, party);
      else this.partyBySample.delete(condition);
      return;
    }
    const counts = this.open[condition];
    const count = (counts.get(party) ?? 0) + (opens ? 1 : -1);
    if (count === 0) counts.delete(party);
    else counts.set(party, count);
    if (condition !== 'hold') return;
    this.sweep[opens ? 'hold' : 'release'](this.payers[party]!.share);
    this.hasCompanyChanged = true;
  }

  private advance(toNs: number): void {
    const { tally, open, sweep } = this;
    const lengthNs = toNs - this.nowNs;
    if (lengthNs === 0) return;
    this.nowNs = toNs;
    const holders = this.holdersThat(() => true);
    const stalled = this.holdersThat((party) => open.stall.has(party));
    const suspects = holders.length > 0 ? this.suspects() : null;
    this.switchFigures(this.firstSample(), this.logged);
    if (this.hasCompanyChanged) this.switchCompany(holders);
    const isSeen = suspects === null && stalled.length === 0;
    const quietNs = sweep.advance(
      toNs,
      holders.length === 0 ? 'unheld' : isSeen ? 'seen' : 'blind',
    );
    this.countHeld(lengthNs, quietNs, holders);

    const { sampled, read, company } = this;
    sampled?.extend(lengthNs, holders);
    read?.extend(lengthNs);
    if (sampled) read?.explain((lengthNs * sampled.sample.busyPercent) / 100);
    else read?.explain(stalled.length > 0 ? lengthNs : lengthNs - quietNs);
    if (quietNs === 0) return;

    const quiet = { lengthNs: quietNs, holders, suspects, company };
    const figure = sampled ?? read;
    const stalledShares = stalled.map(({ share }) => share);
    if (stalled.length > 0) chargeEqually(tally, 'untraced', quietNs, stalledShares);
    else if (figure) figure.addQuiet(quiet);
    else if (holders.length > 0 && suspects === null) chargeRest(tally, quietNs, quiet);
  }

  /** A holder that is not traced at all counts as paused. */
  private countHeld(lengthNs: number, quietNs: number, holders: readonly Payer[]): void {
    const { tally, open, company } = this;
    const isHeld = holders.length > 0 || company?.atRest === 'idle';
    tally.heldNs += isHeld ? lengthNs : lengthNs - quietNs;
    const paused = this.holdersThat((party) => open.sampled.has(party) || open.off.has(party));
    if (paused.length > 0) tally.pausedNs += lengthNs;
    else if (isHeld && holders.length === 0) tally.pausedNs += quietNs;

    const shares = new Set(company?.untraced);
    for (const { share } of holders) shares.delete(share);
    for (const { share } of paused) shares.add(share);
    for (const share of shares) share.pausedNs += lengthNs;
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

  private switchCompany(holders: readonly Payer[]): void {
    const { sweep, logged } = this;
    for (const share of this.company?.untraced ?? []) sweep.release(share);
    this.company = logged ? companyOf(holders, logged, this.tally) : null;
    for (const share of this.company?.untraced ?? []) sweep.hold(share);
    this.hasCompanyChanged = false;
  }

  private switchFigures(sample: Reading | undefined, logged: LoggedReading | undefined): void {
    const { sampled, read, tally, smCount } = this;
    const isNewSample = sample !== sampled?.sample;
    const isNewReading = logged !== read?.logged;
    if (isNewSample || (isNewReading && !sampled)) {
      const busyPercent = sampled?.sample.busyPercent ?? read?.logged.reading.busyPercent;
      const marginsNs = this.takeWork(busyPercent ?? null);
      if (sampled) sampled.close(marginsNs);
      else read?.explain(marginsNs);
    }
    if (isNewSample) this.sampled = sample ? new SampledTime(sample, tally, smCount) : null;
    if (!isNewReading) return;
    read?.close();
    this.read = logged ? new ReadTime(logged, tally, smCount) : null;
  }

  /** Shows each mix its work under the figure that has just ended. Returns that work's margins. */
  private takeWork(busyPercent: number | null): number {
    let marginsNs = 0;
    this.payers.forEach(({ mix }, party) => {
      const work = this.sweep.takeWork(party);
      marginsNs += work[MARGIN]!;
      if (busyPercent !== null) mix.add(work, busyPercent);
    });
    return marginsNs;
  }
}
