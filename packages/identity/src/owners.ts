// The one place where owners and verified job names are made, so that a process and its
// allocation cannot disagree.
import type { Owner } from '@warpwatch/records';

export type Labels = Readonly<Record<string, string>>;

export interface LabelRules {
  /** The labels of pods and namespaces that go into owners. */
  readonly labelKeys?: readonly string[] | undefined;
  /** For everything on this node that has no such label of its own. */
  readonly nodeLabels?: Labels | undefined;
  /** The label whose value names a job. */
  readonly jobLabel?: string | undefined;
}

/** Who pays, and for which job, if the scheduler or the operator names one. */
export interface Payer {
  readonly job: string | undefined;
  readonly owner: Owner;
}

export interface NamedPayer extends Payer {
  readonly job: string;
}

/** The keys that matter, of those that a pod or namespace may have. */
export function wantedKeys({ labelKeys = [], jobLabel }: LabelRules): readonly string[] {
  return jobLabel === undefined ? labelKeys : [...labelKeys, jobLabel];
}

export function pickLabels(labels: Labels, keys: readonly string[]): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([k, v]) => v && keys.includes(k)));
}

function labelled(rules: LabelRules, own: Labels, keys: readonly string[]): Payer {
  const labels = { ...rules.nodeLabels, ...pickLabels(own, keys) };
  const all = Object.entries({ ...rules.nodeLabels, ...own });
  return {
    job: all.find(([key]) => key === rules.jobLabel)?.[1],
    owner: Object.keys(labels).length > 0 ? { labels } : {},
  };
}

export interface PodFacts {
  readonly namespace: string;
  readonly name: string;
  /** Null for a pod with no controller, which is a workload of its own. */
  readonly workload: string | null;
  /** Its own, over its namespace's. */
  readonly labels: Labels;
}

/** No name or label of Kubernetes has a slash, so jobs of two namespaces cannot collide. */
export function podPayer(rules: LabelRules, pod: PodFacts): NamedPayer {
  const { namespace, name } = pod;
  const workload = pod.workload ?? `Pod/${name}`;
  const { job, owner } = labelled(rules, pod.labels, rules.labelKeys ?? []);
  return {
    job: `${namespace}/${job ?? workload}`,
    owner: { isJobVerified: true, namespace, pod: name, workload, ...owner },
  };
}

export function inContainer(payer: NamedPayer, container: string | undefined): NamedPayer {
  return container === undefined ? payer : { ...payer, owner: { ...payer.owner, container } };
}

export function slurmPayer(
  rules: LabelRules,
  { id, user, account }: { id: string; user: string | undefined; account?: string },
): NamedPayer {
  const { job, owner } = labelled(rules, account ? { account } : {}, ['account']);
  return { job: job ?? `slurm-${id}`, owner: { isJobVerified: true, user, ...owner } };
}

/** For a process that no scheduler speaks for. In a pod, a uid names nobody. */
export function plainPayer(rules: LabelRules, user: string | undefined): Payer {
  const { job, owner } = labelled(rules, {}, []);
  return { job, owner: { ...(job && { isJobVerified: true }), ...(user && { user }), ...owner } };
}
