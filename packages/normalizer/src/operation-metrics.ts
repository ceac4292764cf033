import { kernelInfoAt, type KernelClass } from '@warpwatch/kernels';
import type { Batch, KernelBatch, TracedProcess, TransferBatch } from '@warpwatch/records';
import {
  histogramPoint,
  KERNEL_DURATION,
  point,
  TRANSFER_BYTES,
  TRANSFER_DURATION,
  type MetricSource,
  type Point,
} from '@warpwatch/telemetry';
import { Durations } from './durations';
import { ownerOf, Shares } from './shares';
import { directionName } from './templates';
import { Lanes, LINGER_MS, OTHER, OTHER_WORKLOAD, workloadOf, type Workload } from './workload';

const MAX_NAMES_PER_WORKLOAD = 200;
const MAX_NAMES = 4000;
const MAX_WORKLOADS = 512;

interface KernelSeries {
  readonly kernelName: string;
  readonly kernelClass: KernelClass;
  readonly durations: Durations;
}

interface TransferSeries {
  readonly operation: TransferBatch['type'];
  readonly direction: string | null;
  readonly durations: Durations;
  sizeBytes: number;
}

/** The series of one workload. Processes that have the same labels share them. */
interface Group {
  readonly workload: Workload;
  /** Who pays for it, and for its names. */
  readonly owner: string;
  readonly sinceMs: number;
  readonly kernels: Map<string, KernelSeries>;
  readonly transfers: Map<string, TransferSeries>;
  names: number;
  lanes: number;
  /** When one of its processes last ended. */
  endedAtMs: number;
}

/** Finds the series of a row by an array index. */
interface Lane {
  readonly group: Group;
  readonly byNameId: Durations[];
  readonly byDirection: Record<TransferBatch['type'], TransferSeries[]>;
}

/** Folds every record into cumulative series. */
export class OperationMetrics implements MetricSource {
  private readonly groups = new Map<string, Group>();
  private readonly workloads = new Shares(MAX_WORKLOADS);
  private readonly names = new Shares(MAX_NAMES);
  private readonly lanes = new Lanes<Lane>((process, gpu) => {
    const group = this.groupFor(workloadOf(process, gpu), ownerOf(process));
    group.lanes++;
    return { group, byNameId: [], byDirection: { memcpy: [], memset: [] } };
  });

  fold(batch: Batch): void {
    const lane = this.lanes.get(batch.process, batch.gpu);
    if (batch.type === 'kernel') this.foldKernels(lane, batch);
    else this.foldTransfers(lane, batch);
  }

  end(process: TracedProcess): void {
    for (const { group } of this.lanes.of(process)) {
      group.lanes--;
      group.endedAtMs = Date.now();
    }
    this.lanes.delete(process);
  }

  *points(): Iterable<Point> {
    for (const { workload, sinceMs, kernels, transfers } of this.groups.values()) {
      for (const { kernelName, kernelClass, durations } of kernels.values()) {
        const labels = { ...workload, kernelName, kernelClass };
        yield histogramPoint(KERNEL_DURATION, labels, durations.value, sinceMs);
      }
      for (const { operation, direction, durations, sizeBytes } of transfers.values()) {
        const labels = { ...workload, operation, direction };
        yield histogramPoint(TRANSFER_DURATION, labels, durations.value, sinceMs);
        yield point(TRANSFER_BYTES, labels, sizeBytes, sinceMs);
      }
    }
  }

  onExported(readAtMs: number): void {
    for (const [key, group] of this.groups) {
      if (group.lanes > 0 || readAtMs < group.endedAtMs + LINGER_MS) continue;
      this.groups.delete(key);
      this.names.give(group.owner, group.names);
      if (group.workload !== OTHER_WORKLOAD) this.workloads.give(group.owner);
    }
  }

  private foldKernels({ group, byNameId }: Lane, { count, names, columns }: KernelBatch): void {
    const { nameId, durationNs } = columns;
    for (let row = 0; row < count; row++) {
      const id = nameId[row]!;
      let durations = byNameId[id];
      if (!durations) {
        const { name, kernelClass } = kernelInfoAt(names, id);
        durations = this.kernelSeries(group, name, kernelClass).durations;
        if (id < names.length) byNameId[id] = durations;
      }
      durations.add(durationNs[row]!);
    }
  }

  private foldTransfers({ group, byDirection }: Lane, batch: TransferBatch): void {
    const { direction, durationNs, sizeBytes } = batch.columns;
    const known = byDirection[batch.type];
    for (let row = 0; row < batch.count; row++) {
      const index = direction[row]!;
      const series = (known[index] ??= transferSeries(group, batch.type, directionName(index)));
      series.durations.add(durationNs[row]!);
      series.sizeBytes += sizeBytes[row]!;
    }
  }

  /** The overflow keeps the class, so that totals by class stay exact too. */
  private kernelSeries(group: Group, kernelName: string, kernelClass: KernelClass): KernelSeries {
    const key = `${kernelClass}/${kernelName}`;
    let series = group.kernels.get(key);
    if (series) return series;
    if (kernelName !== OTHER) {
      const isFull = group.names === MAX_NAMES_PER_WORKLOAD || !this.names.take(group.owner);
      if (isFull) return this.kernelSeries(group, OTHER, kernelClass);
      group.names++;
    }
    group.kernels.set(key, (series = { kernelName, kernelClass, durations: new Durations() }));
    return series;
  }

  private groupFor(workload: Workload, owner: string): Group {
    const key = JSON.stringify(workload);
    let group = this.groups.get(key);
    if (group) return group;
    if (workload !== OTHER_WORKLOAD && !this.workloads.take(owner)) {
      return this.groupFor(OTHER_WORKLOAD, OTHER);
    }
    const series = { kernels: new Map(), transfers: new Map(), names: 0 };
    group = { workload, owner, sinceMs: Date.now(), ...series, lanes: 0, endedAtMs: 0 };
    this.groups.set(key, group);
    return group;
  }
}

function transferSeries(
  group: Group,
  operation: TransferBatch['type'],
  direction: string | null,
): TransferSeries {
  const key = `${operation}/${direction ?? ''}`;
  let series = group.transfers.get(key);
  if (!series) {
    series = { operation, direction, durations: new Durations(), sizeBytes: 0 };
    group.transfers.set(key, series);
  }
  return series;
}
