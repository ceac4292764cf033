import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { FIXTURE, windowWith } from '../test/windows';
import { z } from 'zod';
import { decodeWindow, encodeWindow } from './message';
import { WINDOW } from './message-schema';

const good = windowWith();
const [share] = good.shares;
const decodeWith = (fields) =>
  decodeWindow(Buffer.from(JSON.stringify({ version: 1, ...good, ...fields })));

test('reads and writes version 1', () => {
  expect(decodeWindow(FIXTURE)).toEqual({ window: good });
  expect(encodeWindow(good).toString()).toBe(FIXTURE.toString().trim());
});

test('reads and writes a sampled version 1 window with a stuck stream', () => {
  const fixture = readFileSync(join(__dirname, '../fixtures/window-v1-sampled.json'));
  const { window } = decodeWindow(fixture);
  const coverage = { tracedNs: 1e9, pausedNs: 8e9 };
  expect(window).toMatchObject({ coverage, shares: [{ coverage }], stuck: [{ kernel: 'spin' }] });
  expect(encodeWindow(window).toString()).toBe(fixture.toString().trim());
  const stuck = [{ ...window.stuck[0], job: 'x'.repeat(1e6) }];
  expect(decodeWindow(encodeWindow({ ...window, stuck })).window.stuck[0].job).toHaveLength(1024);
});

const FLEET_FIXTURE = readFileSync(join(__dirname, '../fixtures/window-v1-fleet.json'));
const withShare = (fields) => ({ shares: [{ ...share, ...fields }] });
const roundTrip = (fields) => decodeWindow(encodeWindow(windowWith(fields))).window;
const manyLabels = Object.fromEntries(Array.from({ length: 65 }, (_, i) => [`k${i}`, 'v']));
const kernel = { name: 'gemm', launches: 1, totalNs: 1 };

test('reads and writes a version 1 window with an owner, a slice and device figures', () => {
  const { window } = decodeWindow(FLEET_FIXTURE);
  expect({ version: 1, ...window }).toEqual(JSON.parse(FLEET_FIXTURE.toString()));
  expect(encodeWindow(window).toString()).toBe(FLEET_FIXTURE.toString().trim());
});

test('keeps labels with the names of built-in properties as plain data', () => {
  const text = '{"__proto__":"a","constructor":"b","toJSON":"c"}';
  const { labels } = roundTrip(withShare({ owner: { labels: JSON.parse(text) } })).shares[0].owner;
  expect(JSON.stringify(labels)).toBe(text);
});

test("keeps the window when a later agent's values are not known", () => {
  const device = { throttledNs: { thermal: 5, sync_boost: 7 } };
  expect(decodeWith({ watch: 'sometimes', device })).toEqual({
    window: { ...good, device: { throttledNs: { thermal: 5 } } },
  });
});

test('cuts every text and list to its limit, and no character in half', () => {
  const long = `x${'😀'.repeat(5000)}`;
  const texts = { namespace: long, pod: long, container: long, workload: long, user: long };
  const window = roundTrip({
    node: long,
    gpuModel: long,
    device: { xids: Array(17).fill(79) },
    ...withShare({
      owner: { ...texts, labels: { [long]: long, ...manyLabels } },
      kernelTimes: Array(13).fill({ ...kernel, name: long }),
    }),
  });
  const [{ owner, kernelTimes }] = window.shares;
  expect(owner.pod).toBe(long.slice(0, 1023));
  expect(Object.keys(owner.labels)).toHaveLength(64);
  expect(kernelTimes).toEqual(Array(12).fill({ ...kernel, name: long.slice(0, 159) }));
  expect(window.device.xids).toHaveLength(16);
});

test('a crowd of long names costs text, and no time', () => {
  const long = '\u0001'.repeat(1024);
  const stateNs = { compute: 1, communication: 0, transfer: 0, untraced: 0, idle: 0 };
  const owner = { pod: long, labels: { team: long } };
  const kernelTimes = Array(12).fill({ ...kernel, name: long });
  const shares = Array(500).fill({ ...share, job: long, stateNs, owner, kernelTimes });
  expect(roundTrip({ shares }).shares.map((each) => each.stateNs)).toEqual(
    Array(500).fill(stateNs),
  );
});

