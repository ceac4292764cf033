import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Child } from './child';
import {
  compileFloor,
  compileSampler,
  compileStorm,
  DIST,
  divideCores,
  PROGRAMS,
  withoutAslr,
} from './machine';
import type { Arm } from './plan';

export type Program = 'python' | 'storm';

export const jobOf = (arm: Arm, program: Program): string => `${arm}-${program}`;

/** The caller's own settings must not change what an arm means. */
const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([key]) => key === 'WARPWATCH_CUPTI' || !/^(WARPWATCH|OTEL)_|_INJECTION64_PATH$/.test(key),
  ),
);

/** Starts the benchmark's processes, in a scratch folder. */
export class Rig {
  readonly cores = divideCores();
  readonly aslrPrefix = withoutAslr();
  private readonly folder = mkdtempSync(join(tmpdir(), 'warpwatch-overhead-'));
  readonly recording = join(this.folder, 'agent.wwr');
  private readonly socket = join(this.folder, 'agent.sock');
  private readonly floor = compileFloor(this.folder);
  readonly sampler = compileSampler(this.folder);
  private readonly storm = compileStorm(this.folder);

  constructor() {
    // A failed build is reported by the arms that need it.
    void Promise.allSettled([this.floor, this.sampler, this.storm]);
    process.on('exit', () => rmSync(this.folder, { recursive: true, force: true }));
  }

  async startAgent(): Promise<Child> {
    const command = ['taskset', '-c', this.cores.agent, process.execPath];
    command.push(join(DIST, 'warpwatch.js'), 'agent', '--listen', '127.0.0.1:0');
    command.push('--socket', this.socket, '--record', this.recording);
    const agent = new Child(command, this.folder, CLEAN_ENV);
    await agent.waitFor('The agent is ready', 30).catch((error: unknown) => {
      throw new Error(`the agent ${(error as Error).message}`);
    });
    return agent;
  }

  async startWorker(arm: Arm, program: Program): Promise<Child> {
    const command =
      program === 'storm' ? [await this.storm] : ['python3', join(PROGRAMS, 'worker.py'), arm];
    return new Child([...this.aslrPrefix, ...command], this.folder, {
      ...CLEAN_ENV,
      OMP_NUM_THREADS: '1',
      PYTHONHASHSEED: '0',
      // Finalizing CUPTI with a live graph kills the context.
      TEARDOWN_CUPTI: '0',
      ...(await this.settingsOf(arm, program)),
    });
  }

  private async settingsOf(arm: Arm, program: Program): Promise<NodeJS.ProcessEnv> {
    const collector = join(DIST, 'native/libwarpwatch.so');
    const warpwatch = {
      CUDA_INJECTION64_PATH: collector,
      NVTX_INJECTION64_PATH: collector,
      WARPWATCH_SOCKET: this.socket,
      WARPWATCH_JOB: jobOf(arm, program),
    };
    switch (arm) {
      case 'attached':
        return { CUDA_INJECTION64_PATH: await this.floor, FLOOR_ATTACH_ONLY: '1' };
      case 'switched':
        return { CUDA_INJECTION64_PATH: await this.floor, FLOOR_SWITCH_OFF: '1' };
      case 'floor':
        return { CUDA_INJECTION64_PATH: await this.floor };
      case 'default':
        return warpwatch;
      case 'everything':
        return { ...warpwatch, WARPWATCH_BUDGET: 'off' };
      case 'standby':
        return { ...warpwatch, WARPWATCH_LEVEL: 'standby' };
      default:
        return {};
    }
  }
}
