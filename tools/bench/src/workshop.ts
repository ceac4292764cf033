import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '@warpwatch/testing';
import { Child } from './overhead/child';

export const RECORDINGS_FOLDER = join(ROOT, 'apps/cli/recordings');

/** The caller's own settings must not change what is measured. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^(WARPWATCH|OTEL)_/.test(key)),
);

/** A scratch folder, and the processes that run in it. */
export class Workshop {
  private readonly folder = mkdtempSync(join(tmpdir(), 'warpwatch-bench-'));
  private readonly children: Child[] = [];

  path(name: string): string {
    return join(this.folder, name);
  }

  start(command: readonly string[]): Child {
    const child = new Child(command, this.folder, CLEAN_ENV);
    this.children.push(child);
    return child;
  }

  async close(): Promise<void> {
    await Promise.all(this.children.map((child) => child.finish('SIGKILL')));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
