import { FleetIndex } from '../src/fleet/read/fleet-index';
import { HELD_STATES, STATES } from '../src/states';
import { WINDOW_NS } from '../src/window';

export const EVERYTHING = { offset: 0, limit: Infinity };
export const PRICES = { H100: 3, A100: 2 };

export function indexOf(folds) {
  const index = new FleetIndex((model) => PRICES[model] ?? null);
  folds.forEach((fold, partition) => index.set(partition, fold));
  return index;
}

/** Every view of an index. */
export function viewsOf(index, nowMs) {
  const levels = ['cluster', 'node', 'model', 'gpu', 'job', 'namespace', 'user', 'label'];
  const lists = levels.map((level) => [`${level}s`, index.list(level, EVERYTHING, nowMs).items]);
  return { fleet: index.fleet(nowMs), ...Object.fromEntries(lists) };
}

export function snapshot(folds, nowMs) {
  return viewsOf(indexOf(folds), nowMs);
}

export const pick = (states, ns) =>
  Object.fromEntries(states.map((state) => [state, ns[state] ?? 0]));
const sum = (ns) => Object.values(ns).reduce((a, b) => a + b, 0);

export function shareOf(job, ns, fields = {}) {
  const stateNs = pick(HELD_STATES, ns);
  return { job, rank: 0, heldNs: sum(stateNs), stateNs, smWeightedNs: null, kernels: 1, ...fields };
}

/** The window of epoch slot `slot`. What `ns` leaves out is unknown. */
export function windowAt(slot, ns, fields = {}) {
  const known = pick(STATES, { ...ns, unknown: 0 });
  return {
    incarnation: 'a',
    sequence: 0,
    cluster: 'east',
    node: 'n0',
    gpuUuid: 'g0',
    gpuModel: 'H100',
    startSeconds: 10 * slot,
    stateNs: { ...known, unknown: WINDOW_NS - sum(known) },
    smWeightedNs: null,
    shares: [],
    ...fields,
  };
}
