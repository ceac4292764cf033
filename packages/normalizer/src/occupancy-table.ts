import { nvidiaOccupancy } from '@warpwatch/kernels';
import { SHARED_BYTES_LIMIT, THREADS_LIMIT } from './cell-layout';

const SLOT_BITS = 9;
const SLOTS = 1 << SLOT_BITS;
const MAX_SHAPES = SLOTS / 2;

/**
 * Remembers the occupancy of each shape of block on one GPU. A name that changes shape is looked up
 * each time, and a shape is too wide for a small integer, which makes a Map slow.
 */
export class OccupancyTable {
  /** Threads and registers. 0 marks a free slot. */
  private readonly blocks = new Int32Array(SLOTS);
  private readonly sharedBytes = new Int32Array(SLOTS);
  private readonly fractions = new Float64Array(SLOTS);
  private shapes = 0;

  constructor(private readonly architecture: string | null) {}

  /** 0 if it is not known, or if no such block fits. */
  fractionOf(threads: number, registers: number, sharedBytes: number): number {
    if (threads === 0 || threads >= THREADS_LIMIT || sharedBytes >= SHARED_BYTES_LIMIT) return 0;
    const block = registers * THREADS_LIMIT + threads;
    let slot = Math.imul(block ^ (sharedBytes << 7), 0x9e3779b1) >>> (32 - SLOT_BITS);
    while (this.blocks[slot] !== block || this.sharedBytes[slot] !== sharedBytes) {
      if (this.blocks[slot] === 0) return this.add(slot, block, sharedBytes);
      slot = (slot + 1) & (SLOTS - 1);
    }
    return this.fractions[slot]!;
  }

  private add(slot: number, block: number, sharedBytes: number): number {
    const occupancy = nvidiaOccupancy(this.architecture, {
      threadsPerBlock: block % THREADS_LIMIT,
      registersPerThread: Math.floor(block / THREADS_LIMIT),
      sharedBytes,
    });
    this.blocks[slot] = block;
    this.sharedBytes[slot] = sharedBytes;
    this.fractions[slot] = occupancy?.fraction ?? 0;
    if (++this.shapes > MAX_SHAPES) {
      this.blocks.fill(0);
      this.shapes = 0;
    }
    return this.fractions[slot];
  }
}
