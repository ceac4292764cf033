// A table of its own, since a Map of this many launches takes twice the memory, and slots indexed
// by the id would be used up by the calls between launches, which take ids too.

const GENERATION_LAUNCHES = 1 << 16;
const SLOT_BITS = 17;
const SLOTS = 1 << SLOT_BITS;
/** Ids that were chosen to collide cost their own launches, and no time. */
const MAX_PROBES = 64;

class Generation {
  readonly ids = new Uint32Array(SLOTS);
  readonly threadIds = new Uint32Array(SLOTS);
  readonly startsNs = new Float64Array(SLOTS);
  size = 0;

  /** The id's slot, or the free one that it would take, or -1. */
  slotOf(id: number): number {
    const first = Math.imul(id, 0x9e3779b1) >>> (32 - SLOT_BITS);
    for (let probe = 0; probe < MAX_PROBES; probe++) {
      const slot = (first + probe) & (SLOTS - 1);
      if (this.ids[slot] === id || this.ids[slot] === 0) return slot;
    }
    return -1;
  }
}

/** The thread and the start of at least the last 65,536 launch calls, by correlation id. */
export class LaunchSites {
  /** Of the launch that `find` found last. */
  threadId = 0;
  startNs = 0;
  /** Newest first. Most processes never record a launch, and so have none. */
  private generations: Generation[] = [];

  /** A runtime call shares its id with its driver call. Either tells the range. */
  add(id: number, threadId: number, startNs: number): void {
    if (!id) return;
    const { generations } = this;
    const isFull = generations.length === 0 || generations[0]!.size === GENERATION_LAUNCHES;
    const newest = isFull ? this.renew() : generations[0]!;
    const slot = newest.slotOf(id);
    if (slot < 0) return;
    if (newest.ids[slot] === 0) newest.size++;
    else if (newest.startsNs[slot]! <= startNs) return;
    newest.ids[slot] = id;
    newest.threadIds[slot] = threadId;
    newest.startsNs[slot] = startNs;
  }

  find(id: number): boolean {
    if (id === 0) return false;
    for (const generation of this.generations) {
      const slot = generation.slotOf(id);
      if (slot < 0 || generation.ids[slot] === 0) continue;
      this.threadId = generation.threadIds[slot]!;
      this.startNs = generation.startsNs[slot]!;
      return true;
    }
    return false;
  }

  private renew(): Generation {
    const [previous, newest = new Generation()] = this.generations;
    newest.ids.fill(0);
    newest.size = 0;
    this.generations = previous ? [newest, previous] : [newest];
    return newest;
  }
}
