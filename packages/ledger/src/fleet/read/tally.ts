import { smFill } from '../../sm-weighted';
import { BUSY_STATES, HELD_STATES, type State, STATES } from '../../states';
import { ESTIMATED, GPM_COVERED, GPM_SM, GPM_TENSOR, GPU_COLUMNS, HELD, IDLE } from '../part';
import { KERNELS, newPart, type Part, PAUSED, SILENT, SM_KNOWN } from '../part';
import { HELD_UNKNOWN, SM_WEIGHTED, TRACED, UNKNOWN } from '../part';
import { CARRY, type Sums } from '../store/sums';
import type { Figures, JobUsage, Usage } from '../views';

const HOUR_NS = 3600e9;

const upTo = (end: number): number[] => Array.from({ length: end }, (_, column) => column);

/** The columns that make up a figure. `all` is paid for, and utilization is over `base` less `blind`. */
export const BUSY = upTo(BUSY_STATES.length);
export const OF_GPUS = {
  all: [...upTo(STATES.length), SILENT],
  base: upTo(UNKNOWN),
  blind: upTo(0),
};
export const OF_SHARES = { all: upTo(HELD), base: [HELD], blind: [HELD_UNKNOWN] };

interface Bill {
  readonly price: number | null;
  allNs: number;
  idleNs: number;
}

const difference = newPart();

/** Exact sums of parts and rows, and their hours at each price. */
export class Tally {
  private readonly lows = new Array<number>(GPU_COLUMNS).fill(0);
  private highs: number[] | null = null;
  private readonly bills: Bill[] = [];
  private readonly columns: typeof OF_GPUS;

  constructor(isShare: boolean) {
    this.columns = isShare ? OF_SHARES : OF_GPUS;
  }

  /** `fraction` weighs only its hours. */
  add(part: Part, width: number, price: number | null, fraction: number): void {
    const { lows } = this;
    for (let column = 0; column < width; column++) {
      const low = (lows[column]! += part[column]!);
      if (low >= CARRY || low <= -CARRY) {
        this.carry(column, Math.sign(low));
        lows[column] = low % CARRY;
      }
    }
    const bill = this.billAt(price);
    let allNs = 0;
    for (const column of this.columns.all) allNs += part[column]!;
    bill.allNs += allNs * fraction;
    bill.idleNs += part[IDLE]! * fraction;
  }

  /** Adds a row of `sums`, less that of `before`. */
  addRow(sums: Sums, before: Sums | null, row: number, price: number | null, fraction = 1): void {
    const { width } = sums;
    const at = sums.lows.offset(row);
    const lows = sums.lows.read(row);
    const lowsBefore = before?.lows.read(row);
    for (let column = 0; column < width; column++) {
      difference[column] = lows[at + column]! - (lowsBefore ? lowsBefore[at + column]! : 0);
    }
    this.add(difference, width, price, fraction);
    if (sums.highs.isEmpty) return;

    const bill = this.billAt(price);
    for (let column = 0; column < width; column++) {
      const high = sums.highs.get(row, column) - (before?.highs.get(row, column) ?? 0);
      if (high === 0) continue;
      this.carry(column, high);
      if (this.columns.all.includes(column)) bill.allNs += high * CARRY * fraction;
      if (column === IDLE) bill.idleNs += high * CARRY * fraction;
    }
  }

  addSilence(ns: number, price: number | null, fraction: number): void {
    this.addOne(SILENT, ns);
    this.billAt(price).allNs += ns * fraction;
  }

  addOne(column: number, term: number): void {
    const low = this.lows[column]! + term;
    if (low >= CARRY) this.carry(column, Math.floor(low / CARRY));
    this.lows[column] = low >= CARRY ? low % CARRY : low;
  }

