import { describeKernel } from '@warpwatch/kernels';
import { UNKNOWN_STREAM, type Stall } from '@warpwatch/records';
import { SECOND_NS } from './instants';

const MAX_KERNEL_LENGTH = 200;

/** How many stuck streams a window names. */
export const MAX_STUCK_STREAMS = 32;

/** A stream whose operation does not end. */
export interface StuckStream {
  readonly job: string;
  readonly rank: number | null;
  /** -1 if the kernel has no record, which `kernel` then says in place of a name. */
  readonly streamId: number;
  /** The kernel's readable name, or `memcpy` or `memset`. */
  readonly kernel: string;
  /** When it last moved, in epoch seconds. */
  readonly sinceSeconds: number;
}

export function stuckStream({ process: { job, rank }, streamId, name, atNs }: Stall): StuckStream {
  const kernel = describeKernel(name).name.slice(0, MAX_KERNEL_LENGTH);
  const sinceSeconds = Number(atNs / SECOND_NS);
  const isKnown = streamId !== UNKNOWN_STREAM.streamId;
  return { job, rank, streamId: isKnown ? streamId : -1, kernel, sinceSeconds };
}
