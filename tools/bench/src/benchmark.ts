export interface Figure {
  readonly value: number;
  readonly meaning: string;
}

/** Gives its figures by the keys that they have under `--json`. */
export type Benchmark = (options: {
  quick: boolean;
  soak: boolean;
}) => Promise<Record<string, Figure>>;

/** The CPU time of all this process's threads, so that garbage collection counts. */
export async function cpuMicroseconds(work: () => Promise<void> | void): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
