import { DeviceField } from '@warpwatch/catalog';
import type { Gpu } from '@warpwatch/records';
import type { NameTable } from './name-table';
import type { RingTable } from './ring-table';

export const MAX_DEVICES = 256;

const UUID_BYTES = 16;
const MAX_MODEL_CHARS = 256;

export function formatUuid(prefix: string, bytes: Buffer | null): string | null {
  if (bytes?.length !== UUID_BYTES || bytes.every((byte) => byte === 0)) return null;
  const hex = bytes.toString('hex');
  return `${prefix}-${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** The GPUs in a table of CUPTI's device records. */
export function readDevices(table: RingTable, names: NameTable): Gpu[] {
  const nameIds = names.translate(table.numbers(DeviceField.NAME));
  const smCounts = table.numbers(DeviceField.NUM_MULTIPROCESSORS);
  const majors = table.numbers(DeviceField.COMPUTE_CAPABILITY_MAJOR);
  const minors = table.numbers(DeviceField.COMPUTE_CAPABILITY_MINOR);
  const isMig = table.numbers(DeviceField.IS_MIG_ENABLED);
  return Array.from(table.numbers(DeviceField.ID), (device, row) => ({
    uuid: isMig[row]
      ? formatUuid('MIG', table.bytes(DeviceField.MIG_UUID, row))
      : formatUuid('GPU', table.bytes(DeviceField.UUID, row)),
    device,
    model: names.names[nameIds[row]!]?.slice(0, MAX_MODEL_CHARS) || null,
    smCount: smCounts[row] || null,
    architecture: majors[row] ? `${majors[row]}.${minors[row]!}` : null,
  }));
}
