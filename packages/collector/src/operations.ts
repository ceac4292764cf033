// CUPTI's kernel, copy and memset records as vendor-neutral columns.
import {
  ActivityKind,
  ActivityMemcpyKind,
  KernelField,
  Memcpy2Field,
  MemcpyField,
  MemsetField,
} from '@warpwatch/catalog';
import {
  borrowColumns,
  DIRECTIONS,
  filterRows,
  KERNEL_SCHEMA,
  TRANSFER_SCHEMA,
  type Direction,
  type Extent,
  type KernelBatch,
  type TransferBatch,
} from '@warpwatch/records';
import { MAX_DEVICES } from './devices';
import type { NameTable } from './name-table';
import { MAX_ROWS, type RingTable, type TimeRange } from './ring-table';

type Origin = 'process' | 'gpu' | 'baseNs';

type OperationTable = Pick<RingTable, 'kind' | 'count' | 'read' | 'readSpans'>;

/** A batch before it is known whose it is. */
export type Rows = Omit<KernelBatch, Origin> | Omit<TransferBatch, Origin>;

/** An operation that had not ended when CUPTI was forced to give it up. */
export interface Unfinished {
  readonly device: number;
  readonly streamId: number;
  readonly correlationId: number;
  /** A kernel's raw name, or `memcpy` or `memset`. */
  readonly name: string;
}

export interface Operations {
  /** Valid rows by CUPTI's device id, with times after the range's start. */
  readonly rowsByDevice: Map<number, Rows>;
  /** Rows without times. */
  readonly unfinished: readonly Unfinished[];
  /** Rows with times outside the range, or that end before they start. */
  readonly invalid: number;
}

type Fields = typeof KernelField | typeof MemcpyField | typeof Memcpy2Field | typeof MemsetField;

const FIELDS_BY_KIND = new Map<number, Fields>([
  [ActivityKind.KERNEL, KernelField],
  [ActivityKind.CONCURRENT_KERNEL, KernelField],
  [ActivityKind.MEMCPY, MemcpyField],
  [ActivityKind.MEMCPY2, Memcpy2Field],
  [ActivityKind.MEMSET, MemsetField],
]);

const deviceScratch = new Uint32Array(MAX_ROWS);

// CUPTI tells arrays (A) from other device memory (D).
const COPY_KINDS: Record<Exclude<Direction, 'unknown'>, (keyof typeof ActivityMemcpyKind)[]> = {
  host_to_device: ['HTOD', 'HTOA'],
  device_to_host: ['DTOH', 'ATOH'],
  device_to_device: ['DTOD', 'ATOA', 'ATOD', 'DTOA'],
  host_to_host: ['HTOH'],
  peer_to_peer: ['PTOP'],
};

const DIRECTION_BY_COPY_KIND = new Uint8Array(256);
for (const [direction, kinds] of Object.entries(COPY_KINDS)) {
  for (const kind of kinds) {
    DIRECTION_BY_COPY_KIND[ActivityMemcpyKind[kind]] = DIRECTIONS.indexOf(direction as Direction);
  }
}

function readKernels(table: OperationTable, names: NameTable): Rows {
  const columns = borrowColumns(KERNEL_SCHEMA, table.count);
  names.translate(table.read(KernelField.NAME, columns.nameId));
  table.read(KernelField.GRID_X, columns.gridX);
  table.read(KernelField.GRID_Y, columns.gridY);
  table.read(KernelField.GRID_Z, columns.gridZ);
  table.read(KernelField.BLOCK_X, columns.blockX);
  table.read(KernelField.BLOCK_Y, columns.blockY);
  table.read(KernelField.BLOCK_Z, columns.blockZ);
  table.read(KernelField.REGISTERS_PER_THREAD, columns.registersPerThread);
  table.read(KernelField.STATIC_SHARED_MEMORY, columns.staticSharedBytes);
  table.read(KernelField.DYNAMIC_SHARED_MEMORY, columns.dynamicSharedBytes);
  return { type: 'kernel', count: table.count, names: names.names, columns };
}

function readTransfers(table: OperationTable, fields: { BYTES: number; COPY_KIND?: number }): Rows {
  const columns = borrowColumns(TRANSFER_SCHEMA, table.count);
  table.read(fields.BYTES, columns.sizeBytes);
  if (fields.COPY_KIND === undefined) return { type: 'memset', count: table.count, columns };
  table.read(fields.COPY_KIND, columns.direction).forEach((kind, row) => {
    columns.direction[row] = DIRECTION_BY_COPY_KIND[kind]!;
  });
  return { type: 'memcpy', count: table.count, columns };
}

