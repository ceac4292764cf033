export {
  allocateColumns,
  batchEndNs,
  DIRECTIONS,
  filterRows,
  KERNEL_SCHEMA,
  TRANSFER_SCHEMA,
} from './batch';
export type { Batch, Column, Direction, Extent, KernelBatch, TransferBatch } from './batch';
export { detailValue, filterDetail, NO_INSTANT, TRACEPARENT_BYTES } from './detail';
export type { DetailBatch, DetailField, DetailValue } from './detail';
export { isBatch, shiftEvent } from './events';
export type { Anchor, Attach, Exit, Gap, Hold, Progress, RecordEvent, RecordSink } from './events';
export type { Gpu, TracedProcess } from './identity';
export { borrowColumns, holdBatch, releaseBatch } from './lending';
export { readRecording } from './recording/reader';
export { RecordingWriter } from './recording/writer';
export { PAUSES, UNKNOWN_STREAM } from './events';
export type { Resume, Sample, Stall } from './events';
export { earlier, later } from './instants';
export { THROTTLE_REASONS } from './device';
export type { DeviceProcess, DeviceReading, Identities, Slice, ThrottleReason } from './device';
export { UNNAMED_JOB } from './identity';
export type { Holder, Owner, Part } from './identity';
export type { KernelNote, KernelTime } from './batch';
export { HOST_CATEGORIES, HOST_KIND, HOST_SCHEMA, hostDetail, hostRowsOf } from './host';
export type { HostCategory, HostRows } from './host';
export { HostReader, markerNameAt } from './host-reader';
export { HEADERS } from './recording/headers';
export { DROPPED, PC_SAMPLE_FIELDS, PC_SAMPLES_KIND, pcSamplesOf } from './pc-samples';
export type { PcSample } from './pc-samples';
export { encodeSegment } from './recording/encoder';
