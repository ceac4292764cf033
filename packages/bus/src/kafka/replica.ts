import { setTimeout as sleep } from 'node:timers/promises';
import type { FoldFactory, LogFold } from '@warpwatch/ledger';
import { Owner } from '../checkpoint/owner';
import { MAX_INTERVALS } from '../checkpoint/schedule';
import { Shelf } from '../checkpoint/shelf';
import { Inbox } from '../inbox';
import type { Replica } from '../replica';
import { follow } from './follow';
import { Group } from './group';
import { type KafkaOptions, Link } from './link';
import { Progress } from './progress';
import type { Session } from './session';
import { TopicClient } from './topic-client';
import { checkpointTopicOf, prepareReplicaTopics } from './topics';

const MAX_TOPIC_LENGTH = 249;
const STEP_MS = 100;
const SAMPLE_MS = 1000;
const LEAST_STALE_MS = 30_000;
/** Few large fetches cost far less than many small ones. */
const WINDOWS_PATIENCE = { minBytes: 256 * 1024, maxWaitTime: 250 };
const CHECKPOINTS_PATIENCE = { minBytes: 1, maxWaitTime: 500 };

export interface KafkaReplicaOptions extends KafkaOptions {
  /** 10 s by default. */
  readonly checkpointIntervalMs?: number | undefined;
  /** How long a dead replica keeps its partitions. 30 s by default. */
  readonly sessionTimeoutMs?: number | undefined;
}

/** What lasts as long as one session. */
interface Connected {
  readonly shelves: readonly Shelf[];
  readonly progress: readonly Progress[];
  readonly owners: Map<number, Owner>;
  /** When the log's bounds were last asked for, and given. */
  sampledMs: number;
}

/** Folds its share of the partitions into checkpoints, and reads everyone's. */
export class KafkaReplica<Fold extends LogFold> implements Replica<Fold> {
  private readonly link: Link;
  private readonly group: Group;
  private readonly inbox: Inbox;
  private readonly intervalMs: number;
  private readonly sessionTimeoutMs: number;
  private readonly shelves: Shelf[] = [];
  private readonly topicWarnings = new Set<string>();
  private connected: Connected | null = null;
  private lastFault: string | null = null;

  /** Throws if the options can never work. */
  constructor(
    private readonly options: KafkaReplicaOptions,
    private readonly folds: FoldFactory<Fold>,
  ) {
    this.link = new Link(options);
    this.inbox = new Inbox(options.onWarning);
    this.intervalMs = options.checkpointIntervalMs ?? 10_000;
    this.sessionTimeoutMs = options.sessionTimeoutMs ?? 30_000;
    const { topic } = this.link;
    if (checkpointTopicOf(topic).length > MAX_TOPIC_LENGTH) {
      throw new Error(
        `Bad Kafka topic "${topic}": leave room for "${checkpointTopicOf('')}" in ${MAX_TOPIC_LENGTH} characters.`,
      );
    }
    this.group = new Group({
      groupId: `${topic}.aggregators`,
      topic,
      sessionTimeoutMs: this.sessionTimeoutMs,
      offsetOf: (partition) => this.shelves[partition]?.shown?.manifest.offset,
    });
  }

  get notReadyReason(): string | null {
    const { connected, link, sessionTimeoutMs } = this;
    const nowMs = performance.now();
    if (!connected) return link.trouble;
    if (nowMs - connected.sampledMs > sessionTimeoutMs + SAMPLE_MS)
      return 'Kafka has stopped answering';
    const { fault } = this;
    if (fault !== null) return fault;
    if (!this.hasReadCheckpoints(connected, nowMs - this.staleMs))
      return `reading ${checkpointTopicOf(link.topic)}`;
    if (connected.progress.every((progress) => progress.waitedMs(nowMs) <= this.staleMs))
      return null;
    const lag = connected.progress.reduce((sum, progress) => sum + progress.lagMessages, 0);
    return `catching up on ${link.topic}: ${lag} messages to go`;
  }

  /** The role goes with partition 0. */
  get isExporter(): boolean {
    const {
      connected,
      group: { leased },
    } = this;
    if (!connected || !leased?.partitions.includes(0)) return false;
    return this.hasReadCheckpoints(connected, leased.sinceMs) && this.fault === null;
  }

  get lagMessages(): ReadonlyMap<number, number> {
    return new Map(
      this.connected?.progress.map((progress, partition) => [partition, progress.lagMessages]),
    );
  }

  start(onFold: (partition: number, fold: Fold) => void): void {
    void this.link.run(async (session) => {
      try {
        await this.serve(session, onFold);
      } finally {
        this.connected = null;
      }
    });
  }

  async close(): Promise<void> {
    await this.group.leave();
    this.link.close();
  }

  /** Long enough for a dead replica's partitions to move, and for a costly checkpoint. */
  private get staleMs(): number {
    return Math.max(this.sessionTimeoutMs + (MAX_INTERVALS + 1) * this.intervalMs, LEAST_STALE_MS);
  }

