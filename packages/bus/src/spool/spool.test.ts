import { eventually, scratchPaths, startProgram } from '@warpwatch/testing';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import fs from 'node:fs';
import { join } from 'node:path';
import { FIXTURE, windows, windowWith } from '../../test/windows';
import { openSpool } from './open';

const MIB = 2 ** 20;
const FIXTURES = join(__dirname, '../../fixtures/spool-v1');
const opened = [];
afterEach(async () => {
  jest.restoreAllMocks();
  for (const spool of opened.splice(0)) await spool.close();
});
const scratch = scratchPaths(afterAll);

async function open(folder, maxBytes = MIB) {
  const warnings = [];
  const spool = await openSpool({ folder, maxBytes, onWarning: (text) => warnings.push(text) });
  opened.push(spool);
  return Object.assign(spool, { warnings });
}

const fill = (spool, count, first = 0) => windows(count, first).forEach((each) => spool.add(each));
const flush = (spool) => spool.flush(0, () => 'Kafka is away');
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const filesOf = (folder) =>
  fs
    .readdirSync(folder)
    .filter((name) => name.endsWith('.spool'))
    .sort()
    .map((name) => join(folder, name));
const bytesOf = (folder) => filesOf(folder).reduce((sum, path) => sum + fs.statSync(path).size, 0);
const diskError = (code) => Object.assign(new Error(`${code}: the disk says no`), { code });

/** Delivers one batch, and gives its sequences. */
async function deliver(spool) {
  let batch = [];
  while (spool.stats.queued > 0 && (batch = spool.batch()).length === 0) {
    await new Promise((resolve) => (spool.onReady = resolve));
  }
  if (batch.length > 0) spool.acknowledge();
  return batch.map(({ value }) => JSON.parse(value).sequence);
}

async function drain(spool) {
  const sequences = [];
  while (spool.stats.queued > 0) sequences.push(...(await deliver(spool)));
  return sequences;
}

async function leave(count) {
  const folder = scratch('spool');
  const spool = await open(folder);
  fill(spool, count);
  await spool.close();
  return folder;
}

async function spyOnWrites() {
  const handle = await fs.promises.open(__filename);
  await handle.close();
  const prototype = Object.getPrototypeOf(handle);
  return { write: prototype.write, spy: jest.spyOn(prototype, 'write') };
}

test('reads and writes version 1', async () => {
  const folder = scratch('spool');
  const writer = await open(folder);
  fill(writer, 1);
  await flush(writer);
  await deliver(writer);
  fill(writer, 2, 1);
  await writer.close();
  const contents = (where) => filesOf(where).map((path) => fs.readFileSync(path));
  expect(contents(folder)).toEqual(contents(FIXTURES));

  const copy = scratch('copy');
  fs.cpSync(FIXTURES, copy, { recursive: true });
  const reader = await open(copy);
  const batch = await eventually(() => reader.batch().length > 0 && reader.batch());
  expect(batch.map(({ key, value }) => [key, JSON.parse(value)])).toEqual(
    windows(2, 1).map((window) => [window.gpuUuid, { version: 1, ...window }]),
  );
});

