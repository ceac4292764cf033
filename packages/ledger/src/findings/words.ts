import type { RankEvidence } from './evidence';

export function percent(fraction: number): string {
  return fraction > 0 && fraction < 0.005 ? 'under 1%' : `${Math.round(fraction * 100)}%`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Rounded down, so that "for 5 min" is true. */
export function lasting(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 2) return `${Math.floor(seconds)} s`;
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h`;
}

export function nameOf({ rank, node, gpuUuid }: RankEvidence): string {
  return rank === null ? `the process on ${gpuUuid}` : `rank ${rank} on ${node}`;
}
