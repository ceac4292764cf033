// The records are checked as they arrive, here, since a recording of them would take gigabytes.
import { CollectorServer } from '@warpwatch/collector';
import { eventually } from '@warpwatch/testing';
import { compile, injection, NATIVE_FOLDER, scratchFile } from './harness';
import { jsonLines, lossesOf, ofType, toMs } from './timeline';
import { trial } from './trial';

const MOST_PER_SECOND = 2e6;
const MOST_GROWTH_MIB = { hostMiB: 64, gpuMiB: 32 };
/** The kernels are empty, and the program waits for them every few milliseconds. */
const LONGEST_MS = 20;
const LATEST_DELIVERY_MS = 10_000;

class Tally {
  readonly others = [];
  readonly graphs = new Set();
  kernels = 0;
  wrongTimes = 0;
  firstWrong = null;
  longestMs = 0;

  push(event) {
    if (event.type !== 'kernel') return void this.others.push(event);
    const { startNs, durationNs, graphId } = event.columns;
    const baseAgeMs = Date.now() - toMs(event.baseNs);
    for (let row = 0; row < event.count; row++) {
      const ageMs = baseAgeMs - startNs[row] / 1e6;
      const durationMs = durationNs[row] / 1e6;
      if (durationMs <= 0 || durationMs > LONGEST_MS || ageMs < -20 || ageMs > LATEST_DELIVERY_MS) {
        this.wrongTimes++;
        this.firstWrong ??= { record: this.kernels + row, ageMs, durationMs };
      }
      this.longestMs = Math.max(this.longestMs, durationMs);
      if (graphId[row] !== graphId[row - 1]) this.graphs.add(graphId[row]);
    }
    this.kernels += event.count;
  }
}

async function endure(t, goal, ...poolLimit) {
  const command = [await compile('many_graphs.cu'), `${goal}`, `${MOST_PER_SECOND}`, ...poolLimit];
  const socketPath = scratchFile('agent.sock');
  const tally = new Tally();
  const server = await CollectorServer.listen({
    socketPath,
    nativeFolder: NATIVE_FOLDER,
    node: 'test',
    sink: tally,
    orders: { level: 'kernels', budget: 'off' },
    onRejected: (message) => t.check(false, message),
  });
  const beganMs = Date.now();
  // At a million records a second, the default ring would hold only about 200 ms.
  const env = { ...injection(socketPath), WARPWATCH_RING_MIB: '32' };
  const job = await t.start(command, { env }).ended;
  await eventually(() => ofType(tally.others, 'exit')[0], 5000)
    .catch(() => t.check(false, 'no exit event came'))
    .finally(() => server.close());

  const uses = jsonLines(job.stdout);
  const losses = lossesOf(tally.others);
  const lost = losses.reduce((sum, { lostRecords }) => sum + lostRecords, 0);
  const notices = ofType(tally.others, 'notice').map(({ message }) => message);
  const { kernels, longestMs } = tally;
  t.note('measured', { ms: Date.now() - beganMs, kernels, lost, longestMs, notices });
  t.equal('exit status', job.status, 0);
  t.between('kernels launched', uses.at(-1).kernels, goal, Infinity);
  t.equal('kernels delivered', kernels, uses.at(-1).kernels);
  t.equal('graphs', tally.graphs.size, 256);
  t.none('losses', losses);
  t.equal('wrong times, and the first', [tally.wrongTimes, tally.firstWrong], [0, null]);

  for (const [key, mostMiB] of Object.entries(MOST_GROWTH_MIB)) {
    const warm = uses.filter((use) => use.kernels >= goal / 10).map((use) => use[key]);
    const curve = warm.filter((_, index) => index % 5 === 0);
    t.note(key, curve);
    t.between(`growth of ${key}`, Math.max(...warm) - warm[0], 0, mostMiB);
  }
}

trial('3 million records all arrive when CUPTI may have only 8 device buffers', 30, (t) =>
  endure(t, 3e6, '8'),
);

trial('50 million records of many graphs all arrive, in flat memory', 100, (t) => endure(t, 50e6));
