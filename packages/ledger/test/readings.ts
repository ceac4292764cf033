import type { DeviceReading, Holder } from '@warpwatch/records';
import { testGpu } from '@warpwatch/records/testing';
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
