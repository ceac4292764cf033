import { getSystemErrorMap } from 'node:util';

/** "no such file or directory", without Node's code, call and path. */
export function plainCause(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

export function cannotRead(name: string, cause: unknown): Error {
  return new Error(`cannot read ${name}: ${plainCause(cause)}`, { cause });
}

export function cannotWrite(name: string, cause: unknown): Error {
  return new Error(`cannot write ${name}: ${plainCause(cause)}`, { cause });
}
