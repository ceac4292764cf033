import {
  earlier,
  later,
  type DeviceReading,
  type RecordEvent,
  type RecordSink,
} from '@warpwatch/records';
import { NEVER_NS, SECOND_NS } from './instants';
import { ATTACH_GRACE_NS, Intake, MAX_GPUS, type BacklogLimits, type LedgerStats } from './intake';
import { Tally } from './tally';
import { WINDOW_NS, type GpuWindow } from './window';
import { WindowAccount } from './window-account';

/** How long after its end a window waits for a process that has not reported, or for its readings. */
const DEADLINE_NS = 45n * SECOND_NS;

export interface LedgerOptions {
  readonly incarnation: string;
  readonly cluster: string;
  readonly node: string;
  readonly backlogLimits?: BacklogLimits;
}

/** Folds one agent's records and readings into windows. It does no I/O, and reads no clock. */
export class Ledger implements RecordSink {
  private readonly intake: Intake<WindowAccount>;
  /** How often accounts were forgotten, how far those had settled, and what they had skipped. */
  private readonly forgotten = { times: 0, settledNs: 0n, skipped: 0 };

  constructor({ incarnation, cluster, node, backlogLimits }: LedgerOptions) {
    this.intake = new Intake((gpuUuid) => {
      // The GPU may have had an account before, whose sequence and time must not come again.
      const { times, settledNs } = this.forgotten;
      const own = times === 0 ? incarnation : `${incarnation}.${times}`;
      const account = new WindowAccount({ incarnation: own, cluster, node, gpuUuid });
      account.timeline.settle(settledNs, new Tally());
      return account;
    }, backlogLimits);
  }

  get stats(): LedgerStats {
    const { stats, accounts } = this.intake;
    const skipped = [...accounts.values()].reduce(
      (sum, account) => sum + account.skipped,
      this.forgotten.skipped,
    );
    return { ...stats, folded: stats.folded - skipped, invalid: stats.invalid + skipped };
  }

  push(event: RecordEvent): void {
    this.intake.push(event);
  }

  /** From its first reading on, a GPU gets every window, whoever holds it. */
  observe(reading: DeviceReading): void {
    this.intake.observe(reading);
  }

  /** The windows that have become final. Give `nowNs` when live; a replay goes by events alone. */
  collect(nowNs?: bigint): GpuWindow[] {
    this.intake.nowNs = nowNs ?? NEVER_NS;
    const { newcomersNs, accounts } = this.intake;
    const windows = [...accounts.values()].flatMap((account) => {
      const completeNs = earlier(account.timeline.completeNs, newcomersNs);
      return account.publish(
        nowNs === undefined
          ? earlier(completeNs, account.timeline.heardNs)
          : later(earlier(completeNs, nowNs - ATTACH_GRACE_NS), nowNs - DEADLINE_NS),
      );
    });
    if (nowNs !== undefined) {
      this.intake.shed();
      if (accounts.size > MAX_GPUS / 2) this.forgetBefore(nowNs - DEADLINE_NS - BigInt(WINDOW_NS));
    }
    return windows;
  }

  /** Every window that is left, at shutdown. */
  finish(): GpuWindow[] {
    const { accounts, nowNs } = this.intake;
    return [...accounts.values()].flatMap((account) => {
      account.timeline.close(nowNs === NEVER_NS ? undefined : nowNs);
      return account.publish(NEVER_NS);
    });
  }

  /** GPU ids are a process's own word, so those that were given up must make room for others. */
  private forgetBefore(atNs: bigint): void {
    const { intake, forgotten } = this;
    const { size } = intake.accounts;
    for (const [gpuId, { timeline, skipped }] of intake.accounts) {
      const isOver = timeline.completeNs === NEVER_NS && timeline.nextNs === NEVER_NS;
      if (!isOver || timeline.heardNs > atNs) continue;
      forgotten.settledNs = later(forgotten.settledNs, timeline.settledNs);
      forgotten.skipped += skipped;
      intake.forget(gpuId);
    }
    if (intake.accounts.size < size) forgotten.times++;
  }
}
