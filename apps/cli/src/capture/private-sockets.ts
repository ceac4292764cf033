import { lstatSync } from 'node:fs';
import { descendsFrom, type CaptureTarget } from '@warpwatch/collector';
import { isOfJob, Proc } from '@warpwatch/identity';

/** As `makePrivateSocket` names it. */
const PRIVATE_SOCKET = /^\/.*\bwarpwatch-\w{6}\/agent\.sock$/;

/** The variable is the process's own word, so it can lead only to a socket of its own user. */
function isOwnSocket(path: string, uid: string | undefined): boolean {
  try {
    const stats = lstatSync(path);
    return PRIVATE_SOCKET.test(path) && stats.isSocket() && String(stats.uid) === uid;
  } catch {
    return false;
  }
}

/** Anyone can claim a job's name, so only this user's processes are believed. */
function isChosen(proc: Proc, pid: number, target: CaptureTarget): boolean {
  if ('pid' in target) return descendsFrom(proc, pid, target.pid);
  if ('pod' in target || proc.uid(pid) !== String(process.geteuid?.())) return false;
  return isOfJob(proc.variables(pid), pid, target.job);
}

/** The sockets of the stand-alone runs that trace any of the target's processes. */
export function privateSocketsOf(target: CaptureTarget): string[] {
  const proc = new Proc();
  const paths = proc
    .pids()
    .filter((pid) => isChosen(proc, pid, target))
    .flatMap((pid) => {
      const path = proc.variables(pid).get('WARPWATCH_SOCKET');
      return path !== undefined && isOwnSocket(path, proc.uid(pid)) ? [path] : [];
    });
  return [...new Set(paths)];
}
