import { type GpuWindow, type JobShare, WINDOW_NS, WINDOW_SECONDS } from '@warpwatch/ledger';
import { z } from 'zod';
import { clipWindow } from './message-clip';
import { MAX_NAME_LENGTH, WINDOW } from './message-schema';
import { readPlainWindow } from './plain-window';

/** Adding a field needs no new version, since readers ignore fields that they don't know. */
const MESSAGE_VERSION = 1;

/** Half of what a broker takes by default. */
export const MAX_MESSAGE_BYTES = 512 * 1024;

/** A crowded GPU's names are cut to the first of these lengths with which its message fits. */
const TEXT_LENGTHS = [MAX_NAME_LENGTH, 256, 64, 16];

export type Rejection = 'corrupt' | 'newer_version' | 'unbalanced';

export type Decoded =
  { readonly window: GpuWindow } | { readonly rejection: Rejection; readonly detail: string };

/** Over `MAX_MESSAGE_BYTES` only if the window's shares are too many even with short names. */
export function encodeWindow(window: GpuWindow): Buffer {
  let json = '';
  for (const textLength of TEXT_LENGTHS) {
    json = JSON.stringify({ version: MESSAGE_VERSION, ...clipWindow(window, textLength) });
    if (Buffer.byteLength(json) <= MAX_MESSAGE_BYTES) break;
  }
  return Buffer.from(json);
}

/** An agent that only encodes never pays to compile. */
let compiled: typeof WINDOW | undefined;

export function decodeWindow(message: Buffer | null): Decoded {
  const corrupt = (detail: string): Decoded => ({ rejection: 'corrupt', detail });
  if (message === null) return corrupt('it is empty');
  if (message.length > MAX_MESSAGE_BYTES) return corrupt(`it is over ${MAX_MESSAGE_BYTES} bytes`);

  const plain = readPlainWindow(message, MESSAGE_VERSION);
  if (plain) return ifBalanced(plain);

  let json: { version?: unknown } | null;
  try {
    json = JSON.parse(message.toString()) as typeof json;
  } catch {
    return corrupt('it is not JSON');
  }
  const version = json?.version;
  if (typeof version === 'number' && version > MESSAGE_VERSION) {
    const detail = `it has version ${version}, and this program reads ${MESSAGE_VERSION}: upgrade it`;
    return { rejection: 'newer_version', detail };
  }
  if (version !== MESSAGE_VERSION) return corrupt('it has no known version');

  const { data: window, error } = (compiled ??= z.compile(WINDOW)).safeParse(json);
  if (error) return corrupt(`${error.issues[0]!.path.join('.')}: ${error.issues[0]!.message}`);
  return ifBalanced(window);
}

function ifBalanced(window: GpuWindow): Decoded {
  const detail = findImbalance(window);
  return detail === null ? { window } : { rejection: 'unbalanced', detail };
}

// States are spelled out below: looking them up by name cost a twentieth of an aggregator's CPU.
function heldNsOf(ns: JobShare['stateNs']): number {
  return ns.compute + ns.communication + ns.transfer + ns.untraced + ns.idle;
}

function findImbalance({
  stateNs,
  smWeightedNs,
  shares,
  coverage,
  device,
}: GpuWindow): string | null {
  if (heldNsOf(stateNs) + stateNs.free + stateNs.unknown !== WINDOW_NS) {
    return `its states don't sum to ${WINDOW_SECONDS} s`;
  }
  if ((smWeightedNs ?? 0) > WINDOW_NS - stateNs.unknown)
    return 'its SM time exceeds its known time';
  if (coverage && coverage.tracedNs + coverage.pausedNs > WINDOW_NS) {
    return `its coverage is of more than ${WINDOW_SECONDS} s`;
  }
  if (device?.gpm && Math.max(device.gpm.smNs, device.gpm.tensorNs) > device.gpm.coveredNs) {
    return 'its counters were active for longer than they were read';
  }
  let { compute, communication, transfer, untraced, idle } = stateNs;
  for (const { stateNs: ns } of shares) {
    compute -= ns.compute;
    communication -= ns.communication;
    transfer -= ns.transfer;
    untraced -= ns.untraced;
    idle -= ns.idle;
  }
  if (Math.min(compute, communication, transfer, untraced, idle) < 0) {
    const rests = Object.entries({ compute, communication, transfer, untraced, idle });
    return `its jobs' shares of ${rests.find(([, ns]) => ns < 0)![0]} exceed the GPU's`;
  }
  for (const share of shares) {
    if (Math.max(heldNsOf(share.stateNs), share.smWeightedNs ?? 0) > share.heldNs) {
      return 'a job used the GPU for longer than it held it';
    }
  }
  return null;
}
