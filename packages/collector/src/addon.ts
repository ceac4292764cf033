import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { NvmlReader } from './nvml/reader';
import type { Surveyor } from './nvml/round';

export interface RingReader {
  /** Copies out every waiting message, and returns their size. Throws if the ring is corrupt. */
  read(into: Uint8Array): number;
  droppedRecords(): number;
  close(): void;
}

export interface Peer {
  readonly fd: number;
  /** 0 if the peer is in a pid namespace that we cannot see. */
  readonly pid: number;
  readonly uid: number;
}

/** native/addon. No call blocks: null means that nothing is waiting. */
export interface Addon {
  listen(path: string): number;
  accept(listenerFd: number): Peer | null;
  /** No bytes means that the peer has gone. A descriptor that came along is the caller's to close. */
  receive(fd: number): { bytes: Buffer; fd: number | null } | null;
  /** Calls back once a socket is readable, a ring holds more than an idle one does, or time is up. */
  waitForWork(
    socketFds: readonly number[],
    ringFds: readonly number[],
    limitMs: number,
    done: (hasWork: boolean) => void,
  ): void;
  RingReader: new (fd: number) => RingReader;
  NvmlReader: new (library?: string) => NvmlReader;
  Surveyor: new (periodMs: number, library?: string) => Surveyor;
}

export function loadAddon(nativeFolder: string): Addon {
  const path = join(nativeFolder, 'warpwatch.node');
  if (!existsSync(path)) {
    throw new Error(`live tracing needs Linux and the native parts, and ${path} is missing`);
  }
  const module = { exports: {} };
  process.dlopen(module, path);
  return module.exports as Addon;
}
