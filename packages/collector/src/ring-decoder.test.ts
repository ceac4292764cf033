import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isBatch } from '@warpwatch/records';
import fc from 'fast-check';
import { EpochClock } from './epoch-clock';
import { parseMessages } from './protocol';
import { RingDecoder } from './ring-decoder';
import { Tenancy } from './tenancy';

/** The messages that a version 1 collector wrote, for one kernel and one copy. */
const RING_V1 = readFileSync(join(__dirname, '../fixtures/ring-v1.bin'));
const NOW_NS = RING_V1.readBigUInt64LE(8) + 10_000_000_000n;

const aligned = (bytes) => Buffer.from(new Uint8Array(bytes).buffer);

function decode(messages) {
  const events = [];
  const clock = new EpochClock(
    () => NOW_NS,
    () => 1_790_000_000_000,
  );
  let decoder;
  try {
    for (const message of messages) {
      if (decoder) decoder.decode(message);
      else if (message.type !== 'process') break;
      else
        decoder = new RingDecoder(
          message,
          { node: 'n', peerPid: 0 },
          clock,
          {
            push: (it) => events.push(it),
          },
          new Tenancy().open(0),
        );
    }
  } catch (error) {
    // A TypeError would be our fault, not the ring's.
    expect(error.name).not.toBe('TypeError');
  }
  decoder?.abandon('abrupt_exit', 0);
  return { events, nowNs: clock.epochNs };
}

test('a version 1 ring reads whole', () => {
  const { events } = decode(parseMessages(aligned(RING_V1)));
  const [kernel, copy] = events.filter(isBatch);
  expect(events[0].process).toMatchObject({ job: 'fixture', rank: 2, executable: 'fake-app' });
  expect(kernel.gpu).toMatchObject({
    uuid: 'GPU-01010101-0101-0101-0101-010101010101',
    smCount: 100,
  });
  expect(kernel.names[kernel.columns.nameId[0]]).toBe('gemm');
  expect([kernel.columns.durationNs[0], copy.columns.sizeBytes[0]]).toEqual([1500, 4096]);
  expect(events.filter(({ type }) => type === 'gap')).toMatchObject([
    { reason: 'cupti_dropped', lostRecords: 3 },
  ]);
});

test("work that arrives before its GPU's description waits for it", () => {
  const messages = [...parseMessages(aligned(RING_V1))];
  const [device] = messages.splice(
    messages.findIndex(({ type }) => type === 'table'),
    1,
  );
  messages.splice(messages.findLastIndex(({ type }) => type === 'table') + 1, 0, device);
  const batches = decode(messages).events.filter(isBatch);
  expect(batches.map(({ gpu }) => gpu.model)).toEqual(['Fake GPU', 'Fake GPU']);
});

test("garbage in a ring never breaks the record model's promises", () => {
  const edit = fc.tuple(fc.nat(RING_V1.length - 1), fc.oneof(fc.nat(255), fc.constantFrom(0, 255)));
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 12 }), (edits) => {
      const bytes = aligned(RING_V1);
      for (const [at, byte] of edits) bytes[at] = byte;
      const { events, nowNs } = decode(parseMessages(bytes));
      if (events.length === 0) return;
      expect([events[0].type, events.at(-1).type]).toEqual(['attach', 'exit']);
      const held = new Set();
      let progressNs = events[0].atNs;
      for (const event of events) {
        if (event.type === 'hold') held.add(event.gpu);
        if (event.type === 'progress' || event.type === 'exit') {
          expect(event.atNs >= progressNs && event.atNs <= nowNs).toBe(true);
          progressNs = event.atNs;
        }
        if (!isBatch(event)) continue;
        const { startNs, durationNs, nameId } = event.columns;
        expect(held.has(event.gpu)).toBe(true);
        expect([...startNs, ...durationNs].every((it) => it >= 0)).toBe(true);
        startNs.forEach((start, row) => {
          const endNs = event.baseNs + BigInt(start + durationNs[row]);
          expect(endNs).toBeLessThanOrEqual(nowNs + 1_000_000_000n);
        });
        expect(nameId?.every((id) => id < event.names.length) ?? true).toBe(true);
        if (!event.extent) continue;
        const lastNs = Math.max(...startNs.map((start, row) => start + durationNs[row]));
        expect(event.extent).toEqual({ firstNs: Math.min(...startNs), lastNs });
      }
    }),
    { numRuns: Number(process.env['TEST_RUNS'] ?? 3000) },
  );
});
