// A sidecar's own pod, from a downward API volume.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf } from '../failures';
import type { Labels, PodFacts } from '../owners';

/** The volume has no owner references, but controllers label their pods. The topmost come first. */
const CONTROLLER_LABELS = {
  JobSet: 'jobset.sigs.k8s.io/jobset-name',
  LeaderWorkerSet: 'leaderworkerset.sigs.k8s.io/name',
  RayCluster: 'ray.io/cluster',
  Job: 'batch.kubernetes.io/job-name',
};

/** Lines of `key="value"`. A label's value has nothing that needs an escape. */
export function parseLabels(text: string): Labels {
  const lines = text.split('\n').map((line) => line.trim());
  return Object.fromEntries(
    lines.filter(Boolean).flatMap((line) => {
      const [, key, value] = /^([\w./-]+)="([\w.-]*)"$/.exec(line) ?? [];
      if (!key) throw new Error(`${JSON.stringify(line.slice(0, 80))} is not a label`);
      return value ? [[key, value]] : [];
    }),
  );
}

function workloadOf(name: string, labels: Labels): string | null {
  if (labels['training.kubeflow.org/operator-name'] === 'pytorchjob-controller') {
    const job = labels['training.kubeflow.org/job-name'];
    if (job) return `PyTorchJob/${job}`;
  }
  for (const [kind, key] of Object.entries(CONTROLLER_LABELS)) {
    if (labels[key]) return `${kind}/${labels[key]}`;
  }
  if (labels['statefulset.kubernetes.io/pod-name']) {
    return `StatefulSet/${name.replace(/-\d+$/, '')}`;
  }
  const hash = labels['pod-template-hash'];
  const hashAt = hash ? name.lastIndexOf(`-${hash}-`) : -1;
  return hashAt > 0 ? `Deployment/${name.slice(0, hashAt)}` : null;
}

/** Throws if the folder lacks `namespace`, `name` or `labels`. */
export function readOwnPod(folder: string): PodFacts {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8');
  const readName = (file: string): string => {
    const name = read(file).trim();
    if (!/^[a-z\d.-]{1,253}$/.test(name)) throw new Error(`"${file}" does not hold a name`);
    return name;
  };
  try {
    const [name, labels] = [readName('name'), parseLabels(read('labels'))];
    return { namespace: readName('namespace'), name, labels, workload: workloadOf(name, labels) };
  } catch (cause) {
    throw new Error(`cannot read the pod's identity in ${folder}: ${causeOf(cause)}`, { cause });
  }
}
