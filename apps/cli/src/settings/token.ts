import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { cannotRead } from '@warpwatch/traces';
import { UsageError } from '../output';
import type { Settings } from './declared';

const MAX_LENGTH = 4096;

function checked(given: string, origin: string): string {
  const token = given.trim();
  if (given.length <= MAX_LENGTH && /^[!-~]+$/.test(token)) return token;
  // An empty one is refused too: a secret that failed to arrive must not open the API.
  throw new UsageError(
    `${origin} must hold one token of 1 to ${MAX_LENGTH} ASCII characters, without spaces`,
  );
}

/** A token has no flag, since any user can read a command line. No error quotes it. */
async function readFrom(
  path: string | undefined,
  name: string,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const variable = env[name];
  if (path === undefined) return variable === undefined ? undefined : checked(variable, name);
  if (variable) throw new UsageError(`give either a token file or ${name}, not both`);
  const contents = await text(createReadStream(path, { end: MAX_LENGTH })).catch(
    (cause: unknown) => {
      throw cannotRead(`the token file ${path}`, cause);
    },
  );
  return checked(contents, path);
}

/** The bearer token of the API and /metrics, if one is configured. */
export function readToken(settings: Settings, env = process.env): Promise<string | undefined> {
  return readFrom(settings['token-file'], 'WARPWATCH_TOKEN', env);
}

/** The token that allows captures over the network, if one is configured. */
export function readControlToken(settings: Settings): Promise<string | undefined> {
  return readFrom(settings['control-token-file'], 'WARPWATCH_CONTROL_TOKEN', process.env);
}
