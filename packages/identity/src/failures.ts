export const IDENTITY_SOURCES = ['proc', 'kubernetes', 'kubelet', 'slurm', 'late_pod'] as const;

export type IdentitySource = (typeof IDENTITY_SOURCES)[number];

export type Fail = (message: string) => void;

const MAX_WARNINGS_PER_SOURCE = 16;

/** Counts every failure, and warns once of each kind. */
export class Failures {
  readonly counts = new Map<IdentitySource, number>();

  constructor(private readonly warn: (message: string) => void) {}

  of(source: IdentitySource): Fail {
    const said = new Set<string>();
    return (message) => {
      this.counts.set(source, (this.counts.get(source) ?? 0) + 1);
      if (said.has(message) || said.size >= MAX_WARNINGS_PER_SOURCE) return;
      said.add(message);
      this.warn(message);
    };
  }
}

export function causeOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  return message || (code ?? 'unknown');
}
