// The built command's servers, and what they answer.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT, startProgram } from '@warpwatch/testing';

export const PATIENCE_MS = 180_000;

const NAMES = {
  clusters: ['cluster'],
  nodes: ['cluster', 'node'],
  models: ['gpuModel'],
  gpus: ['cluster', 'node', 'gpuUuid'],
  namespaces: ['cluster', 'namespace'],
  jobs: ['cluster', 'job'],
  users: ['cluster', 'user'],
  labels: ['label', 'value'],
};

/** Like `eventually`, but it asks seldom: many scenarios share the machine. */
export async function until(what, read) {
  for (const endMs = Date.now() + PATIENCE_MS; Date.now() < endMs; await sleep(200)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Waited in vain until ${what}.`);
}

/** `defer` is given what ends it. */
export async function startService(args, env, defer) {
  const command = [process.execPath, join(ROOT, 'dist/warpwatch.js')];
  const { child, ended } = startProgram([...command, ...args, '--listen', '127.0.0.1:0'], { env });
  const end = (signal) => (child.kill(signal), ended);
  defer(() => end('SIGKILL'));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const [, url] = await until(`the ${args[0]} listens`, () => {
    if (!isRunning()) throw new Error(`The ${args[0]} ended:\n${log}`);
    return /"url":"(.*?)"/.exec(log);
  });
  const get = (path) => fetch(url + path, { headers: { connection: 'close' } });
  return {
    url,
    isRunning,
    end,
    signal: (signal) => child.kill(signal),
    log: () => log,
    api: async (path) => (await get(`/api/v1/${path}`)).json(),
    metrics: async () => (await get('/metrics')).text(),
  };
}

/** The `total` of every row of those lists, of the fleet, and of every rank. */
export async function totalsOf(aggregator, lists = Object.keys(NAMES)) {
  const totals = { fleet: (await aggregator.api('fleet')).total };
  for (const list of lists) {
    for (const item of (await aggregator.api(list)).items) {
      const name = NAMES[list].map((field) => item[field]).join(' ');
      totals[`${list} ${name}`] = item.total;
      for (const { rank, gpuUuid, total } of item.ranks ?? []) {
        totals[`ranks ${name} ${rank} ${gpuUuid}`] = total;
      }
    }
  }
  return totals;
}

export async function kernelsOf(aggregator) {
  const { items } = await aggregator.api('kernels');
  return Object.fromEntries(items.map(({ name, ...times }) => [`kernels ${name}`, times]));
}
