import { BUSY_STATES, gpuIdOf, WINDOW_NS, type GpuWindow } from '@warpwatch/ledger';
import { detailValue, type RecordEvent, type RecordSink } from '@warpwatch/records';
import { HARDWARE_METRICS, point, type Point } from '@warpwatch/telemetry';

/** The period of the fleet's utilization too. It is longer than a window can be held back. */
const PERIOD_SECONDS = 60;

interface Usage {
  readonly startSeconds: number;
  readonly busyNs: number;
  readonly knownNs: number;
}

function vendorOf(model: string): 'NVIDIA' | 'AMD' | null {
  if (/^(NVIDIA|Tesla|Quadro|GeForce)\b/.test(model)) return 'NVIDIA';
  return /^AMD\b/.test(model) ? 'AMD' : null;
}

/** The `hw.gpu.*` series of one GPU. What is not known has no point. */
export class GpuGauges {
  private recent: Usage[] = [];
  private addedAtMs = 0;
  private memoryBytes: number | undefined;

  constructor(private readonly gpu: { node: string; gpuId: string; gpuModel: string | null }) {}

  add({ startSeconds, stateNs }: GpuWindow, memoryBytes: number | undefined): void {
    const busyNs = BUSY_STATES.reduce((sum, state) => sum + stateNs[state], 0);
    this.recent = this.recent.filter((each) => {
      const ageSeconds = startSeconds - each.startSeconds;
      return ageSeconds > 0 && ageSeconds < PERIOD_SECONDS;
    });
    this.recent.push({ startSeconds, busyNs, knownNs: WINDOW_NS - stateNs.unknown });
    this.addedAtMs = performance.now();
    this.memoryBytes = memoryBytes ?? this.memoryBytes;
  }

  *points(): Iterable<Point> {
    const { gpu, memoryBytes, recent } = this;
    const labels = { ...gpu, gpuName: gpu.gpuModel, vendor: vendorOf(gpu.gpuModel ?? '') };
    if (memoryBytes !== undefined) yield point(HARDWARE_METRICS.memoryLimit, labels, memoryBytes);

    const knownNs = recent.reduce((sum, each) => sum + each.knownNs, 0);
    if (knownNs === 0 || performance.now() > this.addedAtMs + PERIOD_SECONDS * 1000) return;
    const busyNs = recent.reduce((sum, each) => sum + each.busyNs, 0);
    yield point(HARDWARE_METRICS.utilization, { ...labels, task: 'general' }, busyNs / knownNs);
  }
}

/** Keeps what CUPTI's device records say of memory, for the GPUs that they named last. */
export class MemorySizes implements RecordSink {
  private readonly bytesByGpuId = new Map<string, number>();

  constructor(private readonly maxGpus: number) {}

  bytesOf(gpuId: string): number | undefined {
    return this.bytesByGpuId.get(gpuId);
  }

  push(event: RecordEvent): void {
    if (event.type !== 'detail' || event.kind !== 'DEVICE' || !event.gpu) return;
    const sizeBytes = Number(detailValue(event, 'GLOBAL_MEMORY_SIZE', event.count - 1));
    if (!(sizeBytes > 0)) return;
    const { bytesByGpuId } = this;
    const gpuId = gpuIdOf(event.process, event.gpu);
    bytesByGpuId.delete(gpuId);
    bytesByGpuId.set(gpuId, sizeBytes);
    if (bytesByGpuId.size > this.maxGpus) bytesByGpuId.delete(bytesByGpuId.keys().next().value!);
  }
}
