import type { Attributes } from './declare';
import {
  attributeField,
  attributeFields,
  DELIMITED,
  FIXED64,
  messageField,
  tag,
  textField,
  varint,
  varintField,
} from './protobuf';
import { HEADER, type IntegerColumn, type SpanBatch, type SpanTemplate } from './spans';

// Hand-written, because the SDK's serializer needs objects for each span: see docs/performance.md.

export const MAX_REQUEST_BYTES = 1_000_000;

const SPAN = {
  traceId: 1,
  spanId: 2,
  parentId: 4,
  name: 5,
  kind: 6,
  start: 7,
  end: 8,
  attribute: 9,
  status: 15,
};
const STATUS = { message: 2, code: 3 };
const STATUS_ERROR = 2;
const KIND_INTERNAL = 1;
const RESOURCE_SPANS_TAG = tag(1, DELIMITED);
const SCOPE_SPANS_TAG = tag(2, DELIMITED);
const SPAN_TAG = tag(2, DELIMITED);
const TRACE_ID_TAG = tag(SPAN.traceId, DELIMITED);
const SPAN_ID_TAG = tag(SPAN.spanId, DELIMITED);
const PARENT_ID_TAG = tag(SPAN.parentId, DELIMITED);
const START_TAG = tag(SPAN.start, FIXED64);
const END_TAG = tag(SPAN.end, FIXED64);

/** A tag, and a length that is padded to three bytes so that it can be filled in afterwards. */
const OPENING_BYTES = 4;
const MAX_HEADER_BYTES = OPENING_BYTES + 18 + 10 + 10 + 9 + 9;
const MAX_VARINT_BYTES = 10;

/**
 * An integer attribute up to its value, as 8-byte words, which copy faster than a short `set`.
 * Every byte is below 0x80, so no word is a NaN, whose bits a copy could change.
 */
interface IntegerPrefix {
  readonly words: Float64Array;
  readonly sizeBytes: number;
}

interface IntegerField extends IntegerPrefix, Omit<IntegerColumn, 'key'> {}

/** The latest span of a template, which the next one copies as far as their integers agree. */
interface Model {
  readonly shared: Buffer;
  /** -1 before the first. */
  row: number;
  /** Where its template starts in the request. */
  at: number;
  /** From there, where each integer field starts, and then where the last one ends. */
  readonly offsets: number[];
}

const encodedTemplates = new WeakMap<SpanTemplate, Buffer>();
/** By key. Keys are declared, so there are few, and each is short enough for one-byte lengths. */
const integerPrefixes = new Map<string, IntegerPrefix>();

function errorStatus(message: string): Buffer {
  const code = varintField(STATUS.code, STATUS_ERROR);
  return messageField(SPAN.status, textField(STATUS.message, message), code);
}

function encodeTemplate(template: SpanTemplate): Buffer {
  const encoded = Buffer.concat([
    textField(SPAN.name, template.name),
    varintField(SPAN.kind, KIND_INTERNAL),
    ...attributeFields(SPAN.attribute, template.attributes),
    ...(template.error === undefined ? [] : [errorStatus(template.error)]),
  ]);
  encodedTemplates.set(template, encoded);
  return encoded;
}

function integerField({ key, values, zeroIsKnown }: IntegerColumn): IntegerField {
  let prefix = integerPrefixes.get(key);
  if (!prefix) {
    const bytes = attributeField(SPAN.attribute, key, 0).subarray(0, -1);
    const padded = Buffer.concat([bytes, Buffer.alloc(7)]);
    const words = Float64Array.from({ length: padded.length >> 3 }, (_, i) =>
      padded.readDoubleLE(i * 8),
    );
    integerPrefixes.set(key, (prefix = { words, sizeBytes: bytes.length }));
  }
  return { words: prefix.words, sizeBytes: prefix.sizeBytes, values, zeroIsKnown };
}

/** The first field that the two rows would encode differently. */
function firstDifference(fields: readonly IntegerField[], row: number, other: number): number {
  let index = 0;
  for (; index < fields.length; index++) {
    const { values, zeroIsKnown: known } = fields[index]!;
    const value = values[row]!;
    if (value !== values[other]) break;
    if (value === 0 && typeof known !== 'boolean' && known[row] !== known[other]) break;
  }
  return index;
}

/** Builds one ExportTraceServiceRequest after another, in one buffer. */
export class SpanEncoder {
  /** How many spans the current request holds. */
  count = 0;
  private readonly bytes = new Uint8Array(MAX_REQUEST_BYTES);
  private readonly view = new DataView(this.bytes.buffer);
  private readonly scopeSpansAt: number;
  private readonly firstSpanAt: number;
  private position: number;

  constructor(resource: Attributes, scope: { name: string; version: string }) {
    const resourceField = messageField(1, ...attributeFields(1, resource));
    const scopeField = messageField(1, textField(1, scope.name), textField(2, scope.version));
    this.bytes.set(resourceField, OPENING_BYTES);
    this.scopeSpansAt = OPENING_BYTES + resourceField.length;
    this.bytes.set(scopeField, this.scopeSpansAt + OPENING_BYTES);
    this.position = this.firstSpanAt = this.scopeSpansAt + OPENING_BYTES + scopeField.length;
  }

