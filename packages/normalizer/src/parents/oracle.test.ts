// Random programs, delivered in any order that progress allows, against a search of every range.
import { testGpu, testProcess } from '@warpwatch/records/testing';
import fc from 'fast-check';
import { BASE_NS, isOperation, recordingNormalizer } from '../../test/spans';
import {
  ancestryIn,
  batchOf,
  closing,
  launch,
  opening,
  requestName,
  traceparent,
} from '../../test/trees';

/** Coarse, so that instants often coincide, and a program lasts several seconds. */
const TICK_NS = 1e8;
const ticks = (max) => fc.nat(max).map((count) => count * TICK_NS);
const thread = fc.constantFrom(7, 8, 2 ** 32 - 5);
const request = fc.record({ number: fc.integer({ min: 1, max: 3 }), isSampled: fc.boolean() });

const programs = fc.record({
  root: fc.option(
    request.map((it) => ({ ...it, number: 9 })),
    { freq: 2 },
  ),
  ranges: fc.array(
    fc.record({
      thread,
      startNs: ticks(20),
      lengthNs: fc.option(ticks(25), { freq: 8 }),
      names: fc.oneof(fc.constant('text'), fc.constant('text'), fc.constant('malformed'), request),
    }),
    { maxLength: 16, size: 'max' },
  ),
  launches: fc.array(
    fc.record({
      thread,
      atNs: ticks(30),
      apis: fc.subarray(['RUNTIME', 'DRIVER']),
      isGraph: fc.boolean(),
      waitNs: ticks(40),
      operations: fc.array(
        fc.record({
          kind: fc.constantFrom('kernel', 'memcpy'),
          afterNs: ticks(5),
          streamId: fc.nat(1),
        }),
        { minLength: 1, maxLength: 3 },
      ),
    }),
    { maxLength: 12, size: 'max' },
  ),
  /** For each record: its place in the order, whether it ends its batch, and whether progress follows. */
  delivery: fc.infiniteStream(fc.tuple(ticks(30), fc.boolean(), fc.boolean())),
});

function nameOf({ names }, index) {
  if (names === 'text') return `range ${index}`;
  return names === 'malformed'
    ? `traceparent=00-${index}`
    : requestName(names.number, names.isSampled);
}

/** An operation's duration tells which it is. */
const operationsOf = ({ launches }) =>
  launches.flatMap((call, index) =>
    call.operations.map(({ kind, afterNs, streamId }, i) => ({
      ...{ call, kind, streamId, correlationId: index + 1, graphId: call.isGraph ? 5 : 0 },
      ...{ startNs: call.atNs + call.waitNs + afterNs, durationNs: index * 10 + i },
    })),
  );

function eventsOf(program) {
  const { root, ranges, launches, delivery } = program;
  const process = testProcess({ traceparent: root && traceparent(root.number, root.isSampled) });
  const origin = { process, gpu: testGpu(), baseNs: BASE_NS };
  const records = [
    ...ranges.flatMap((range, i) => {
      const { startNs, lengthNs } = range;
      const start = ['MARKER', startNs, opening(i + 1, startNs, nameOf(range, i), range.thread)];
      if (lengthNs === null) return [start];
      return [start, ['MARKER', startNs + lengthNs, closing(i + 1, startNs + lengthNs)]];
    }),
    ...launches.flatMap(({ apis, atNs, thread }, i) =>
      apis.map((api) => [api, atNs, launch(i + 1, atNs, thread, api)]),
    ),
    ...operationsOf(program).map((row) => [row.kind, row.startNs, row]),
  ]
    .map(([kind, atNs, row]) => {
      const [lateNs, endsBatch, reports] = delivery.next().value;
      return { kind, atNs, row, dueNs: atNs + lateNs, endsBatch, reports };
    })
    .sort((a, b) => a.dueNs - b.dueNs);

  const events = [];
  let rows = [];
  records.forEach(({ kind, row, endsBatch, reports }, i) => {
    rows.push(row);
    if (!endsBatch && records[i + 1]?.kind === kind) return;
    events.push(batchOf(kind, origin, rows));
    rows = [];
    const nextNs = Math.min(1e10, ...records.slice(i + 1).map(({ atNs }) => atNs));
    if (reports) events.push({ type: 'progress', process, atNs: BASE_NS + BigInt(nextNs) });
  });
  return [...events, { type: 'exit', process, atNs: BASE_NS + 10n ** 10n }];
}

/** The names above something on a thread, and its request. Only the ranges before `last` count. */
function above({ root, ranges }, threadId, atNs, last = Infinity) {
  let best = -1;
  ranges.forEach(({ thread, startNs, lengthNs }, i) => {
    const hasOpened = startNs < atNs || (startNs === atNs && i < last);
    const isOpen = thread === threadId && hasOpened && atNs < startNs + (lengthNs ?? Infinity);
    if (isOpen && (best < 0 || startNs >= ranges[best].startNs)) best = i;
  });
  if (best < 0) return { names: root ? ['request 9'] : [], request: root };
  const range = ranges[best];
  if (range.names.number) return { names: [`request ${range.names.number}`], request: range.names };
  const outer = above({ root, ranges }, threadId, range.startNs, best);
  return { ...outer, names: [nameOf(range, best), ...outer.names] };
}

