// A collector's messages, after native/include/ring.h, with the fields and widths that it sends.
import {
  ActivityKind,
  ActivityMemcpyKind,
  ContextField,
  DeviceField,
  KernelField,
  MemcpyField,
  MemsetField,
} from '@warpwatch/catalog';
import { DIRECTIONS, type Batch, type Gpu, type KernelBatch } from '@warpwatch/records';

const TYPES = { process: 1, string: 2, table: 3, progress: 4, exit: 6, sample: 9 };
const COLUMN_TYPES = { uint: 0, string: 2, bytes: 3 };
const COPY_KINDS: Record<(typeof DIRECTIONS)[number], number> = {
  unknown: ActivityMemcpyKind.UNKNOWN,
  host_to_device: ActivityMemcpyKind.HTOD,
  device_to_host: ActivityMemcpyKind.DTOH,
  device_to_device: ActivityMemcpyKind.DTOD,
  host_to_host: ActivityMemcpyKind.HTOH,
  peer_to_peer: ActivityMemcpyKind.PTOP,
};
const MODEL_ID = 1;
const FIRST_NAME_ID = 2;

type Field = [id: number, values: ArrayBufferView, type?: keyof typeof COLUMN_TYPES];

const u32 = (...values: number[]): Uint32Array => Uint32Array.from(values);
const u64 = (...values: bigint[]): BigUint64Array => BigUint64Array.from(values);

/** Each part is padded to 8 bytes. */
function message(type: number, ...parts: ArrayBufferView[]): Buffer {
  const padded = (sizeBytes: number): number => Math.ceil(sizeBytes / 8) * 8;
  const bytes = Buffer.alloc(parts.reduce((sum, part) => sum + padded(part.byteLength), 8));
  let at = 0;
  for (const { buffer, byteOffset, byteLength } of [u32(bytes.length, type), ...parts]) {
    bytes.set(new Uint8Array(buffer, byteOffset, byteLength), at);
    at += padded(byteLength);
  }
  return bytes;
}

function string(id: number, text: string): Buffer {
  return message(TYPES.string, u32(id, Buffer.byteLength(text)), Buffer.from(text));
}

function table(kind: number, rows: number, fields: readonly Field[]): Buffer {
  const heads = fields.flatMap(([id, values, type = 'uint']) => [
    id | (COLUMN_TYPES[type] << 16),
    values.byteLength / rows,
  ]);
  const columns = fields.map(([, values]) => values);
  return message(TYPES.table, u32(kind, rows, fields.length, 0, ...heads), ...columns);
}

export function instant(type: 'progress' | 'exit', atNs: bigint): Buffer {
  return message(TYPES[type], u64(atNs));
}

export function sample(uuid: Buffer, startNs: bigint, endNs: bigint, busyPercent: number): Buffer {
  return message(TYPES.sample, u64(startNs, endNs), u32(busyPercent, 1), uuid);
}

/** The process, its GPU, a context on it, and the names of its kernels. */
export function opening(
  claims: string,
  atNs: bigint,
  uuid: Buffer,
  { gpu, names }: { gpu: Gpu; names: readonly string[] },
): Buffer[] {
  const [major = 0, minor = 0] = (gpu.architecture ?? '').split('.').map(Number);
  return [
    message(TYPES.process, u64(atNs, atNs), Buffer.from(claims)),
    string(MODEL_ID, gpu.model ?? ''),
    table(ActivityKind.DEVICE, 1, [
      [DeviceField.UUID, uuid, 'bytes'],
      [DeviceField.NAME, u32(MODEL_ID), 'string'],
      [DeviceField.NUM_MULTIPROCESSORS, u32(gpu.smCount ?? 0)],
      [DeviceField.COMPUTE_CAPABILITY_MAJOR, u32(major)],
      [DeviceField.COMPUTE_CAPABILITY_MINOR, u32(minor)],
    ]),
    table(ActivityKind.CONTEXT, 1, [[ContextField.DEVICE_ID, u32(0)]]),
    ...names.map((name, index) => string(FIRST_NAME_ID + index, name)),
  ];
}

function kernelFields({ columns }: KernelBatch): Field[] {
  return [
    [KernelField.NAME, columns.nameId.map((index) => FIRST_NAME_ID + index), 'string'],
    [KernelField.GRID_X, columns.gridX],
    [KernelField.GRID_Y, columns.gridY],
    [KernelField.GRID_Z, columns.gridZ],
    [KernelField.BLOCK_X, Uint32Array.from(columns.blockX)],
    [KernelField.BLOCK_Y, Uint32Array.from(columns.blockY)],
    [KernelField.BLOCK_Z, Uint32Array.from(columns.blockZ)],
    [KernelField.REGISTERS_PER_THREAD, columns.registersPerThread],
    [KernelField.STATIC_SHARED_MEMORY, columns.staticSharedBytes],
    [KernelField.DYNAMIC_SHARED_MEMORY, columns.dynamicSharedBytes],
  ];
}

function ownFields(batch: Batch): Field[] {
  if (batch.type === 'kernel') return kernelFields(batch);
  const sizes = BigUint64Array.from(batch.columns.sizeBytes, BigInt);
  if (batch.type === 'memset') return [[MemsetField.BYTES, sizes]];
  const kinds = batch.columns.direction.map((index) => COPY_KINDS[DIRECTIONS[index]!]);
  return [
    [MemcpyField.BYTES, sizes],
    [MemcpyField.COPY_KIND, kinds],
  ];
}

/** The batch as a table, for any origin of the given times. */
export function operations(
  batch: Batch,
  startsNs: BigUint64Array,
  endsNs: BigUint64Array,
): (originNs: bigint) => Buffer {
  const { count, columns } = batch;
  const [kind, ids] = {
    kernel: [ActivityKind.CONCURRENT_KERNEL, KernelField] as const,
    memcpy: [ActivityKind.MEMCPY, MemcpyField] as const,
    memset: [ActivityKind.MEMSET, MemsetField] as const,
  }[batch.type];
  const template = table(kind, count, [
    ...ownFields(batch),
    [ids.DEVICE_ID, new Uint32Array(count)],
    [ids.CONTEXT_ID, columns.contextId],
    [ids.STREAM_ID, Uint32Array.from(columns.streamId)],
    [ids.GRAPH_ID, columns.graphId],
    [ids.CORRELATION_ID, columns.correlationId],
    [ids.START, startsNs],
    [ids.END, endsNs],
  ]);
  return (originNs) => {
    const { buffer } = new Uint8Array(template);
    const timesNs = new BigUint64Array(buffer, template.length - 2 * startsNs.byteLength);
    for (let i = 0; i < timesNs.length; i++) timesNs[i]! += originNs;
    return Buffer.from(buffer);
  };
}
