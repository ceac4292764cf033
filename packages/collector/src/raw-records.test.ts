// The bytes that CUPTI 13.0 gave for tools/gpu/workloads/kinds.cu on an H200, through the built
// collector. The expected values are that program's, so this checks the layouts without a GPU.
// tools/gpu/workloads/dump_records.cpp made the fixture.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiFunctionName } from '@warpwatch/catalog';
import { detailRows } from '@warpwatch/records/testing';
import { traceScript } from '../test/harness';

const MIB = 2 ** 20;
const WHOLE_RECORD = 999;

test("a real CUPTI's records have the values that their program gave them", async () => {
  const text = readFileSync(join(__dirname, '../fixtures/raw-130001.txt'), 'utf8');
  const lines = text
    .trim()
    .split('\n')
    .map((hex) => `record ${parseInt(hex.slice(0, 2), 16)} ${WHOLE_RECORD}=x${hex}`);
  const { events } = await traceScript(lines, {
    FAKE_CUPTI_VERSION: '130001',
    WARPWATCH_KINDS: 'all',
  });
  const rows = (kind) => detailRows(events, kind);

  const [kernel] = rows('CONCURRENT_KERNEL');
  expect(kernel).toMatchObject({
    ...{ GRID_X: 5, GRID_Y: 3, GRID_Z: 2, BLOCK_X: 64, BLOCK_Y: 2, BLOCK_Z: 1 },
    ...{ STATIC_SHARED_MEMORY: 1024, DYNAMIC_SHARED_MEMORY: 2048, REGISTERS_PER_THREAD: 16 },
  });
  const stream = { STREAM_ID: kernel.STREAM_ID };
  expect(rows('MEMCPY')).toMatchObject([{ BYTES: 4096, COPY_KIND: 1, ...stream }]);
  expect(rows('MEMSET')).toMatchObject([{ BYTES: MIB, VALUE: 0x5a, ...stream }]);
  expect(rows('MEMORY2').map(({ BYTES }) => BYTES / MIB)).toEqual([3, 5, 5, 8, 3]);
  expect(rows('SYNCHRONIZATION').map(({ TYPE }) => TYPE)).toEqual([3, 1, 4]);
  const nameOf = (find) => apiFunctionName('RUNTIME', rows('RUNTIME').find(find).CBID);
  expect(nameOf((call) => call.CORRELATION_ID === kernel.CORRELATION_ID)).toMatch(/LaunchKernel/);
  expect(nameOf((call) => call.RETURN_VALUE === 101)).toBe('cudaSetDevice');
});
