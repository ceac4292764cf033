// Sorts groups by a figure, without building their views.
import { WINDOW_NS } from '../../window';
import { IDLE } from '../part';
import type { ListQuery } from '../reader';
import { CARRY, type Sums } from '../store/sums';
import type { Group, Shape } from './levels';
import type { Sheet } from './shard';
import { isInTotals, isShare, silentSlots, startOf } from './sum';
import { BUSY, OF_GPUS, OF_SHARES } from './tally';

type Sort = NonNullable<ListQuery['sort']>;

function sumAt(cells: Float64Array, at: number, columns: readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < columns.length; i++) sum += cells[at + columns[i]!]!;
  return sum;
}

function sumSince(
  { lows, highs }: Sums,
  before: Sums | null,
  row: number,
  columns: number[],
): number {
  const at = lows.offset(row);
  let low = sumAt(lows.read(row), at, columns);
  let high = highs.isEmpty ? 0 : sumAt(highs.read(row), at, columns);
  if (before) {
    low -= sumAt(before.lows.read(row), at, columns);
    if (high > 0) high -= sumAt(before.highs.read(row), at, columns);
  }
  return high * CARRY + low;
}

/** For each row, its figure and what that is over. It goes in the order of memory, unlike groups. */
function score(sheet: Sheet, shape: Shape, { by, period }: Sort, nowMs: number): Float64Array {
  const { all, base, blind } = isShare(shape) ? OF_SHARES : OF_GPUS;
  const columns = { gpuHours: all, idleGpuHours: [IDLE], utilization: BUSY }[by];
  const isRatio = by === 'utilization';
  const slot = startOf(period, sheet, nowMs);
  const { members, recents, recentColumns, book } = sheet;
  const before = slot > 0 ? book.before(slot) : null;
  const sumInPeriod = (row: number, terms: number[]): number =>
    period === 'recent'
      ? sumAt(recents, row * recentColumns, terms)
      : sumSince(book.totals, before, row, terms);
  const scores = new Float64Array(2 * members.length);
  for (let row = 0; row < members.length; row++) {
    const member = members[row];
    if (!member) continue;
    const weight = isRatio && shape.isGpu ? 1 : member.fraction;
    if (period === 'recent' ? !member.isLive(nowMs) : !isInTotals(member, shape)) continue;
    scores[2 * row] = weight * sumInPeriod(row, columns);
    if (isRatio) scores[2 * row + 1] = weight * (sumInPeriod(row, base) - sumInPeriod(row, blind));
  }
  return scores;
}

/** Where the groups' rows are, in arrays: following 100,000 groups' references takes 30 ms. */
interface Places {
  readonly sheets: Sheet[];
  /** A group's index, a sheet's index and a row, for each row. */
  readonly cells: Int32Array;
}

const knownPlaces = {
  members: new WeakMap<readonly Group[], Places>(),
  parts: new WeakMap<readonly Group[], Places>(),
};

function placesOf(groups: readonly Group[], side: 'members' | 'parts'): Places {
  const known = knownPlaces[side].get(groups);
  if (known) return known;
  const indexes = new Map<Sheet, number>();
  const cells = new Int32Array(3 * groups.reduce((rows, group) => rows + group[side].length, 0));
  let at = 0;
  groups.forEach((group, i) => {
    for (const { sheet, row } of group[side]) {
      if (!indexes.has(sheet)) indexes.set(sheet, indexes.size);
      cells[at++] = i;
      cells[at++] = indexes.get(sheet)!;
      cells[at++] = row;
    }
  });
  const places = { sheets: [...indexes.keys()], cells };
  knownPlaces[side].set(groups, places);
  return places;
}

/** A utilization that is not known is -1, and so comes last. */
function measure(groups: readonly Group[], shape: Shape, sort: Sort, nowMs: number): Float64Array {
  const { by, period } = sort;
  const { sheets, cells } = placesOf(groups, period === 'recent' ? 'parts' : 'members');
  const scored = sheets.map((sheet) => score(sheet, shape, sort, nowMs));
  const values = new Float64Array(groups.length);
  const basesNs = new Float64Array(groups.length);
  for (let at = 0; at < cells.length; at += 3) {
    const i = cells[at]!;
    const scores = scored[cells[at + 1]!]!;
    values[i]! += scores[2 * cells[at + 2]!]!;
    basesNs[i]! += scores[2 * cells[at + 2]! + 1]!;
  }
  if (by === 'utilization') {
    for (let i = 0; i < values.length; i++)
      values[i] = basesNs[i]! > 0 ? values[i]! / basesNs[i]! : -1;
  } else if (by === 'gpuHours' && period !== 'recent' && !isShare(shape)) {
    const slot = startOf(period, undefined, nowMs);
    groups.forEach(({ parts }, i) => {
      for (const seat of parts)
        values[i]! += silentSlots(seat, slot, nowMs) * WINDOW_NS * seat.fraction;
    });
  }
  return values;
}

/** The `count` largest values, largest first. */
function largest(values: Float64Array, count: number): Float64Array {
  const kept = new Float64Array(Math.min(values.length, 4 * count));
  let length = 0;
  let cutoff = -Infinity;
  for (let i = 0; i < values.length; i++) {
    if (values[i]! <= cutoff) continue;
    kept[length++] = values[i]!;
    if (length < 4 * count) continue;
    cutoff = kept.sort().reverse()[count - 1]!;
    length = count;
  }
  return kept.subarray(0, length).sort().reverse().subarray(0, count);
}

/** One page of the groups, largest first. Equal ones keep their order. */
export function rank(
  groups: readonly Group[],
  shape: Shape,
  { sort, offset, limit }: ListQuery,
  nowMs: number,
): readonly Group[] {
  const end = Math.min(groups.length, offset + limit);
  if (!sort || offset >= end) return groups.slice(offset, end);

  // Sorting bare numbers is quick, and tells which few groups the page can hold.
  const values = measure(groups, shape, sort, nowMs);
  const descending = largest(values, end);
  const first = descending.indexOf(descending[offset]!);
  const high = descending[offset]!;
  const low = descending[end - 1]!;
  const candidates: number[] = [];
  for (let i = 0; i < values.length; i++) {
    if (values[i]! <= high && values[i]! >= low) candidates.push(i);
  }
  if (low < high) candidates.sort((a, b) => values[b]! - values[a]!);
  return candidates.slice(offset - first, end - first).map((i) => groups[i]!);
}