test('a shutdown with windows on disk is no failure, and the next agent goes on in order', async () => {
  const folder = scratch('spool');
  const first = await open(folder);
  fill(first, 1000);
  const early = await deliver(first);
  await flush(first);
  await first.close();
  const queued = 1000 - early.length;
  expect(first.stats).toEqual({ in: 1000, delivered: early.length, queued, dropped: 0 });
  expect(first.warnings).toEqual([
    `${queued} windows were kept in the spool ${folder}: Kafka is away.`,
  ]);

  const second = await open(folder);
  expect(second.stats).toEqual({ in: queued, delivered: 0, queued, dropped: 0 });
  fill(second, 10, 1000);
  expect([...early, ...(await drain(second))]).toEqual(range(0, 1010));
  await second.close();
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('while Kafka keeps up, a round of windows costs two writes and no timer', async () => {
  const spool = await open(scratch('spool'));
  const { spy } = await spyOnWrites();
  const timers = jest.spyOn(globalThis, 'setTimeout');
  for (let round = 0; round < 3; round++) {
    fill(spool, 8);
    await spool.task;
    await deliver(spool);
    await spool.task;
  }
  expect(spy).toHaveBeenCalledTimes(6);
  expect(timers).not.toHaveBeenCalled();
});

test('a full spool drops the oldest, counts them, and stays within its size', async () => {
  const folder = scratch('spool');
  const spool = await open(folder);
  for (let first = 0; first < 4000; first += 250) {
    fill(spool, 250, first);
    await spool.task;
    expect(bytesOf(folder)).toBeLessThanOrEqual(MIB);
  }
  expect(bytesOf(folder)).toBeGreaterThan(0.9 * MIB);
  expect(spool.segments.filter((segment) => segment.isLoaded)).toHaveLength(2);
  expect(spool.warnings).toEqual([
    expect.stringMatching(/^Dropping windows: the spool .* is full/),
  ]);
  const { dropped } = spool.stats;
  expect(await drain(spool)).toEqual(range(dropped, 4000));
  await expect(flush(spool)).rejects.toThrow(`${dropped} windows were not delivered`);
});

test('any schedule of windows, sends and restarts keeps the order and the balance', async () => {
  const step = fc.oneof(fc.nat(40), fc.constantFrom('take', 'acknowledge', 'wait', 'restart'));
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 30, size: 'max' }),
    async (steps) => {
      const folder = scratch('spool');
      const maxBytes = 64 * FIXTURE.length;
      let spool = await open(folder, maxBytes);
      let [added, dropped, taken] = [0, 0, []];
      const delivered = [];
      for (const each of steps) {
        const before = spool.stats;
        if (each === 'take') taken = spool.batch().map(({ value }) => JSON.parse(value).sequence);
        else if (each === 'acknowledge') spool.acknowledge();
        else if (each === 'wait') await new Promise(setImmediate);
        else if (each !== 'restart') fill(spool, each, (added += each) - each);
        const { stats } = spool;
        if (stats.delivered > before.delivered) delivered.push(...taken);
        expect(stats.delivered + stats.queued + stats.dropped).toBe(stats.in);
        if (each !== 'restart') continue;
        await spool.close();
        dropped += stats.dropped;
        spool = await open(folder, maxBytes);
        expect(spool.stats).toEqual({
          in: stats.queued,
          delivered: 0,
          queued: stats.queued,
          dropped: 0,
        });
      }
      delivered.push(...(await drain(spool)));
      expect(delivered).toEqual([...new Set(delivered)].sort((a, b) => a - b));
      expect(delivered.length + dropped + spool.stats.dropped).toBe(added);
      await spool.close();
      expect(fs.readdirSync(folder)).toEqual([]);
    },
  );
  await fc.assert(property, { numRuns: 30 });
}, 120_000);

test('a torn tail and a damaged record cost one window each, and fail no shutdown', async () => {
  const folder = await leave(10);
  const [path] = filesOf(folder);
  const bytes = fs.readFileSync(path);
  bytes[bytes.indexOf('"sequence":3')]++;
  fs.writeFileSync(path, bytes.subarray(0, -1));

  const spool = await open(folder);
  expect(spool.warnings).toEqual([`2 windows were lost to damage in the spool ${folder}.`]);
  expect(await drain(spool)).toEqual([0, 1, 2, 4, 5, 6, 7, 8]);
  expect(spool.stats).toEqual({ in: 10, delivered: 8, queued: 0, dropped: 2 });
  await flush(spool);
});

