import type { LoggedReading } from './device-log';
import { chargeRest, QuietTime, type Quiet } from './quiet-time';
import type { Tally } from './tally';

function mayHaveStranger({ holders, company }: Quiet): boolean {
  return holders.length === 0 || !company?.areProcessesKnown || company.strangers.length > 0;
}

/** The time under one reading. It decides the quiet parts that no sample covers. */
export class ReadTime {
  private lengthNs = 0;
  private explainedNs = 0;
  private readonly quiet: QuietTime;

  constructor(
    readonly logged: LoggedReading,
    private readonly tally: Tally,
    smCount: number,
  ) {
    this.quiet = new QuietTime(logged.reading.busyPercent ?? 0, tally, smCount);
  }

  extend(lengthNs: number): void {
    this.lengthNs += lengthNs;
  }

  /** Counts time that the driver saw as busy, and that is accounted for already. */
  explain(busyNs: number): void {
    this.explainedNs += busyNs;
  }

  addQuiet(quiet: Quiet): void {
    const { holders, suspects, company, lengthNs } = quiet;
    // With no utilization, only whole records of everyone who is there can show that nothing ran.
    const isSeen = holders.length > 0 && suspects === null && company?.strangers.length === 0;
    if (this.logged.restBusyNs !== null) this.quiet.quiets.push(quiet);
    else if (isSeen) chargeRest(this.tally, lengthNs, quiet);
  }

  /** A reading that is settled in parts leaves the later ones only the busy time that is left. */
  close(): void {
    const { logged, lengthNs, explainedNs } = this;
    if (logged.restBusyNs === null) return;
    const busyNs = logged.restBusyNs * (lengthNs / logged.restNs);
    const unexplainedNs = Math.max(0, Math.round(busyNs - explainedNs));
    const placedNs = unexplainedNs - this.quiet.close(unexplainedNs, mayHaveStranger);
    logged.restBusyNs = Math.max(0, logged.restBusyNs - explainedNs - placedNs);
    logged.restNs -= lengthNs;
  }
}
