import { wastedCell } from './usage';

const S = 1e9;

/** A job that held a GPU for a minute. */
const usage = (seconds, utilization, smWeightedUtilization) => ({
  heldNs: String(60 * S),
  busyNs: String((seconds.compute ?? seconds.untraced ?? 0) * S),
  stateNs: Object.fromEntries(Object.entries(seconds).map(([state, s]) => [state, String(s * S)])),
  utilization,
  smWeightedUtilization,
});

test.each([
  ['alone on its GPU', usage({ compute: 30, idle: 30 }, 0.5, 0.25), '45.0 s'],
  ['idle', usage({ idle: 60 }, 0, 0), '60.0 s'],
  ['untraced', usage({ untraced: 15, idle: 45 }, 0.25, null), '45.0 s'],
  ['taking turns on a full GPU', usage({ compute: 30 }, 0.5, 0.5), '0 ns'],
  ['busy whenever it was seen', usage({ compute: 30 }, 1, 1), '0 ns'],
  ['never seen', usage({}, null, null), '-'],
])('what a job wastes that is %s', (_, given, wasted) => {
  expect(wastedCell(given, false)).toBe(wasted);
});
