export const FINDING_TYPES = [
  'stuck',
  'silent',
  'straggler',
  'throttled',
  'idle',
  'starved',
  'hollow',
  'communication_bound',
] as const;

export type FindingType = (typeof FINDING_TYPES)[number];

/** Something worth a person's time. Plain JSON; its strings hold users' text. Null is "not about one". */
export interface Finding {
  readonly type: FindingType;
  readonly cluster: string;
  readonly namespace: string | null;
  readonly job: string | null;
  readonly rank: number | null;
  readonly node: string | null;
  readonly gpuUuid: string | null;
  readonly message: string;
  /** The figures behind the message. */
  readonly evidence: Readonly<Record<string, number | string | null>>;
  readonly nextStep: string;
}
