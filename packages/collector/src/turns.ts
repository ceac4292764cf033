import type { RingSession } from './ring-session';

const TURN_MS = 10;

/** One tenant's sessions. They share one turn in each poll, however many they are. */
export class Turns {
  /** The one that has waited longest comes first. */
  readonly sessions = new Set<RingSession>();
  /** Whether the last turn left work that should not wait for the next poll. */
  isBehind = false;
  private roundStartedMs = 0;

  constructor(readonly uid: number) {}

  /** What their rings held at this `performance.now()` has been delivered. */
  get caughtUpMs(): number {
    return Math.min(...Array.from(this.sessions, ({ caughtUpMs }) => caughtUpMs));
  }

  /** Goes on after the session that the last turn stopped in, so no backlog holds up the others. */
  take(poll: (session: RingSession, deadlineMs: number) => void): void {
    const { sessions } = this;
    const nowMs = performance.now();
    if (!this.isBehind) this.roundStartedMs = nowMs;
    // While a backlog is using the quota, a ring that might not fit waits, and none overtakes it.
    const isCrowded = this.hasBacklog;
    let isQueueing = false;
    for (const session of [...sessions]) {
      if (performance.now() > nowMs + TURN_MS) break;
      if (isCrowded && !session.hasBacklog && (isQueueing ||= !session.canKeepRing)) continue;
      sessions.delete(session);
      sessions.add(session);
      poll(session, nowMs + TURN_MS);
    }
    this.isBehind = this.hasBacklog || this.caughtUpMs < this.roundStartedMs;
  }

  private get hasBacklog(): boolean {
    return [...this.sessions].some(({ hasBacklog }) => hasBacklog);
  }
}
