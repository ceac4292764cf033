// Random logs of a small fleet, and what they should add up to, worked out the slow way in bigints.
import { HELD_STATES, STATES } from '../src/states';
import { shareOf, windowAt } from './fleet';

const WINDOW_NS = 10_000_000_000;
const { floor, imul, min, max } = Math;

/** Returns a function that draws whole numbers below its argument. */
export function randomOf(seed) {
  let state = seed;
  return (below) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return floor((((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32) * below);
  };
}

const OWNERS = [
  undefined,
  { namespace: 'red' },
  { isJobVerified: true, namespace: 'red', pod: 'p' },
  { isJobVerified: true, namespace: 'blue' },
];

/** A report of `knownNs`. A slice's times are multiples of 4, so that its quarter is whole. */
function reportOf(random, slot, knownNs, fields) {
  const unit = fields.slice ? 4 : 1;
  const ns = {};
  let leftNs = knownNs;
  for (const state of HELD_STATES) leftNs -= ns[state] = unit * random(leftNs / unit / 2);
  const halves = HELD_STATES.map((state) => [state, unit * floor(ns[state] / unit / 2)]);
  const parts = random(3) ? [ns] : [0, 1].map(() => Object.fromEntries(halves));
  const shares = parts.map((part, rank) =>
    shareOf(`j${random(2)}`, part, { rank, owner: OWNERS[random(4)] }),
  );
  return windowAt(slot, { ...ns, free: leftNs }, { ...fields, shares });
}

/** What one GPU's agents publish. They restart, lose windows, and stay away for minutes or hours. */
function windowsOf(random, gpu, firstSlot) {
  const slice = random(3) ? undefined : { parentUuid: 'p', profile: '2g', fraction: 0.25 };
  const labels = { gpuUuid: `g${gpu}`, node: `n${gpu % 2}`, gpuModel: gpu ? 'H100' : 'T4', slice };
  const isWatched = random(4) > 0;
  const windows = [];
  let [slot, agent, sequence] = [firstSlot, 0, 0];
  const publish = (knownNs, last) => {
    const watch = isWatched ? last : undefined;
    const fields = { ...labels, incarnation: `${agent}`, sequence: sequence++, watch };
    windows.push(reportOf(random, slot, knownNs, fields));
  };
  for (let left = 1 + random(7); left > 0; left--, slot++) {
    const event = random(8);
    const away = [1, 5, 100, 400, 5000][random(5)];
    if (event === 0) [slot, sequence] = [slot + away, sequence + away];
    const knownNs = event === 1 ? 4 * random(WINDOW_NS / 8) : WINDOW_NS;
    publish(knownNs, event <= 2 && random(2) ? 'farewell' : 'always');
    if (event === 1 || event === 2) [agent, sequence] = [agent + 1, 0];
    if (event === 1) publish(WINDOW_NS / 2, 'always');
    if (event === 2) slot += away;
  }
  return windows;
}

/** Two partitions' messages: `{ window, publishedMs }`, where no window means a corrupt one. */
export function logsOf(random) {
  // Just before an edge of the hour, where a late window is easiest to get wrong.
  const firstSlot = 90 * (2_000_000 + random(32)) - random(6);
  const logs = [[], []];
  for (let gpu = 0; gpu < 3; gpu++) {
    for (const window of windowsOf(random, gpu, firstSlot)) {
      const dueMs = 1000 * window.startSeconds + 11_000;
      const send = (one, lateMs) =>
        logs[gpu % 2].push({ window: one, publishedMs: dueMs + lateMs });
      const lateMs = () => random([1000, 1000, 60_000, 4_000_000][random(4)]);
      send(window, lateMs());
      const mishap = random(10);
      if (mishap < 2) send(window, lateMs());
      if (mishap === 2) send(null, 0);
      if (mishap === 3) send({ ...window, startSeconds: window.startSeconds + 86_400 }, 0);
    }
  }
  return logs.map((log) => log.sort((a, b) => a.publishedMs - b.publishedMs));
}

/** By GPU and slot, the reports that count, by the rules of docs/rollups.md. */
function admit(logs) {
  const gpus = new Map();
  const counts = { counted: 0, corrupt: 0, future: 0, repeated: 0 };
  for (const { window, publishedMs } of logs.flat()) {
    if (!window || window.startSeconds > publishedMs / 1000 + 300) {
      counts[window ? 'future' : 'corrupt']++;
      continue;
    }
    if (!gpus.has(window.gpuUuid)) gpus.set(window.gpuUuid, { slots: new Map(), heardMs: 0 });
    const gpu = gpus.get(window.gpuUuid);
    const slot = window.startSeconds / 10;
    const reports = gpu.slots.get(slot) ?? [];
    const isClosed = [...gpu.slots.keys()].some(
      (other) => other > slot && (other - slot) % 8 === 0,
    );
    if (reports.includes(window) || (reports.length > 0 && isClosed)) {
      counts.repeated++;
      continue;
    }
    counts.counted++;
    gpu.slots.set(slot, [...reports, window]);
    gpu.heardMs = publishedMs;
  }
  return { gpus, counts };
}

/** `figures` is by `level name period`: the nanoseconds in each state, and for jobs the billed ones. */
export function oracle(logs, nowMs) {
  const { gpus, counts } = admit(logs);
  const now = nowMs / 10_000;
  const figures = new Map();
  const billedNs = new Map();
  for (const { slots, heardMs } of gpus.values()) {
    const order = [...slots.keys()].sort((a, b) => a - b);
    const [{ gpuUuid, node, gpuModel, slice }] = slots.get(order[0]);
    const divisor = slice ? 4n : 1n;
    const isLive = nowMs - heardMs <= 120_000;
    const starts = {
      total: 0,
      hour: Math.ceil((now - 360) / 90) * 90,
      day: Math.ceil((now - 8640) / 1440) * 1440,
      recent: isLive ? order.at(-1) - 5 : Infinity,
    };
    const post = (row, from, to, state, ns) => {
      for (const period in starts) {
        const count = to - max(from, starts[period]);
        if (count <= 0) continue;
        const key = `${row} ${period}`;
        if (!figures.has(key))
          figures.set(
            key,
            STATES.map(() => 0n),
          );
        figures.get(key)[state] += BigInt(count) * ns;
      }
    };
    const postGpu = (from, to, state, ns) => {
      post(`gpu ${gpuUuid}`, from, to, state, BigInt(ns));
      for (const row of ['fleet', `node ${node}`, `model ${gpuModel}`]) {
        post(row, from, to, state, BigInt(ns) / divisor);
      }
    };

    order.forEach((slot, i) => {
      const reports = slots.get(slot);
      postGpu(slot, slot + 1, 6, WINDOW_NS * (1 - reports.length));
      for (const { stateNs, shares } of reports) {
        STATES.forEach((state, column) => postGpu(slot, slot + 1, column, stateNs[state]));
        for (const { job, owner, stateNs: heldNs } of shares) {
          HELD_STATES.forEach((state, column) => {
            const ns = BigInt(heldNs[state]) / divisor;
            post(`job ${job}`, slot, slot + 1, column, ns);
            if (owner) post(`namespace ${owner.namespace}`, slot, slot + 1, column, ns);
            if (owner?.isJobVerified && gpuModel === 'H100') {
              billedNs.set(job, (billedNs.get(job) ?? 0n) + ns);
            }
          });
        }
      }

      if (!reports.some(({ watch }) => watch === 'always')) return;
      const next = order[i + 1] ?? (isLive ? 0 : floor(now - 12));
      const retired = min(next, slot + 91);
      const lost = max(0, ...(slots.get(order[i + 1]) ?? []).map(({ sequence }) => sequence));
      postGpu(slot + 1, retired, 6, WINDOW_NS);
      postGpu(max(retired, next - lost), next, 6, WINDOW_NS);
    });
  }
  return { figures, billedNs, counts };
}
