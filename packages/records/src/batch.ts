import type { Gpu, TracedProcess } from './identity';

const COLUMN_TYPES = {
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  f64: Float64Array,
} as const;

export type ColumnType = keyof typeof COLUMN_TYPES;
export type Column = Uint8Array | Uint16Array | Uint32Array | Float64Array;
export type Schema = Readonly<Record<string, ColumnType>>;

interface ColumnOfType {
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  f64: Float64Array;
}
export type Columns<S extends Schema> = { readonly [Name in keyof S]: ColumnOfType[S[Name]] };

const OPERATION_SCHEMA = {
  /** Whole nanoseconds after the batch's `baseNs`, never negative. */
  startNs: 'f64',
  /** Whole nanoseconds, never negative. */
  durationNs: 'f64',
  contextId: 'u32',
  streamId: 'f64',
  correlationId: 'u32',
  /** 0 outside a graph. */
  graphId: 'u32',
} as const;

/** A source that lacks the launch geometry leaves it 0. */
export const KERNEL_SCHEMA = {
  ...OPERATION_SCHEMA,
  /** An index into the batch's `names`. */
  nameId: 'u32',
  gridX: 'u32',
  gridY: 'u32',
  gridZ: 'u32',
  blockX: 'u16',
  blockY: 'u16',
  blockZ: 'u16',
  registersPerThread: 'u16',
  staticSharedBytes: 'u32',
  dynamicSharedBytes: 'u32',
} as const;

export const TRANSFER_SCHEMA = {
  ...OPERATION_SCHEMA,
  sizeBytes: 'f64',
  /** An index into `DIRECTIONS`; 0 for a memset. */
  direction: 'u8',
} as const;

/** Recordings store indexes into this list, so it only grows at the end. */
export const DIRECTIONS = [
  'unknown',
  'host_to_device',
  'device_to_host',
  'device_to_device',
  'host_to_host',
  'peer_to_peer',
] as const;

export type Direction = (typeof DIRECTIONS)[number];

/** The first start and the last end among a batch's rows, after its `baseNs`. */
export interface Extent {
  readonly firstNs: number;
  readonly lastNs: number;
}

/** Operations of one process on one GPU, in no particular order. Each column has `count` rows. */
interface Operations {
  readonly process: TracedProcess;
  readonly gpu: Gpu;
  /** Epoch nanoseconds exceed 2^53, so rows hold plain-number offsets from this. */
  readonly baseNs: bigint;
  readonly count: number;
  /** From a source that has checked every row's times and name, so that later stages need not. */
  readonly extent?: Extent | undefined;
}

/** What an imported trace says of a kernel beside its name and its launch. Recordings have none. */
export interface KernelNote {
  /** By the catalog's Kineto keys of the group `Collective`, without those that differ at each call. */
  readonly collective?: Readonly<Record<string, string | number | boolean>> | undefined;
  /** Theoretical, where it cannot be worked out from the launch, as on AMD's GPUs. */
  readonly occupancy?:
    { readonly fraction: number; readonly limiters: readonly string[] } | undefined;
  /** The row is a whole graph's launch, and its kernels are not known. */
  readonly isGraph?: boolean | undefined;
}

/** One kernel name's traced launches. */
export interface KernelTime {
  /** The readable name. */
  readonly name: string;
  readonly launches: number;
  /** The sum of their durations. */
  readonly totalNs: number;
}

export interface KernelBatch extends Operations {
  readonly type: 'kernel';
  /**
   * Names as the source gave them, mangled or not. All batches of a process share one array, which
   * only grows, so what is derived from a name can be cached by array and index.
   */
  readonly names: readonly string[];
  /** By name id. A name has one id for each of its notes. */
  readonly notes?: readonly (KernelNote | undefined)[] | undefined;
  readonly columns: Columns<typeof KERNEL_SCHEMA>;
}

export interface TransferBatch extends Operations {
  readonly type: 'memcpy' | 'memset';
  readonly columns: Columns<typeof TRANSFER_SCHEMA>;
}

export type Batch = KernelBatch | TransferBatch;

/** Zeroed columns for the keys of `shape`, in one buffer, since each buffer is slow to make. */
export function carveColumns<Value>(
  shape: Readonly<Record<string, Value>>,
  typeOf: (value: Value) => ColumnType,
  count: number,
  allocate = (sizeBytes: number): ArrayBuffer => new ArrayBuffer(sizeBytes),
): Record<string, Column> {
  const sizeBytesOf = (name: string): number =>
    Math.ceil((count * COLUMN_TYPES[typeOf(shape[name]!)].BYTES_PER_ELEMENT) / 8) * 8;
  const names = Object.keys(shape);
  const buffer = allocate(names.reduce((sum, name) => sum + sizeBytesOf(name), 0));
  // V8 makes a slow dictionary of an object that gets this many computed keys one by one.
  const columns: Record<string, unknown> = { ...shape };
  let at = 0;
  for (const name of names) {
    columns[name] = new COLUMN_TYPES[typeOf(shape[name]!)](buffer, at, count);
    at += sizeBytesOf(name);
  }
  return columns as Record<string, Column>;
}

/** The columns are zeroed. They share a buffer, so keeping one keeps all. */
export function allocateColumns<S extends Schema>(schema: S, count: number): Columns<S> {
  return carveColumns(schema, (type) => type, count) as Columns<S>;
}

export function columnType(column: Column): ColumnType {
  if (column instanceof Float64Array) return 'f64';
  if (column instanceof Uint32Array) return 'u32';
  return column instanceof Uint16Array ? 'u16' : 'u8';
}

/** A copy of the batch with only the rows that `keep` accepts. */
export function filterRows<B extends { count: number; columns: Readonly<Record<string, Column>> }>(
  batch: B,
  keep: (row: number) => boolean,
): B {
  const rows: number[] = [];
  for (let row = 0; row < batch.count; row++) if (keep(row)) rows.push(row);
  const columns = carveColumns(batch.columns, columnType, rows.length);
  for (const [name, from] of Object.entries<Column>(batch.columns)) {
    const to = columns[name]!;
    for (let i = 0; i < rows.length; i++) to[i] = from[rows[i]!]!;
    columns[name] = to;
  }
  return { ...batch, count: rows.length, columns, ...('extent' in batch && { extent: undefined }) };
}

/** When the batch's last operation ends. */
export function batchEndNs({ baseNs, count, columns: { startNs, durationNs } }: Batch): bigint {
  let endNs = 0;
  for (let row = 0; row < count; row++) endNs = Math.max(endNs, startNs[row]! + durationNs[row]!);
  return baseNs + BigInt(endNs);
}
