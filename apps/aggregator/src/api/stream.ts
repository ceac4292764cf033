// Whole lists, written a slice at a time, so that other requests and the bus get their turns.
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** A few milliseconds of work. */
const SLICE_LENGTH = 128 * 1024;

async function* slicesOf(pieces: Iterable<string>): AsyncGenerator<string> {
  let slice = '';
  for (const piece of pieces) {
    slice += piece;
    if (slice.length < SLICE_LENGTH) continue;
    yield slice;
    slice = '';
    await nextTurn();
  }
  yield slice;
}

/** Pieces are made only as fast as the client reads. */
export function streamText(pieces: Iterable<string>): Readable {
  return Readable.from(slicesOf(pieces), { objectMode: false });
}

/** `{ ...head, count, items }`, as JSON. */
export function streamList<Row>(
  head: object,
  rows: readonly Row[],
  itemOf: (row: Row) => object,
): Readable {
  function* pieces(): Generator<string> {
    yield `${JSON.stringify({ ...head, count: rows.length }).slice(0, -1)},"items":[`;
    for (const [i, row] of rows.entries()) yield (i > 0 ? ',' : '') + JSON.stringify(itemOf(row));
    yield ']}';
  }
  return streamText(pieces());
}
