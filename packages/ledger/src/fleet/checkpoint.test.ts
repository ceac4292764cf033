import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { indexOf, shareOf, snapshot, viewsOf, windowAt } from '../../test/fleet';
import { randomOf } from '../../test/fleet-simulation';
import { FleetFold, fleetFolds } from './fold';
import { MAX_CHUNK_BYTES } from './log-fold';

const S = 1e9;
const SLOT = 170_001_000;
const FIXTURE = join(__dirname, '../../fixtures/checkpoint-v1.json.gz');

const add = (fold, window) => fold.add(window, 1000 * window.startSeconds + 11_000);
const held = (slot, job, fields = {}, share = {}) =>
  windowAt(
    slot,
    { compute: 4 * S },
    { shares: [shareOf(job, { compute: 4 * S }, share)], ...fields },
  );

function sample() {
  const fold = fleetFolds.create();
  const owner = { isJobVerified: true, namespace: 'ml' };
  const kernelTimes = [{ name: 'gemm', launches: 2, totalNs: S }];
  for (const slot of [SLOT - 1000, SLOT - 2, SLOT]) {
    add(fold, held(slot, 'train', { watch: 'always' }, { owner, kernelTimes }));
  }
  fold.skip('corrupt');
  return fold;
}

test('opens a checkpoint of version 1, and goes on from it', () => {
  const chunks = JSON.parse(gunzipSync(readFileSync(FIXTURE)).toString());
  const fold = fleetFolds.restore(chunks.map((chunk) => Buffer.from(chunk, 'base64')));
  const quiet = sample();
  for (const one of [fold, quiet]) {
    add(one, held(SLOT - 1, 'train'));
    add(one, held(SLOT, 'other', { incarnation: 'b' }));
    add(one, held(SLOT - 2, 'train'));
  }
  const nowMs = 10_000 * (SLOT + 2);
  expect(snapshot([fold], nowMs)).toEqual(snapshot([quiet], nowMs));
  expect(snapshot([fold], nowMs).fleet).toMatchObject({
    total: { stateNs: { compute: `${20 * S}`, unknown: `${920 * S}` } },
    hour: { stateNs: { compute: `${16 * S}` } },
  });
  expect(fold.counts).toMatchObject({ counted: 5, skipped: { corrupt: 1, duplicate: 1 } });
  expect(indexOf([fold]).kernels({ job: 'train' }, 1)).toEqual([
    { name: 'gemm', launches: 6, totalNs: `${3 * S}` },
  ]);
});

test('refuses a changed byte, a missing, cut or misplaced chunk, and a later version', () => {
  const chunks = sample().checkpoint();
  const changed = (index, at, change) => {
    const chunk = Buffer.from(chunks[index]);
    chunk[at] = change(chunk[at]);
    return chunks.with(index, chunk);
  };
  const random = randomOf(1);
  const damaged = chunks.flatMap((chunk, i) => [
    changed(i, random(chunk.length), (byte) => byte ^ 1),
    chunks.toSpliced(i, 1),
    chunks.with(i, chunk.subarray(1)),
  ]);
  for (let at = 0; at < 16; at++) if (at < 4 || at > 7) damaged.push(changed(0, at, (b) => b ^ 1));
  damaged.push([], [chunks[0], ...chunks.slice(1).reverse()]);
  for (const one of damaged) expect(() => fleetFolds.restore(one)).toThrow('damaged');
  expect(() => fleetFolds.restore(changed(0, 4, () => 2))).toThrow(/version 2.*upgrade/);
});

test('takes chunks at any offset of a buffer, and never changes them', () => {
  const chunks = sample().checkpoint();
  const odd = chunks.map((chunk) => Buffer.concat([Buffer.of(0), chunk]).subarray(1));
  const before = Buffer.concat(chunks);
  for (const given of [chunks, odd]) {
    const fold = fleetFolds.restore(given);
    expect(fold.checkpoint().filter((chunk) => !given.includes(chunk))).toHaveLength(1);
    add(fold, held(SLOT - 500, 'late'));
    expect(Buffer.concat(given).equals(before)).toBe(true);
  }
});

test("sends no history again, and keeps to the chunks' size with the longest names", () => {
  const fold = fleetFolds.create();
  const round = (slot) => {
    for (let gpu = 0; gpu < 1100; gpu++) {
      add(fold, held(slot, `${gpu}`.padEnd(1024, 'é'), { gpuUuid: `g${gpu}` }));
    }
    return fold.checkpoint();
  };
  const size = (chunks) => chunks.reduce((bytes, chunk) => bytes + chunk.length, 0);
  for (let edge = 5; edge > 0; edge--) round(SLOT - 1441 * edge);
  const before = round(SLOT);
  const after = round(SLOT + 1);
  expect(size(after.filter((chunk) => !before.includes(chunk)))).toBeLessThan(1100 * 1000);
  expect(Math.max(...after.map(({ length }) => length))).toBe(MAX_CHUNK_BYTES);
  const restored = fleetFolds.restore(after.map((chunk) => Buffer.from(chunk)));
  const [job] = indexOf([restored]).list('job', { offset: 1099, limit: 1 }, 0).items;
  expect(job).toMatchObject({ job: '9'.padEnd(1024, 'é'), total: { busyNs: `${28 * S}` } });
});

test('a fold whose tables overflow is restored exactly, and an index follows it', () => {
  for (let seed = 1; seed <= 5; seed++) {
    const random = randomOf(seed);
    const quiet = new FleetFold(3);
    const index = indexOf([]);
    let fold = new FleetFold(3);
    for (let i = 0; i < 80; i++) {
      const fields = { gpuUuid: `g${random(4)}`, incarnation: `${random(3)}`, watch: 'always' };
      const window = held(SLOT + (i >> 2) + random(3), `j${random(6)}`, fields);
      for (const one of [quiet, fold]) add(one, window);
      if (random(4) > 0) continue;
      index.set(0, fleetFolds.restore(fold.checkpoint()));
      fold = fleetFolds.restore(fold.checkpoint());
    }
    index.set(0, fold);
    expect(Buffer.concat(fold.checkpoint()).equals(Buffer.concat(quiet.checkpoint()))).toBe(true);
    expect(viewsOf(index, 10_000 * SLOT)).toEqual(snapshot([quiet], 10_000 * SLOT));
    expect(fold.counts.evictedRows).toBeGreaterThan(20);
  }
});
