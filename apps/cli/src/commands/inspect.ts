import { once } from 'node:events';
import { cannotRead } from '@warpwatch/traces';
import {
  type AmdKernel,
  type AmdKernels,
  type AmdLaunch,
  amdOccupancy,
  describeKernel,
  readAmdKernelsFile,
} from '@warpwatch/kernels';
import { terminalOf, UsageError, warn } from '../output';
import { formatKernels, type InspectedKernel } from './inspect-format';

interface Flags {
  readonly json?: boolean;
  readonly target?: string;
  readonly kernel?: string;
  readonly descriptor?: boolean;
  readonly workgroupSize?: string;
  readonly dynamicLds?: string;
}

export async function inspect(path: string, flags: Flags): Promise<void> {
  const launch = launchIn(flags);
  const { kernels, warnings } = await readKernels(path);
  const inspected = select(kernels, flags).map(({ name, descriptor, ...rest }) => ({
    name,
    shortName: describeKernel(name).name,
    ...rest,
    ...amdOccupancy({ name, descriptor, ...rest }, launch),
    descriptor,
  }));
  if (flags.json) return print(jsonLines(inspected, warnings));
  warnings.forEach(warn);
  return print(formatKernels(inspected, flags.descriptor ?? false, terminalOf(process.stdout)));
}

function launchIn({ workgroupSize, dynamicLds }: Flags): AmdLaunch | undefined {
  if (workgroupSize === undefined) {
    if (dynamicLds !== undefined) throw new UsageError('--dynamic-lds needs --workgroup-size');
    return undefined;
  }
  return {
    workgroupSize: wholeNumber('--workgroup-size', workgroupSize, 1),
    dynamicLdsBytes: wholeNumber('--dynamic-lds', dynamicLds ?? '0', 0),
  };
}

function wholeNumber(flag: string, text: string, least: number): number {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`${flag} must be a whole number from ${least}, not ${JSON.stringify(text)}`);
}

async function readKernels(path: string): Promise<AmdKernels> {
  try {
    return await readAmdKernelsFile(path);
  } catch (cause) {
    throw cannotRead(path, cause);
  }
}

function select(kernels: readonly AmdKernel[], flags: Flags): readonly AmdKernel[] {
  const { target, kernel: text } = flags;
  const ofTarget = kernels.filter((kernel) => target === undefined || kernel.target === target);
  if (target !== undefined && ofTarget.length === 0) {
    const targets = [...new Set(kernels.map((kernel) => kernel.target ?? 'unknown'))].join(', ');
    throw new Error(`no kernel is for ${target}; the file's targets are: ${targets || 'none'}`);
  }
  if (text === undefined) return ofTarget;
  const named = ofTarget.filter(
    ({ name }) => name.includes(text) || describeKernel(name).fullName.includes(text),
  );
  if (named.length === 0) throw new Error(`no kernel's name contains ${JSON.stringify(text)}`);
  return named;
}

/** A line for each kernel: a large library's JSON is longer than a string can be. */
function* jsonLines(kernels: InspectedKernel[], warnings: readonly string[]): Generator<string> {
  yield '{"kernels":[';
  for (const [i, kernel] of kernels.entries()) {
    yield JSON.stringify(kernel) + (i < kernels.length - 1 ? ',' : '');
  }
  yield `],"warnings":${JSON.stringify(warnings)}}`;
}

async function print(lines: Iterable<string>): Promise<void> {
  try {
    for (const line of lines) {
      if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
    }
  } catch (error) {
    // The stream's own listener reports a failed write, and keeps quiet about a closed pipe.
    if ((error as NodeJS.ErrnoException).syscall !== 'write') throw error;
  }
}
