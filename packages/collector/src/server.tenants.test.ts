// Sharing the agent between tenants costs a well-behaved one no data.
import { eventually } from '@warpwatch/testing';
import { listen, scratchFile } from '../test/harness';
import { runTenant, startTenant } from '../test/tenant';
import { Allowance } from './quota';
import { Tenancy } from './tenancy';

const MIB = 2 ** 20;
const podOf = (procFolder, number) => `enter('${procFolder}', f'/kubepods/pod{${number}:032x}')`;

test.each([
  [1, 8],
  [8, 1],
  [5, 5],
])('%i pods of %i ranks with full rings lose nothing', async (pods, ranks) => {
  const procFolder = scratchFile('proc');
  const seen = { progress: 0, exit: 0 };
  let isSlow = true;
  const push = ({ type }) => {
    seen[type]++;
    // Each message takes a turn, until every ring has been offered.
    if (isSlow) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11);
  };
  // As the default limit is to the largest ring.
  const limits = { backlogBytes: 8 * 32_000 };
  const agent = await listen(undefined, {}, { procFolder, limits, sink: { push } });
  await runTenant(
    agent,
    `
for pod in range(${pods}):
    ${podOf(procFolder, 'pod')}
    for _ in range(${ranks}): offer(process(b'a') + progress() * 2000 + farewell())`,
  );
  isSlow = false;
  await eventually(() => seen.exit === pods * ranks);
  expect([agent.rejections, seen.progress]).toEqual([[], pods * ranks * 2000]);
});

test("a pod's taps share its connections, and not those of its uid's other pods", async () => {
  const procFolder = scratchFile('proc');
  const agent = await listen(undefined, {}, { procFolder, limits: { connections: 8 } });
  const taps = `
kept = []
for i, pod in enumerate([1, 1, 1, 1, 2, 2]):
    ${podOf(procFolder, 'pod')}
    kept.append(tap(b'%d' % i))
stay()`;
  await startTenant(agent, taps).printed(/ready/);
  expect(agent.rejections).toEqual([]);
});

test('a tap may fall two of the largest rings behind', () => {
  expect(new Allowance(new Tenancy().quotas.tapBytes, 0).resize(64 * MIB)).toBe(true);
});
