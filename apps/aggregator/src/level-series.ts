import type { FleetReader, Level, LevelViews, State } from '@warpwatch/ledger';

type CountersNs = LevelViews[Level]['countersNs'];
type StateNs = Map<State, bigint>;
type Rows = Pick<FleetReader, 'rows' | 'levelCountersNs'>;

export interface Overflow {
  /** When this series began, in epoch milliseconds. It is part of the series' identity. */
  readonly sinceMs: number;
  readonly countersNs: ReadonlyMap<State, bigint>;
}

/** A partition can forget its part of a row. Prometheus would take that fall for a reset, and count the rest again. */
class RowCounters {
  private lastNs: CountersNs = {};
  private readonly forgottenNs: StateNs = new Map();

  keepUp<View extends { countersNs: CountersNs }>(view: View): View {
    const { lastNs, forgottenNs } = this;
    const countersNs = { ...(this.lastNs = view.countersNs) };
    for (const [state, ns] of Object.entries(countersNs) as [State, string][]) {
      const fallNs = BigInt(lastNs[state] ?? 0) - BigInt(ns);
      const keptNs = (forgottenNs.get(state) ?? 0n) + (fallNs > 0n ? fallNs : 0n);
      if (keptNs === 0n) continue;
      forgottenNs.set(state, keptNs);
      countersNs[state] = String(BigInt(ns) + keptNs);
    }
    return forgottenNs.size === 0 ? view : { ...view, countersNs };
  }
}

/**
 * Chooses the rows of one level that get series of their own, and sums the growth of the others.
 *
 * A row's counters come from the log, so every replica gives the same. The overflow cannot: it depends
 * on which rows were chosen, and when. So it lives as long as this object, under a label of its own.
 */
export class LevelSeries<L extends Level> {
  private chosen = new Map<string, RowCounters>();
  private overflow: { sinceMs: number; countersNs: StateNs } | null = null;
  /** What the rows that were not chosen had at the last reading. */
  private restNs: StateNs = new Map();

  constructor(
    private readonly level: L,
    private readonly maxRows: number,
  ) {}

  read(reader: Rows, nowMs: number): { views: LevelViews[L][]; overflow: Overflow | null } {
    const rows = reader.rows(this.level, { maxRanks: 0 }, nowMs);
    const before = rows.filter(({ key }) => this.chosen.has(key));
    const after = this.choose(rows, before);
    const viewsByRow = new Map([...new Set([...before, ...after])].map((it) => [it, it.view()]));
    const viewsOf = (some: typeof rows): LevelViews[L][] => some.map((it) => viewsByRow.get(it)!);
    const views = viewsOf(after);
    this.chosen = new Map(after.map(({ key }) => [key, this.chosen.get(key) ?? new RowCounters()]));

    if (this.overflow || rows.length > this.maxRows) {
      const allNs = reader.levelCountersNs(this.level);
      const restNs = without(allNs, views);
      // A row's time up to its first point goes to the overflow, so that rates sum to the level's.
      if (this.overflow) this.grow(this.overflow.countersNs, without(allNs, viewsOf(before)));
      else this.overflow = { sinceMs: nowMs, countersNs: new Map(restNs) };
      this.restNs = restNs;
    }
    const counters = [...this.chosen.values()];
    return { views: views.map((view, i) => counters[i]!.keepUp(view)), overflow: this.overflow };
  }

  /** A row keeps its series until it is stale and a live row needs the room. */
  private choose<Row extends { key: string; stale: boolean }>(
    rows: readonly Row[],
    before: readonly Row[],
  ): Row[] {
    const after = new Set(before.filter(({ stale }) => !stale));
    const fill = (candidates: readonly Row[], stale: boolean): void => {
      for (const row of candidates) {
        if (after.size === this.maxRows) return;
        if (row.stale === stale) after.add(row);
      }
    };
    fill(rows, false);
    fill(before, true);
    fill(rows, true);
    return [...after];
  }

  /** The rest shrinks when rows are forgotten. */
  private grow(countersNs: StateNs, restNs: StateNs): void {
    for (const [state, ns] of restNs) {
      const growthNs = ns - (this.restNs.get(state) ?? 0n);
      if (growthNs > 0n) countersNs.set(state, (countersNs.get(state) ?? 0n) + growthNs);
    }
  }
}

function without(allNs: CountersNs, views: readonly { countersNs: CountersNs }[]): StateNs {
  return new Map(
    (Object.entries(allNs) as [State, string][]).map(([state, all]) => [
      state,
      views.reduce((ns, { countersNs }) => ns - BigInt(countersNs[state] ?? 0), BigInt(all)),
    ]),
  );
}