  /** What no retry will mend. */
  private get fault(): string | null {
    const { topic } = this.link;
    for (const [partition, { damage, isSetBack }] of this.shelves.entries()) {
      const checkpoint = `the checkpoint of partition ${partition} of ${topic}`;
      if (damage !== null) {
        return `${checkpoint} can't be read: ${damage}. Upgrade this aggregator, or delete ${checkpointTopicOf(topic)} to rebuild the sums`;
      }
      const owner = this.connected?.owners.get(partition);
      if (isSetBack && !owner)
        return `${checkpoint} is older than one that this aggregator has shown. Restart it to accept the lower sums`;
      if (owner?.folder?.failure)
        return `in partition ${partition} of ${topic}, ${owner.folder.failure}`;
    }
    return null;
  }

  private hasReadCheckpoints({ shelves }: Connected, asOfMs: number): boolean {
    return shelves.every((shelf) => shelf.settled.asOfMs > asOfMs);
  }

  /** Runs until a request fails. */
  private async serve(
    session: Session,
    onFold: (partition: number, fold: Fold) => void,
  ): Promise<void> {
    const { topic } = this.link;
    const { signal } = session;
    await session.withAdmin((admin) =>
      prepareReplicaTopics(admin, topic, (message) => this.warnOnce(message)),
    );
    const open = (name: string): Promise<TopicClient> => TopicClient.open(session, name);
    const windows = await open(topic);
    const checkpoints = await open(checkpointTopicOf(topic));
    const windowsTail = await open(topic);
    const checkpointsTail = await open(checkpointTopicOf(topic));
    const { partitions } = windows;
    if (
      [checkpoints, windowsTail, checkpointsTail].some(
        (client) => client.partitions.length < partitions.length,
      )
    ) {
      throw new Error('new partitions are not known everywhere yet');
    }
    // A topic that was made anew with fewer partitions leaves checkpoints whose sums still count.
    for (const partition of checkpointsTail.partitions) {
      const shelf = (this.shelves[partition] ??= new Shelf((chunks) =>
        onFold(partition, this.folds.restore(chunks)),
      ));
      const { low, isOtherLog } = await checkpoints.locate(partition, shelf.position);
      const { offset, mark } = shelf.position;
      if (isOtherLog || offset <= low || mark === null) shelf.rewind(low);
      shelf.unsettle();
    }

    const progress = partitions.map((partition) => new Progress(this.shelves[partition]!));
    const shelves = this.shelves.slice(0, checkpointsTail.partitions.length);
    const connected: Connected = { shelves, progress, owners: new Map(), sampledMs: -Infinity };
    await Promise.all([
      this.group.run(session, partitions.length),
      this.sample(windows, connected, signal),
      this.own(windows, checkpoints, connected, signal),
      follow(checkpointsTail, {
        patience: CHECKPOINTS_PATIENCE,
        followerOf: (partition) => this.shelves[partition],
        signal,
      }),
      follow(windowsTail, {
        patience: WINDOWS_PATIENCE,
        followerOf: (partition) => {
          const folder = connected.owners.get(partition)?.folder;
          return folder?.failure === null ? folder : undefined;
        },
        signal,
      }),
    ]);
  }

  private async sample(
    windows: TopicClient,
    connected: Connected,
    signal: AbortSignal,
  ): Promise<void> {
    const { progress } = connected;
    for (;;) {
      const askedMs = performance.now();
      const shown = this.shelves.map((shelf) => shelf.shown);
      const bounds = await windows.bounds();
      signal.throwIfAborted();
      progress.forEach((each, partition) =>
        each.sample(bounds.get(partition)!, shown[partition]!, askedMs),
      );
      connected.sampledMs = askedMs;
      this.connected = connected;
      if (this.notReadyReason === null) this.link.succeeded();

      const { fault } = this;
      if (fault !== null && fault !== this.lastFault)
        this.options.onWarning(`Not ready: ${fault}.`);
      this.lastFault = fault;
      await sleep(SAMPLE_MS, null, { signal });
      await windows.refresh();
      if (windows.partitions.length !== progress.length) throw new Error('the partitions changed');
    }
  }

  /** One partition at a time, so that only one checkpoint is in flight. */
  private async own(
    windows: TopicClient,
    checkpoints: TopicClient,
    { owners, progress }: Connected,
    signal: AbortSignal,
  ): Promise<void> {
    const { folds, inbox, intervalMs, group } = this;
    const newOwner = (partition: number): Owner =>
      new Owner({
        folds,
        inbox,
        intervalMs,
        shelf: this.shelves[partition]!,
        phase: partition / progress.length,
        append: (records) => checkpoints.append(partition, records),
        locate: (position) => windows.locate(partition, position),
        onWarning: (message) =>
          this.options.onWarning(`Partition ${partition} of ${windows.topic}: ${message}.`),
      });
    for (;;) {
      for (const partition of progress.keys()) {
        signal.throwIfAborted();
        // During a rebalance it keeps its folds, which may stay its own, and writes nothing.
        const { leased } = group;
        if (!leased) break;
        if (!leased.partitions.includes(partition)) {
          owners.delete(partition);
          continue;
        }
        if (!owners.has(partition)) owners.set(partition, newOwner(partition));
        await owners.get(partition)!.step(leased.partitions.length);
      }
      await sleep(STEP_MS, null, { signal });
    }
  }

  private warnOnce(message: string): void {
    if (!this.topicWarnings.has(message)) this.options.onWarning(message);
    this.topicWarnings.add(message);
  }
}
