import {
  allocateColumns,
  DIRECTIONS,
  KERNEL_SCHEMA,
  TRANSFER_SCHEMA,
  type Batch,
  type Columns,
  type Schema,
} from '../batch';
import type { RecordEvent } from '../events';
import type { Gpu, TracedProcess } from '../identity';
import { decodeColumn, isWithin } from './column-codec';
import { decodeFields } from './detail-codec';
import { inflateBody, type Frame } from './frames';
import { anyHeader, HEADERS, namesBody, type BatchHeader } from './headers';

interface Known {
  readonly process: TracedProcess;
  readonly gpus: Map<number, Gpu>;
  readonly names: string[];
}

/** Columns that the schema lacks are a newer writer's; those that the frame lacks, an older one's. */
function decodeColumns<S extends Schema>(schema: S, header: BatchHeader, body: Buffer): Columns<S> {
  const columns = allocateColumns(schema, header.count);
  let at = 0;
  for (const [name, type, encoding, sizeBytes] of header.columns) {
    const bytes = body.subarray(at, (at += sizeBytes));
    if (!Object.hasOwn(schema, name)) continue;
    const expected = schema[name]!;
    if (type !== expected) throw new Error(`column ${name} is not of type ${expected}`);
    const column = decodeColumn(bytes, encoding, columns[name]!);
    if (expected === 'f64' && !isWithin(column, 0)) {
      throw new Error(`column ${name} holds a negative, fractional or huge value`);
    }
  }
  const has = (wanted: string): boolean => header.columns.some(([name]) => name === wanted);
  if (!has('startNs') || !has('durationNs')) throw new Error('a batch has no times');
  return columns;
}

/** Turns the frames of one segment into events. */
export class SegmentDecoder {
  /** Frames of a type that this version doesn't know. */
  skippedFrames = 0;
  private readonly processes = new Map<number, Known>();

  decode(frame: Frame): RecordEvent | null {
    const json = anyHeader.parse(JSON.parse(frame.header.toString()));
    const { type } = json;
    switch (type) {
      case 'attach': {
        const { process, identity, atNs } = HEADERS.attach.parse(json);
        this.processes.set(process, { process: identity, gpus: new Map(), names: [] });
        return { type, process: identity, atNs };
      }
      case 'hold': {
        const header = HEADERS.hold.parse(json);
        const { process, gpus } = this.known(header);
        if (!gpus.has(header.gpu)) gpus.set(header.gpu, header.identity);
        return { type, process, gpu: gpus.get(header.gpu)!, atNs: header.atNs };
      }
      case 'gpu': {
        const header = HEADERS.gpu.parse(json);
        this.known(header).gpus.set(header.gpu, header.identity);
        return null;
      }
      case 'detail': {
        const header = HEADERS.detail.parse(json);
        const { process, gpus, names } = this.known(header);
        const gpu = header.gpu === null ? null : (gpus.get(header.gpu) ?? null);
        const { kind, baseNs, count } = header;
        const fields = decodeFields(header, inflateBody(frame), names.length);
        return { type, process, gpu, kind, baseNs, count, names, fields };
      }
      case 'sample':
        return { type, ...this.resolveOnGpu(HEADERS.sample.parse(json)) };
      case 'stall':
        return { type, ...this.resolveOnGpu(HEADERS.stall.parse(json)) };
      case 'resume':
        return { type, ...this.resolveOnGpu(HEADERS.resume.parse(json)) };
      case 'notice':
        return { type, ...this.resolve(HEADERS.notice.parse(json)) };
      case 'names': {
        const { names } = this.known(HEADERS.names.parse(json));
        const added = namesBody.parse(JSON.parse(inflateBody(frame).toString()));
        for (const name of added) names.push(name);
        return null;
      }
      case 'kernel':
      case 'memcpy':
      case 'memset':
        return this.decodeBatch(type, HEADERS[type].parse(json), inflateBody(frame));
      case 'progress':
        return { type, ...this.resolve(HEADERS.progress.parse(json)) };
      case 'gap':
        return { type, ...this.resolve(HEADERS.gap.parse(json)) };
      case 'anchor':
        return { type, ...this.resolve(HEADERS.anchor.parse(json)) };
      case 'exit': {
        const header = HEADERS.exit.parse(json);
        const event = { type, ...this.resolve(header) };
        this.processes.delete(header.process);
        return event;
      }
      default:
        this.skippedFrames++;
        return null;
    }
  }

  private known(header: { process: number }): Known {
    const known = this.processes.get(header.process);
    if (!known) throw new Error(`process ${header.process} is not attached`);
    return known;
  }

  private resolve<H extends { process: number }>(
    header: H,
  ): Omit<H, 'process'> & { process: TracedProcess } {
    return { ...header, process: this.known(header).process };
  }

  private resolveOnGpu<H extends { process: number; gpu: number }>(
    header: H,
  ): Omit<H, 'process' | 'gpu'> & { process: TracedProcess; gpu: Gpu } {
    const { process, gpus } = this.known(header);
    const gpu = gpus.get(header.gpu);
    if (!gpu) throw new Error(`GPU ${header.gpu} is not held`);
    return { ...header, process, gpu };
  }

  private decodeBatch(type: Batch['type'], header: BatchHeader, body: Buffer): Batch {
    const { names } = this.known(header);
    const { process, gpu } = this.resolveOnGpu(header);
    const common = { process, gpu, baseNs: header.baseNs, count: header.count };
    if (type === 'kernel') {
      const columns = decodeColumns(KERNEL_SCHEMA, header, body);
      if (!isWithin(columns.nameId, 0, names.length - 1)) throw new Error('a kernel has no name');
      return { type, ...common, names, columns };
    }
    const columns = decodeColumns(TRANSFER_SCHEMA, header, body);
    columns.direction.forEach((direction, row) => {
      if (direction >= DIRECTIONS.length) columns.direction[row] = 0;
    });
    return { type, ...common, columns };
  }
}
