import type { Payer } from './company';
import { QuietTime, type Quiet } from './quiet-time';
import type { Tally } from './tally';
import type { Reading } from './tenant';

/** The time under one sample. */
export class SampledTime {
  private lengthNs = 0;
  private readonly holders = new Set<Payer>();
  private readonly quiet: QuietTime;

  constructor(
    readonly sample: Reading,
    tally: Tally,
    smCount: number,
  ) {
    this.quiet = new QuietTime(sample.busyPercent, tally, smCount);
  }

  /** Whatever `addQuiet` does not take of this time is known to be busy. */
  extend(lengthNs: number, holders: readonly Payer[]): void {
    this.lengthNs += lengthNs;
    for (const holder of holders) this.holders.add(holder);
  }

  addQuiet(quiet: Quiet): void {
    this.quiet.quiets.push(quiet);
  }

  /** `marginsNs` is what the driver added to the traced kernels. */
  close(marginsNs: number): void {
    const { sample, quiet, lengthNs } = this;
    const explainedNs = lengthNs - quiet.lengthNs + marginsNs;
    const busyNs = Math.round((lengthNs * sample.busyPercent) / 100);
    const countsStranger = (sample.processCount ?? 0) > this.holders.size;
    // That count can be missing, and can leave out graphics processes and MPS clients.
    const mayHaveStranger = ({ company }: Quiet): boolean =>
      countsStranger || company?.strangers.some(({ weight }) => weight > 0) === true;
    quiet.close(Math.max(0, busyNs - explainedNs), mayHaveStranger);
  }
}
