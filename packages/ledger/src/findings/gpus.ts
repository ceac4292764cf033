import type { ThrottleReason } from '@warpwatch/records';
import type { GpuEvidence } from './evidence';
import type { Finding } from './finding';
import { counted, lasting, percent } from './words';

const MIN_KNOWN_NS = 30e9;
/** Slow clocks cost nothing while little runs. */
const MIN_BUSY = 0.25;

/** The gravest first. Healthy GPUs touch their power cap in large matmuls. */
const THROTTLES: readonly {
  reason: ThrottleReason;
  minFraction: number;
  cause: string;
  nextStep: string;
}[] = [
  {
    reason: 'thermal',
    minFraction: 0.1,
    cause: 'heat',
    nextStep: "Check the node's cooling, and compare the GPU's temperature with its neighbours'.",
  },
  {
    reason: 'hardware',
    minFraction: 0.1,
    cause: 'a hardware brake',
    nextStep: "Check the node's power supplies and Xid errors, and drain it if this goes on.",
  },
  {
    reason: 'power_cap',
    minFraction: 0.9,
    cause: 'its power cap',
    nextStep:
      'Compare its power limit with the default. At the default, this is the most it can do.',
  },
];

export function gpuFindings(gpu: GpuEvidence): Finding[] {
  const { cluster, node, gpuUuid, jobs, knownNs, busyNs, throttledNs, silentSeconds } = gpu;
  const subject = { cluster, namespace: null, job: null, rank: null, node, gpuUuid };
  if (silentSeconds !== null) return [silence(subject, silentSeconds, 1)];
  if (knownNs < MIN_KNOWN_NS || busyNs < MIN_BUSY * knownNs) return [];
  const throttle = THROTTLES.find((it) => throttledNs[it.reason] >= it.minFraction * knownNs);
  if (!throttle) return [];
  const { reason, cause, nextStep } = throttle;
  const throttledFraction = Math.min(1, throttledNs[reason] / knownNs);
  return [
    {
      type: 'throttled',
      ...subject,
      job: jobs.length === 1 ? jobs[0]! : null,
      message: `${gpuUuid} on ${node} is slowed by ${cause} for ${percent(throttledFraction)} of the time.`,
      evidence: { reason, throttledFraction, busyFraction: busyNs / knownNs },
      nextStep,
    },
  ];
}

function silence(
  subject: Pick<Finding, 'cluster' | 'namespace' | 'job' | 'rank' | 'node' | 'gpuUuid'>,
  silentSeconds: number,
  silentGpus: number,
): Finding {
  const gpus = counted(silentGpus, 'GPU');
  return {
    ...subject,
    type: 'silent',
    message: `The agent on ${subject.node!} has not reported ${gpus} for ${lasting(silentSeconds)}.`,
    evidence: { silentSeconds, silentGpus },
    nextStep: 'Check that the node is up, and that its agent runs and can reach Kafka.',
  };
}

/** The same findings, with one for each silent agent in place of one for each of its GPUs. */
export function mergeSilences(findings: readonly Finding[]): Finding[] {
  const merged = findings.filter(({ type }) => type !== 'silent');
  const indexByNode = new Map<string, number>();
  for (const finding of findings) {
    if (finding.type !== 'silent') continue;
    const key = JSON.stringify([finding.cluster, finding.node]);
    const index = indexByNode.get(key);
    if (index === undefined) {
      indexByNode.set(key, merged.push(finding) - 1);
      continue;
    }
    const { silentSeconds, silentGpus } = merged[index]!.evidence;
    const seconds = Math.min(Number(silentSeconds), Number(finding.evidence['silentSeconds']));
    merged[index] = silence({ ...finding, gpuUuid: null }, seconds, Number(silentGpus) + 1);
  }
  return merged;
}
