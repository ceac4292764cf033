import fc from 'fast-check';
import { gpuFindings, mergeSilences } from './gpus';
import { jobFindings } from './jobs';

const S = 1e9;

/** A minute of one rank, in seconds. Whatever is not given is idle. */
function rank(index, { compute = 0, communication = 0, untraced = 0, ...rest } = {}) {
  const { collective = communication, inputWait = 0, sm = compute, traced = 60, ...fields } = rest;
  const idle = 60 - compute - communication - untraced;
  const seconds = { compute, communication, transfer: 0, untraced, idle };
  return {
    rank: index,
    node: `n${index >> 3}`,
    gpuUuid: `GPU-${index}`,
    heldNs: 60 * S,
    stateNs: Object.fromEntries(Object.entries(seconds).map(([state, s]) => [state, s * S])),
    tracedNs: traced * S,
    collectiveNs: collective * S,
    inputWaitNs: inputWait * S,
    smWeightedNs: sm * S,
    smKnownNs: (60 - untraced) * S,
    smActivity: null,
    idleSeconds: 0,
    lastEndSeconds: 1000,
    stuck: [],
    ...fields,
  };
}
const find = (...ranks) => jobFindings({ cluster: 'c', job: 'j', namespace: 'ns', ranks });
const typesOf = (findings) => findings.map(({ type }) => type);
const many = (count, figures) => Array.from({ length: count }, (_, i) => rank(i, figures));
const stuckIn = (kernel, sinceSeconds) => ({ stuck: [{ kernel, streamId: 7, sinceSeconds }] });
const ALL_REDUCE = 'ncclDevKernel_AllReduce_Sum_f32_RING_LL';

test.each([
  ['training with hidden collectives', many(8, { compute: 55, communication: 3, collective: 25 })],
  ['a pause of four minutes', [rank(0, { idleSeconds: 240 })]],
  [
    'a sleeping helper beside a worker',
    [rank(0, { compute: 50 }), rank(1, { idleSeconds: 900, gpuUuid: 'GPU-0' })],
  ],
  ['launch gaps without input waits', [rank(0, { compute: 6, sm: 0.3 })]],
  ['one burst with a wait in it', [rank(0, { compute: 30, traced: 0.25, inputWait: 0.2 })]],
  ['waits that only its bursts show', [rank(0, { compute: 58, traced: 3, inputWait: 2 })]],
  [
    'a spin, and then untraced work',
    [rank(0, { compute: 30, sm: 0.3, untraced: 30, smActivity: 0.48 })],
  ],
  ['busy and untraced, with no GPM', [rank(0, { untraced: 60, traced: 0 })]],
  ['busy and untraced, on full SMs', [rank(0, { untraced: 60, traced: 0, smActivity: 0.9 })]],
  [
    'an evaluator with no collectives',
    [...many(4, { compute: 45, communication: 12 }), rank(4, { compute: 20 })],
  ],
  [
    'small differences in collectives',
    [rank(0, { compute: 55, communication: 1 }), rank(1, { compute: 52, communication: 4 })],
  ],
  ['a job that has just started', [rank(0, { compute: 10, sm: 0.1, heldNs: 10 * S })]],
  ['a job with no ranks', []],
])('%s is healthy', (_, ranks) => {
  expect(find(...ranks)).toEqual([]);
});

test('held but idle counts the idle GPUs', () => {
  const ranks = [
    rank(0, { compute: 59 }),
    rank(1, { idleSeconds: 660 }),
    rank(2, { idleSeconds: 700 }),
  ];
  expect(find(...ranks)).toMatchObject([
    {
      type: 'idle',
      namespace: 'ns',
      message: 'Job j: it has held 2 of its 3 GPUs idle for 11 min.',
    },
  ]);
});

test('starvation is measured against traced time', () => {
  expect(find(rank(0, { compute: 12, traced: 6, inputWait: 4.5 }))).toMatchObject([
    { type: 'starved', rank: 0, evidence: { inputWaitFraction: 0.75, idleFraction: 0.8 } },
  ]);
});

