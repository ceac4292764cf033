import type { Gpu, TracedProcess } from '@warpwatch/records';
import { clip, type ValuesOf, type WORKLOAD_ATTRIBUTES } from '@warpwatch/telemetry';

export type Workload = ValuesOf<typeof WORKLOAD_ATTRIBUTES>;

export const MAX_LABEL_LENGTH = 200;
/** Longer than the usual intervals of exports and scrapes, so that each sees the last values. */
export const LINGER_MS = 120_000;

/** The label of whatever is past a cap. */
export const OTHER = '(other)';
export const OTHER_WORKLOAD: Workload = {
  node: null,
  gpuId: null,
  gpuModel: null,
  gpuIndex: null,
  pid: null,
  executable: null,
  job: OTHER,
  rank: null,
  namespace: null,
  pod: null,
  container: null,
};

function label(text: string | null | undefined): string | null {
  return text ? clip(text, MAX_LABEL_LENGTH) : null;
}

export function workloadOf(
  process: TracedProcess,
  gpu: Pick<Gpu, 'uuid' | 'model' | 'device'> | null,
): Workload {
  return {
    node: label(process.node),
    gpuId: label(gpu?.uuid ?? null),
    gpuModel: label(gpu?.model ?? null),
    gpuIndex: gpu?.device ?? null,
    pid: process.pid,
    executable: label(process.executable),
    job: label(process.job),
    rank: process.rank,
    namespace: label(process.owner?.namespace),
    pod: label(process.owner?.pod),
    container: label(process.owner?.container),
  };
}

/** A value for each GPU of each process, made on first use. */
export class Lanes<Lane> {
  private readonly byProcess = new Map<TracedProcess, Map<Gpu, Lane>>();

  constructor(private readonly create: (process: TracedProcess, gpu: Gpu) => Lane) {}

  get(process: TracedProcess, gpu: Gpu): Lane {
    let lanes = this.byProcess.get(process);
    if (!lanes) this.byProcess.set(process, (lanes = new Map<Gpu, Lane>()));
    let lane = lanes.get(gpu);
    if (!lane) lanes.set(gpu, (lane = this.create(process, gpu)));
    return lane;
  }

  of(process: TracedProcess): Iterable<Lane> {
    return this.byProcess.get(process)?.values() ?? [];
  }

  all(): Lane[] {
    return [...this.byProcess.values()].flatMap((lanes) => [...lanes.values()]);
  }

  delete(process: TracedProcess): void {
    this.byProcess.delete(process);
  }
}
