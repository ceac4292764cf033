// The file that infra/slurm/prolog.sh writes for each job: lines of KEY=VALUE.

const JOB_FILE_VERSION = '1';

export interface JobFile {
  readonly id: string;
  readonly sluid: string;
  readonly bootId: string;
  readonly user: string;
  readonly account: string;
  /** UUIDs, or minor numbers. Null if the prolog could not tell. */
  readonly gpus: readonly string[] | null;
}

/** Throws what is wrong with it. Keys that it does not know are ignored. */
export function parseJobFile(text: string): JobFile {
  const entries = new Map<string, string>();
  for (const line of text.split('\n')) {
    const [, key, value = ''] = /^(\w+)=(.*)$/s.exec(line.trim()) ?? [];
    if (key === undefined) continue;
    if (entries.has(key)) throw new Error(`it has "${key.slice(0, 40)}" twice`);
    entries.set(key, value);
  }
  const field = (key: string, form: RegExp): string => {
    const value = entries.get(key);
    if (value === undefined) throw new Error(`it has no "${key}"`);
    if (!form.test(value)) throw new Error(`its "${key}" is ${JSON.stringify(value.slice(0, 40))}`);
    return value;
  };
  const version = field('version', /^\d{1,9}$/);
  if (version !== JOB_FILE_VERSION) {
    throw new Error(`it has version ${version}, and this warpwatch reads ${JOB_FILE_VERSION}`);
  }
  const gpus = field('gpus', /^(?:(?:\d{1,4}|(?:GPU|MIG)-[\w-]+)(?:,|$))*$|^\?$/);
  return {
    id: field('job', /^\d{1,10}$/),
    sluid: field('sluid', /^\w{0,32}$/),
    bootId: field('boot', /^[\w-]{1,64}$/),
    user: field('user', /^.{1,256}$/),
    account: field('account', /^.{0,256}$/),
    gpus: gpus === '?' ? null : gpus.split(',').filter(Boolean),
  };
}
