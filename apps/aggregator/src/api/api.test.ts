import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { get, json, setClock, startWith } from '../../test/service';
import { endMs, office, OFFICE_SLOTS, PRICES, range, windowOf } from '../../test/windows';

const near = (value) => expect.closeTo(value, 9);

beforeEach(() => setClock(endMs(OFFICE_SLOTS)));

const startOffice = (prices = PRICES) => startWith(office(), { prices });

async function pagesOf(server, path) {
  const pages = [];
  for (let next = `/api/v1/${path}`; next !== null; next = pages.at(-1).next) {
    pages.push(await (await fetch(server.url + next)).json());
  }
  return pages;
}

describe('lists', () => {
  test.each([
    ['clusters', 'cluster', { east: 0.3, west: 0.1 }],
    ['nodes?cluster=east', 'node', { n0: 0.2, n1: 0.1 }],
    ['models', 'gpuModel', { H100: 0.3, L4: 0.1 }],
    ['gpus?node=n0', 'gpuUuid', { 'GPU-0': 0.1, 'GPU-1': 0.1 }],
    ['gpus?gpuModel=L4', 'gpuUuid', { 'GPU-3': 0.1 }],
    ['namespaces', 'namespace', { research: 0.3, prod: 0.1 }],
    ['jobs?namespace=research', 'job', { notebook: 0.1, train: 0.2 }],
    ['jobs?job=none', 'job', {}],
    ['users?cluster=east', 'user', { ada: 0.2, bob: 0.1 }],
    ['labels?label=team', 'value', { ada: 0.2, bob: 0.1, cy: 0.1 }],
  ])('%s', async (path, name, hours) => {
    const { count, items } = await json(await startOffice(), path);
    expect(count).toBe(items.length);
    expect(items.map((it) => [it[name], it.total.gpuHours, it.hour.gpuHours])).toEqual(
      Object.entries(hours).map(([key, it]) => [key, near(it), near(it)]),
    );
  });

  test('links lead through every page, and keep the filter and the order', async () => {
    const pages = await pagesOf(await startOffice(), 'gpus?cluster=east&sort=idleGpuHours&limit=2');
    expect(pages.map(({ count, items }) => [count, items.map((it) => it.gpuUuid)])).toEqual([
      [3, ['GPU-2', 'GPU-0']],
      [3, ['GPU-1']],
    ]);
  });

  test('a whole list has each item once, even if the fleet changes while it is sent', async () => {
    const gpus = (prefix) => range(1500).map((i) => `${prefix}${i}`);
    const windowsOf = (uuids, slot) =>
      uuids.map((gpuUuid, i) => windowOf(slot, slot > 0 ? i * 1e6 : 1e9, { gpuUuid }));
    const server = await startWith(windowsOf(gpus('b'), 0));
    const answer = await get(server, 'gpus?sort=utilization');
    server.bus.publish([...windowsOf(gpus('a'), 0), ...windowsOf(gpus('b'), 1)]);
    const { count, items } = await answer.json();
    expect(count).toBe(1500);
    expect(items.map((it) => it.gpuUuid).sort()).toEqual(gpus('b').sort());
    // Those that were written after the change show that the event loop had its turns.
    expect(new Set(items.map((it) => it.total.knownNs)).size).toBe(2);
  });

  test('a page lists a few ranks of each job, and a whole list all', async () => {
    const ranks = range(20).map((rank) => windowOf(0, 0, { gpuUuid: `G${rank}`, share: { rank } }));
    const server = await startWith(ranks);
    for (const [query, listed] of Object.entries({ '': 20, 'limit=1': 8, 'maxRanks=0': 0 })) {
      const [job] = (await json(server, `jobs?${query}`)).items;
      expect([job.rankCount, job.ranks.length]).toEqual([20, listed]);
    }
  });
});

test('one job comes with its ranks and kernels, whatever its name', async () => {
  const server = await startOffice();
  expect(await json(server, 'job?job=train')).toMatchObject({
    owner: { namespace: 'research' },
    ranks: [{ owner: { pod: 'train-0' } }, { owner: { pod: 'train-1' } }],
    kernels: [{ name: 'train_gemm', launches: 72, totalNs: String(72 * 9e9) }],
  });
  expect((await get(server, 'job?job=none')).status).toBe(404);

  const job = '../a b&c=ü';
  server.bus.publish(['x', 'y'].map((it) => windowOf(0, 0, { job, cluster: it, gpuUuid: it })));
  const path = `job?job=${encodeURIComponent(job)}`;
  expect((await json(server, path)).message).toContain('give cluster');
  expect(await json(server, `${path}&cluster=y`)).toMatchObject({ job, cluster: 'y' });
});

test('kernels come longest first, for the fleet or a job', async () => {
  const server = await startOffice();
  const namesOf = async (query) => (await json(server, query)).items.map(({ name }) => name);
  expect(await namesOf('kernels')).toEqual(['train_gemm', 'serve_gemm']);
  expect(await namesOf('kernels?limit=1')).toEqual(['train_gemm']);
  expect(await namesOf('kernels?job=serve')).toEqual(['serve_gemm']);
});