  /** Adds rows from `firstRow` on while they fit, and returns the first that it did not add. */
  append(batch: SpanBatch, firstRow: number): number {
    const fields = batch.integers.map(integerField);
    const maxOwnBytes = fields.reduce(
      (sum, field) => sum + field.sizeBytes + MAX_VARINT_BYTES,
      MAX_HEADER_BYTES,
    );
    const models = new Map<SpanTemplate, Model>();
    let at = this.position;
    let row = firstRow;
    for (; row < batch.count; row++) {
      const template = batch.templates[row]!;
      let model = models.get(template);
      if (!model) {
        const shared = encodedTemplates.get(template) ?? encodeTemplate(template);
        models.set(template, (model = { shared, row: -1, at: 0, offsets: [shared.length] }));
      }
      if (at + model.shared.length + maxOwnBytes > MAX_REQUEST_BYTES) break;
      const spanAt = at;
      at = this.writeHeader(at + OPENING_BYTES, batch.headers, row * HEADER.words);
      at = this.writeBody(at, model, fields, row);
      this.writeOpening(spanAt, SPAN_TAG, at);
    }
    this.position = at;
    this.count += row - firstRow;
    return row;
  }

  /** The request, which is valid until the next `append`. */
  finish(): Uint8Array {
    const end = this.position;
    this.writeOpening(0, RESOURCE_SPANS_TAG, end);
    this.writeOpening(this.scopeSpansAt, SCOPE_SPANS_TAG, end);
    this.position = this.firstSpanAt;
    this.count = 0;
    return this.bytes.subarray(0, end);
  }

  private writeBody(
    start: number,
    model: Model,
    fields: readonly IntegerField[],
    row: number,
  ): number {
    const { offsets } = model;
    let index = model.row < 0 ? 0 : firstDifference(fields, row, model.row);
    if (model.row < 0) this.bytes.set(model.shared, start);
    else this.bytes.copyWithin(start, model.at, model.at + offsets[index]!);
    let at = start + offsets[index]!;
    while (index < fields.length) {
      at = this.writeInteger(at, fields[index]!, row);
      offsets[++index] = at - start;
    }
    model.row = row;
    model.at = start;
    return at;
  }

  private writeOpening(at: number, fieldTag: number, end: number): void {
    const length = end - at - OPENING_BYTES;
    this.bytes[at] = fieldTag;
    this.bytes[at + 1] = length | 0x80;
    this.bytes[at + 2] = (length >> 7) | 0x80;
    this.bytes[at + 3] = length >> 14;
  }

  private writeHeader(at: number, headers: Int32Array, first: number): number {
    at = this.writeId(at, TRACE_ID_TAG, headers, first + HEADER.traceId, 4);
    at = this.writeId(at, SPAN_ID_TAG, headers, first + HEADER.spanId, 2);
    const parent = first + HEADER.parentId;
    if (headers[parent] !== 0 || headers[parent + 1] !== 0) {
      at = this.writeId(at, PARENT_ID_TAG, headers, parent, 2);
    }
    at = this.writeTime(at, START_TAG, headers, first + HEADER.start);
    return this.writeTime(at, END_TAG, headers, first + HEADER.end);
  }

  private writeId(
    at: number,
    idTag: number,
    words: Int32Array,
    first: number,
    count: number,
  ): number {
    this.bytes[at++] = idTag;
    this.bytes[at++] = count * 4;
    for (let i = 0; i < count; i++, at += 4) this.view.setInt32(at, words[first + i]!);
    return at;
  }

  private writeTime(at: number, timeTag: number, words: Int32Array, first: number): number {
    this.bytes[at] = timeTag;
    this.view.setInt32(at + 1, words[first + 1]!, true);
    this.view.setInt32(at + 5, words[first]!, true);
    return at + 9;
  }

  private writeInteger(start: number, field: IntegerField, row: number): number {
    const { bytes, view } = this;
    const { words, zeroIsKnown } = field;
    const value = field.values[row]!;
    if (value === 0) {
      if (typeof zeroIsKnown === 'boolean' ? !zeroIsKnown : zeroIsKnown[row] === 0) return start;
    } else if (!Number.isSafeInteger(value)) return start;

    for (let i = 0; i < words.length; i++) view.setFloat64(start + i * 8, words[i]!, true);
    const valueAt = start + field.sizeBytes;
    let at = valueAt;
    if (value >>> 0 === value) {
      let rest = value >>> 0;
      for (; rest > 0x7f; rest >>>= 7) bytes[at++] = rest | 0x80;
      bytes[at++] = rest;
    } else {
      for (const byte of varint(value)) bytes[at++] = byte;
    }
    // The lengths of the KeyValue and of its AnyValue.
    bytes[start + 1] = at - start - 2;
    bytes[valueAt - 2] = at - valueAt + 1;
    return at;
  }
}
