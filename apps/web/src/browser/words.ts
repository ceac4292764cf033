// The page's names for things, and its numbers as text. What is not known is a dash, and never 0.
import { formatDuration, formatPercent } from '@warpwatch/report/for-pages';
import type { Condition, Owner, Period, Usage } from './data/answers';

export const DASH = '\u2013';

export const PERIOD_WORDS: Record<Period, string> = {
  recent: 'Minute',
  hour: 'Hour',
  day: 'Day',
  total: 'All time',
};

export const CONDITION_WORDS: Record<Condition, string> = {
  working: 'busy for at least 1% of the minute',
  idle: 'held, with next to nothing running',
  stuck: 'a stream has stopped moving',
  free: 'nobody holds it',
  unknown: 'half of the minute or more was not observed',
  stale: 'no report for two minutes',
};

export const joined = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join(' \u00b7 ');

export const percent = (fraction: number | null): string =>
  fraction === null ? DASH : formatPercent(fraction);

export const clock = (epochMs: number, timeStyle: 'short' | 'medium' = 'short'): string =>
  new Date(epochMs).toLocaleTimeString('en-GB', { timeStyle });

function amount(value: number, digits: number): string {
  if (value > 0 && value < 0.005) return '<0.01';
  return value.toLocaleString('en-US', {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/** In whole GPUs: two of them for an hour are `2.0 h`. */
export function gpuTime(hours: number): string {
  if (hours === 0) return '0 s';
  return hours < 1 ? formatDuration(hours * 3600e9) : `${amount(hours, hours < 100 ? 1 : 0)} h`;
}

export const idleTime = ({ utilization, idleGpuHours }: Usage): string =>
  utilization === null ? DASH : gpuTime(idleGpuHours);

/** A cost that leaves out some hours is a lower bound. */
export function idleCost({ utilization, idleCost, unpricedGpuHours }: Usage): string {
  if (utilization === null || idleCost === null) return DASH;
  return (unpricedGpuHours > 0 ? '\u2265 ' : '') + amount(idleCost, idleCost < 1000 ? 2 : 0);
}

export function periodText(period: Period, { fromSeconds = 0 }: Usage): string {
  if (period === 'recent') return 'in the last minute';
  if (period === 'total') return 'in all time';
  const from = new Date(fromSeconds * 1000);
  const day = from.getDate() === new Date().getDate() ? '' : ' yesterday';
  return `since ${clock(from.getTime())}${day}`;
}

/** A user without a name is a uid, which would read as a count. */
export const ownerText = (owner: Owner | null): string =>
  joined(owner?.namespace, owner?.user?.replace(/^\d+$/, 'uid $&'));
