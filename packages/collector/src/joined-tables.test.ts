import { ActivityKind, KernelField } from '@warpwatch/catalog';
import fc from 'fast-check';
import { joinTables } from './joined-tables';
import { MAX_ROWS, RingTable } from './ring-table';

const { CONCURRENT_KERNEL, MEMSET, MARKER } = ActivityKind;
const { START } = KernelField;

/** Its rows count up from `first`. */
function table({ kind, rows, flags = 0, widthBytes = 8 }, first = 0) {
  const body = Buffer.from(new ArrayBuffer(24 + rows * 8));
  [kind, rows, 1, flags, START, widthBytes].forEach((word, i) => body.writeUInt32LE(word, i * 4));
  for (let row = 0; row < rows; row++) body.writeUInt32LE(first + row, 24 + row * widthBytes);
  return { type: 'table', table: new RingTable(body) };
}

/** The rows of each kind, between the messages that must keep their place. */
function describeRows(messages) {
  const parts = [{}];
  for (const message of messages) {
    const it = message.tables ?? message.table;
    if (!it || it.kind === MARKER || it.hasAllFields || it.isForcedOut) {
      parts.push(it ? [it.kind, it.count] : message.type, {});
      continue;
    }
    expect(it.count).toBeLessThanOrEqual(MAX_ROWS);
    const rows = it.read(START, new Float64Array(it.count));
    parts.at(-1)[it.kind] = `${parts.at(-1)[it.kind] ?? ''}${rows.join()},`;
  }
  return parts;
}

test('joining keeps every row in order, and moves none past another message', () => {
  const shape = fc.record({
    kind: fc.constantFrom(CONCURRENT_KERNEL, CONCURRENT_KERNEL, MEMSET, MARKER),
    rows: fc.constantFrom(1, 3, 5000),
    flags: fc.constantFrom(0, 0, 0, 0, 1, 2),
    widthBytes: fc.constantFrom(4, 8),
  });
  fc.assert(
    fc.property(fc.array(fc.option(shape)), (shapes) => {
      const messages = shapes.map((it, i) => (it ? table(it, i * 1e4) : { type: 'progress' }));
      expect(describeRows(joinTables(messages))).toEqual(describeRows(messages));
    }),
  );
});

test('delivers the tables before a bad message, joined', () => {
  function* messages() {
    for (const kind of [MEMSET, CONCURRENT_KERNEL, MEMSET]) yield table({ kind, rows: 2 });
    throw new Error('bad');
  }
  const counts = [];
  expect(() => {
    for (const { tables } of joinTables(messages())) counts.push(tables.count);
  }).toThrow('bad');
  expect(counts).toEqual([4, 2]);
});
