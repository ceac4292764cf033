import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { SequenceFold, sequenceFolds } from '../../test/sequence-fold';
import { windows } from '../../test/windows';
import { Inbox } from '../inbox';
import { encodeWindow } from '../message';
import { Owner } from './owner';
import { Shelf } from './shelf';
import { CheckpointWriter } from './writer';

const V1 = JSON.parse(readFileSync(join(__dirname, '../../fixtures/checkpoint-v1.json'), 'utf8'));

const recordAt = (offset, { key, value }) => ({
  offset: String(offset),
  timestamp: '0',
  key: Buffer.from(key),
  value: value === null ? null : Buffer.from(value),
});

function read(records, shelf = new Shelf(sequenceFolds.restore)) {
  shelf.take(records.map((record, i) => recordAt(shelf.position.offset + i, record)));
  shelf.reachedEnd(0);
  return shelf;
}

test('reads and writes version 1', () => {
  const { shown } = read(V1);
  expect(shown.manifest).toMatchObject({ epoch: 0, offset: 3, mark: 7 });
  expect(Object.fromEntries(new SequenceFold(shown.chunks).rows)).toEqual({ a: [0, 2], b: [1] });
  const written = new CheckpointWriter(read([]), 0).recordsOf(shown.chunks, {
    epoch: 0,
    offset: 3,
    mark: 7,
  });
  expect(written.map(({ key, value }) => ({ key, value: value.toString() }))).toEqual(V1.slice(1));
});

test.each([
  [1, () => null, 'a chunk is missing'],
  [1, (text) => text.replace('2', '3'), 'a chunk is damaged'],
  [3, (text) => text.slice(1), 'not JSON'],
  [3, (text) => text.replace('"offset":3', '"offset":4'), 'manifest is damaged'],
  [3, () => 'null', 'manifest is damaged'],
  [3, () => '{"version":2}', 'version 2'],
])('names the damage, shows nothing and deletes nothing (%#)', (index, change, damage) => {
  const shelf = read(V1.with(index, { ...V1[index], value: change(V1[index].value) }));
  expect([shelf.damage, shelf.shown, shelf.garbage()]).toEqual([
    expect.stringContaining(damage),
    null,
    [],
  ]);
});

test("chunks that the fold can't read are damage too", () => {
  const refuse = () => {
    throw new Error('a later version');
  };
  expect(read(V1, new Shelf(refuse))).toMatchObject({ damage: 'a later version', shown: null });
});

test("sends only changed chunks, and keeps the writer's own objects", () => {
  const shelf = read(V1);
  const chunks = [shelf.shown.chunks[0], new TextEncoder().encode('["b",[1,3]]')];
  read([{ key: 'claim/next', value: '{}' }], shelf);
  const records = new CheckpointWriter(shelf, shelf.term).recordsOf(chunks, {
    epoch: 0,
    offset: 4,
    mark: null,
  });
  expect(records.map(({ key }) => key)).toEqual(['chunk/4/0', 'manifest/4/1']);
  read(records, shelf);
  expect(shelf.shown.chunks.map((chunk, i) => chunk === chunks[i])).toEqual([true, true]);
  expect(shelf.garbage()).toEqual([V1[3].key, V1[0].key, V1[2].key]);
});

test('does not go back to an older checkpoint in a topic that was made anew', () => {
  const shelf = read(V1);
  const older = new CheckpointWriter(read([]), 0).recordsOf([], {
    epoch: 0,
    offset: 2,
    mark: null,
  });
  shelf.rewind(0);
  read([V1[0], ...older], shelf);
  expect([shelf.isSetBack, shelf.shown.manifest.offset]).toEqual([true, 3]);
});

const MESSAGES = windows(200).map((window, offset) =>
  recordAt(offset, { key: '', value: encodeWindow(window) }),
);

/** Replicas that all take themselves for the owner, whose writes land a record at a time, whenever. */
class Rivals {
  log = [];
  end = 0;
  /** The highest offset that any reader has shown. */
  highest = 0;
  replicas = [0, 1, 2].map(() => this.newReplica());

  newReplica() {
    const [shelf, unsent] = [new Shelf(sequenceFolds.restore), []];
    const owner = new Owner({
      shelf,
      folds: sequenceFolds,
      inbox: new Inbox(() => {}),
      intervalMs: 1e-6,
      phase: 0,
      append: (records) =>
        new Promise((resolve) =>
          unsent.push(
            ...records.map((record, i) => [record, i === records.length - 1 ? resolve : () => {}]),
          ),
        ),
      locate: async () => ({ low: 0, high: MESSAGES.length, isOtherLog: false }),
      onWarning() {},
    });
    return { shelf, owner, unsent, isBusy: false };
  }

  read({ shelf }, count) {
    const unread = this.log.filter(({ offset }) => Number(offset) >= shelf.position.offset);
    shelf.take(unread.slice(0, count));
    if (count < unread.length) return;
    shelf.reachedEnd(0);
    const offset = shelf.shown?.manifest.offset ?? 0;
    expect([shelf.damage, offset >= this.highest]).toEqual([null, true]);
    const sequences = [...new SequenceFold(shelf.shown?.chunks).rows.values()].flat();
    expect(sequences.sort((a, b) => a - b).join()).toBe([...Array(offset).keys()].join());
    this.highest = offset;
  }

  async step(replica, count) {
    const { owner } = replica;
    const from = owner.folder?.position.offset;
    await owner.folder?.take(MESSAGES.slice(from, from + count));
    if (replica.isBusy) return;
    replica.isBusy = true;
    void owner.step(1).then(() => (replica.isBusy = false));
  }

  land({ unsent }, count) {
    for (const [record, resolve] of unsent.splice(0, count)) {
      this.log.push(recordAt(this.end, record));
      resolve(this.end++);
    }
  }

  /** As the broker does: from the start of the log, up to some point. */
  compact(_, count) {
    const last = new Map(this.log.map((record) => [record.key.toString(), record]));
    this.log = this.log.filter(
      (record, i) => i >= count * 10 || last.get(record.key.toString()) === record,
    );
  }

  restart(replica) {
    this.replicas[this.replicas.indexOf(replica)] = this.newReplica();
  }

  async work(replica, count) {
    for (let round = 0; round < count; round++) {
      this.land(replica, Infinity);
      await new Promise(process.nextTick);
      this.read(replica, Infinity);
      await this.step(replica, count);
      await new Promise(process.nextTick);
    }
  }
}

test('whatever rivals write, and whenever it lands or is compacted, sums are exact and never fall', async () => {
  const action = fc.constantFrom(
    'work',
    'work',
    'work',
    'read',
    'step',
    'land',
    'compact',
    'restart',
  );
  const schedule = fc.array(fc.tuple(action, fc.nat(2), fc.integer({ min: 1, max: 7 })), {
    minLength: 40,
    maxLength: 60,
  });
  await fc.assert(
    fc.asyncProperty(schedule, async (actions) => {
      const rivals = new Rivals();
      for (const [name, index, count] of actions) {
        await rivals[name](rivals.replicas[index], count);
        rivals.read({ shelf: new Shelf(() => {}) }, Infinity);
      }
      // Left alone, one of them makes progress, and leaves only what its checkpoint needs.
      const [survivor] = rivals.replicas;
      await rivals.work(survivor, 20);
      expect(rivals.highest).toBe(MESSAGES.length);
      rivals.compact(null, Infinity);
      expect(rivals.log.filter(({ value }) => value)).toHaveLength(1 + 7 + 1);
    }),
    { numRuns: 25 },
  );
});
