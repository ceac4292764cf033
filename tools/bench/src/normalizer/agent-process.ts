import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { ROOT } from '@warpwatch/testing';
import { Receiver } from './receiver';
import { CLEAN_ENV } from './workshop';

const INFO_LINE = /^\{"level":30,/;

/** The bundled `warpwatch agent` with its defaults, and a receiver for its OTLP. */
export class AgentProcess {
  private readonly child: ChildProcessByStdio<null, null, Readable>;
  private readonly ended: Promise<unknown[]>;
  private readonly ready: Promise<unknown>;
  private readonly complaints: string[] = [];

  static async start(socketPath: string, flags: readonly string[] = []): Promise<AgentProcess> {
    const agent = new AgentProcess(await Receiver.start(), ['--socket', socketPath, ...flags]);
    await Promise.race([agent.ready, agent.ended]);
    agent.check();
    return agent;
  }

  private constructor(
    readonly receiver: Receiver,
    flags: readonly string[],
  ) {
    const command = [join(ROOT, 'dist/warpwatch.js'), 'agent', '--listen', '127.0.0.1:0'];
    this.child = spawn(process.execPath, [...command, '--otlp', receiver.url, ...flags], {
      env: CLEAN_ENV,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    process.on('exit', () => this.child.kill('SIGKILL'));
    this.ended = once(this.child, 'close');
    const lines = createInterface({ input: this.child.stderr });
    lines.on('line', (line) => INFO_LINE.test(line) || this.complaints.push(line));
    this.ready = once(lines, 'line');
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
  private get cpuNs(): number {
    const threads = readdirSync(`/proc/${this.child.pid!}/task`);
    return threads.reduce((sum, id) => sum + parseInt(this.read(`task/${id}/schedstat`)), 0);
  }

  private read(file: string): string {
    return readFileSync(`/proc/${this.child.pid!}/${file}`, 'latin1');
  }

  private check(): void {
    if (this.complaints.length > 0) throw new Error(`the agent said: ${this.complaints[0]!}`);
  }
}
