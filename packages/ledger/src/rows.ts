import { fillableSms, kernelInfoAt } from '@warpwatch/kernels';
import { DIRECTIONS, type Batch, type KernelBatch, type TransferBatch } from '@warpwatch/records';
import {
  COMMUNICATION,
  COMPUTE,
  FILL_SHIFT,
  FROM_HOST,
  ROW_LENGTH,
  TAG_LIMIT,
  TRANSFER,
} from './row-layout';

const MAX_FILL = (TAG_LIMIT >> FILL_SHIFT) - 1;

/** How far insertion may move a row. Merging is cheaper for longer ways. */
const MAX_MOVE_CELLS = 32 * ROW_LENGTH;

/** From here on, moving rows in one go is cheaper, as when a few copies join many kernels. */
const LONG_MOVE_CELLS = 16 * ROW_LENGTH;

/** For two copies of a live batch's rows. */
const scratch = new Float64Array(2 * 8192 * ROW_LENGTH);
const statesByNames = new WeakMap<readonly string[], number[]>();

function statesOf(names: readonly string[]): readonly number[] {
  const states = statesByNames.get(names) ?? [];
  statesByNames.set(names, states);
  while (states.length < names.length) {
    const { kernelClass } = kernelInfoAt(names, states.length);
    states.push(kernelClass === 'collective' ? COMMUNICATION : COMPUTE);
  }
  return states;
}

function writeKernels(rows: Float64Array, { count, names, gpu, columns }: KernelBatch): void {
  const { startNs, durationNs, nameId, gridX, gridY, gridZ } = columns;
  const states = statesOf(names);
  const smCount = Math.min(gpu.smCount ?? 0, MAX_FILL);
  for (let i = 0, at = 0; i < count; i++) {
    const fill = fillableSms(gridX[i]! * gridY[i]! * gridZ[i]!, smCount);
    const tag = states[nameId[i]!]! | (fill << FILL_SHIFT);
    const fromNs = startNs[i]!;
    const endNs = fromNs + durationNs[i]!;
    rows[at++] = fromNs;
    rows[at++] = endNs;
    rows[at++] = tag;
  }
}

function writeTransfers(rows: Float64Array, { count, columns }: TransferBatch): void {
  const { startNs, durationNs, direction } = columns;
  const fromHost = DIRECTIONS.indexOf('host_to_device');
  for (let i = 0, at = 0; i < count; i++) {
    rows[at++] = startNs[i]!;
    rows[at++] = startNs[i]! + durationNs[i]!;
    rows[at++] = direction[i] === fromHost ? TRANSFER | FROM_HOST : TRANSFER;
  }
}

/** The first row from `at` on that starts before the one before it. */
function endOfSorted(rows: Float64Array, at: number): number {
  let lastNs = rows[at - ROW_LENGTH]!;
  for (const end = rows.length; at < end; at += ROW_LENGTH) {
    const startNs = rows[at]!;
    if (startNs < lastNs) break;
    lastNs = startNs;
  }
  return at;
}

/** Sorts rows that are nearly in place. Returns the bounds of the stretches that are then sorted. */
function sortLocally(rows: Float64Array): number[] {
  const bounds = [0];
  let first = 0;
  for (let at = ROW_LENGTH; at < rows.length; at += ROW_LENGTH) {
    at = endOfSorted(rows, at);
    if (at === rows.length) break;
    const startNs = rows[at]!;
    if (at - MAX_MOVE_CELLS >= first && rows[at - MAX_MOVE_CELLS]! > startNs) {
      bounds.push((first = at));
      continue;
    }
    const endNs = rows[at + 1]!;
    const tag = rows[at + 2]!;
    let to = at;
    for (; to > first && rows[to - ROW_LENGTH]! > startNs; to -= ROW_LENGTH) {
      rows[to] = rows[to - ROW_LENGTH]!;
      rows[to + 1] = rows[to - ROW_LENGTH + 1]!;
      rows[to + 2] = rows[to - ROW_LENGTH + 2]!;
    }
    rows[to] = startNs;
    rows[to + 1] = endNs;
    rows[to + 2] = tag;
  }
  bounds.push(rows.length);
  return bounds;
}

/** The first row from `low` up to `high` that starts after `startNs`, or else `high`. */
function firstAfter(rows: Float64Array, low: number, high: number, startNs: number): number {
  while (low < high) {
    const middle = low + (((high - low) / ROW_LENGTH) >> 1) * ROW_LENGTH;
    if (rows[middle]! > startNs) high = middle;
    else low = middle + ROW_LENGTH;
  }
  return low;
}

/**
 * Merges `added` into the rows of `into` from `first` up to `end`, and the room after them. It works
 * from the back, so that only the rows that the new ones overlap are moved.
 */
export function mergeRows(
  into: Float64Array,
  first: number,
  end: number,
  added: Float64Array,
  shiftNs: number,
): void {
  let old = end - ROW_LENGTH;
  let at = added.length - ROW_LENGTH;
  if (shiftNs === 0) {
    // The rows that come after all old ones are copied in one go.
    at = firstAfter(added, 0, added.length, old < first ? -Infinity : into[old]!) - ROW_LENGTH;
    into.set(added.subarray(at + ROW_LENGTH), end + at + ROW_LENGTH);
  }
  for (let to = end + at; at >= 0; at -= ROW_LENGTH, to -= ROW_LENGTH) {
    const startNs = added[at]! + shiftNs;
    if (old - LONG_MOVE_CELLS >= first && into[old - LONG_MOVE_CELLS]! > startNs) {
      const from = firstAfter(into, first, old - LONG_MOVE_CELLS, startNs);
      into.copyWithin(from + to - old, from, old + ROW_LENGTH);
      to -= old + ROW_LENGTH - from;
      old = from - ROW_LENGTH;
    }
    for (; old >= first && into[old]! > startNs; old -= ROW_LENGTH, to -= ROW_LENGTH) {
      into[to] = into[old]!;
      into[to + 1] = into[old + 1]!;
      into[to + 2] = into[old + 2]!;
    }
    into[to] = startNs;
    into[to + 1] = added[at + 1]! + shiftNs;
    into[to + 2] = added[at + 2]!;
  }
}

/** A batch is a few nearly sorted stretches, one for each of CUPTI's buffers. */
function sortByStart(rows: Float64Array, spare: Float64Array): void {
  const bounds = sortLocally(rows);
  const stretches = bounds.length - 1;
  for (let width = 1; width < stretches; width *= 2) {
    for (let i = 0; i + width < stretches; i += 2 * width) {
      const middle = bounds[i + width]!;
      let end = bounds[i + 2 * width] ?? rows.length;
      while (end > middle && rows[end - ROW_LENGTH]! >= rows[middle - ROW_LENGTH]!)
        end -= ROW_LENGTH;
      spare.set(rows.subarray(middle, end));
      mergeRows(rows, bounds[i]!, middle, spare.subarray(0, end - middle), 0);
    }
  }
}

/** The batch's operations in order of start, with times relative to its base. Valid until the next call. */
export function sortedRows(batch: Batch): Float64Array {
  const cells = batch.count * ROW_LENGTH;
  const room = 2 * cells <= scratch.length ? scratch : new Float64Array(2 * cells);
  const rows = room.subarray(0, cells);
  if (batch.type === 'kernel') writeKernels(rows, batch);
  else writeTransfers(rows, batch);
  sortByStart(rows, room.subarray(cells));
  return rows;
}
