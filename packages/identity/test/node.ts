// A made-up /proc, and identities that read it by a clock that the test sets.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { scratchPaths } from '@warpwatch/testing';
import { startIdentities } from '../src';

export const scratch = scratchPaths(afterAll);
export const cleanups = [];
afterEach(async () => {
  for (const clean of cleanups.splice(0).reverse()) await clean();
});

export function writeFolder(folder, files) {
  mkdirSync(folder, { recursive: true, mode: 0o755 });
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(`${folder}/${name}`, text, { mode: 0o644 });
  }
  return folder;
}

export function fakeProc(bootId = 'boot-1') {
  const folder = scratch('proc');
  writeFolder(`${folder}/sys/kernel/random`, { boot_id: `${bootId}\n` });
  let startTicks = 0;
  return {
    folder,
    start(
      pid,
      {
        cgroup = '/',
        parent = 1,
        uid = 1000,
        argv = ['python3'],
        env = {},
        state = 'S',
        flags = 0,
      } = {},
    ) {
      writeFolder(`${folder}/${pid}`, {
        stat: `${pid} (a) b) ${state} ${parent} 0 0 0 0 ${flags} ${'0 '.repeat(12)}${++startTicks} 0 0\n`,
        status: `Name:\ta\nUid:\t${uid}\t${uid}\t${uid}\t${uid}\n`,
        cgroup: `0::${cgroup}\n`,
        cmdline: argv.map((word) => `${word}\0`).join(''),
        environ: Object.entries(env)
          .map(([name, value]) => `${name}=${value}\0`)
          .join(''),
      });
    },
    end: (pid) => rmSync(`${folder}/${pid}`, { recursive: true }),
  };
}

export async function startNode(options = {}, proc = fakeProc()) {
  const warnings = [];
  const clock = { nowMs: 0 };
  const identities = await startIdentities({
    node: 'node-a',
    procFolder: proc.folder,
    warn: (message) => warnings.push(message),
    nowMs: () => clock.nowMs,
    ...options,
  });
  cleanups.push(() => identities.close());
  return { identities, proc, warnings, clock };
}
