import { copyFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FAKE_APP } from './fake-cuda';

/** The lines of native/fake/fake_nvml_node.cpp, by key. Null takes a line away. */
export type FakeLines = Readonly<Record<string, string | number | readonly number[] | null>>;

export interface FakeNvml {
  /** For `LD_LIBRARY_PATH`. */
  readonly folder: string;
  readonly path: string;
  /** Changes these lines, all at once. */
  set(lines: FakeLines): void;
  /** How often a key has been asked for. */
  calls(key: string): number;
}

const MIB = 2 ** 20;

/** The UUID that `fakeGpu(device - 1)` has too. */
export const fakeUuid = (device: number): string =>
  `GPU-${[4, 2, 2, 2, 6].map((bytes) => `0${device}`.repeat(bytes)).join('-')}`;

/** The lines of one GPU or slice. Without `lines`, it has only what every driver tells. */
export function fakeDevice(device: number, lines: FakeLines = {}): FakeLines {
  const memory = [8192 * MIB, 192 * MIB, 8000 * MIB, 0];
  const own = { uuid: fakeUuid(device), name: 'NVIDIA Fake', compute: '', memory, ...lines };
  return Object.fromEntries(Object.entries(own).map(([key, it]) => [`${device}.${key}`, it]));
}

/** A private copy of the stand-in for a node's NVML, in a new folder. */
export function fakeNvml(folder: string, first: FakeLines): FakeNvml {
  const path = join(folder, 'libnvidia-ml.so.1');
  mkdirSync(folder);
  copyFileSync(join(dirname(FAKE_APP), 'nvml/libfake_nvml_node.so'), path);
  writeFileSync(`${path}.calls`, '');
  let lines: FakeLines = {};
  function set(changes: FakeLines): void {
    lines = { ...lines, ...changes };
    const kept = Object.entries(lines).filter(([, values]) => values !== null);
    writeFileSync(`${path}.next`, kept.map((line) => `${line.flat().join(' ')}\n`).join(''));
    renameSync(`${path}.next`, `${path}.node`);
  }
  set(first);
  const calls = (key: string): number =>
    readFileSync(`${path}.calls`, 'latin1')
      .split('\n')
      .filter((each) => each === key).length;
  return { folder, path, set, calls };
}
