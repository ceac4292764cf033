import { writeFileSync } from 'node:fs';
import { printable, type TerminalOptions } from '@warpwatch/report';
import { cannotWrite } from '@warpwatch/traces';

/** The command line, or the configuration, is wrong: exit status 2. */
export class UsageError extends Error {}

/** A message on standard error. It can quote users' text. */
export function say(message: string): void {
  for (const line of message.split('\n')) process.stderr.write(`warpwatch: ${printable(line)}\n`);
}

export function warn(message: string): void {
  say(`warning: ${message}`);
}

export function terminalOf(stream: NodeJS.WriteStream): TerminalOptions {
  if (!stream.isTTY) return { color: false, columns: 100 };
  return { color: stream.hasColors(), columns: stream.columns || 80 };
}

export function writeWhole(path: string, contents: string | Uint8Array): void {
  try {
    writeFileSync(path, contents);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}

/** JSON leaves the 8-bit controls as they are, and some terminals obey them. */
export function jsonOf(value: unknown): string {
  const escape = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  return JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escape);
}
