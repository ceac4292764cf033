// What `top` says that it left out.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { drawFrame } from './frame';
import { takeSnapshot } from './snapshot';

const usage = (gpuHours, idleGpuHours) => ({
  stateNs: {},
  heldNs: '0',
  busyNs: '0',
  utilization: gpuHours ? 1 - idleGpuHours / gpuHours : null,
  smWeightedUtilization: null,
  idleGpuSeconds: idleGpuHours * 3600,
  gpuHours,
  idleGpuHours,
});
const jobsOf = (count, name, recent) =>
  Array.from({ length: count }, (_, i) => {
    return { cluster: 'c', job: `${name}-${i}`, gpus: 1, stale: name === 'ended', recent };
  });
const ended = (count) => jobsOf(count, 'ended', usage(0, 0));
const busy = (count) => jobsOf(count, 'busy', usage(1, 0));
const idle = (count) => jobsOf(count, 'idle', usage(1, 1));
const kernelsOf = (count) =>
  Array.from({ length: count }, (_, i) => ({ name: `k-${i}`, launches: 1, totalNs: '1' }));

let jobs, kernels;
/** As the API does: ended jobs are counted, and equal ones keep their order. */
const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const figure = (job) => job.recent[searchParams.get('sort')] ?? -1;
  const sorted = [...jobs].sort((a, b) => figure(b) - figure(a));
  const answers = {
    '/api/v1/fleet': { notReadyReason: null, gpus: 0, staleGpus: 0, recent: usage(0, 0) },
    '/api/v1/jobs': {
      count: jobs.length,
      items: sorted.slice(0, Number(searchParams.get('limit'))),
    },
    '/api/v1/job': { ...jobs[0], rankCount: 0, ranks: [], kernels },
  };
  response.end(JSON.stringify(answers[pathname] ?? { count: 0, items: [] }));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close());

async function frameOf(sort, rows, name?, columns = 100) {
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const snapshot = await takeSnapshot({ url, token: undefined }, sort, name);
  return drawFrame(snapshot, { color: false, columns, rows, sort });
}
const shownIn = (lines, pattern) => lines.filter((line) => pattern.test(line)).length;

test.each(['waste', 'idle', 'held', 'busy'])(
  'by %s, ended jobs neither count nor hide one',
  async (sort) => {
    jobs = [...ended(500), ...busy(30), ...idle(10)];
    const lines = await frameOf(sort, 24);
    expect(lines).toContain(`and ${40 - shownIn(lines, /^(busy|idle)-/)} more`);
  },
);

test('past one page of running jobs, the rest is a lower bound', async () => {
  jobs = [...ended(500), ...idle(150)];
  const lines = await frameOf('waste', 24);
  expect(lines).toContain(`and at least ${100 - shownIn(lines, /^idle-/)} more`);
  expect(await frameOf('waste', Infinity)).toContain('and perhaps more');
});

test.each([
  [19, ''],
  [20, 'at least '],
])('of %i kernels, the rest is "%sN"', async (count, bound) => {
  jobs = busy(1);
  kernels = kernelsOf(count);
  const lines = await frameOf('waste', 20, { job: 'busy-0' });
  expect(lines).toContain(`and ${bound}${count - shownIn(lines, /^k-/)} more`);
});

test.each([
  [100, Infinity],
  [100, 20],
  [40, 20],
])('at %i columns and %d rows, kernels are called lower bounds', async (columns, rows) => {
  jobs = busy(1);
  kernels = kernelsOf(20);
  const lines = await frameOf('waste', rows, { job: 'busy-0' }, columns);
  expect(lines.join(' ')).toMatch(/k-0 .* more Lower bounds since the job began\..* later\.$/);
});
