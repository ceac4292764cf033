import type { GroupView, Level, LevelViews, State } from '@warpwatch/ledger';
import { type FleetLevel, point, type Point } from '@warpwatch/telemetry';
import type { Overflow } from './level-series';

/**
 * The log's totals are older than any replica, and OTLP takes 0 for a start that is not known.
 * With a replica's own start, a backend would read all history as its work since then.
 */
export const LOG_START_MS = 0;

const RATIOS = ['utilization', 'smWeightedUtilization', 'coverage'] as const;
const ACTIVITIES = ['smActivity', 'tensorActivity'] as const;
const MINUTES_IN_AN_HOUR = 60;

const seconds = (ns: string | bigint): number => Number(ns) / 1e9;

/** One row's series. A level's attributes are named as the fields of its view. */
export function* viewPoints(
  metrics: FleetLevel,
  view: GroupView | LevelViews[Level],
  currency: string | null,
): Iterable<Point> {
  const names = Object.keys(metrics.utilization.attributes);
  const labels = Object.fromEntries(
    names.map((it) => [it, Reflect.get(view, it) as string | null]),
  );
  for (const [state, ns] of Object.entries(view.countersNs) as [State, string][]) {
    const values = { ...labels, state, overflow: null, overflowSince: null };
    yield point(metrics.time, values, seconds(ns), LOG_START_MS);
  }
  const { total, recent } = view;
  const { device } = metrics;
  if (device && 'knownNs' in total) {
    yield point(device.unknownTime, labels, seconds(total.stateNs.unknown));
  }
  if (view.stale) return;

  for (const name of RATIOS) {
    if (recent[name] !== null) yield point(metrics[name], labels, recent[name]);
  }
  for (const name of ['cost', 'idleCost'] as const) {
    if (recent[name] === null) continue;
    yield point(metrics[name], { ...labels, currency }, recent[name] * MINUTES_IN_AN_HOUR);
  }
  if (!device || !('knownNs' in recent)) return;
  for (const name of ACTIVITIES) {
    if (recent[name] !== null) yield point(device[name], labels, recent[name]);
  }
}

export function* overflowPoints(
  metrics: FleetLevel,
  { sinceMs, countersNs }: Overflow,
): Iterable<Point> {
  const labels = { overflow: 'true', overflowSince: new Date(sinceMs).toISOString() } as const;
  for (const [state, ns] of countersNs) {
    yield point(metrics.time, { ...labels, state }, seconds(ns), LOG_START_MS);
  }
}
