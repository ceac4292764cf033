import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { batchEndNs, earlier, isBatch } from '@warpwatch/records';
import { batchStartNs, rowsIn, type Tile } from './records';
import { instant, opening, operations, sample } from './ring-messages';

// The collector's own.
const TICK_MS = 100;
const SAMPLE_NS = 200_000_000n;
const PROGRESS_MARGIN_NS = 50_000_000n;

const MAX_QUEUED_BYTES = 2 << 20;
const MAX_TICK_NS = 300_000_000n;

interface Table {
  readonly rows: number;
  readonly endNs: bigint;
  /** The first start in this table or a later one. */
  readonly pendingNs: bigint;
  readonly encode: (originNs: bigint) => Buffer;
}

/** A tile's batches, with time squeezed to give a rate. Times count from the tile's start. */
export class Tape {
  readonly tables: Table[] = [];
  readonly lengthNs: bigint;

  constructor(
    readonly tile: Tile,
    recordsPerSecond: number,
  ) {
    const lengthNs = BigInt(Math.round((rowsIn(tile.body) / recordsPerSecond) * 1e9));
    const squeeze = (atNs: bigint): bigint => ((atNs - tile.startNs) * lengthNs) / tile.lengthNs;
    let pendingNs = (this.lengthNs = lengthNs);
    for (const batch of tile.body.filter(isBatch).reverse()) {
      const { startNs, durationNs } = batch.columns;
      const timeOf = (offsetNs: number): bigint => squeeze(batch.baseNs + BigInt(offsetNs));
      const startsNs = BigUint64Array.from(startNs, timeOf);
      const endsNs = BigUint64Array.from(startNs, (ns, row) => timeOf(ns + durationNs[row]!));
      pendingNs = earlier(pendingNs, squeeze(batchStartNs(batch)));
      const encode = operations(batch, startsNs, endsNs);
      this.tables.unshift({
        rows: batch.count,
        endNs: squeeze(batchEndNs(batch)),
        pendingNs,
        encode,
      });
    }
  }
}

/** Stands in for the collector of a process with one GPU, through a real ring. It starts idle. */
export class RingWriter {
  rows = 0;
  /** The `performance.now()` at which a collector would last have dropped records. */
  fullMs = -Infinity;
  private readonly uuid: Buffer;
  private readonly relay: ChildProcessByStdio<Writable, Readable, null>;
  private readonly ended: Promise<unknown[]>;
  private timer: NodeJS.Timeout | undefined;
  private sampledNs = process.hrtime.bigint();
  private tickedNs = this.sampledNs;
  /** When this turn of the tape began, or null while idle. */
  private originNs: bigint | null = null;
  private next = 0;

  constructor(
    socketPath: string,
    private readonly rank: number,
    private readonly tape: Tape,
  ) {
    this.uuid = Buffer.alloc(16, rank + 1);
    const command = [join(__dirname, 'ring-relay.py'), socketPath];
    this.relay = spawn('python3', command, { stdio: ['pipe', 'pipe', 'inherit'] });
    this.ended = once(this.relay, 'close');
    // The relay says why it ended, and `finish` fails.
    this.relay.stdin.on('error', () => undefined);
  }

  async attach(): Promise<void> {
    await Promise.race([once(this.relay.stdout, 'data'), this.ended]);
    this.relay.stdout.on('data', () => (this.fullMs = performance.now()));
    const kernels = this.tape.tile.body.find((event) => event.type === 'kernel')!;
    const claims = `WARPWATCH_JOB=${kernels.process.job}\0RANK=${this.rank}\0`;
    this.write(opening(claims, this.sampledNs, this.uuid, kernels));
    this.timer = setInterval(() => this.tick(), TICK_MS).unref();
  }

  play(): void {
    this.originNs = process.hrtime.bigint();
  }

  async finish(): Promise<void> {
    clearInterval(this.timer);
    this.relay.stdin.end(instant('exit', process.hrtime.bigint()));
    if ((await this.ended)[0] !== 0) throw new Error('a ring writer failed');
  }

  private tick(): void {
    if (this.relay.stdin.writableLength > MAX_QUEUED_BYTES) return;
    const { tables, lengthNs } = this.tape;
    const nowNs = process.hrtime.bigint();
    // A process that was held up launched nothing meanwhile, and has no burst to make up for it.
    const lateNs = nowNs - this.tickedNs - MAX_TICK_NS;
    if (this.originNs !== null && lateNs > 0n) this.originNs += lateNs;
    const messages: Buffer[] = [];
    while (this.originNs !== null && this.originNs + tables[this.next]!.endNs <= nowNs) {
      const { encode, rows } = tables[this.next]!;
      messages.push(encode(this.originNs));
      this.rows += rows;
      this.next = (this.next + 1) % tables.length;
      if (this.next === 0) this.originNs += lengthNs;
    }
    const { originNs } = this;
    const pendingNs = originNs === null ? nowNs : originNs + tables[this.next]!.pendingNs;
    if (nowNs - this.sampledNs >= SAMPLE_NS) {
      messages.push(sample(this.uuid, this.sampledNs, nowNs, originNs === null ? 0 : 100));
      this.sampledNs = nowNs;
    }
    this.write([...messages, instant('progress', earlier(pendingNs, nowNs) - PROGRESS_MARGIN_NS)]);
    this.tickedNs = nowNs;
  }

  private write(messages: readonly Buffer[]): void {
    this.relay.stdin.cork();
    for (const message of messages) this.relay.stdin.write(message);
    this.relay.stdin.uncork();
  }
}
