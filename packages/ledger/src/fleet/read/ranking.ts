// Sorts groups by a figure, without building their views.
import { WINDOW_NS } from '../../window';
import { IDLE } from '../part';
import type { ListQuery } from '../reader';
import { CARRY } from '../store/sums';
import type { Group, Shape } from './levels';
import type { Member } from './shard';
import { isInTotals, isShare, silentSlots, startOf } from './sum';
import { BUSY, OF_GPUS, OF_SHARES } from './tally';

type Sort = NonNullable<ListQuery['sort']>;

function sumAt(cells: Float64Array, at: number, columns: readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < columns.length; i++) sum += cells[at + columns[i]!]!;
  return sum;
}

function sumSince({ sheet: { book }, row }: Member, slot: number, columns: number[]): number {
  const { lows, highs } = book.totals;
  const at = lows.offset(row);
  let low = sumAt(lows.read(row), at, columns);
  let high = highs.isEmpty ? 0 : sumAt(highs.read(row), at, columns);
  if (slot > 0) {
    const before = book.before(slot);
    low -= sumAt(before.lows.read(row), at, columns);
    if (high > 0) high -= sumAt(before.highs.read(row), at, columns);
  }
  return high * CARRY + low;
}

/** A utilization that is not known is -1, and so comes last. */
function measure(groups: readonly Group[], shape: Shape, sort: Sort, nowMs: number): Float64Array {
  const { by, period } = sort;
  const { all, base } = isShare(shape) ? OF_SHARES : OF_GPUS;
  const columns = { gpuHours: all, idleGpuHours: [IDLE], utilization: BUSY }[by];
  const isRatio = by === 'utilization';
  const slot = period === 'recent' ? 0 : startOf(period, nowMs);
  const values = new Float64Array(groups.length);
  for (let i = 0; i < groups.length; i++) {
    const { members, parts } = groups[i]!;
    let ns = 0;
    let baseNs = 0;
    for (const member of period === 'recent' ? parts : members) {
      const weight = isRatio && shape.isGpu ? 1 : member.fraction;
      if (period !== 'recent') {
        if (member.sheet.recentColumns > 0 && !isInTotals(member, shape)) continue;
        ns += weight * sumSince(member, slot, columns);
        if (isRatio) baseNs += weight * sumSince(member, slot, base);
      } else if (member.isLive(nowMs)) {
        const { recents, recentColumns } = member.sheet;
        ns += weight * sumAt(recents, member.row * recentColumns, columns);
        if (isRatio) baseNs += weight * sumAt(recents, member.row * recentColumns, base);
      }
    }
    if (columns === OF_GPUS.all && period !== 'recent') {
      for (const seat of parts) ns += silentSlots(seat, slot, nowMs) * WINDOW_NS * seat.fraction;
    }
    values[i] = !isRatio ? ns : baseNs > 0 ? ns / baseNs : -1;
  }
  return values;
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
  const descending = values.toSorted().reverse();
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
