import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { ROOT } from '@warpwatch/testing';
import { CLEAN_ENV } from './workshop';

const INFO_LINE = /^\{"level":30,/;

/** The bundled `warpwatch agent` or `aggregator`. Any warning of its own fails the benchmark. */
export class ServiceProcess {
  url = '';
  private readonly child: ChildProcessByStdio<null, null, Readable>;
  private readonly ended: Promise<unknown[]>;
  private readonly firstLine: Promise<string[]>;
  private readonly complaints: string[] = [];

  constructor(
    private readonly command: 'agent' | 'aggregator',
    flags: readonly string[],
  ) {
    const program = [join(ROOT, 'dist/warpwatch.js'), command, '--listen', '127.0.0.1:0'];
    this.child = spawn(process.execPath, [...program, ...flags], {
      env: CLEAN_ENV,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    process.on('exit', () => this.child.kill('SIGKILL'));
    this.ended = once(this.child, 'close');
    const lines = createInterface({ input: this.child.stderr });
    lines.on('line', (line) => INFO_LINE.test(line) || this.complaints.push(line));
    this.firstLine = once(lines, 'line') as Promise<string[]>;
  }

  async whenListening(): Promise<this> {
    await Promise.race([this.firstLine, this.ended]);
    this.check();
    this.url = (JSON.parse((await this.firstLine)[0]!) as { url: string }).url;
    return this;
  }

  get peakRssMb(): number {
    return (Number(/^VmHWM:\s*(\d+)/m.exec(this.read('status'))?.[1]) * 1024) / 1e6;
  }

  /** The cores that all its threads use together while `work` goes on. */
  async coresDuring(work: Promise<unknown>): Promise<number> {
    const [beforeNs, startedMs] = [this.cpuNs, performance.now()];
    await Promise.race([work, this.ended]);
    this.check();
    return (this.cpuNs - beforeNs) / 1e6 / (performance.now() - startedMs);
  }

  /** Rejects if it fails, or has ever warned. */
  async stop(): Promise<void> {
    this.child.kill('SIGTERM');
    const [status] = await this.ended;
    if (status !== 0) this.complaints.push(`it ended with ${String(status)}`);
    this.check();
  }

  /** The process's own `stat` counts in ticks of 10 ms, too coarse for an idle one. */
  get cpuNs(): number {
    const threads = readdirSync(`/proc/${this.child.pid!}/task`);
    return threads.reduce((sum, id) => sum + parseInt(this.read(`task/${id}/schedstat`)), 0);
  }

  private read(file: string): string {
    return readFileSync(`/proc/${this.child.pid!}/${file}`, 'latin1');
  }

  private check(): void {
    const [first] = this.complaints;
    if (first !== undefined) throw new Error(`the ${this.command} said: ${first}`);
  }
}
