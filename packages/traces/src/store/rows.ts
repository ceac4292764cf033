// The `RowSink`: where each field of a row lies in its table.
import type { KernelNote } from '@warpwatch/records';
import type { HostRow, KernelRow, RowSink, TransferRow } from '../importer';
import { DURATION, LANE, START, Table } from './table';
import { TempFile } from './temp-file';

/** For each of the three tables. Past it, sorted rows go to a temporary file. */
const MAX_TABLE_BYTES = 24 << 20;
const MAX_NAME_BYTES = 128 << 20;
/** About what the lists and the map take for a name, beside its text. */
const NAME_OVERHEAD_BYTES = 100;

const COMMON = ['startNs', 'durationNs', 'lane'] as const;
const OPERATION = [...COMMON, 'contextId', 'streamId', 'correlationId', 'graphId'] as const;

export const HOST_CELLS = [...COMMON, 'threadId', 'correlationId', 'nameId', 'category'] as const;
export const TRANSFER_CELLS = [...OPERATION, 'sizeBytes', 'direction', 'isMemset'] as const;
export const KERNEL_CELLS = [
  ...OPERATION,
  ...['nameId', 'gridX', 'gridY', 'gridZ', 'blockX', 'blockY', 'blockZ'],
  ...['registersPerThread', 'staticSharedBytes', 'dynamicSharedBytes'],
] as const;

/** Some rows of one lane. It does not depend on their order. */
class Summary {
  count = 0;
  firstNs = Infinity;
  lastNs = -Infinity;
  totalNs = 0;

  add(startNs: number, durationNs: number): void {
    this.count++;
    this.totalNs += durationNs;
    if (startNs < this.firstNs) this.firstNs = startNs;
    if (startNs + durationNs > this.lastNs) this.lastNs = startNs + durationNs;
  }
}

export class Rows implements RowSink {
  readonly names: string[] = [];
  readonly notes: (KernelNote | undefined)[] = [];
  readonly host: Table;
  readonly kernels: Table;
  readonly transfers: Table;
  /** Each by lane. */
  readonly summaries: Record<'host' | 'kernels' | 'transfers', (Summary | undefined)[]> = {
    host: [],
    kernels: [],
    transfers: [],
  };
  /** Called whenever a table has filled its memory. */
  onGrowth: (() => void) | undefined;
  private readonly plainIds = new Map<string, number>();
  private readonly notedIds = new Map<string, number>();
  private nameBytes = 0;
  private file: TempFile | undefined;

  constructor(maxTableBytes = MAX_TABLE_BYTES) {
    const tableOf = (cells: readonly string[]): Table =>
      new Table(
        cells.length,
        maxTableBytes,
        () => this.spillFile(),
        () => this.onGrowth?.(),
      );
    this.host = tableOf(HOST_CELLS);
    this.kernels = tableOf(KERNEL_CELLS);
    this.transfers = tableOf(TRANSFER_CELLS);
  }

  get count(): number {
    const all = Object.values(this.summaries).flat();
    return all.reduce((sum, summary) => sum + (summary?.count ?? 0), 0);
  }

  nameId(name: string, note?: KernelNote): number {
    const ids = note ? this.notedIds : this.plainIds;
    const key = note ? `${this.nameId(name)} ${JSON.stringify(note)}` : name;
    const known = ids.get(key);
    if (known !== undefined) return known;
    this.nameBytes += key.length + NAME_OVERHEAD_BYTES;
    if (this.nameBytes > MAX_NAME_BYTES) {
      throw new Error(
        `its distinct names take over ${MAX_NAME_BYTES >> 20} MiB, which is the limit`,
      );
    }
    ids.set(key, this.names.length);
    this.notes.push(note);
    return this.names.push(note ? this.names[this.nameId(name)]! : name) - 1;
  }

  addKernel(lane: number, row: Readonly<KernelRow>): void {
    const at = addOperation(this.kernels, this.summaries.kernels, lane, row);
    const { cells } = this.kernels;
    cells[at + 7] = row.nameId;
    cells[at + 8] = row.gridX;
    cells[at + 9] = row.gridY;
    cells[at + 10] = row.gridZ;
    cells[at + 11] = row.blockX;
    cells[at + 12] = row.blockY;
    cells[at + 13] = row.blockZ;
    cells[at + 14] = row.registersPerThread;
    cells[at + 15] = row.staticSharedBytes;
    cells[at + 16] = row.dynamicSharedBytes;
  }

  addTransfer(lane: number, type: 'memcpy' | 'memset', row: Readonly<TransferRow>): void {
    const at = addOperation(this.transfers, this.summaries.transfers, lane, row);
    const { cells } = this.transfers;
    cells[at + 7] = row.sizeBytes;
    cells[at + 8] = row.direction;
    cells[at + 9] = type === 'memset' ? 1 : 0;
  }

  addHost(lane: number, row: Readonly<HostRow>): void {
    const at = addRow(this.host, this.summaries.host, lane, row.startNs, row.durationNs);
    const { cells } = this.host;
    cells[at + 3] = row.threadId;
    cells[at + 4] = row.correlationId;
    cells[at + 5] = row.nameId;
    cells[at + 6] = row.category;
  }

  close(): void {
    this.file?.close();
  }

  private spillFile(): TempFile {
    if (!this.file) (this.file = new TempFile()).unlink();
    return this.file;
  }
}

function addRow(
  table: Table,
  summaries: (Summary | undefined)[],
  lane: number,
  startNs: number,
  durationNs: number,
): number {
  (summaries[lane] ??= new Summary()).add(startNs, durationNs);
  const at = table.add();
  const { cells } = table;
  cells[at + START] = startNs;
  cells[at + DURATION] = durationNs;
  cells[at + LANE] = lane;
  return at;
}

function addOperation(
  table: Table,
  summaries: (Summary | undefined)[],
  lane: number,
  row: Readonly<KernelRow | TransferRow>,
): number {
  const at = addRow(table, summaries, lane, row.startNs, row.durationNs);
  const { cells } = table;
  cells[at + 3] = row.contextId;
  cells[at + 4] = row.streamId;
  cells[at + 5] = row.correlationId;
  cells[at + 6] = row.graphId;
  return at;
}
