import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Runs a file of this folder in another process, and gives the JSON that it prints. */
export async function runScript<T>(name: string, ...args: (string | number)[]): Promise<T> {
  const command = [...process.execArgv, join(__dirname, name), ...args.map(String)];
  return JSON.parse((await promisify(execFile)(process.execPath, command)).stdout) as T;
}
