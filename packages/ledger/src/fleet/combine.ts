import { THROTTLE_REASONS } from '@warpwatch/records';
import { apportion } from '../apportion';
import {
  BUSY_STATES,
  HELD_STATES,
  type HeldState,
  type State,
  STATES,
  TRACED_STATES,
} from '../states';
import { sumOf } from '../sum';
import {
  type Coverage,
  type DeviceFigures,
  type GpuWindow,
  type JobShare,
  shareCoverage,
  WINDOW_NS,
  windowCoverage,
} from '../window';
import { tidyOwner } from './labels';

/** What one agent says of ten seconds of one GPU. */
export type Report = Pick<GpuWindow, 'stateNs' | 'smWeightedNs' | 'shares' | 'coverage' | 'device'>;

/** What counts for them, however many agents reported them. */
export interface Combined extends Report {
  /** The reports claimed more than ten seconds, and were scaled to fit. */
  readonly estimated?: boolean;
}

function byKey<S extends string>(
  keys: readonly S[],
  valueOf: (key: S) => number,
): Record<S, number> {
  return Object.fromEntries(keys.map((key) => [key, valueOf(key)])) as Record<S, number>;
}

/** `value` × `to` / `from`, rounded down, where that shrinks it. The product can pass 2^53. */
function shrink(value: number, from: number, to: number): number {
  return to >= from ? value : Number((BigInt(value) * BigInt(to)) / BigInt(from));
}

/** Shrinks whole parts by `to` / `from`. Parts that sum to `from` then sum to exactly `to`. */
function shrinkParts(parts: readonly number[], from: number, to: number): number[] {
  const total = sumOf(parts, (part) => part);
  return apportion(shrink(total, from, to), parts);
}

function addCoverage(parts: readonly Coverage[]): Coverage | undefined {
  const sums = [sumOf(parts, (part) => part.tracedNs), sumOf(parts, (part) => part.pausedNs)];
  const [tracedNs = 0, pausedNs = 0] = shrinkParts(sums, sums[0]! + sums[1]!, WINDOW_NS);
  return pausedNs > 0 ? { tracedNs, pausedNs } : undefined;
}

/**
 * Reports that fit in the window, as around a restart, add up. In a conflict the best evidence
 * wins: traced work, then other work, then a holder's idleness, then `free`.
 * The order of the reports doesn't matter.
 */
export function combine(reports: readonly Report[]): Combined {
  if (reports.length === 1) return reports[0]!;

  const claimed = byKey(STATES, (state) => sumOf(reports, (report) => report.stateNs[state]));
  const knownNs = reports.length * WINDOW_NS - claimed.unknown;
  const estimated = knownNs > WINDOW_NS;
  const stateNs = estimated ? fit(reports, claimed) : { ...claimed, unknown: WINDOW_NS - knownNs };

  const tracedNs = (ns: typeof claimed): number => sumOf(TRACED_STATES, (state) => ns[state]);
  const smKnown = reports.every((report) => report.smWeightedNs !== null);
  const shrinkSm = (ns: number | null): number | null =>
    smKnown && ns !== null
      ? Math.min(shrink(ns, tracedNs(claimed), tracedNs(stateNs)), WINDOW_NS)
      : null;

  const shares = mergeShares(reports);
  const partsNs = new Map(
    HELD_STATES.map((state) => {
      const parts = shares.map((share) => share.stateNs[state]);
      return [state, shrinkParts(parts, claimed[state], stateNs[state])];
    }),
  );
  return {
    stateNs,
    smWeightedNs: shrinkSm(sumOf(reports, (report) => report.smWeightedNs ?? 0)),
    shares: shares.map((share, i) => ({
      ...share,
      heldNs: Math.min(share.heldNs, WINDOW_NS),
      kernels: Math.min(share.kernels, WINDOW_NS),
      collectiveNs: Math.min(share.collectiveNs!, WINDOW_NS),
      inputWaitNs: Math.min(share.inputWaitNs!, WINDOW_NS),
      stateNs: byKey(HELD_STATES, (state) => partsNs.get(state)![i]!),
      smWeightedNs: shrinkSm(share.smWeightedNs),
    })),
    coverage: addCoverage(reports.map(windowCoverage)),
    device: mergeDevice(reports, estimated),
    estimated,
  };
}

