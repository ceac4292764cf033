// A tap lets `warpwatch run` see its own processes through the node's agent. It sends a secret that
// those processes carry as WARPWATCH_RUN, and the agent streams their events back as a recording.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, Socket } from 'node:net';
import { readRecording, RecordingWriter, type RecordSink } from '@warpwatch/records';
import { Rejection } from './incidents';
import { HELLO_BYTES } from './protocol';
import { Allowance } from './quota';
import type { Client } from './ring-session';
import type { Tenancy } from './tenancy';

export const TAP_MAGIC = 'WWTP';
export const TAP_VERSION = 1;
const TAP_VARIABLE = 'WARPWATCH_RUN';

const ANSWER_TIMEOUT_MS = 2000;
const CLOSE_TIMEOUT_MS = 10_000;

interface OpenTap extends RecordSink {
  readonly socket: Socket;
  readonly uid: number;
  /** The `performance.now()` at which its reader asked it to end. */
  endedMs: number;
}

/** The agent's side. */
export class TapRegistry {
  private readonly taps = new Map<string, OpenTap>();

  constructor(private readonly tenancy: Tenancy) {}

  /** Owns the peer's descriptor and its place among the connections, unless it throws. */
  add(peer: Client, hello: Buffer): void {
    const { fd, uid, tenant } = peer;
    const { tenancy } = this;
    const secret = hello.toString('latin1', HELLO_BYTES);
    if (secret === '' || this.taps.has(secret)) {
      throw new Rejection('bad_hello', 'a tap needs a secret of its own');
    }
    const socket = new Socket({ fd, allowHalfOpen: true });
    const writer = new RecordingWriter(socket);
    const queuedBytes = new Allowance(tenancy.quotas.tapBytes, tenant);
    const tap: OpenTap = {
      socket,
      uid,
      endedMs: Infinity,
      push(event) {
        if (!socket.writable) return;
        writer.push(event);
        if (queuedBytes.resize(socket.writableLength)) return;
        tenancy.count('slow_tap');
        socket.destroy();
      },
    };
    this.taps.set(secret, tap);
    socket.on('close', () => {
      this.taps.delete(secret);
      queuedBytes.resize(0);
      tenancy.connections.give(peer);
    });
    socket.on('drain', () => queuedBytes.resize(0));
    socket.on('end', () => (tap.endedMs = performance.now()));
    // A reader has nothing more to say.
    socket.on('data', () => {
      tenancy.count('bad_hello');
      socket.destroy();
    });
  }

  find(claims: ReadonlyMap<string, string>): RecordSink | undefined {
    return this.taps.get(claims.get(TAP_VARIABLE) ?? '');
  }

  /** Ends each tap that asked to, once what its uid's rings held by then has been delivered. */
  endFinished(caughtUpMs: (uid: number) => number, flush: (tap: RecordSink) => void): void {
    for (const tap of this.taps.values()) {
      if (!tap.socket.writable || tap.endedMs >= caughtUpMs(tap.uid)) continue;
      flush(tap);
      tap.socket.end();
    }
  }

  close(): void {
    for (const { socket } of this.taps.values()) socket.end().unref();
  }
}

export interface Tap {
  /** What the processes to be seen must have in their environment. */
  readonly environment: Record<string, string>;
  /** Delivers what is left. */
  close(): Promise<void>;
}

/** Null if no agent answers at `path`. */
export async function openTap(
  path: string,
  sink: RecordSink,
  warn: (message: string) => void,
): Promise<Tap | null> {
  const secret = randomBytes(16).toString('hex');
  const hello = Buffer.from(`${TAP_MAGIC}\0\0\0\0${secret}`, 'latin1');
  hello.writeUInt32LE(TAP_VERSION, TAP_MAGIC.length);
  const socket = connect({ path, allowHalfOpen: true });
  socket.write(hello);
  try {
    await once(socket, 'readable', { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
    if (socket.readableLength === 0) throw new Error('it hung up');
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    if (!['ENOENT', 'ECONNREFUSED'].includes(code)) {
      warn(`not using the agent at ${path}: ${code === 'ABORT_ERR' ? 'no answer' : message}`);
    }
    socket.destroy();
    return null;
  }

  let isClosing = false;
  const delivered = (async () => {
    for await (const event of readRecording(socket, warn)) sink.push(event);
    if (!(isClosing as boolean)) throw new Error('it stopped');
  })().catch((error: unknown) => {
    warn(`lost the agent at ${path} (${(error as Error).message}); later work is not reported`);
  });
  return {
    environment: { [TAP_VARIABLE]: secret },
    async close() {
      isClosing = true;
      socket.setTimeout(CLOSE_TIMEOUT_MS, () => socket.destroy(new Error('no answer')));
      socket.end();
      await delivered;
    },
  };
}
