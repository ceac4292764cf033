import type { Column } from '@warpwatch/records';
import { isOperationKind } from './operations';
import type { Message } from './protocol';
import type { RingTable, SpanColumns, SpanFields } from './ring-table';

/** Larger batches fall out of the processor's cache between the stages. */
const MAX_JOINED_ROWS = 4096;
/** Bounds the work between two looks at the clock. */
const MAX_PARTS = 64;

/** Tables of one kind of operation, read as one. */
export class JoinedTables {
  count = 0;
  readonly parts: RingTable[] = [];

  constructor(readonly kind: number) {}

  hasRoomFor({ count }: RingTable): boolean {
    return this.count + count <= MAX_JOINED_ROWS && this.parts.length < MAX_PARTS;
  }

  add(table: RingTable): void {
    this.parts.push(table);
    this.count += table.count;
  }

  read<C extends Column>(fieldId: number, into: C, origin?: bigint): C {
    let firstRow = 0;
    for (const part of this.parts) {
      part.read(fieldId, into, origin, firstRow);
      firstRow += part.count;
    }
    return into;
  }

  readSpans(fields: SpanFields, into: SpanColumns, origin: bigint): void {
    let firstRow = 0;
    for (const part of this.parts) {
      part.readSpans(fields, into, origin, firstRow);
      firstRow += part.count;
    }
  }
}

export interface JoinedMessage {
  readonly type: 'joined';
  readonly tables: JoinedTables;
}

/**
 * Joins each unbroken series of plain operation tables by kind. A batch costs the later stages as
 * much as some hundred rows do, and CUPTI's buffers hold several kinds, often a few of each.
 */
export function* joinTables(messages: Iterable<Message>): Generator<Message | JoinedMessage> {
  const open = new Map<number, JoinedTables>();
  function* flush(): Generator<JoinedMessage> {
    for (const tables of open.values()) yield { type: 'joined', tables };
    open.clear();
  }
  try {
    for (const message of messages) {
      const table = message.type === 'table' ? message.table : null;
      if (!table || !isOperationKind(table.kind) || table.hasAllFields || table.isForcedOut) {
        yield* flush();
        yield message;
        continue;
      }
      const tables = open.get(table.kind);
      if (tables?.hasRoomFor(table) === false) {
        open.delete(table.kind);
        yield { type: 'joined', tables };
      }
      if (!open.has(table.kind)) open.set(table.kind, new JoinedTables(table.kind));
      open.get(table.kind)!.add(table);
    }
  } catch (error) {
    // What came before a bad message is still good.
    yield* flush();
    throw error;
  }
  yield* flush();
}
