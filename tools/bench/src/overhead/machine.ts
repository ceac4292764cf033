import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Memory } from './plan';

// As dist/test/bench.js, this code has its programs beside it.
const IS_BUNDLED = existsSync(join(__dirname, 'overhead'));
export const PROGRAMS = join(__dirname, IS_BUNDLED ? 'overhead' : '../../../gpu/overhead');
export const DIST = join(__dirname, IS_BUNDLED ? '..' : '../../../../dist');

const CUDA = process.env.CUDA_HOME ?? '/usr/local/cuda';

/** Lists of cores, as taskset takes them. */
export interface Cores {
  readonly all: string;
  /** For each worker's main thread, which launches. */
  readonly launcher: string;
  readonly workers: string;
  readonly agent: string;
}

export function divideCores(): Cores {
  const answer = execFileSync('taskset', ['-cp', String(process.pid)], { encoding: 'utf8' });
  const all = answer.slice(answer.lastIndexOf(':') + 1).trim();
  const cores = all.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number) as [number, number?];
    return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  });
  const part = (from: number, to: number): string =>
    cores.slice(Math.floor(cores.length * from), Math.ceil(cores.length * to)).join(',');
  const launcher = String(cores[Math.floor(cores.length / 8)]);
  return { all, launcher, workers: part(1 / 4, 1 / 2), agent: part(3 / 4, 1) };
}

/** Moves every thread. One that ends meanwhile makes taskset fail, so it has a second try. */
export function pin(pid: number, cores: string): boolean {
  const attempt = (): boolean => spawnSync('taskset', ['-acp', cores, String(pid)]).status === 0;
  return attempt() || attempt();
}

/** Gives the main thread a core of its own, since moving between cores makes its pace vary. */
export function settle(pid: number, { launcher, workers }: Cores): boolean {
  return pin(pid, workers) && spawnSync('taskset', ['-cp', launcher, String(pid)]).status === 0;
}

/** What to put before a command to turn address randomization off; nothing if that is refused. */
export function withoutAslr(): string[] {
  return spawnSync('setarch', ['-R', 'true']).status === 0 ? ['setarch', '-R'] : [];
}

export function describeGpu(): string {
  const query = ['--query-gpu=name,driver_version', '--format=csv,noheader'];
  const { status, stdout } = spawnSync('nvidia-smi', query, { encoding: 'utf8' });
  if (status !== 0)
    throw new Error('this benchmark needs an NVIDIA GPU, and nvidia-smi finds none');
  return stdout.split('\n')[0]!;
}

export function memoryOf(pid: number): Memory {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (key: string): number =>
    (Number(new RegExp(`^${key}:\\s*(\\d+)`, 'm').exec(status)?.[1]) * 1024) / 1e6;
  return { residentMb: megabytes('VmRSS'), sharedMb: megabytes('RssShmem') };
}

async function compile(compiler: string, flags: string[], output: string): Promise<string> {
  await promisify(execFile)(compiler, ['-O2', ...flags, '-o', output], { timeout: 120_000 });
  return output;
}

export function compileStorm(folder: string): Promise<string> {
  const flags = ['-arch=native', join(PROGRAMS, 'storm.cu')];
  return compile(join(CUDA, 'bin/nvcc'), flags, join(folder, 'storm'));
}

export function compileSampler(folder: string): Promise<string> {
  const flags = ['-shared', '-fPIC', join(PROGRAMS, 'sampler.cpp')];
  return compile('g++', flags, join(folder, 'libsampler.so'));
}

/** CUPTI comes with the toolkit, or with PyTorch's wheels. */
function cuptiRoots(): string[] {
  const script = 'import nvidia; print(*nvidia.__path__, sep="\\n")';
  const { status, stdout } = spawnSync('python3', ['-c', script], { encoding: 'utf8' });
  const wheels = (status === 0 ? stdout.trim().split('\n') : []).flatMap(pathsIn);
  return [CUDA, join(CUDA, 'extras/CUPTI'), ...wheels];
}

function pathsIn(folder: string): string[] {
  const isFolder = existsSync(join(folder, '/'));
  return isFolder ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

export async function compileFloor(folder: string): Promise<string> {
  const roots = cuptiRoots();
  const cupti = roots
    .flatMap((root) => [join(root, 'lib64'), join(root, 'lib')].flatMap(pathsIn))
    .find((path) => /\/libcupti\.so\.\d+$/.test(path));
  if (!cupti) throw new Error(`no CUPTI in ${CUDA} or Python's wheels; set CUDA_HOME`);
  const flags = ['-shared', '-fPIC', '-pthread', ...roots.map((root) => `-I${root}/include`)];
  flags.push(join(PROGRAMS, 'floor.cpp'), cupti, `-Wl,-rpath,${dirname(cupti)}`);
  return compile('g++', flags, join(folder, 'libfloor.so'));
}
