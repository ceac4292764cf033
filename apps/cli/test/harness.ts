import { join } from 'node:path';
import { ROOT, scratchPaths, startOtlpReceiver, startProgram } from '@warpwatch/testing';
import { anonymous } from './anonymous';

export const MS = 1e6;
export const scratchFile = scratchPaths(afterAll);
export const shipped = (name) => join(ROOT, 'dist/recordings', name);
export const COMMAND = [process.execPath, join(ROOT, 'dist/warpwatch.js')];

const running = [];
afterEach(() => running.splice(0).forEach(({ child }) => child.kill('SIGKILL')));

/** Any program, ended with the test. */
export function start(command, options = {}) {
  const program = startProgram(command, options);
  running.push(program);
  return program;
}

/** The built command. It never reaches for this machine's own agent. */
export function startWarpwatch(args, { env = {}, ...options } = {}) {
  const socket = { WARPWATCH_SOCKET: scratchFile('no-agent.sock') };
  return start([...COMMAND, ...args], { ...options, env: { ...socket, ...env } });
}

export const warpwatch = (args, options = {}) => startWarpwatch(args, options).ended;

export async function reportOf(...paths) {
  const { stdout, stderr } = await warpwatch(['report', '--json', ...paths]);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** Exporting `paths` and reading that must give `report`. The bundle is far quicker than Jest's sandbox. */
export async function expectRoundTrip(paths, report, output = scratchFile('export.json')) {
  expect((await warpwatch(['export', ...paths, '-o', output])).status).toBe(0);
  expect(anonymous(await reportOf(output))).toEqual(anonymous(report));
}

/** `agent` or `aggregator`, on a free port. */
export async function startService(args, options = {}) {
  const service = startWarpwatch([...args, '--listen', '127.0.0.1:0'], options);
  const [, url] = await service.printed(/"url":"(.*?)"/);
  return {
    ...service,
    url,
    json: async (path) => (await fetch(url + path)).json(),
    metrics: async () => (await fetch(`${url}/metrics`)).text(),
    stop() {
      service.child.kill('SIGTERM');
      return service.ended;
    },
  };
}

/** What a receiver got from `replay`, with only the operations' spans. */
export async function replayed(...args) {
  const receiver = await startOtlpReceiver();
  const result = await warpwatch(['replay', '--otlp', receiver.url, ...args]);
  await receiver.close();
  expect(result.status).toBe(0);
  return { ...receiver, spans: receiver.spans.filter((span) => span.attributes['gpu.operation']) };
}
