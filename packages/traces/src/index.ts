import type * as Export from './export';

export type { ImportContext, TraceLayout } from './importer';
export { cannotRead, cannotWrite, plainCause } from './errors';
export { TempFile } from './store/temp-file';
export { findInputs } from './input/inputs';
export type { Input, InputOptions, Opened, ReadProgress } from './input/inputs';
export type { ExportSource } from './export/encoder';
export type { TraceWriter } from './export/writer';
/** Only the commands that write traces load their code. */
export const loadExport = (): Promise<typeof Export> => import('./export');
