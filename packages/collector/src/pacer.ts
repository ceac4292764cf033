import type { Addon } from './addon';

const POLL_PERIOD_MS = 50;
/** After this long without work, the addon watches for more. Even an empty timer is too costly. */
const DOZE_AFTER_MS = 2000;
/** Windows and NVML's readings wait this long at most. */
const DOZE_MS = 2000;

export interface Watched {
  readonly socketFds: readonly number[];
  readonly ringFds: readonly number[];
}

/** Decides when the server polls. */
export class Pacer {
  isStopped = false;
  private timer: NodeJS.Timeout | undefined;
  private workedMs = performance.now();

  /** `poll` returns true if it left work that should not wait. */
  constructor(
    private readonly addon: Addon,
    private readonly poll: () => boolean,
    private readonly watched: () => Watched,
  ) {
    this.schedule();
  }

  noteWork(): void {
    this.workedMs = performance.now();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private run(): void {
    if (this.isStopped) return;
    // Go on at once, but let scrapes, exports and signals in first.
    if (this.poll()) setImmediate(() => this.run());
    else if (performance.now() < this.workedMs + DOZE_AFTER_MS) this.schedule();
    else this.doze();
  }

  private schedule(): void {
    this.timer = setTimeout(() => this.run(), POLL_PERIOD_MS);
  }

  private doze(): void {
    const { socketFds, ringFds } = this.watched();
    this.addon.waitForWork(socketFds, ringFds, DOZE_MS, (hasWork) => {
      if (hasWork) this.noteWork();
      this.run();
    });
  }
}