test('findings are filtered and paged, and there are none while it is not ready', async () => {
  const server = await startOffice();
  expect((await json(server, 'findings')).items).toMatchObject([{ type: 'idle', job: 'notebook' }]);
  expect((await json(server, 'findings?job=train')).count).toBe(0);

  setClock(endMs(OFFICE_SLOTS) + 300_000);
  const pages = await pagesOf(server, 'findings?type=silent&cluster=east&limit=1');
  expect(pages.map(({ items }) => items)).toMatchObject([
    [{ node: 'n0', evidence: { silentGpus: 2 } }],
    [{ node: 'n1', evidence: { silentGpus: 1 } }],
  ]);
  server.replica.notReadyReason = 'Kafka is away';
  expect(await json(server, 'findings')).toMatchObject({ ready: false, items: [] });
});

describe('the usage report', () => {
  const csvOf = async (server, query) =>
    parse(await (await get(server, `usage.csv?${query}`)).text(), { columns: true });

  test('prices hours by model, else by the default, alike in JSON and CSV', async () => {
    const server = await startOffice();
    const row = (namespace, ...figures) => {
      const [gpuHours, idleGpuHours, cost, idleCost] = figures.map(near);
      return { namespace, gpuHours, idleGpuHours, cost, idleCost, unpricedGpuHours: 0 };
    };
    const report = await json(server, 'usage?level=namespace');
    expect(report).toMatchObject({
      ...{ level: 'namespace', period: 'day', currency: 'EUR' },
      items: [row('research', 0.3, 0.12, 1.2, 0.48), row('prod', 0.1, 0.05, 0.1, 0.05)],
    });
    const asText = (item) => Object.entries(item).map(([key, it]) => [key, String(it ?? '')]);
    expect(await csvOf(server, 'level=namespace')).toEqual(
      report.items.map((it) => Object.fromEntries(asText({ ...it, currency: 'EUR' }))),
    );
    expect((await json(server, 'usage?period=recent&job=serve')).items).toMatchObject([
      { gpuHours: near(1 / 60) },
    ]);
  });

  test('a model without a price has no cost, and not a cost of 0', async () => {
    const server = await startOffice({ ...PRICES, default: null });
    expect((await json(server, 'usage?level=model')).items).toMatchObject([
      { gpuModel: 'H100', cost: near(1.2) },
      { gpuModel: 'L4', cost: null, unpricedGpuHours: near(0.1) },
    ]);
  });

  test('any name stays one cell of text, and none is a formula', async () => {
    const unit = fc.constantFrom(...'=+-@\t\r\n",; aü');
    const jobs = [...new Set(fc.sample(fc.string({ unit, minLength: 1 }), 200))].sort();
    const server = await startWith(jobs.map((job, i) => windowOf(0, 0, { job, gpuUuid: `G${i}` })));
    expect((await csvOf(server, 'level=job')).map(({ job }) => job)).toEqual(
      jobs.map((job) => (/^[=+\-@\t\r]/.test(job) ? `'${job}` : job)),
    );
  });

  test('a CSV file is refused while it could be partial', async () => {
    const server = await startOffice();
    server.replica.notReadyReason = 'Kafka is away';
    expect(await json(server, 'usage.csv')).toMatchObject({
      statusCode: 503,
      message: expect.stringContaining('Kafka is away'),
    });
  });
});

test('a bad parameter gets a 400 that names it', async () => {
  const server = await startWith([]);
  for (const [path, cause] of Object.entries({
    'gpus?limit=0': 'limit must be a whole number from 1 to 1000, not "0"',
    'gpus?limit=1001': 'not "1001"',
    'gpus?limit=1e2': 'not "1e2"',
    'gpus?offset=': 'offset must be a whole number from 0',
    'gpus?offset=-1': 'not "-1"',
    'gpus?node=': 'node must be a name',
    'gpus?node=a&node=b': 'node is given more than once',
    'jobs?sort=name': 'sort must be one of gpuHours, idleGpuHours, utilization',
    'jobs?period=week': 'period must be one of total, recent, hour, day',
    'namespaces?namspace=a': '"namspace" is not a parameter. This path takes: cluster, namespace',
    'users?job=a': '"job" is not a parameter',
    'status?__proto__=a': '"__proto__" is not a parameter',
    job: 'job must be a name, and is missing',
    'findings?type=slow': 'type must be one of stuck',
    'usage?level=pod': 'level must be one of cluster',
    'usage.csv?level=user&job=a': 'level user cannot be filtered by job',
  })) {
    const answer = await get(server, path);
    expect([answer.status, (await answer.json()).message]).toEqual([
      400,
      expect.stringContaining(cause),
    ]);
  }
});

test.each(['fleet', 'clusters', 'nodes', 'gpus', 'jobs'])(
  '/%s ignores an unknown parameter, such as a cache-buster, and says so',
  async (path) => {
    const server = await startOffice();
    const answer = await get(server, `${path}?_=1&_=2&a%0Ab&__proto__=c`);
    expect(await answer.json()).toEqual(await json(server, path));
    expect(answer.headers.get('warpwatch-ignored-parameters')).toBe('_, a%0Ab, __proto__');
  },
);

test('every reason to skip a message is counted from 0', async () => {
  const reasons = 'corrupt duplicate expired future newer_version overlap unbalanced'.split(' ');
  expect((await json(await startWith([]), 'status')).windows.skipped).toEqual(
    Object.fromEntries(reasons.map((reason) => [reason, 0])),
  );
});

test('a usage report says when its period began', async () => {
  const server = await startOffice();
  const { hour, day } = await json(server, 'fleet');
  const starts = { hour: hour.fromSeconds, day: day.fromSeconds, total: null, recent: null };
  for (const [period, fromSeconds] of Object.entries(starts)) {
    expect((await json(server, `usage?period=${period}`)).items[0]).toMatchObject({ fromSeconds });
  }
});
