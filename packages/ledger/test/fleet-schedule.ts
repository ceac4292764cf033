// One seeded schedule of crashes over a random log, checked against the oracle.
import { fleetFolds } from '../src/fleet/fold';
import { PERIODS } from '../src/fleet/reader';
import { EVERYTHING, indexOf, PRICES } from './fleet';
import { logsOf, oracle, randomOf } from './fleet-simulation';

const NAMES = {
  node: 'node',
  model: 'gpuModel',
  gpu: 'gpuUuid',
  job: 'job',
  namespace: 'namespace',
};

function feed(fold, { window, publishedMs }) {
  if (window) fold.add(window, publishedMs);
  else fold.skip('corrupt');
}

/** Folds a log through checkpoints, and crashes that go back to any of them. */
function foldWithCrashes(random, log, onCheckpoint) {
  const saved = [];
  let fold = fleetFolds.create();
  for (let offset = 0, crashes = 0; offset < log.length;) {
    feed(fold, log[offset++]);
    if (random(12) === 0) {
      saved.push({ offset, chunks: fold.checkpoint() });
      onCheckpoint(offset, saved.at(-1).chunks);
    }
    if (crashes < 2 && random(16) === 0) {
      crashes++;
      const from = saved[random(saved.length + 1)];
      // Another replica has the same bytes, in other objects.
      const chunks = random(4) ? from?.chunks : from?.chunks.map((chunk) => Buffer.from(chunk));
      fold = from ? fleetFolds.restore(chunks) : fleetFolds.create();
      offset = from?.offset ?? 0;
    }
  }
  return fold.checkpoint();
}

function rowsOf(index, nowMs) {
  const rows = new Map([['fleet', index.fleet(nowMs)]]);
  for (const [level, field] of Object.entries(NAMES)) {
    for (const view of index.list(level, { ...EVERYTHING, maxRanks: 0 }, nowMs).items) {
      rows.set(`${level} ${view[field]}`, view);
    }
  }
  return rows;
}

/** Returns what went wrong. */
export function simulate(seed) {
  const random = randomOf(seed);
  const logs = logsOf(random);
  const lastMs = Math.max(...logs.map((log) => log.at(-1).publishedMs));
  const nowMs = lastMs + random([60_000, 1_200_000, 3_600_000, 100_000_000][random(4)]);
  const faults = [];

  const index = indexOf([]);
  let counters = {};
  const show = (partition, chunks) => {
    index.set(partition, fleetFolds.restore(chunks));
    const before = counters;
    counters = index.levelCountersNs('cluster');
    for (const state in before) if (+counters[state] < +before[state]) faults.push(`${state} fell`);
  };
  logs.forEach((log, partition) => {
    let shown = 0;
    const chunks = foldWithCrashes(random, log, (offset, saved) => {
      if (offset > shown) show(partition, saved);
      shown = Math.max(shown, offset);
    });
    show(partition, chunks);
    const undisturbed = fleetFolds.create();
    for (const message of log) feed(undisturbed, message);
    if (!Buffer.concat(chunks).equals(Buffer.concat(undisturbed.checkpoint()))) {
      faults.push(`the bytes of partition ${partition} differ`);
    }
  });

  const expected = oracle(logs, nowMs);
  const check = (what, actual, wanted) => {
    if (String(actual) !== String(wanted)) faults.push(`${what} is ${actual}, not ${wanted}`);
  };
  const rows = rowsOf(index, nowMs);
  for (const [row, view] of rows) {
    for (const period of PERIODS) {
      const actual = Object.values(view[period].stateNs);
      const wanted = expected.figures.get(`${row} ${period}`) ?? actual.map(() => 0);
      expected.figures.delete(`${row} ${period}`);
      check(`${row} ${period}`, actual, wanted.slice(0, actual.length));
    }
  }
  check('what has no view', [...expected.figures.keys()], []);
  for (const job of ['j0', 'j1']) {
    const cost = (Number(expected.billedNs.get(job) ?? 0) * PRICES.H100) / 3600e9;
    check(`the cost of ${job}`, rows.get(`job ${job}`)?.total.cost ?? 0, cost);
  }
  const { counted, skipped } = index.counts;
  const { corrupt = 0, future = 0, duplicate, overlap } = skipped;
  check(
    'the count',
    [counted, corrupt, future, duplicate + overlap],
    Object.values(expected.counts),
  );
  return faults;
}
