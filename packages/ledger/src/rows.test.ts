import { testGpu, testProcess, transferBatch } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { TRANSFER } from './row-layout';
import { sortedRows } from './rows';

test('sorts a batch by start, whether it is slightly or wholly out of order', () => {
  const origin = { process: testProcess(), gpu: testGpu(), baseNs: 0n };
  const jitters = fc.array(fc.nat(1000), { maxLength: 400, size: 'max' });
  fc.assert(
    fc.property(jitters, fc.constantFrom(300, 0, -300), (jitter, slope) => {
      const rows = jitter.map((ns, i) => ({ startNs: 1e6 + i * slope + ns, durationNs: i }));
      const expected = rows
        .toSorted((a, b) => a.startNs - b.startNs)
        .flatMap(({ startNs, durationNs }) => [startNs, startNs + durationNs, TRANSFER]);
      expect([...sortedRows(transferBatch('memset', origin, rows))]).toEqual(expected);
    }),
  );
});