const isUnsafe = (value: number): boolean => value > Number.MAX_SAFE_INTEGER;

/** Null unless all rows are valid, and of one GPU. */
function plainExtent(rows: Rows, deviceIds: Uint32Array, limitNs: number): Extent | null {
  const { startNs, durationNs, streamId } = rows.columns;
  const device = deviceIds[0]!;
  let firstNs = Infinity;
  let lastNs = -Infinity;
  for (let row = 0, count = startNs.length; row < count; row++) {
    const fromNs = startNs[row]!;
    const endNs = fromNs + durationNs[row]!;
    if (endNs < fromNs || deviceIds[row] !== device) return null;
    if (streamId[row]! > Number.MAX_SAFE_INTEGER) return null;
    if (fromNs < firstNs) firstNs = fromNs;
    if (endNs > lastNs) lastNs = endNs;
  }
  if (rows.count === 0 || firstNs < 0 || lastNs > limitNs) return null;
  return rows.type !== 'kernel' && rows.columns.sizeBytes.some(isUnsafe)
    ? null
    : { firstNs, lastNs };
}

export function isOperationKind(kind: number): boolean {
  return FIELDS_BY_KIND.has(kind);
}

/** For a table of an operation kind. Operations must lie within `range`, on the monotonic clock. */
export function readOperations(
  table: OperationTable,
  names: NameTable,
  range: TimeRange,
): Operations {
  const fields = FIELDS_BY_KIND.get(table.kind)!;
  const rows = 'BYTES' in fields ? readTransfers(table, fields) : readKernels(table, names);
  const { columns, count } = rows;
  table.read(fields.CONTEXT_ID, columns.contextId);
  const streamId = table.read(fields.STREAM_ID, columns.streamId);
  table.read(fields.CORRELATION_ID, columns.correlationId);
  table.read(fields.GRAPH_ID, columns.graphId);
  table.readSpans(fields, columns, range.startNs);
  const deviceIds = table.read(fields.DEVICE_ID, deviceScratch.fill(0, 0, count));
  const limitNs = Number(range.endNs - range.startNs);
  const extent = plainExtent(rows, deviceIds, limitNs);
  if (extent) {
    const rowsByDevice = new Map([[deviceIds[0]!, { ...rows, extent }]]);
    return { rowsByDevice, unfinished: [], invalid: 0 };
  }

  const { startNs } = columns;
  const durationNs = table.read(fields.END, columns.durationNs, range.startNs);
  const sizeBytes = rows.type === 'kernel' ? null : rows.columns.sizeBytes;
  const zeroNs = -Number(range.startNs);
  const devices = new Set<number>();
  const unfinished: Unfinished[] = [];
  let invalid = 0;
  let lastDevice = -1;
  for (let row = 0; row < count; row++) {
    const endNs = durationNs[row]!;
    durationNs[row] = endNs - startNs[row]!;
    const isPlausible = !isUnsafe(streamId[row]!) && !(sizeBytes && isUnsafe(sizeBytes[row]!));
    if (isPlausible && startNs[row]! >= 0 && durationNs[row]! >= 0 && endNs <= limitNs) {
      if (deviceIds[row] !== lastDevice) devices.add((lastDevice = deviceIds[row]!));
      continue;
    }
    if (isPlausible && endNs === zeroNs) {
      unfinished.push({
        device: deviceIds[row]!,
        streamId: streamId[row]!,
        correlationId: columns.correlationId[row]!,
        name: rows.type === 'kernel' ? rows.names[rows.columns.nameId[row]!]! : rows.type,
      });
    } else {
      invalid++;
    }
    durationNs[row] = -1;
  }

  if (devices.size > MAX_DEVICES) throw new Error(`a table names ${devices.size} GPUs`);
  const rowsByDevice = new Map<number, Rows>();
  for (const device of devices) {
    const isOwn = (row: number): boolean => deviceIds[row] === device && durationNs[row]! >= 0;
    rowsByDevice.set(device, filterRows(rows, isOwn));
  }
  return { rowsByDevice, unfinished, invalid };
}
