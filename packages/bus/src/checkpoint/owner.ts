import type { FoldFactory, LogFold } from '@warpwatch/ledger';
import type { Inbox } from '../inbox';
import type { Bounds, NewRecord, Position } from '../log';
import { Folder } from './folder';
import { newClaim } from './format';
import { Schedule } from './schedule';
import type { Shelf } from './shelf';
import { CheckpointWriter } from './writer';

/** About what a chunk costs: to send, read back, index, and collect as garbage. */
const BYTES_PER_MS = 25_000;

export interface OwnerOptions {
  readonly shelf: Shelf;
  readonly folds: FoldFactory<LogFold>;
  readonly inbox: Inbox;
  readonly intervalMs: number;
  readonly phase: number;
  /** To the checkpoint topic, in order. Resolves to the last one's offset. */
  readonly append: (records: readonly NewRecord[]) => Promise<number>;
  /** Of the windows topic: its bounds, and whether the position is of another log. */
  readonly locate: (position: Position) => Promise<Bounds & { isOtherLog: boolean }>;
  readonly onWarning: (message: string) => void;
}

interface Term {
  readonly folder: Folder;
  readonly writer: CheckpointWriter;
  readonly schedule: Schedule;
  readonly epoch: number;
  /** The position that the last checkpoint covers. Null if the fold differs from it anyway. */
  saved: Position | null;
}

/** Claims a partition, goes on from its checkpoint, and writes new ones. */
export class Owner {
  private claimOffset: number | null = null;
  private lastWrittenOffset = -1;
  private term: Term | null = null;
  private needsSweep = false;

  constructor(private readonly options: OwnerOptions) {}

  get folder(): Folder | undefined {
    return this.term?.folder;
  }

  /** Does what is due. Call it only while the group gives this replica the partition. */
  async step(ownedPartitions: number): Promise<void> {
    const { shelf, append } = this.options;
    // Each write is read back before the next, since only the log can say whether it counted.
    if (shelf.settled.asOfMs === -Infinity || shelf.settled.offset <= this.lastWrittenOffset)
      return;
    if (shelf.damage !== null) {
      this.term = this.claimOffset = null;
    } else if (this.claimOffset !== shelf.term) {
      this.term = null;
      this.claimOffset = this.lastWrittenOffset = await append([newClaim()]);
    } else if (!this.term) {
      this.term = await this.restore(shelf.term);
      this.needsSweep = true;
    } else if (this.needsSweep) {
      this.needsSweep = false;
      const tombstones = shelf.garbage().map((key) => ({ key, value: null }));
      if (tombstones.length > 0) await append(tombstones);
    } else {
      await this.checkpointIfDue(this.term, ownedPartitions);
    }
  }

  private async restore(claimOffset: number): Promise<Term> {
    const { shelf, folds, inbox, locate, onWarning, intervalMs, phase } = this.options;
    const { shown, stored } = shelf;
    const fold = shown ? folds.restore(shown.chunks) : folds.create();
    let epoch = shown?.manifest.epoch ?? 0;
    let position: Position = shown?.manifest ?? { offset: 0, mark: null };
    const { low, isOtherLog } = await locate(position);

    const mustMove = isOtherLog || position.offset < low;
    if (isOtherLog) {
      epoch++;
      onWarning(
        'the topic was made anew, or lost its end. The sums are kept, and go on from its start',
      );
    } else if (shown && mustMove) {
      const expired = low - position.offset;
      fold.skip('expired', expired);
      onWarning(`${expired} messages expired before they were read, and their time is in no sum`);
    }
    if (shown && !stored) onWarning('its checkpoint was lost, and is written again from memory');
    if (mustMove) position = { offset: low, mark: null };
    return {
      folder: new Folder(fold, position, inbox),
      writer: new CheckpointWriter(shelf, claimOffset),
      schedule: new Schedule(intervalMs, phase, performance.now()),
      epoch,
      saved: shown && (mustMove || !stored) ? null : position,
    };
  }

  private async checkpointIfDue(term: Term, ownedPartitions: number): Promise<void> {
    const { folder, writer, schedule, epoch } = term;
    const { position, quietMs, failure } = folder;
    const startMs = performance.now();
    if (position === term.saved || failure !== null || !schedule.isDue(startMs, quietMs)) return;

    const { offset, mark } = position;
    const records = writer.recordsOf(folder.fold.checkpoint(), { epoch, offset, mark });
    const sentBytes = records.reduce((bytes, { value }) => bytes + value!.length, 0);
    const costMs = performance.now() - startMs + sentBytes / BYTES_PER_MS;
    schedule.wrote(startMs, costMs * ownedPartitions, quietMs !== null);
    term.saved = position;
    this.needsSweep = true;
    this.lastWrittenOffset = await this.options.append(records);
  }
}
