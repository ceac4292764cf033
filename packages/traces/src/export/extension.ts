// The top-level key `warpwatch` of an export, which holds what Kineto's keys cannot. Its events are
// a recording's frame headers, with the trace's own pids as their `process` and `gpu` numbers.
import {
  HEADERS,
  type KernelNote,
  type Part,
  type RecordEvent,
  shiftEvent,
} from '@warpwatch/records';
import * as z from 'zod';
import type { Lane } from '../importer';

export const EXTENSION_VERSION = 1;

export const MAX_EXTENSION_BYTES = 60 << 20;

/** The keys that an export adds to Kineto's in an event's `args`. */
export const OCCUPANCY_KEY = 'theoretical occupancy';
export const THREAD_KEY = 'thread id';
export const GRAPH_KEY = 'whole graph';

export interface Extension {
  readonly hasEpoch: boolean;
  /** By the `pid` of the trace's events. */
  readonly lanes: ReadonlyMap<number, Lane>;
  readonly events: readonly RecordEvent[];
}

const versioned = z.object({ version: z.int().positive() });
const outline = z.object({
  hasEpoch: z.boolean(),
  warnings: z.array(z.string()),
  parts: z.array(
    z.object({
      name: z.string(),
      shiftNs: z
        .string()
        .regex(/^-?\d{1,20}$/)
        .transform(BigInt),
      hasEpoch: z.boolean().optional(),
    }),
  ),
  events: z.array(z.unknown()),
});

const header = z.discriminatedUnion('type', [
  HEADERS.attach.extend({ type: z.literal('attach'), part: z.int() }),
  HEADERS.hold.extend({ type: z.literal('hold') }),
  HEADERS.sample.extend({ type: z.literal('sample') }),
  HEADERS.stall.extend({ type: z.literal('stall') }),
  HEADERS.resume.extend({ type: z.literal('resume') }),
  HEADERS.gap.extend({ type: z.literal('gap') }),
  HEADERS.notice.extend({ type: z.literal('notice') }),
  HEADERS.progress.extend({ type: z.literal('progress') }),
  HEADERS.exit.extend({ type: z.literal('exit') }),
]);

function damaged(place: string, cause: string): Error {
  return new Error(`its key ${place} is damaged (${cause}); export the original again`);
}

function parse<Output>(schema: z.ZodType<Output>, value: unknown, place: string): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw damaged([place, ...path].join('.'), message);
}

function eventOf(
  value: unknown,
  lanes: Map<number, Lane>,
  parts: Part[],
  place: string,
): RecordEvent {
  const found = parse(header, value, place);
  if (found.type === 'attach') {
    const part = parts[found.part];
    if (!part) throw damaged(place, `there is no part ${found.part}`);
    const isWhole = parts.length === 1 && part.shiftNs === 0n;
    const process = isWhole ? found.identity : { ...found.identity, part };
    lanes.set(found.process, { process, gpu: null });
    return { type: 'attach', process, atNs: found.atNs };
  }
  const process = lanes.get(found.process)?.process;
  if (!process) throw damaged(place, `process ${found.process} is not attached`);
  if (found.type === 'hold') {
    lanes.set(found.gpu, { process, gpu: found.identity });
    return { type: 'hold', process, gpu: found.identity, atNs: found.atNs };
  }
  if (!('gpu' in found)) return { ...found, process };
  const lane = lanes.get(found.gpu);
  if (!lane?.gpu || lane.process !== process) throw damaged(place, `GPU ${found.gpu} is not held`);
  return { ...found, process, gpu: lane.gpu };
}

/** Null for a newer version. It repeats the warnings that the exported input gave. */
export function readExtension(value: unknown, warn: (message: string) => void): Extension | null {
  const { version } = parse(versioned, value, 'warpwatch');
  if (version > EXTENSION_VERSION) {
    warn(
      `a newer warpwatch exported it (version ${version}), so it is read as a plain Kineto trace, ` +
        'in which gaps look idle; upgrade warpwatch to read all of it',
    );
    return null;
  }
  const { hasEpoch, warnings, events, ...rest } = parse(outline, value, 'warpwatch');
  const parts = rest.parts.map((part, index) => ({
    ...part,
    index,
    hasEpoch: part.hasEpoch ?? hasEpoch,
  }));
  const lanes = new Map<number, Lane>();
  const read = events.map((event, index) =>
    eventOf(event, lanes, parts, `warpwatch.events.${index}`),
  );
  for (const warning of warnings) warn(warning);
  return { hasEpoch, lanes, events: read };
}

/** Moves an imported event back to its real time, if the export had to move its input. */
export function restoreTimes(event: RecordEvent): RecordEvent {
  const shiftNs = event.process.part?.shiftNs;
  return shiftNs ? shiftEvent(event, shiftNs) : event;
}

/** As in `0.5 vgprs,lds`. */
export function formatOccupancy({
  fraction,
  limiters,
}: NonNullable<KernelNote['occupancy']>): string {
  return `${fraction} ${limiters.join(',')}`.trimEnd();
}

export function parseOccupancy(text: string): KernelNote['occupancy'] {
  const [, number, limiters] = /^([\d.]+)(?: (.+))?$/.exec(text) ?? [];
  const fraction = Number(number);
  return fraction <= 1 ? { fraction, limiters: limiters?.split(',') ?? [] } : undefined;
}
