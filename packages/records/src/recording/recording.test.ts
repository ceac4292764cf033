import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { detailBatch, kernelBatch, testGpu, testProcess, transferBatch } from '../testing';
import { decodeColumn, encodeColumn } from './column-codec';
import { encodeFrame, encodeSignature } from './frames';
import { readRecording } from './reader';
import { RecordingWriter } from './writer';

const BASE_NS = 1_790_000_000_123_456_789n;

function sampleEvents() {
  const process = testProcess({ id: 'sample', pid: 7, job: 'naïve "job"\n', rank: 3 });
  const gpu = testGpu();
  const origin = { process, gpu, baseNs: BASE_NS };
  const at = (offsetNs) => ({ process, atNs: BASE_NS + BigInt(offsetNs) });
  return [
    { type: 'attach', ...at(0) },
    { type: 'anchor', ...at(0), monotonicNs: 5n },
    { type: 'hold', ...at(1), gpu },
    kernelBatch(origin, [
      { name: '_Z4gemmv', startNs: 500, durationNs: 70, gridX: 2 ** 31, blockX: 1024, graphId: 9 },
      { name: 'späth', startNs: 10, durationNs: 0, streamId: 2 ** 40, registersPerThread: 255 },
    ]),
    transferBatch('memcpy', origin, [
      { startNs: 600, durationNs: 5, sizeBytes: 2 ** 35, direction: 2 },
    ]),
    transferBatch('memset', origin, [{ startNs: 700, durationNs: 1, sizeBytes: 8 }]),
    { type: 'gap', ...at(800), endNs: BASE_NS + 900n, lostRecords: 12, reason: 'ring_full' },
    { type: 'progress', ...at(900) },
    { type: 'exit', ...at(1000) },
  ];
}

async function write(events) {
  const chunks = [];
  const writer = new RecordingWriter(
    new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) }),
  );
  for (const event of events) writer.push(event);
  await writer.close();
  return Buffer.concat(chunks);
}

async function read(bytes, chunkBytes = 1 << 16) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes)
    chunks.push(bytes.subarray(at, at + chunkBytes));
  const [events, warnings] = [[], []];
  for await (const event of readRecording(Readable.from(chunks), (it) => warnings.push(it))) {
    events.push(event);
  }
  return { events, warnings };
}

/** Where each frame ends, going by the documented layout alone. */
function frameEnds(bytes) {
  const ends = [];
  for (let at = 12; at < bytes.length; ends.push(at)) {
    at += 16 + bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4);
  }
  return ends;
}

test.each([1, 7, 4096])('events come back as written, from chunks of %i bytes', async (size) => {
  const events = sampleEvents();
  expect(await read(await write(events), size)).toEqual({ events, warnings: [] });
});

test('the other events come back as written, on a GPU that is held later or never', async () => {
  const [attach, , hold] = sampleEvents();
  const { process, gpu } = hold;
  const row = { BYTES: -5, ID: 2n ** 64n - 1n, UUID: Buffer.from('abc'), NAME: 'é' };
  const events = [
    attach,
    detailBatch('MEMORY2', { process, gpu, baseNs: BASE_NS }, [
      { ...row, START: { atNs: 9 } },
      { ...row, START: { atNs: null } },
    ]),
    detailBatch('KIND_99', { process, gpu: null, baseNs: BASE_NS }, [{ FIELD_1: 2 }]),
    hold,
    { type: 'sample', process, gpu, atNs: 1n, endNs: 2n, busyPercent: 30, processCount: null },
    { type: 'stall', process, gpu, atNs: 3n, streamId: 7, name: 'spin', queued: 2, isStuck: true },
    { type: 'resume', process, gpu, atNs: 4n, streamId: 7 },
    { type: 'notice', process, atNs: BASE_NS, message: 'no' },
  ];
  const result = await read(await write(events));
  expect(result).toEqual({ events, warnings: [] });
  expect(result.events[1].gpu).toBe(result.events[3].gpu);
});

test('a version 1 file opens whole', async () => {
  const bytes = readFileSync(join(__dirname, '../../fixtures/v1.wwr'));
  expect(await read(bytes)).toEqual({ events: sampleEvents(), warnings: [] });
});

test('any column of numbers survives either encoding', () => {
  const value = fc.oneof(fc.nat(300), fc.maxSafeInteger(), fc.double({ noNaN: true }));
  const encoding = fc.constantFrom('varint', 'delta');
  fc.assert(
    fc.property(fc.oneof(fc.array(value), fc.array(fc.nat())), encoding, (values, preferred) => {
      const column = Float64Array.from(values, (it) => it + 0);
      const encoded = encodeColumn(column, preferred);
      expect(
        decodeColumn(encoded.bytes, encoded.encoding, new Float64Array(column.length)),
      ).toEqual(column);
    }),
    { numRuns: 1000 },
  );
});

