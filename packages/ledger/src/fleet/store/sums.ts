import type { CheckpointReader, CheckpointWriter, Stored } from './checkpoint';
import { DOUBLES, Grid } from './grid';

/** A sum is `high` × this + `low`. Below it, a double stays exact after one more such term. */
export const CARRY = 2 ** 52;

/** Rows of exact whole sums. Carries are rare, so their pages are mostly absent or unchanged. */
export class Sums implements Stored {
  readonly lows: Grid<Float64Array>;
  readonly highs: Grid<Float64Array>;

  constructor(readonly width: number) {
    this.lows = new Grid(DOUBLES, width);
    this.highs = new Grid(DOUBLES, width);
  }

  add(row: number, part: Float64Array, sign: number): void {
    const cells = this.lows.write(row);
    const at = this.lows.offset(row);
    for (let column = 0; column < this.width; column++) {
      const low = cells[at + column]! + sign * part[column]!;
      cells[at + column] = low >= 0 && low < CARRY ? low : this.carry(row, column, low);
    }
  }

  addOne(row: number, column: number, term: number): void {
    const low = this.lows.get(row, column) + term;
    this.lows.set(row, column, low >= 0 && low < CARRY ? low : this.carry(row, column, low));
  }

  /** Rounded, past 2^53. */
  near(row: number, column: number): number {
    return this.highs.get(row, column) * CARRY + this.lows.get(row, column);
  }

  exact(row: number, column: number): bigint {
    return BigInt(this.highs.get(row, column) * CARRY) + BigInt(this.lows.get(row, column));
  }

  clear(row: number): void {
    this.lows.clear(row);
    this.highs.clear(row);
  }

  copy(): Sums {
    const copy = new Sums(this.width);
    copy.lows.copyFrom(this.lows);
    copy.highs.copyFrom(this.highs);
    return copy;
  }

  save(out: CheckpointWriter): void {
    this.lows.save(out);
    this.highs.save(out);
  }

  load(input: CheckpointReader): void {
    this.lows.load(input);
    this.highs.load(input);
  }

  private carry(row: number, column: number, low: number): number {
    const carry = Math.floor(low / CARRY);
    this.highs.set(row, column, this.highs.get(row, column) + carry);
    return low - carry * CARRY;
  }
}