test('the compiled check agrees with the schema, whatever one field holds', () => {
  const pathsOf = (value) =>
    Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, inner]) => [
      [key],
      ...pathsOf(inner).map((path) => [key, ...path]),
    ]);
  const paths = pathsOf(JSON.parse(FLEET_FIXTURE.toString()));
  const edges = [undefined, -1, 0, 0.5, 1e10, 1e10 + 1, 2 ** 53, '', 'x'.repeat(1025), [], {}];
  const values = fc.oneof(fc.constantFrom(...edges), fc.jsonValue({ maxDepth: 1 }));
  const compiled = z.compile(WINDOW, { strict: true });
  const agrees = fc.property(fc.constantFrom(...paths), values, (path, value) => {
    const json = JSON.parse(FLEET_FIXTURE.toString());
    path.slice(0, -1).reduce((parent, key) => parent[key], json)[path.at(-1)] = value;
    expect(compiled.safeParse(json).data).toEqual(WINDOW.safeParse(json).data);
  });
  fc.assert(agrees, { numRuns: 1000 });
});

test('ignores a field that it does not know', () => {
  expect(decodeWith({ powerWatts: 300 })).toEqual({ window: good });
});

test('keeps any names, and nulls', () => {
  const text = fc.string({ unit: 'binary', minLength: 1 });
  fc.assert(
    fc.property(text, text, (node, job) => {
      const shares = [{ ...share, job, rank: null, smWeightedNs: null }];
      const window = windowWith({ node, gpuModel: null, smWeightedNs: null, shares });
      expect(decodeWindow(encodeWindow(window))).toEqual({ window });
    }),
  );
});

test('clips a huge job name and keeps the window', () => {
  const message = encodeWindow(windowWith({ shares: [{ ...share, job: 'x'.repeat(1e6) }] }));
  expect(decodeWindow(message).window.shares[0].job).toHaveLength(1024);
});

test.each([
  ['newer_version', /version 2/, { version: 2, stateNs: 'another shape' }],
  ['corrupt', /no known version/, { version: '1' }],
  ['corrupt', /^sequence/, { sequence: -1 }],
  ['corrupt', /^gpuUuid/, { gpuUuid: undefined }],
  ['corrupt', /boundary/, { startSeconds: 1700000001 }],
  ['corrupt', /^stateNs.idle/, { stateNs: { ...good.stateNs, idle: 0.5 } }],
  ['corrupt', /over 524288 bytes/, { padding: 'x'.repeat(600_000) }],
  ['corrupt', /^slice.fraction/, { slice: { parentUuid: 'GPU', profile: '1g', fraction: 0 } }],
  ['corrupt', /^device.xids/, { device: { xids: Array(17).fill(79) } }],
  ['corrupt', /^shares.0.owner.labels/, withShare({ owner: { labels: manyLabels } })],
  ['corrupt', /^shares.0.owner.labels/, withShare({ owner: { labels: { team: {} } } })],
  ['corrupt', /^shares.0.kernelTimes/, withShare({ kernelTimes: Array(13).fill(kernel) })],
  ['corrupt', /^shares.0.collectiveNs/, withShare({ collectiveNs: 1e10 + 1 })],
  ['unbalanced', /counters/, { device: { gpm: { coveredNs: 1, smNs: 2, tensorNs: 0 } } }],
  ['unbalanced', /don't sum/, { stateNs: { ...good.stateNs, unknown: 1 } }],
  ['unbalanced', /coverage/, { coverage: { tracedNs: 1e10, pausedNs: 1 } }],
  ['unbalanced', /shares of compute/, { shares: [share, share] }],
  ['unbalanced', /longer than it held/, { shares: [{ ...share, heldNs: 1 }] }],
  [
    'unbalanced',
    /SM time/,
    { smWeightedNs: 1e10, stateNs: { ...good.stateNs, free: 0, unknown: 1e9 } },
  ],
])('rejects as %s: %s', (rejection, detail, fields) => {
  expect(decodeWith(fields)).toEqual({ rejection, detail: expect.stringMatching(detail) });
});

test('rejects any truncation, bytes or JSON without throwing', () => {
  const junk = fc.oneof(
    fc.constant(null),
    fc.nat(FIXTURE.length - 2).map((length) => FIXTURE.subarray(0, length)),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.json().map((json) => Buffer.from(json)),
  );
  fc.assert(fc.property(junk, (message) => decodeWindow(message).rejection === 'corrupt'));
});
