import { basename } from 'node:path';
import { workloadCgroupIn } from './cgroup';
import type { Proc } from './proc';

const MAX_DEPTH = 16;
const LAUNCHER = /^(?:torchrun|mpirun|mpiexec|orterun|orted|prterun|prted|hydra_pmi_proxy)\b/;
const INTERPRETER = /^-?(?:(?:ba|da|a|z|k|c|tc|fi)?sh|python[\d.]*|perl)$/;
/** They stand between a script and what it runs, and make no job of their own. */
const WRAPPER = /^(?:timeout|time|xargs|flock|uv)$/;
/** Scripts whose children have nothing to do with each other. */
const SERVER = /^(?:jupyter|supervisord|salt-minion|ipython)/;

export interface TreeRoot {
  readonly pid: number;
  readonly executable: string;
}

export function executableOf(commandLine: readonly string[]): string {
  return basename(commandLine[0] ?? '') || 'unknown';
}

function launches(commandLine: readonly string[], child: string): boolean {
  const executable = executableOf(commandLine);
  if (!INTERPRETER.test(executable)) return LAUNCHER.test(executable) || executable === child;
  // With no script it is interactive, and each command is a job.
  const [, ...rest] = commandLine;
  const script = rest.find((word) => !word.startsWith('-'));
  return script !== undefined && !SERVER.test(basename(script)) && !rest.includes('--init-file');
}

/**
 * The topmost launcher or script above a process, or null if it stands alone. Process groups and
 * sessions cannot tell, since torchrun and mpirun give each rank its own.
 */
export function launcherOf(proc: Proc, pid: number): TreeRoot | null {
  const tenantOf = (of: number): string =>
    [proc.uid(of), workloadCgroupIn(proc.cgroups(of))].join();
  const tenant = tenantOf(pid);
  let root: TreeRoot | null = null;
  let child = executableOf(proc.commandLine(pid));
  for (let depth = 0, at = pid; depth < MAX_DEPTH; depth++) {
    at = proc.stat(at)?.parentPid ?? 0;
    // The first process adopts all orphans.
    if (at <= 1 || tenantOf(at) !== tenant) break;
    const commandLine = proc.commandLine(at);
    const executable = executableOf(commandLine);
    if (WRAPPER.test(executable)) continue;
    if (commandLine.length === 0 || !launches(commandLine, child)) break;
    root = { pid: at, executable };
    child = executable;
  }
  return root;
}