/** Agents in conflict read the same device at the same time, so their figures don't add up. */
function mergeDevice(reports: readonly Report[], isConflict: boolean): DeviceFigures {
  const merge = (valueOf: (device: DeviceFigures) => number | undefined): number => {
    const values = reports.map(({ device }) => valueOf(device ?? {}) ?? 0);
    return isConflict ? Math.max(...values) : Math.min(WINDOW_NS, sumOf(values, Number));
  };
  return {
    gpm: byKey(['coveredNs', 'smNs', 'tensorNs'], (field) => merge(({ gpm }) => gpm?.[field])),
    throttledNs: byKey(THROTTLE_REASONS, (reason) => merge((one) => one.throttledNs?.[reason])),
  };
}

/** For each share, its part of the time that was held but is `unknown`. Holders pay for that too. */
export function heldUnknownNs({ stateNs, shares }: Report): number[] {
  const claims = shares.map((s) => Math.max(0, s.heldNs - sumOf(HELD_STATES, (k) => s.stateNs[k])));
  return apportion(Math.min(stateNs.unknown, sumOf(claims, Number)), claims);
}

function fit(reports: readonly Report[], claimed: Record<State, number>): Record<State, number> {
  const busiestNs = Math.max(
    ...reports.map((report) => sumOf(BUSY_STATES, (state) => report.stateNs[state])),
  );
  // A paused agent's estimate is of the whole GPU, so it already holds the others' work.
  const sampledIdleNs = Math.max(...reports.map((r) => (r.coverage ? r.stateNs.idle : 0)));
  const parts = TRACED_STATES.map((state) => claimed[state]);
  const claimedTracedNs = sumOf(parts, (ns) => ns);
  const [compute = 0, communication = 0, transfer = 0] = shrinkParts(
    parts,
    claimedTracedNs,
    Math.max(busiestNs, WINDOW_NS - sampledIdleNs),
  );
  const tracedNs = compute + communication + transfer;
  // What one sidecar sees as untraced is often what the other traces, so it doesn't add up.
  const busyNs = Math.max(tracedNs, busiestNs);
  const idle = Math.min(claimed.idle, WINDOW_NS - busyNs);
  const free = Math.min(claimed.free, WINDOW_NS - busyNs - idle);
  const untraced = WINDOW_NS - tracedNs - idle - free;
  return { compute, communication, transfer, untraced, idle, free, unknown: 0 };
}

/** One share for each job, rank and owner, in a fixed order, so that rounding is repeatable. */
function mergeShares(reports: readonly Report[]): JobShare[] {
  const groups = new Map<string, JobShare[]>();
  for (const share of reports.flatMap((report) => report.shares)) {
    const key = JSON.stringify([share.rank, share.job, tidyOwner(share.owner)]);
    groups.set(key, [...(groups.get(key) ?? []), share]);
  }
  return [...groups.keys()].sort().map((key) => {
    const group = groups.get(key)!;
    return {
      ...group[0]!,
      heldNs: sumOf(group, (share) => share.heldNs),
      stateNs: byKey<HeldState>(HELD_STATES, (state) => sumOf(group, (s) => s.stateNs[state])),
      smWeightedNs: sumOf(group, (share) => share.smWeightedNs ?? 0),
      kernels: sumOf(group, (share) => share.kernels),
      collectiveNs: sumOf(group, (share) => share.collectiveNs ?? 0),
      inputWaitNs: sumOf(group, (share) => share.inputWaitNs ?? 0),
      coverage: addCoverage(group.map(shareCoverage)),
    };
  });
}