test.each([
  ['grids', { compute: 60, sm: 0.6 }],
  ['GPM', { untraced: 60, traced: 0, smActivity: 0.01 }],
])('a spin is hollow by its %s', (_, figures) => {
  expect(find(rank(0, figures))).toMatchObject([
    { type: 'hollow', gpuUuid: 'GPU-0', evidence: { busyFraction: 1, smFraction: 0.01 } },
  ]);
});

test('long collectives on every rank are communication, and not hollow', () => {
  expect(find(...many(8, { compute: 10, communication: 48, sm: 5 }))).toMatchObject([
    { type: 'communication_bound', rank: null, evidence: { exposedFraction: 0.8 } },
  ]);
});

test('the straggler is the rank with the least time in collectives, however busy', () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 64 }), fc.nat(), fc.boolean(), (count, seed, onGpu) => {
      const ranks = many(count, { compute: 20, communication: 35 });
      const slow = seed % count;
      ranks[slow] = rank(slow, { compute: onGpu ? 53 : 20, communication: 2 });
      const findings = find(...ranks);
      expect(findings).toMatchObject([
        { type: 'straggler', rank: slow, evidence: { slowRanks: 1 } },
      ]);
      expect(findings[0].nextStep).toContain(onGpu ? 'throttling' : 'host');
    }),
  );
});

test('a rank that is sampled less is no straggler', () => {
  const figures = { compute: 45, communication: 12 };
  expect(find(...many(3, figures), rank(3, { ...figures, traced: 6, collective: 1.2 }))).toEqual(
    [],
  );
});

test('a hang names the rank in its own kernel, not those that wait for it', () => {
  const waiting = many(3, { untraced: 60, smActivity: 0.01, ...stuckIn(ALL_REDUCE, 800) });
  expect(find(...waiting, rank(3, { untraced: 60, ...stuckIn('attention', 810) }))).toMatchObject([
    {
      type: 'stuck',
      rank: 3,
      message: 'Job j: rank 3 on n0 has been stuck in attention for 3 min, and 3 other ranks too.',
    },
  ]);
});

test('a hang in a collective points at the rank that never joined', () => {
  const [finding] = find(...many(3, { untraced: 60, ...stuckIn(ALL_REDUCE, 900) }), rank(3));
  expect(finding.evidence).toMatchObject({ kernel: ALL_REDUCE, stuckSeconds: 100, absentRank: 3 });
  expect(finding.nextStep).toContain('rank 3 on n0');
});

function gpu(throttled = {}, fields = {}) {
  const throttledNs = { power_cap: 0, thermal: 0, hardware: 0, ...throttled };
  const place = { cluster: 'c', node: 'n', gpuUuid: 'GPU-0', jobs: ['j'] };
  return { ...place, knownNs: 60 * S, busyNs: 58 * S, throttledNs, silentSeconds: null, ...fields };
}

test.each([
  ['thermal', 12],
  ['hardware', 12],
  ['power_cap', 57],
])('a GPU is throttled by %s', (reason, seconds) => {
  expect(gpuFindings(gpu({ [reason]: seconds * S }))).toMatchObject([
    { type: 'throttled', job: 'j', evidence: { reason, throttledFraction: seconds / 60 } },
  ]);
});

test.each([
  ['that reports', gpu()],
  ['that touches its power cap', gpu({ power_cap: 30 * S })],
  ['that is warm for a moment', gpu({ thermal: S })],
  ['with slow clocks and no work', gpu({ thermal: 60 * S }, { busyNs: 0 })],
])('a GPU %s is healthy', (_, evidence) => {
  expect(gpuFindings(evidence)).toEqual([]);
});

test("an agent's silent GPUs are one finding", () => {
  const silent = (node, gpuUuid, silentSeconds) => gpu({}, { node, gpuUuid, silentSeconds });
  const gpus = [
    silent('a', '1', 200),
    gpu({ thermal: 9 * S }),
    silent('b', '2', 130),
    silent('a', '3', 190),
  ];
  const findings = mergeSilences(gpus.flatMap(gpuFindings));
  expect(typesOf(findings)).toEqual(['throttled', 'silent', 'silent']);
  expect(findings.slice(1)).toMatchObject([
    { node: 'a', gpuUuid: null, message: 'The agent on a has not reported 2 GPUs for 3 min.' },
    { node: 'b', gpuUuid: '2', evidence: { silentSeconds: 130, silentGpus: 1 } },
  ]);
});
