import type { DeviceReading, Holder } from '@warpwatch/records';
import { testGpu } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { EPOCH_NS } from './scenarios';

export const GPU = { ...testGpu(), uuid: 'GPU-test-0' };

export const at = (seconds: number) => EPOCH_NS + BigInt(Math.round(seconds * 1e3)) * 1_000_000n;

export const pod = (name: string, job = name): Holder => ({
  job,
  rank: null,
  owner: { isJobVerified: true, namespace: 'ns', pod: name },
});

/** A second of a GPU that nobody holds, but for `fields`. */
export function reading(seconds: number, fields: Partial<DeviceReading> = {}): DeviceReading {
  return {
    ...{ gpu: GPU, slice: null, atNs: at(seconds), endNs: at(seconds + 1) },
    ...{ busyPercent: 0, processes: [], allocations: [], throttleReasons: [], xids: [] },
    ...{ smActivity: null, tensorActivity: null },
    ...fields,
  };
}

const percent = fc.option(fc.nat(100));
const holder = fc.constantFrom(pod('a'), pod('b'), { job: 'a', rank: null, owner: {} });

/** In order, with holes and missing figures, and with no regard for any records. */
export const anyReadings = fc
  .array(
    fc.record({
      lengthNs: fc.constantFrom(1e9, 999_999_937, 1_300_000_001, 3, 0),
      isHole: fc.nat(9).map((n) => n === 9),
      busyPercent: percent,
      processes: fc.option(
        fc.array(fc.record({ pid: fc.nat(3), holder: fc.option(holder), busyPercent: percent }), {
          maxLength: 5,
        }),
      ),
      allocations: fc.option(fc.array(holder, { maxLength: 2 })),
    }),
    { maxLength: 60, size: 'max' },
  )
  .map((steps) => {
    let endNs = EPOCH_NS;
    return steps.flatMap(({ lengthNs, isHole, ...fields }) => {
      const times = { atNs: endNs, endNs: (endNs += BigInt(lengthNs)) };
      return isHole ? [] : reading(0, { ...fields, ...times });
    });
  });