test('a file that vanishes under a running agent is counted, and blocks no other', async () => {
  const folder = await leave(400);
  const spool = await open(folder);
  fs.rmSync(filesOf(folder)[1]);
  const { length } = await drain(spool);
  expect(spool.stats).toEqual({ in: 400, delivered: length, queued: 0, dropped: 400 - length });
  expect(spool.warnings).toEqual([expect.stringMatching(/can't be read \(ENOENT/)]);
  expect(length).toBeGreaterThan(250);
});

test("leaves a later version's files, and others' files, as they are", async () => {
  const folder = await leave(3);
  const names = ['000000000000.v2.spool', '000000000007.v10.spool', 'notes.txt'];
  for (const name of names) fs.writeFileSync(join(folder, name), name);
  const spool = await open(folder);
  expect(spool.warnings).toEqual([expect.stringMatching(/files of version 10, .* reads 1/)]);
  expect(await drain(spool)).toEqual([0, 1, 2]);
  await spool.close();
  const left = fs.readdirSync(folder).map((name) => fs.readFileSync(join(folder, name), 'utf8'));
  expect(left.sort()).toEqual(names);
});

test('a disk that fills mid-write leaves windows in memory, and gets them once it has room', async () => {
  const folder = scratch('spool');
  const spool = await open(folder);
  const { write, spy } = await spyOnWrites();
  spy.mockRejectedValue(diskError('ENOSPC')).mockImplementationOnce(function (bytes, from, _, at) {
    return write.call(this, bytes, from, 5000, at);
  });
  fill(spool, 10);
  await expect(flush(spool)).rejects.toThrow(
    /^10 windows .*: Kafka is away, and the spool .*ENOSPC/,
  );
  expect(await drain(spool)).toEqual(range(0, 10));
  fill(spool, 1, 10);
  await spool.task;
  expect(spool.warnings).toEqual([expect.stringMatching(/^Windows wait in memory, .*ENOSPC/)]);

  spy.mockRestore();
  fill(spool, 1, 11);
  await spool.close();
  const next = await open(folder);
  expect(await drain(next)).toEqual([10, 11]);
  expect(next.stats.dropped).toBe(0);
});

test('on a read-only disk memory is bounded too, and a shutdown counts what it loses', async () => {
  const spool = await open(scratch('spool'), 256 * MIB);
  (await spyOnWrites()).spy.mockRejectedValue(diskError('EROFS'));
  const crowded = windowWith({ shares: Array(1000).fill(windowWith().shares[0]) });
  for (let i = 0; i < 100; i++) spool.add(crowded);
  expect(spool.stats.queued * JSON.stringify(crowded).length).toBeLessThan(16 * MIB);
  expect(spool.stats.queued).toBeGreaterThan(60);
  await spool.close();
  expect(spool.stats).toEqual({ in: 100, delivered: 0, queued: 0, dropped: 100 });
});

test('a write that hangs holds up no delivery', async () => {
  const spool = await open(scratch('spool'));
  const { spy } = await spyOnWrites();
  let fail;
  spy.mockReturnValueOnce(new Promise((_, reject) => (fail = reject)));
  fill(spool, 1);
  await eventually(() => spy.mock.calls.length > 0);
  fill(spool, 499, 1);
  expect(await drain(spool)).toEqual(range(0, 500));
  fail(diskError('EIO'));
});

test.each(['EROFS', 'ENOSPC'])('%s at the start gives a queue in memory', async (code) => {
  jest.spyOn(fs.promises, 'mkdir').mockRejectedValue(diskError(code));
  const spool = await open(scratch('spool'));
  expect(spool.warnings).toEqual([expect.stringMatching(/^Cannot use the spool .* in memory/)]);
  fill(spool, 3);
  expect(await drain(spool)).toEqual([0, 1, 2]);
});

test('an unusable folder is refused by name', async () => {
  const path = scratch('file');
  fs.writeFileSync(path, '');
  await expect(open(path)).rejects.toThrow(`Cannot use the spool ${path}: it is not a folder.`);
  await expect(open(`${path}/in`)).rejects.toThrow(`Cannot use the spool ${path}/in: ENOTDIR`);
});

test.each([5, 200])(
  'a folder with a name of %d letters has one agent at a time',
  async (length) => {
    const folder = scratch('x'.repeat(length));
    const first = await open(folder);
    await expect(open(folder)).rejects.toThrow(`${folder}: another agent is using it.`);
    await first.close();
    const rivals = await Promise.allSettled([open(folder), open(folder), open(folder)]);
    expect(rivals.filter(({ status }) => status === 'fulfilled').length).toBeLessThan(2);
    for (const spool of opened) await spool.close();
    await open(folder);
  },
);

test('after SIGKILL the lock is free, and all that was saved and not delivered comes in order', async () => {
  const outfile = scratch('agent.js');
  const entryPoints = [join(__dirname, '../../test/spooling-agent.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node' });
  for (const rounds of [1, 14, 30, 57]) {
    const folder = scratch('spool');
    const agent = startProgram([process.execPath, outfile, folder, JSON.stringify(windowWith())]);
    try {
      await agent.printed(new RegExp(`saved ${8 * rounds}\n`));
    } finally {
      agent.child.kill('SIGKILL');
    }
    const { stdout } = await agent.ended;
    const last = (word) =>
      Number([...stdout.matchAll(RegExp(`${word} (\\d+)`, 'g'))].at(-1)?.[1] ?? 0);

    const sequences = await drain(await open(folder));
    expect(sequences).toEqual(range(sequences[0], sequences.at(-1) + 1));
    expect(sequences[0]).toBeLessThanOrEqual(last('delivering'));
    expect(sequences.at(-1) + 1).toBeGreaterThanOrEqual(last('saved'));
    expect(fs.readdirSync(folder).filter((name) => name.endsWith('.lock'))).toHaveLength(1);
  }
}, 120_000);
