import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker, GroupMember, GroupMemberAssignment } from 'kafkajs';
import { loadKafkaJs } from './load';
import type { Session } from './session';

/** The share of the session timeout for which an answered heartbeat proves membership. */
const LEASE_SHARE = 2 / 3;
const LONGEST_HEARTBEAT_MS = 1000;
const LEAVE_TIMEOUT_MS = 1000;
const REJOIN = ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID'];

/** The requests that kafkajs's types leave out. */
interface Coordinator extends Broker {
  joinGroup(
    request: object,
  ): Promise<{ generationId: number; memberId: string; members: GroupMember[] }>;
  syncGroup(request: object): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: object): Promise<unknown>;
  leaveGroup(request: object): Promise<unknown>;
}

export interface Assignment {
  readonly partitions: readonly number[];
  /** By `performance.now()`. Any earlier holder's lease had ended by then. */
  readonly sinceMs: number;
}

interface GroupOptions {
  readonly groupId: string;
  readonly topic: string;
  readonly sessionTimeoutMs: number;
  /** The offset that a partition's checkpoint covers. It is committed only for lag tools. */
  readonly offsetOf: (partition: number) => number | undefined;
}

/** Membership of the aggregators' consumer group. */
export class Group {
  /** Kept across sessions, so that a new one doesn't wait for the old member to time out. */
  private memberId = '';
  private coordinator: Coordinator | undefined;
  private assignment: Assignment | null = null;
  private hasLeft = false;
  private leaseEndMs = -Infinity;

  constructor(private readonly options: GroupOptions) {}

  /** Null unless the broker can't have given these partitions to another member yet. */
  get leased(): Assignment | null {
    return performance.now() < this.leaseEndMs ? this.assignment : null;
  }

  /** Stays a member until a request fails. */
  async run(session: Session, partitionCount: number): Promise<void> {
    const { signal } = session;
    signal.addEventListener('abort', () => (this.assignment = null));
    const cluster = await session.cluster();
    await cluster.addTargetTopic(this.options.topic);
    const coordinator = (await cluster.findGroupCoordinator(this.options)) as Coordinator;
    this.coordinator = coordinator;
    for (;;) {
      try {
        await this.beMember(coordinator, partitionCount, signal);
      } catch (error) {
        signal.throwIfAborted();
        this.assignment = null;
        const { type = '' } = error as { type?: string };
        if (!REJOIN.includes(type)) throw error;
        if (type === 'UNKNOWN_MEMBER_ID') this.memberId = '';
      }
    }
  }

  /** Spares the others the wait for the session timeout, if the broker answers soon. */
  async leave(): Promise<void> {
    const { coordinator, memberId } = this;
    this.hasLeft = true;
    this.assignment = null;
    if (!coordinator || memberId === '') return;
    await Promise.race([
      coordinator.leaveGroup({ groupId: this.options.groupId, memberId }).catch(() => null),
      sleep(LEAVE_TIMEOUT_MS, null, { ref: false }),
    ]);
  }

  /** For one generation of the group. */
  private async beMember(
    coordinator: Coordinator,
    partitionCount: number,
    signal: AbortSignal,
  ): Promise<void> {
    const { groupId, topic, sessionTimeoutMs, offsetOf } = this.options;
    const stay = (): void => {
      signal.throwIfAborted();
      if (this.hasLeft) throw new Error('closed');
    };
    stay();
    const { groupGenerationId, partitions } = await this.join(coordinator, partitionCount);
    const member = { groupId, groupGenerationId, memberId: this.memberId };
    const assignment = { partitions, sinceMs: performance.now() };
    let committed = '[]';
    for (;;) {
      const askedMs = performance.now();
      await coordinator.heartbeat(member);
      stay();
      this.assignment = assignment;
      this.leaseEndMs = askedMs + sessionTimeoutMs * LEASE_SHARE;

      const offsets = partitions
        .filter((partition) => offsetOf(partition) !== undefined)
        .map((partition) => ({ partition, offset: String(offsetOf(partition)) }));
      if (JSON.stringify(offsets) !== committed) {
        committed = JSON.stringify(offsets);
        await coordinator.offsetCommit({ ...member, topics: [{ topic, partitions: offsets }] });
      }
      await sleep(Math.min(sessionTimeoutMs / 10, LONGEST_HEARTBEAT_MS), null, { signal });
    }
  }

  private async join(
    coordinator: Coordinator,
    partitionCount: number,
  ): Promise<{ groupGenerationId: number; partitions: number[] }> {
    const { groupId, topic, sessionTimeoutMs } = this.options;
    const { MemberMetadata, MemberAssignment } = (await loadKafkaJs()).AssignerProtocol;
    // A change in a member's metadata starts a rebalance, which added partitions need.
    const userData = Buffer.from(String(partitionCount));
    const { generationId, memberId, members } = await coordinator.joinGroup({
      groupId,
      memberId: this.memberId,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      groupProtocols: [
        {
          name: 'warpwatch',
          metadata: MemberMetadata.encode({ version: 0, topics: [topic], userData }),
        },
      ],
    });
    this.memberId = memberId;

    // Only the leader is told of the members.
    const counts = members.map(
      (member) => Number(MemberMetadata.decode(member.memberMetadata)?.userData.toString()) || 0,
    );
    const all = Array.from({ length: Math.max(0, ...counts) }, (_, partition) => partition);
    const ids = members.map((member) => member.memberId).sort();
    const groupAssignment = ids.map((id, rank): GroupMemberAssignment => {
      const assignment = { [topic]: all.filter((partition) => partition % ids.length === rank) };
      return {
        memberId: id,
        memberAssignment: MemberAssignment.encode({
          version: 0,
          assignment,
          userData: Buffer.alloc(0),
        }),
      };
    });
    const { memberAssignment } = await coordinator.syncGroup({
      groupId,
      generationId,
      memberId,
      groupAssignment,
    });
    const assigned = MemberAssignment.decode(memberAssignment)?.assignment[topic] ?? [];
    // Partitions that this replica doesn't know of yet wait until it reconnects.
    return {
      groupGenerationId: generationId,
      partitions: assigned.filter((partition) => partition < partitionCount),
    };
  }
}
