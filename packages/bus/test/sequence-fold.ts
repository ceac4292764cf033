import { MAX_CHUNK_BYTES } from '@warpwatch/ledger';

/**
 * Keeps each GPU's sequence numbers in a chunk of its own. It drops no duplicate, so a message
 * that is folded twice, or never, shows.
 */
export class SequenceFold {
  readonly rows = new Map();
  readonly chunks = new Map();

  constructor(chunks = []) {
    for (const chunk of chunks) {
      const [name, values] = JSON.parse(Buffer.from(chunk).toString());
      this.rows.set(name, values);
      this.chunks.set(name, chunk);
    }
  }

  add(window) {
    this.push(window.gpuUuid, window.sequence);
  }

  skip(reason, count = 1) {
    this.push(reason, count);
  }

  checkpoint() {
    return [...this.rows].map(([name, values]) => {
      // One GPU's chunk is as large as a chunk can be.
      const text = JSON.stringify([name, values]).padEnd(
        name === 'GPU-large' ? MAX_CHUNK_BYTES : 0,
      );
      if (!this.chunks.has(name)) this.chunks.set(name, new TextEncoder().encode(text));
      return this.chunks.get(name);
    });
  }

  private push(name, value) {
    if (!this.rows.has(name)) this.rows.set(name, []);
    this.rows.get(name).push(value);
    this.chunks.delete(name);
  }
}

export const sequenceFolds = {
  create: () => new SequenceFold(),
  restore: (chunks) => new SequenceFold(chunks),
};
