// The last minute of a job or a GPU, as findings need it.
import { THROTTLE_REASONS } from '@warpwatch/records';
import type { GpuEvidence, JobEvidence, RankEvidence } from '../../findings/evidence';
import { WINDOW_SECONDS } from '../../window';
import { COLLECTIVE, GPM_COVERED, GPM_SM, HELD, INPUT_WAIT, newPart } from '../part';
import { type Part, PART_COLUMNS, SM_KNOWN, SM_WEIGHTED, THROTTLED, TRACED } from '../part';
import { WATCHES } from '../presence';
import { byColumn } from '../reports';
import { type Group, seatOf } from './levels';
import { holdersOf, latestOf, ownerOf, ranksOf, stuckOf } from './render';
import type { Member } from './shard';
import { BUSY, OF_GPUS } from './tally';

function sumParts(members: readonly Member[]): Part {
  if (members.length === 1) return members[0]!.recent();
  const sum = newPart();
  for (const member of members) member.recent().forEach((ns, column) => (sum[column]! += ns));
  return sum;
}

function rankEvidence(parts: readonly Member[]): RankEvidence {
  const latest = latestOf(parts);
  const { sheet, labels, gpu, row } = latest;
  const part = sumParts(parts);
  const { end, idleFrom } = sheet.accounts.rankSlots(row);
  const device = sheet.shard.sheets.seats.find(sheet.accounts.presence.seat(gpu))?.recent();
  // Over the whole minute, a rank that held the GPU for a part of it would look emptier than it is.
  const gpmNs = Math.min(device?.[GPM_COVERED] ?? 0, part[HELD]!);
  return {
    rank: labels.rank ?? null,
    node: labels.node!,
    gpuUuid: labels.gpuUuid!,
    heldNs: part[HELD]!,
    // Not `byColumn`, which is slow for every rank of a large fleet.
    stateNs: {
      compute: part[0]!,
      communication: part[1]!,
      transfer: part[2]!,
      untraced: part[3]!,
      idle: part[4]!,
    },
    tracedNs: part[TRACED]!,
    collectiveNs: part[COLLECTIVE]!,
    inputWaitNs: part[INPUT_WAIT]!,
    smWeightedNs: part[SM_WEIGHTED]!,
    smKnownNs: part[SM_KNOWN]!,
    smActivity: gpmNs > 0 ? Math.min(1, device![GPM_SM]! / gpmNs) : null,
    idleSeconds: (end - idleFrom) * WINDOW_SECONDS,
    lastEndSeconds: end * WINDOW_SECONDS,
    stuck: stuckOf(latest).filter(({ rank }) => rank === labels.rank),
  };
}

export function jobEvidenceOf(group: Group, nowMs: number): JobEvidence | null {
  const ranks = ranksOf(group)
    .sorted.map((parts) => parts.filter((part) => part.isLive(nowMs)))
    .filter((parts) => parts.length > 0)
    .map(rankEvidence);
  if (ranks.length === 0) return null;
  const [cluster, job] = group.names as [string, string];
  return { cluster, job, namespace: ownerOf(group)?.namespace ?? null, ranks };
}

export function gpuEvidenceOf(group: Group, nowMs: number): GpuEvidence | null {
  const seat = seatOf(group);
  const { gpu, labels, sheet } = seat;
  const { presence } = sheet.accounts;
  if (!seat.isCurrent) return null;
  const isLive = seat.isLive(nowMs);
  if (isLive) {
    const at = seat.row * PART_COLUMNS + THROTTLED;
    if (!THROTTLE_REASONS.some((_, i) => sheet.recents[at + i]! > 0)) return null;
  } else if (presence.watch(gpu) !== WATCHES.always || presence.isRetired(gpu, nowMs)) {
    return null;
  }

  const part = isLive ? seat.recent() : newPart();
  const sum = (columns: number[]): number => columns.reduce((ns, column) => ns + part[column]!, 0);
  return {
    cluster: labels.cluster,
    node: labels.node!,
    gpuUuid: labels.gpuUuid!,
    jobs: [...new Set(holdersOf(seat).map(({ job }) => job))],
    knownNs: sum(OF_GPUS.base),
    busyNs: sum(BUSY),
    throttledNs: byColumn(THROTTLE_REASONS, part, THROTTLED),
    silentSeconds: isLive ? null : Math.floor((nowMs - presence.heardMs(gpu)) / 1000),
  };
}
