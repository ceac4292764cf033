import type { RingSession } from './ring-session';

const TURN_MS = 10;
/** How long other tenants' backlogs can keep a tenant from being read at all. */
const PATIENCE_MS = 5000;

/** One tenant's sessions. They share one turn in each poll, however many they are. */
export class Turns {
  /** The one that has waited longest comes first. */
  readonly sessions = new Set<RingSession>();
  /** Whether the last turn left work that should not wait for the next poll. */
  isBehind = false;
  private roundStartedMs = 0;
  /** Since when all its sessions have been waiting for room. */
  private blockedMs: number | null = null;

  constructor(readonly uid: number) {}

  /** What their rings held at this `performance.now()` has been delivered. */
  get caughtUpMs(): number {
    return Math.min(...Array.from(this.sessions, ({ caughtUpMs }) => caughtUpMs));
  }

  get hasBacklog(): boolean {
    return [...this.sessions].some(({ hasBacklog }) => hasBacklog);
  }

  /** Goes on after the session that the last turn stopped in, so no backlog holds up the others. */
  take(
    hasAnyBacklog: () => boolean,
    poll: (session: RingSession, deadlineMs: number) => void,
  ): void {
    const { sessions } = this;
    const nowMs = performance.now();
    if (!this.isBehind) this.roundStartedMs = nowMs;
    const isPatient = nowMs < (this.blockedMs ??= nowMs) + PATIENCE_MS;
    // While backlogs are using the quota, a ring that might not fit waits, and no sibling overtakes it.
    const mustWait = (session: RingSession): boolean =>
      !session.canKeepRing && (isPatient ? hasAnyBacklog() : this.hasBacklog);
    let isQueueing = false;
    for (const session of [...sessions]) {
      if (performance.now() > nowMs + TURN_MS) break;
      if (!session.hasBacklog && (isQueueing ||= mustWait(session))) continue;
      this.blockedMs = null;
      sessions.delete(session);
      sessions.add(session);
      poll(session, nowMs + TURN_MS);
    }
    this.isBehind = this.hasBacklog || this.caughtUpMs < this.roundStartedMs;
  }
}