  usage(): Usage {
    const figures = this.figures(STATES);
    figures.stateNs.unknown = String(this.sum([UNKNOWN, SILENT]));
    return Object.assign(figures, {
      knownNs: String(this.sum(OF_GPUS.base)),
      smActivity: ratio(this.exact(GPM_SM), this.exact(GPM_COVERED)),
      tensorActivity: ratio(this.exact(GPM_TENSOR), this.exact(GPM_COVERED)),
    });
  }

  jobUsage(): JobUsage {
    const own = {
      heldNs: String(this.exact(HELD)),
      unknownNs: String(this.exact(HELD_UNKNOWN)),
      kernels: Number(this.exact(KERNELS)),
    };
    return Object.assign(this.figures(HELD_STATES), own);
  }

  /** The other lists of states are prefixes of `STATES`, so a state's index is its column. */
  stateNs<S extends State>(states: readonly S[]): Record<S, string> {
    const stateNs = {} as Record<S, string>;
    states.forEach((state, column) => (stateNs[state] = String(this.exact(column))));
    return stateNs;
  }

  private carry(column: number, high: number): void {
    (this.highs ??= new Array<number>(GPU_COLUMNS).fill(0))[column]! += high;
  }

  private billAt(price: number | null): Bill {
    for (const bill of this.bills) if (bill.price === price) return bill;
    this.bills.push({ price, allNs: 0, idleNs: 0 });
    return this.bills.at(-1)!;
  }

  private exact(column: number): bigint {
    const high = this.highs?.[column];
    return high ? BigInt(high * CARRY) + BigInt(this.lows[column]!) : BigInt(this.lows[column]!);
  }

  private sum(columns: readonly number[]): bigint {
    let sum = 0n;
    for (const column of columns) sum += this.exact(column);
    return sum;
  }

  private figures<S extends State>(
    states: readonly S[],
  ): Figures<S> & { stateNs: Record<S, string> } {
    const busyNs = this.sum(BUSY);
    const baseNs = this.sum(this.columns.base);
    const [smWeightedNs, smKnownNs] = [this.exact(SM_WEIGHTED), this.exact(SM_KNOWN)];
    const blindNs = this.sum(this.columns.blind);
    // Holders split unknown time, so one that shares a GPU has some base left though nothing was seen.
    const isUnseen = blindNs > 0n && busyNs + this.exact(IDLE) === 0n;
    const utilization = isUnseen ? null : ratio(busyNs, baseNs - blindNs);
    const fill = smFill({
      smWeightedNs: Number(smWeightedNs),
      busyNs: Number(busyNs),
      unweighedNs: Number(baseNs - smKnownNs),
    });
    const bills = this.bills.sort((a, b) => (a.price ?? -1) - (b.price ?? -1));
    const hours = (valueOf: (bill: Bill) => number): number =>
      bills.reduce((total, bill) => total + valueOf(bill), 0) / HOUR_NS;
    const isPriced = bills.some(({ price }) => price !== null);
    return {
      utilization,
      smWeightedUtilization: utilization === null || fill === null ? null : utilization * fill,
      coverage: ratio(this.exact(TRACED), this.sum([TRACED, PAUSED])),
      idleGpuSeconds: Number(this.exact(IDLE)) / 1e9,
      gpuHours: hours(({ allNs }) => allNs),
      idleGpuHours: hours(({ idleNs }) => idleNs),
      cost: isPriced ? hours(({ allNs, price }) => allNs * (price ?? 0)) : null,
      idleCost: isPriced ? hours(({ idleNs, price }) => idleNs * (price ?? 0)) : null,
      unpricedGpuHours: hours(({ allNs, price }) => (price === null ? allNs : 0)),
      stateNs: this.stateNs(states),
      busyNs: String(busyNs),
      smWeightedNs: String(smWeightedNs),
      smKnownNs: String(smKnownNs),
      estimatedNs: String(this.exact(ESTIMATED)),
      pausedNs: String(this.exact(PAUSED)),
    };
  }
}

function ratio(ns: bigint, overNs: bigint): number | null {
  return overNs === 0n ? null : Number(ns) / Number(overNs);
}
