import { mkdirSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { startProgram } from '@warpwatch/testing';
import { cleanups, scratch, startNode, writeFolder } from '../test/node';
import { parseStat } from './proc';

test.each([
  [{}, 'python3-7@node-a', null],
  [{ TORCHELASTIC_RUN_ID: 'none', RANK: 3, SLURM_PROCID: 0 }, 'python3-7@node-a', 3],
  [{ TORCHELASTIC_RUN_ID: 'r', OMPI_COMM_WORLD_RANK: 2 }, 'torchrun-r', 2],
  [{ RAY_JOB_ID: '01', RANK: 'x', PMI_RANK: 1 }, 'ray-01', 1],
  [{ SLURM_JOB_ID: 9, RAY_JOB_ID: '01', SLURM_PROCID: 5 }, 'slurm-9', 5],
  [{ SLURM_JOB_ID: 9, WARPWATCH_JOB: 'mine' }, 'mine', null],
])('%j names a job and a rank, and verifies nothing', async (env, job, rank) => {
  const { proc, identities } = await startNode();
  proc.start(7, { env });
  expect(identities.holderOf(7)).toEqual({ job, rank, owner: { user: '1000' } });
});

test('a rank that was set after start-up is known once the collector has said it', async () => {
  const { proc, identities } = await startNode();
  proc.start(7, { env: { RAY_JOB_ID: '01' } });
  expect(identities.holderOf(7).rank).toBeNull();
  const traced = identities
    .meet(7)
    .holder(new Map(Object.entries({ RAY_JOB_ID: '01', RANK: '4' })));
  expect(traced.rank).toBe(4);
  expect(identities.holderOf(7)).toEqual(traced);
});

test('a reused pid is another process, and one that has gone is none', async () => {
  const { proc, identities } = await startNode();
  proc.start(7, { env: { WARPWATCH_JOB: 'old' } });
  expect(identities.holderOf(7).job).toBe('old');
  proc.start(7, { uid: 5, argv: ['/bin/new'] });
  expect(identities.holderOf(7)).toEqual({ job: 'new-7@node-a', rank: null, owner: { user: '5' } });
  proc.end(7);
  expect(identities.holderOf(7)).toBeNull();
});

test('a process that blanks its title keeps its owner, and one that exits outside any job has none', async () => {
  const { proc, identities } = await startNode();
  proc.start(7, { cgroup: '/slurm/uid_1000/job_41/step_0', argv: ['', ''] });
  expect(identities.holderOf(7)?.job).toBe('slurm-41');
  // Its first thread has ended, and the others work on.
  proc.start(6, { cgroup: '/slurm/uid_1000/job_41/step_0', argv: [], state: 'Z' });
  expect(identities.holderOf(6)?.job).toBe('slurm-41');
  proc.start(8, { argv: [], flags: 0x400004 });
  proc.start(9, { argv: [], state: 'Z' });
  expect([identities.holderOf(8), identities.holderOf(9)]).toEqual([null, null]);
});

test("the operator's label comes before a claim, and a uid in a pod names nobody", async () => {
  const { proc, identities } = await startNode({ nodeLabels: { run: 'burn' }, jobLabel: 'run' });
  proc.start(7, { cgroup: `/kubepods/pod${'a'.repeat(32)}`, env: { WARPWATCH_JOB: 'mine' } });
  const owner = { isJobVerified: true, labels: { run: 'burn' } };
  expect(identities.holderOf(7)).toEqual({ job: 'burn', rank: null, owner });
  expect(identities.allocationsOf('GPU-a', 0)).toEqual([]);
});

test('a file of /proc that cannot be read is counted, with one warning', async () => {
  const { proc, identities, warnings } = await startNode();
  for (const pid of [7, 8]) {
    proc.start(pid);
    rmSync(`${proc.folder}/${pid}/environ`);
    mkdirSync(`${proc.folder}/${pid}/environ`);
    expect(identities.holderOf(pid).job).toBe(`python3-${pid}@node-a`);
  }
  expect([identities.failures.get('proc'), warnings.length]).toEqual([2, 1]);
});

test.each([
  [{ argv: ['/usr/bin/python3', '/opt/bin/torchrun', 'train.py'] }, 'python3-6'],
  [{ argv: ['mpirun', '-n', '2', 'app'] }, 'mpirun-6'],
  [{ argv: ['bash', 'sweep.sh'] }, 'bash-6'],
  [{ argv: ['app'] }, 'app-6'],
  [{ argv: ['-bash'] }, 'app-7'],
  [{ argv: ['bash', '--init-file', 'editor.sh'] }, 'app-7'],
  [{ argv: ['python3', '/opt/bin/jupyter-lab'] }, 'app-7'],
  [{ argv: ['timeout', '5', 'app'] }, 'app-7'],
  [{ argv: ['bash', 'sweep.sh'], uid: 0 }, 'app-7'],
  [{ argv: ['bash', 'sweep.sh'], cgroup: '/system.slice/other.service' }, 'app-7'],
])('a child of %j is in the job %s', async (parent, job) => {
  const { proc, identities } = await startNode();
  proc.start(6, parent);
  proc.start(7, { parent: 6, argv: ['./app'] });
  expect(identities.holderOf(7).job).toBe(`${job}@node-a`);
});

test("a real script's children are one job, in whichever session, and a lone process is its own", async () => {
  const { identities } = await startNode({ procFolder: '/proc' });
  // Each says its pid once it has started, and ends when its input does.
  const worker = `"${process.execPath}" -e 'console.log(process.pid); process.stdin.resume()' <&3`;
  const folder = writeFolder(scratch('job'), {
    'inner.sh': `RANK=1 timeout 60 ${worker}; :`,
    'outer.sh': `exec 3<&0; RANK=0 setsid ${worker} & sh inner.sh & wait`,
  });
  const script = startProgram(['sh', 'outer.sh'], { cwd: folder, input: null });
  const lone = startProgram(['cat'], { input: null });
  for (const { child, ended } of [script, lone]) cleanups.push(() => (child.stdin.end(), ended));
  const [, ...pids] = await script.printed(/(\d+)\n(\d+)\n/);
  const holders = pids.map((pid) => identities.holderOf(Number(pid)));
  const [job, owner] = [`sh-${script.child.pid}@node-a`, { user: String(process.getuid()) }];
  expect(holders.sort((a, b) => a.rank - b.rank)).toEqual(
    [0, 1].map((rank) => ({ job, rank, owner })),
  );
  expect(identities.holderOf(lone.child.pid).job).toBe(`cat-${lone.child.pid}@node-a`);
});

test("no name can hide a process's parent or start", () => {
  const name = fc.string({ unit: fc.constantFrom(')', '(', ' ', '1', 'S', '\n') });
  fc.assert(
    fc.property(name, fc.nat(), fc.nat(), (name, parentPid, ticks) => {
      const text = `7 (${name}) S ${parentPid} ${'9 '.repeat(17)}${ticks} 1 2\n`;
      expect(parseStat(text)).toEqual({ parentPid, startTicks: String(ticks), isExiting: false });
    }),
  );
});
