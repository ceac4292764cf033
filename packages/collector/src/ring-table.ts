import type { Column } from '@warpwatch/records';

const TABLE_HEADER_BYTES = 16;
const COLUMN_HEADER_BYTES = 8;
export const MAX_ROWS = 8192;
const MAX_COLUMNS = 256;
const TWO_TO_32 = 2 ** 32;

const ALL_FIELDS_FLAG = 1;
const FORCED_OUT_FLAG = 2;
const COLUMN_TYPES = ['uint', 'int', 'string', 'bytes'] as const;

/** On the monotonic clock. */
export interface TimeRange {
  readonly startNs: bigint;
  readonly endNs: bigint;
}

export interface RingColumn {
  readonly type: (typeof COLUMN_TYPES)[number];
  readonly offsetBytes: number;
  readonly widthBytes: number;
}

export interface SpanColumns {
  readonly startNs: Float64Array;
  readonly durationNs: Float64Array;
}

export interface SpanFields {
  readonly START: number;
  readonly END: number;
}

function subtract(halves: Uint32Array, origin: bigint, into: Column, firstRow: number): void {
  const originLow = Number(origin & 0xffffffffn);
  const originHigh = Number(origin >> 32n);
  for (let at = 0, row = firstRow, end = halves.length; at < end; at += 2) {
    into[row++] = (halves[at + 1]! - originHigh) * TWO_TO_32 + (halves[at]! - originLow);
  }
}

/** One pass for both columns, since a busy agent spends a tenth of its time here. */
function subtractSpans(
  starts: Uint32Array,
  ends: Uint32Array,
  origin: bigint,
  { startNs, durationNs }: SpanColumns,
  firstRow: number,
): void {
  const originLow = Number(origin & 0xffffffffn);
  const originHigh = Number(origin >> 32n);
  for (let at = 0, row = firstRow, end = starts.length; at < end; at += 2, row++) {
    const low = starts[at]!;
    const high = starts[at + 1]!;
    const lengthNs = (ends[at + 1]! - high) * TWO_TO_32 + (ends[at]! - low);
    startNs[row] = (high - originHigh) * TWO_TO_32 + (low - originLow);
    durationNs[row] = lengthNs;
  }
}

/** CUPTI records of one kind, as columns named by field id. A column that is absent reads as 0. */
export class RingTable {
  readonly kind: number;
  readonly count: number;
  /** False if the collector sent only the fields that operations need. */
  readonly hasAllFields: boolean;
  /** Its operations without times had not ended when the collector forced them out. */
  readonly isForcedOut: boolean;
  readonly columns = new Map<number, RingColumn>();

  constructor(private readonly body: Buffer) {
    this.kind = body.readUInt32LE(0);
    this.count = body.readUInt32LE(4);
    this.hasAllFields = (body.readUInt32LE(12) & ALL_FIELDS_FLAG) !== 0;
    this.isForcedOut = (body.readUInt32LE(12) & FORCED_OUT_FLAG) !== 0;
    const columnCount = body.readUInt32LE(8);
    if (this.count > MAX_ROWS || columnCount === 0 || columnCount > MAX_COLUMNS) {
      throw new Error(`a table claims ${this.count} rows and ${columnCount} columns`);
    }
    let offsetBytes = TABLE_HEADER_BYTES + columnCount * COLUMN_HEADER_BYTES;
    for (let i = 0; i < columnCount; i++) {
      const at = TABLE_HEADER_BYTES + i * COLUMN_HEADER_BYTES;
      const widthBytes = body.readUInt32LE(at + 4);
      if (widthBytes === 0) throw new Error('a column has no width');
      const type = COLUMN_TYPES[body.readUInt16LE(at + 2)] ?? 'bytes';
      this.columns.set(body.readUInt16LE(at), { type, offsetBytes, widthBytes });
      offsetBytes += Math.ceil((this.count * widthBytes) / 8) * 8;
    }
    if (offsetBytes > body.length) throw new Error('a table runs past its message');
  }

  /** Fills `into` with a field's values, less `origin`, which keeps 64-bit instants exact. */
  read<C extends Column>(fieldId: number, into: C, origin = 0n, firstRow = 0): C {
    const { count } = this;
    const values = this.columns.get(fieldId);
    if (!values)
      return origin === 0n ? into : (into.fill(-Number(origin), firstRow, firstRow + count) as C);
    const { buffer } = this.body;
    const at = this.body.byteOffset + values.offsetBytes;
    if (values.widthBytes === 8) {
      subtract(new Uint32Array(buffer, at, count * 2), origin, into, firstRow);
    } else if (origin !== 0n) {
      throw new Error(`field ${fieldId} is not an instant`);
    } else if (values.widthBytes === 4) {
      into.set(new Uint32Array(buffer, at, count), firstRow);
    } else if (values.widthBytes === 2) {
      into.set(new Uint16Array(buffer, at, count), firstRow);
    } else if (values.widthBytes === 1) {
      into.set(new Uint8Array(buffer, at, count), firstRow);
    } else {
      throw new Error(`field ${fieldId} is not a number`);
    }
    return into;
  }

  /** Fills in each row's start, less `origin`, and its length. */
  readSpans({ START, END }: SpanFields, into: SpanColumns, origin: bigint, firstRow = 0): void {
    subtractSpans(this.instants(START), this.instants(END), origin, into, firstRow);
  }

  numbers(fieldId: number): Uint32Array {
    return this.read(fieldId, new Uint32Array(this.count));
  }

  /** A view of a field in `rowCount` rows. */
  bytes(fieldId: number, row: number, rowCount = 1): Buffer | null {
    const values = this.columns.get(fieldId);
    if (!values) return null;
    const at = values.offsetBytes + row * values.widthBytes;
    return this.body.subarray(at, at + rowCount * values.widthBytes);
  }

  /** The low and high half of each. */
  private instants(fieldId: number): Uint32Array {
    const values = this.columns.get(fieldId);
    if (!values) return new Uint32Array(this.count * 2);
    if (values.widthBytes !== 8) throw new Error(`field ${fieldId} is not an instant`);
    const { buffer, byteOffset } = this.body;
    return new Uint32Array(buffer, byteOffset + values.offsetBytes, this.count * 2);
  }
}
