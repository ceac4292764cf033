import { allocateColumns, KERNEL_SCHEMA } from './batch';
import { borrowColumns, holdBatch, releaseBatch } from './lending';

function filled(allocate, count) {
  const columns = allocate(KERNEL_SCHEMA, count);
  for (const column of Object.values(columns)) column.fill(7);
  return { columns };
}

const valuesOf = (columns) => new Set(Object.values(columns).flatMap((column) => [...column]));

test('a buffer is lent again, zeroed, only once its last holder has released it', () => {
  const batch = filled(borrowColumns, 100);
  const { buffer } = batch.columns.startNs;
  holdBatch(batch);
  releaseBatch(batch);
  expect(borrowColumns(KERNEL_SCHEMA, 100).startNs.buffer).not.toBe(buffer);
  expect(valuesOf(batch.columns)).toEqual(new Set([7]));

  releaseBatch(batch);
  expect(borrowColumns(KERNEL_SCHEMA, 10).startNs.buffer).not.toBe(buffer);
  const next = borrowColumns(KERNEL_SCHEMA, 90);
  expect(next.startNs.buffer).toBe(buffer);
  expect(valuesOf(next)).toEqual(new Set([0]));
});

test('leaves alone the columns that were not borrowed', () => {
  const batch = filled(allocateColumns, 5);
  holdBatch(batch);
  releaseBatch(batch);
  expect(valuesOf(batch.columns)).toEqual(new Set([7]));
});

test('keeps a bounded amount of spare memory', () => {
  const batches = Array.from({ length: 60 }, () => filled(borrowColumns, 8192));
  const buffers = new Set(batches.map(({ columns }) => columns.startNs.buffer));
  batches.forEach(releaseBatch);
  const again = batches.map(() => borrowColumns(KERNEL_SCHEMA, 8192).startNs.buffer);
  expect(again.filter((buffer) => buffers.has(buffer))).toHaveLength(25);
});
