import type { KernelClass } from '@warpwatch/kernels';
import type { KernelBatch } from '@warpwatch/records';
import { Durations } from './durations';
import { OccupancyTable } from './occupancy-table';

/** The totals of one kernel name. */
export class KernelSeries {
  readonly durations = new Durations();
  /** The time of the launches whose occupancy is known, and that time weighted by it. */
  private knownNs = 0;
  private occupiedNs = 0;

  constructor(
    readonly kernelName: string,
    readonly kernelClass: KernelClass,
  ) {}

  get meanOccupancy(): number | null {
    return this.knownNs > 0 ? this.occupiedNs / this.knownNs : null;
  }

  /** An `occupancy` of 0 is unknown: a kernel that ran had room for a block. */
  add(durationNs: number, occupancy: number): void {
    this.durations.add(durationNs);
    if (occupancy === 0) return;
    this.knownNs += durationNs;
    this.occupiedNs += durationNs * occupancy;
  }
}

/** Adds the kernels of one process on one GPU to their series. */
export class KernelFold {
  private readonly byNameId: KernelSeries[] = [];
  private occupancies: OccupancyTable | undefined;

  constructor(private readonly seriesOf: (names: readonly string[], id: number) => KernelSeries) {}

  fold({ count, names, columns, gpu }: KernelBatch): void {
    const { nameId, durationNs, blockX, blockY, blockZ } = columns;
    const { registersPerThread, staticSharedBytes, dynamicSharedBytes } = columns;
    const occupancies = (this.occupancies ??= new OccupancyTable(gpu.architecture));
    for (let row = 0; row < count; row++) {
      const id = nameId[row]!;
      const series = this.byNameId[id] ?? this.addName(names, id);
      const occupancy = occupancies.fractionOf(
        blockX[row]! * blockY[row]! * blockZ[row]!,
        registersPerThread[row]!,
        staticSharedBytes[row]! + dynamicSharedBytes[row]!,
      );
      series.add(durationNs[row]!, occupancy);
    }
  }

  private addName(names: readonly string[], id: number): KernelSeries {
    const series = this.seriesOf(names, id);
    if (id < names.length) this.byNameId[id] = series;
    return series;
  }
}
