import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { startIdentities } from '@warpwatch/identity';
import { eventually, fakeGpu, fakeKernel } from '@warpwatch/testing';
import { listen, scratchFile, startApp } from '../test/harness';

const POD = `/kubepods/pod${'a'.repeat(32)}/${'b'.repeat(64)}`;
const WORK = [fakeGpu(), fakeKernel(0, 1000)];

/** An agent that sees real processes in cgroups of the test's choice. Its API cannot be reached. */
async function startAgent() {
  const procFolder = scratchFile('proc');
  const clock = { nowMs: 0 };
  const identities = await startIdentities({
    node: 'node-a',
    procFolder,
    kubernetes: { url: 'https://127.0.0.1:0', accountFolder: scratchFile('no-token') },
    warn: () => undefined,
    nowMs: () => clock.nowMs,
  });
  identities.close();
  const agent = await listen(undefined, {}, { identities });
  function startIn(cgroup, env = {}) {
    // The agent shares this thread, so it cannot look before these files are there.
    const app = startApp(agent.socketPath, null, env);
    const folder = `${procFolder}/${app.child.pid}`;
    mkdirSync(folder, { recursive: true });
    for (const name of ['stat', 'status']) {
      writeFileSync(`${folder}/${name}`, readFileSync(`/proc/${app.child.pid}/${name}`));
    }
    writeFileSync(`${folder}/cmdline`, 'fake-app\0');
    writeFileSync(`${folder}/cgroup`, `0::${cgroup}\n`);
    app.send(...WORK);
    app.child.stdin.end();
    return app;
  }
  return { ...agent, clock, startIn };
}

test("a process gets its cgroup's job and owner, whatever it claims, and keeps its rank", async () => {
  const agent = await startAgent();
  agent.startIn('/slurm/uid_0/job_41/step_0', { WARPWATCH_JOB: 'theirs', RANK: '2' });
  await agent.exited();
  const owner = { isJobVerified: true, user: String(process.getuid()) };
  expect(agent.ofType('attach')[0].process).toMatchObject({ job: 'slurm-41', rank: 2, owner });
});

test.each([
  ['its wait is over', (agent) => (agent.clock.nowMs += 3000)],
  ['the agent stops', (agent) => agent.server.close()],
])('a process of an unknown pod waits alone, and loses nothing when %s', async (_, release) => {
  const agent = await startAgent();
  await agent.startIn(POD, { WARPWATCH_JOB: 'mine' }).ended;
  const other = agent.startIn('/');
  await agent.exited();
  const jobs = () => agent.ofType('attach').map(({ process }) => process.job);
  expect(jobs()).toEqual([`fake-app-${other.child.pid}@node-a`]);
  release(agent);
  await eventually(() => agent.delivered() === 2);
  expect(jobs()[1]).toBe('mine');
  expect(agent.ofType('attach')[1].process).not.toHaveProperty('owner');
});
