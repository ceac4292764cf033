const QUIET_MS = 400;
const LEAST_GAP_MS = 1000;
/** Checkpoints may take a tenth of a replica's time, and those that come early a fiftieth. */
const TIME_PER_COST = 10;
const EARLY_TIME_PER_COST = 50;
export const MAX_INTERVALS = 3;

/** When one partition's next checkpoint is due, if its fold has changed. */
export class Schedule {
  private dueMs: number;
  private earliestMs = -Infinity;
  private isFirst = true;

  /** `phase`, from 0 to 1, keeps partitions from all being due at once. */
  constructor(
    private readonly intervalMs: number,
    private readonly phase: number,
    nowMs: number,
  ) {
    this.dueMs = this.slotAfter(nowMs, intervalMs);
  }

  /** `quietMs` is how long the log has had no message, or null while there is more to read. */
  isDue(nowMs: number, quietMs: number | null): boolean {
    if (nowMs >= this.dueMs) return true;
    return quietMs !== null && (this.isFirst || (quietMs >= QUIET_MS && nowMs >= this.earliestMs));
  }

  /** `roundCostMs` is what such a checkpoint of each of the replica's partitions would take. */
  wrote(nowMs: number, roundCostMs: number, wasAtEnd: boolean): void {
    const { intervalMs } = this;
    if (wasAtEnd) this.isFirst = false;
    // What has changed since a checkpoint is held twice, and a backlog changes everything quickly.
    const wanted = this.isFirst ? 1 : Math.ceil((roundCostMs * TIME_PER_COST) / intervalMs);
    this.dueMs = this.slotAfter(nowMs, Math.max(1, Math.min(wanted, MAX_INTERVALS)) * intervalMs);
    this.earliestMs = nowMs + Math.max(LEAST_GAP_MS, roundCostMs * EARLY_TIME_PER_COST);
  }

  private slotAfter(ms: number, periodMs: number): number {
    return (Math.floor(ms / periodMs - this.phase) + 1 + this.phase) * periodMs;
  }
}