function expectedOf(program) {
  return operationsOf(program).map((operation) => {
    const { apis, thread, atNs, isGraph } = operation.call;
    const { names, request } = above(program, apis.length > 0 ? thread : null, atNs);
    const path = [...(isGraph ? ['graph launch'] : []), ...(names.length > 0 ? names : ['stream'])];
    return { ...operation, path, request };
  });
}

function run(events, budget) {
  const { normalizer, spans } = recordingNormalizer(budget);
  for (const event of events) normalizer.push(event);
  const ancestors = ancestryIn(spans);
  const paths = spans.filter(isOperation).map((it) => [it.endNs - it.startNs, ancestors(it)]);
  return { normalizer, spans, ancestors, paths: Object.fromEntries(paths) };
}

const pathsOf = (operations) =>
  Object.fromEntries(operations.map((it) => [it.durationNs, it.path]));

test('each operation and range has the ancestors that a search of all ranges gives', () => {
  fc.assert(
    fc.property(programs, (program) => {
      const events = eventsOf(program);
      const { spans, ancestors, paths } = run(events, 'all');
      expect(paths).toEqual(pathsOf(expectedOf(program)));
      expect(run(events, 'all').spans).toEqual(spans);

      program.ranges.forEach((range, i) => {
        const sent = spans.filter(({ name }) => name === nameOf(range, i));
        if (range.names.number) expect(sent).toEqual([]);
        else if (range.lengthNs !== null || sent.length > 0) {
          expect(sent.map(ancestors)).toEqual([
            above(program, range.thread, range.startNs, i).names,
          ]);
          expect(Number(sent[0].endNs - BASE_NS)).toBe(
            range.startNs + (range.lengthNs ?? 1e10 - range.startNs),
          );
          expect('gpu.nvtx.unfinished' in sent[0].attributes).toBe(range.lengthNs === null);
        }
      });

      const covers = spans.filter(({ name }) => name === 'graph launch' || name === 'stream');
      const graphCount = program.launches.filter(({ isGraph }) => isGraph).length;
      expect(covers.filter(({ name }) => name !== 'stream')).toHaveLength(graphCount);
      for (const cover of covers) {
        const children = spans.filter(({ parentSpanId }) => parentSpanId === cover.spanId);
        const offsets = (key) => children.map((child) => Number(child[key] - cover[key]));
        expect([Math.min(...offsets('startNs')), Math.max(...offsets('endNs'))]).toEqual([0, 0]);
      }
    }),
    { numRuns: 300 },
  );
});

test('a budget keeps sampled requests and the earliest of the rest, with all their ancestors', () => {
  fc.assert(
    fc.property(programs, fc.integer({ min: 1, max: 3 }), (program, budget) => {
      const { normalizer, spans, paths } = run(eventsOf(program), budget);
      const all = expectedOf(program);
      const kept = all.filter(({ durationNs }) => durationNs in paths);
      expect(paths).toEqual(pathsOf(kept));

      const isUnsampled = ({ request }) => request?.isSampled === false;
      const isAhead = ({ request }) => request?.isSampled && request !== program.root;
      const isOrdinary = (it) => !isUnsampled(it) && !isAhead(it);
      expect(kept.filter(isUnsampled)).toEqual([]);
      expect(kept.filter(isAhead)).toEqual(all.filter(isAhead));
      const startsOf = (rows) =>
        rows
          .filter(isOrdinary)
          .map((it) => it.startNs)
          .sort((a, b) => a - b);
      const secondOf = (ns) => (BASE_NS + BigInt(ns)) / 10n ** 9n;
      expect(startsOf(kept)).toEqual(
        startsOf(all).filter(
          (ns, i, starts) => i < budget || secondOf(starts[i - budget]) !== secondOf(ns),
        ),
      );

      const unsampledRanges = program.ranges.flatMap((range, i) => {
        const isOut =
          !range.names.number && isUnsampled(above(program, range.thread, range.startNs, i));
        return isOut ? [{ ...range, name: nameOf(range, i) }] : [];
      });
      expect(spans.filter((it) => unsampledRanges.some(({ name }) => name === it.name))).toEqual(
        [],
      );
      const unsampled = [...normalizer.points()].find(
        ({ attributes }) => attributes['warpwatch.reason'] === 'unsampled',
      );
      // Calls are spans too, until a process has shown that they only serve to find parents.
      expect(unsampled?.value ?? 0).toBeGreaterThanOrEqual(
        all.filter(isUnsampled).length +
          unsampledRanges.filter((it) => it.lengthNs !== null).length,
      );
    }),
    { numRuns: 300 },
  );
});
