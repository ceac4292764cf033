import { randomUUID } from 'node:crypto';
import type { WindowPublisher } from '@warpwatch/bus';
import { Ledger, STATES, windowCoverage, type GpuWindow, type State } from '@warpwatch/ledger';
import type { DeviceReading, RecordEvent, RecordSink } from '@warpwatch/records';
import {
  balancePoints,
  GPU_HELD_TIME,
  GPU_TIME,
  point,
  type MetricSource,
  type Point,
} from '@warpwatch/telemetry';
import { GpuGauges, MemorySizes } from './gpu-gauges';
import { KernelTimes, type KernelReaders } from './kernel-times';

/** All that a server admits at a time: 1,024 ids, and 256 GPUs that have only a number. */
const MAX_GPU_SERIES = 1280;
/** Longer than the usual intervals of exports and scrapes, so that each sees the last values. */
const LINGER_MS = 120_000;
const OTHER_GPUS = '(other)';

interface GpuTotals {
  readonly labels: Pick<GpuWindow, 'cluster' | 'node' | 'gpuModel'> & { gpuId: string };
  readonly stateNs: Record<State, bigint>;
  readonly heldNs: { on: bigint; paused: bigint };
  /** Null for the overflow, which is no one GPU. */
  readonly gauges: GpuGauges | null;
  readonly sinceMs: number;
  changedMs: number;
}

/** One node's ledger, connected to the bus. */
export interface NodeLedger extends RecordSink {
  /** From its first reading on, a GPU gets every window, whoever holds it. */
  observe(reading: DeviceReading): void;
  /** Publishes the windows that have become final. Give `nowNs` when live. */
  publishDue(nowNs?: bigint): void;
  /** Publishes the rest. */
  finish(): void;
}

/** Keeps an agent's ledgers, one when live and one for each replayed file, and their metrics. */
export class Accountant implements MetricSource {
  private readonly ledgers: Ledger[] = [];
  /** The one that has been quiet for longest comes first. */
  private readonly totals = new Map<string, GpuTotals>();
  private readonly memorySizes = new MemorySizes(MAX_GPU_SERIES);

  constructor(
    private readonly cluster: string,
    private readonly publisher: WindowPublisher,
  ) {}

  /** Without `kernelReaders`, its windows name no kernels. */
  open(node: string, kernelReaders: KernelReaders = () => () => []): NodeLedger {
    const ledger = new Ledger({ incarnation: randomUUID(), cluster: this.cluster, node });
    const kernelTimes = new KernelTimes(kernelReaders);
    this.ledgers.push(ledger);
    return {
      push: (event: RecordEvent) => {
        ledger.push(event);
        kernelTimes.push(event);
        this.memorySizes.push(event);
      },
      observe: (reading) => ledger.observe(reading),
      publishDue: (nowNs) => this.publish(kernelTimes.attach(ledger.collect(nowNs), false)),
      finish: () => this.publish(kernelTimes.attach(ledger.finish(), true)),
    };
  }

  *points(): Iterable<Point> {
    for (const { labels, stateNs, heldNs, gauges, sinceMs } of this.totals.values()) {
      if (gauges) yield* gauges.points();
      for (const tracing of ['on', 'paused'] as const) {
        yield point(GPU_HELD_TIME, { ...labels, tracing }, Number(heldNs[tracing]) / 1e9, sinceMs);
      }
      for (const state of STATES) {
        yield point(GPU_TIME, { ...labels, state }, Number(stateNs[state]) / 1e9, sinceMs);
      }
    }
    const stats = this.ledgers.map((ledger) => ledger.stats);
    const sum = (key: keyof Ledger['stats']): number =>
      stats.reduce((total, each) => total + each[key], 0);
    yield* balancePoints('records', 'ledger', {
      in: sum('recordsIn'),
      out: sum('folded'),
      queued: sum('queued'),
      dropped: { late: sum('late'), invalid: sum('invalid') },
    });
    const { delivered, dropped, ...bus } = this.publisher.stats;
    yield* balancePoints('windows', 'bus', {
      ...bus,
      out: delivered,
      dropped: { undelivered: dropped },
    });
  }

  private publish(windows: readonly GpuWindow[]): void {
    for (const window of windows) {
      const { stateNs, heldNs, gauges } = this.totalsOf(window);
      gauges?.add(window, this.memorySizes.bytesOf(window.gpuUuid));
      const { tracedNs, pausedNs } = windowCoverage(window);
      heldNs.on += BigInt(tracedNs);
      heldNs.paused += BigInt(pausedNs);
      for (const state of STATES) stateNs[state] += BigInt(window.stateNs[state]);
    }
    if (windows.length > 0) this.publisher.publish(windows);
  }

  private totalsOf({ cluster, node, gpuUuid, gpuModel }: GpuWindow): GpuTotals {
    const hasRoom = this.totals.has(gpuUuid) || this.makeRoom();
    const gpuId = hasRoom ? gpuUuid : OTHER_GPUS;
    let totals = this.totals.get(gpuId);
    if (!totals) {
      const stateNs = Object.fromEntries(STATES.map((state) => [state, 0n]));
      const labels = { cluster, node, gpuId, gpuModel: hasRoom ? gpuModel : null };
      totals = {
        labels,
        stateNs: stateNs as Record<State, bigint>,
        heldNs: { on: 0n, paused: 0n },
        gauges: hasRoom ? new GpuGauges(labels) : null,
        sinceMs: Date.now(),
        changedMs: 0,
      };
    }
    totals.changedMs = performance.now();
    this.totals.delete(gpuId);
    this.totals.set(gpuId, totals);
    return totals;
  }

  /** GPU ids are a process's own word, so a quiet one gives its place to one that is in use. */
  private makeRoom(): boolean {
    for (const [gpuId, { changedMs }] of this.totals) {
      if (this.totals.size < MAX_GPU_SERIES || performance.now() < changedMs + LINGER_MS) break;
      this.totals.delete(gpuId);
    }
    return this.totals.size < MAX_GPU_SERIES;
  }
}
