// Real agents, on a stand-in for NVML, and what their spools hold.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeDevice, fakeNvml, parseSeries, startProgram } from '@warpwatch/testing';
import { range } from './windows';

const HEADER_BYTES = 20;
export const GPU_COUNT = 4;

/** A node whose GPUs all those jobs hold. `start` gives it an agent, always on the same spool. */
export function fakeNode(stage, scratchFile, jobs, flags = []) {
  const compute = jobs.flatMap((job) => {
    const { child } = startProgram(['cat'], { input: null, env: { WARPWATCH_JOB: job } });
    stage.cleanups.push(() => child.kill());
    return [child.pid, 1];
  });
  const devices = range(GPU_COUNT).map((i) => fakeDevice(i + 1, { load: [29 * i, 5], compute }));
  const lines = Object.assign({ gpus: GPU_COUNT, driver: '580.1' }, ...devices);
  const { folder } = fakeNvml(scratchFile('lib'), lines);
  const spool = scratchFile('spool');
  return {
    spooled: () => windowsIn(spool),
    async start() {
      const paths = ['--spool', spool, '--socket', scratchFile('agent.sock')];
      const args = ['agent', '--kafka', stage.topic.brokers[0], ...paths, ...flags];
      const agent = await stage.start(args, { LD_LIBRARY_PATH: folder });
      return { ...agent, dropped: async () => droppedOf(await agent.metrics()) };
    },
  };
}

function droppedOf(metrics) {
  const labels = { warpwatch_stage: 'bus', warpwatch_outcome: 'dropped' };
  return parseSeries(metrics).value('warpwatch_windows_total', labels);
}

/** By the format in docs/spool.md, with those that were delivered but whose file is still there. */
function windowsIn(spool) {
  const files = readdirSync(spool).filter((name) => name.endsWith('.spool'));
  return files.flatMap((name) => {
    const bytes = readFileSync(join(spool, name));
    const windows = [];
    for (let at = HEADER_BYTES; at + HEADER_BYTES <= bytes.length;) {
      const start = at + HEADER_BYTES + bytes.readUInt32LE(at + 12);
      at = start + bytes.readUInt32LE(at + 16);
      if (at <= bytes.length) windows.push(JSON.parse(bytes.toString('utf8', start, at)));
    }
    return windows;
  });
}
