import { setTimeout as sleep } from 'node:timers/promises';
import type { Follower } from '../log';
import type { Patience, TopicClient } from './topic-client';

const IDLE_MS = 100;

interface Following {
  readonly patience: Patience;
  readonly followerOf: (partition: number) => Follower | undefined;
  readonly signal: AbortSignal;
}

/** Feeds each partition's follower, from each leader at its own pace, until a request fails. */
export async function follow(client: TopicClient, following: Following): Promise<void> {
  await Promise.all(
    client.leaders.map(async ([, partitions]) => {
      for (;;) await fetchOnce(client, partitions, following);
    }),
  );
}

async function fetchOnce(
  client: TopicClient,
  partitions: readonly number[],
  following: Following,
): Promise<void> {
  const { patience, followerOf, signal } = following;
  const followers = new Map<number, Follower>();
  const offsets = new Map<number, number>();
  for (const partition of partitions) {
    const follower = followerOf(partition);
    if (!follower) continue;
    followers.set(partition, follower);
    offsets.set(partition, follower.position.offset);
  }
  if (followers.size === 0) return sleep(IDLE_MS, undefined, { signal });

  const askedMs = performance.now();
  const answers = await client.fetch(offsets, patience);
  // While any partition has records, another's can be left out for lack of room.
  const isEmpty = answers.every(({ messages }) => messages.length === 0);
  for (const { partition, messages, highWatermark } of answers) {
    signal.throwIfAborted();
    const follower = followers.get(partition)!;
    const offset = offsets.get(partition)!;
    const first = messages.findIndex((record) => Number(record.offset) >= offset);
    if (first >= 0) {
      await follower.take(messages.slice(first));
    } else if (offset < Number(highWatermark) && (isEmpty || messages.length > 0)) {
      // Compaction took the end of this batch, and the broker would send the rest of it for ever.
      follower.position = { offset: offset + 1, mark: null };
    }
    signal.throwIfAborted();
    if (follower.position.offset >= Number(highWatermark)) follower.reachedEnd(askedMs);
  }
}