test('a batch over the row limit is split, and keeps every row', async () => {
  const [attach, , hold] = sampleEvents();
  const rows = Array.from({ length: 70_000 }, (_, i) => ({ startNs: i, durationNs: 1 }));
  const batch = transferBatch(
    'memset',
    { process: hold.process, gpu: hold.gpu, baseNs: BASE_NS },
    rows,
  );
  const { events } = await read(await write([attach, hold, batch]));
  expect(events.slice(2).flatMap((it) => [...it.columns.startNs])).toEqual([...rows.keys()]);
});

test('a file cut at any byte gives its whole frames, also with zeros or a segment after', async () => {
  const events = sampleEvents();
  const bytes = await write(events);
  const ends = frameEnds(bytes);
  for (let cut = 12; cut < bytes.length; cut++) {
    const head = bytes.subarray(0, cut);
    const frames = ends.filter((end) => end <= cut).length;
    // The fourth frame holds names, and is no event.
    const expected = events.slice(0, frames > 3 ? frames - 1 : frames).map(({ type }) => type);
    const isClean = cut === 12 || ends.includes(cut);

    const alone = await read(head);
    expect(alone.events.map(({ type }) => type)).toEqual(expected);
    expect(alone.warnings).toHaveLength(isClean ? 0 : 1);
    const appended = await read(Buffer.concat([head, bytes]));
    expect(appended.events.slice(expected.length)).toEqual(events);
    const zeroed = await read(Buffer.concat([head, Buffer.alloc(4096)]));
    expect(zeroed.events.length).toBeGreaterThanOrEqual(expected.length);
    expect(zeroed.warnings).toHaveLength(1);
  }
});

test('a flipped bit is never read as data', async () => {
  const bytes = await write(sampleEvents());
  const starts = [12, ...frameEnds(bytes)];
  for (let at = 12; at < bytes.length; at += 3) {
    const flipped = Buffer.from(bytes);
    flipped[at] ^= 1 << (at % 8);
    const start = starts.findLast((it) => it <= at);
    await expect(read(flipped)).rejects.toThrow(`damaged at byte ${start}: a checksum is wrong`);
  }
});

test('nonsense under a right checksum is an error that names its byte, or is harmless', async () => {
  const bytes = await write(sampleEvents());
  const starts = [12, ...frameEnds(bytes)];
  await fc.assert(
    fc.asyncProperty(fc.nat(starts.length - 2), fc.nat(), fc.nat(255), async (index, at, byte) => {
      const changed = Buffer.from(bytes);
      const frame = changed.subarray(starts[index], starts[index + 1]);
      frame[16 + (at % (frame.length - 16))] = byte;
      frame.writeUInt32LE(crc32(frame.subarray(16)), 8);
      frame.writeUInt32LE(crc32(frame.subarray(0, 12)), 12);
      const result = await read(changed).catch((error) => error);
      if (result instanceof Error)
        expect(result.message).toMatch(/^the recording is damaged at byte \d+: /);
      else for (const it of result.events) expect(it.columns?.startNs.length).toBe(it.count);
    }),
    { numRuns: 500 },
  );
});

test('frames and columns of a newer writer are skipped, and missing columns read as 0', async () => {
  const [attach, , hold] = sampleEvents();
  const columns = [
    ['future', 'u128', 'raw', 2],
    ['startNs', 'f64', 'varint', 1],
    ['durationNs', 'f64', 'varint', 1],
  ];
  const header = { type: 'memset', process: 0, gpu: 0, baseNs: '1', count: 1, columns, more: 1 };
  const { events, warnings } = await read(
    Buffer.concat([
      await write([attach, hold]),
      encodeFrame({ type: 'hologram' }),
      encodeFrame(header, Buffer.from([9, 9, 2 * 4, 2 * 6])),
    ]),
  );
  const { startNs, durationNs, sizeBytes } = events[2].columns;
  expect([startNs[0], durationNs[0], sizeBytes[0]]).toEqual([4, 6, 0]);
  expect(warnings).toEqual([expect.stringContaining('1 frames are of a newer kind')]);
});

test('other files, later versions and oversized frames are refused by name', async () => {
  await expect(read(Buffer.alloc(0))).rejects.toThrow('it is empty');
  await expect(read(Buffer.from('{"traceEvents": []}'))).rejects.toThrow(
    'not a warpwatch recording',
  );
  const later = encodeSignature();
  later[8] = 2;
  await expect(read(later)).rejects.toThrow('format version 2');
  const huge = Buffer.alloc(16);
  huge.writeUInt32LE(2 ** 31, 4);
  huge.writeUInt32LE(crc32(huge.subarray(0, 12)), 12);
  await expect(read(Buffer.concat([encodeSignature(), huge]))).rejects.toThrow('limit of 64 MiB');
});

test('a failing output ends the recording, and says so', async () => {
  const failures = [];
  const output = new Writable({ write: (_chunk, _, done) => done(new Error('disk full')) });
  const writer = new RecordingWriter(output, (error) => failures.push(error.message));
  for (const event of sampleEvents()) writer.push(event);
  await expect(writer.close()).rejects.toThrow('disk full');
  expect(failures).toEqual(['disk full']);
});
