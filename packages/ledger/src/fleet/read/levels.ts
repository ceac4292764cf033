// Each level's rows are groups of the partitions' rows, kept in order of name.
import { compareText } from '../labels';
import type { Filter, Level } from '../reader';
import type { BookName, Changes, Labels, Member } from './shard';

export interface Shape {
  /** Where its totals are. */
  readonly book: BookName;
  /** Where its last minute is. */
  readonly partsBook: 'seats' | 'ranks';
  /** The names of each group that a row belongs to. */
  namesOf(labels: Labels): (string | null)[][];
  readonly filters: readonly (keyof Filter)[];
  /** Its rows are single GPUs, in their own time, wherever they have been. */
  readonly isGpu?: true;
}

const OF_GPUS = { book: 'pools', partsBook: 'seats' } as const;
const OF_OWNERS = { book: 'owners', partsBook: 'ranks' } as const;

export const SHAPES: Record<Level | 'fleet', Shape> = {
  fleet: { ...OF_GPUS, namesOf: () => [['']], filters: [] },
  cluster: { ...OF_GPUS, namesOf: ({ cluster }) => [[cluster]], filters: ['cluster'] },
  model: { ...OF_GPUS, namesOf: ({ gpuModel }) => [[gpuModel]], filters: ['gpuModel'] },
  node: {
    book: 'seats',
    partsBook: 'seats',
    namesOf: ({ cluster, node }) => [[cluster, node!]],
    filters: ['cluster', 'node'],
  },
  gpu: {
    book: 'seats',
    partsBook: 'seats',
    namesOf: ({ gpuUuid }) => (gpuUuid ? [[gpuUuid]] : []),
    filters: ['cluster', 'node', 'gpuModel', 'gpuUuid'],
    isGpu: true,
  },
  job: {
    book: 'jobs',
    partsBook: 'ranks',
    namesOf: ({ cluster, job }) => [[cluster, job!]],
    filters: ['cluster', 'job', 'namespace'],
  },
  namespace: {
    ...OF_OWNERS,
    namesOf: ({ cluster, owner }) => (owner?.namespace ? [[cluster, owner.namespace]] : []),
    filters: ['cluster', 'namespace'],
  },
  user: {
    ...OF_OWNERS,
    namesOf: ({ cluster, owner }) => (owner?.user ? [[cluster, owner.user]] : []),
    filters: ['cluster'],
  },
  label: {
    ...OF_OWNERS,
    namesOf: ({ owner }) => Object.entries(owner?.labels ?? {}),
    filters: ['label'],
  },
};

/** Keys sort as their names do, with null first, whatever characters they hold. */
export function keyOf(names: readonly (string | null)[]): string {
  return names.length === 1 ? escape(names[0]!) : names.map(escape).join('\0');
}

function escape(name: string | null): string {
  if (name === null) return '';
  if (name === '') return '\x01\x01';
  if (!name.includes('\0') && !name.includes('\x01')) return name;
  return name.replaceAll('\x01', '\x01\x03').replaceAll('\0', '\x01\x02');
}

const NONE: Member[] = [];

/** Most groups have one member, and `push` would make room for 17. */
function including(members: Member[], member: Member): Member[] {
  if (members.length === 0) return [member];
  members.push(member);
  return members;
}

export class Group {
  /** Its rows in the shape's `book`, and in its `partsBook`. */
  members = NONE;
  parts = NONE;
  order: string;
  /** Its last member, once it has none: a view that was promised earlier still needs its labels. */
  departed: Member | null = null;
  /** A job's parts by rank and GPU, worked out when first asked for. */
  ranks: { readonly sorted: Member[][]; readonly gpus: number } | null = null;

  constructor(
    readonly key: string,
    readonly names: readonly (string | null)[],
  ) {
    this.order = key;
  }
}

export class Groups {
  readonly byKey = new Map<string, Group>();
  /** The GPUs that have had several seats. */
  readonly moved = new Set<Group>();
  private sorted: Group[] = [];
  private unsorted = new Set<Group>();
  private hasLeavers = false;

  /** For GPUs: the same rows by node. */
  nodes: Groups | undefined;

  constructor(readonly shape: Shape) {}

  apply(book: BookName, { added, removed }: Changes): void {
    const { shape, byKey } = this;
    const isMember = book === shape.book;
    const isPart = book === shape.partsBook;
    if ((!isMember && !isPart) || added.length + removed.length === 0) return;
    this.sorted = [...this.sorted];

    const keys = removed.flatMap(({ labels }) => shape.namesOf(labels).map(keyOf));
    for (const key of new Set(keys)) {
      const group = byKey.get(key)!;
      group.departed = group.members[0] ?? group.departed;
      if (isMember) group.members = group.members.filter(({ isGone }) => !isGone);
      if (isPart) group.parts = group.parts.filter(({ isGone }) => !isGone);
      group.ranks = null;
      if (group.members.length === 0) this.leave(group);
      else group.departed = null;
      if (group.members.length + group.parts.length === 0) byKey.delete(key);
    }

    for (const member of added) {
      for (const names of shape.namesOf(member.labels)) {
        const key = keyOf(names);
        let group = byKey.get(key);
        if (!group) byKey.set(key, (group = new Group(key, names)));
        if (isMember) this.join(group, member);
        if (isPart) group.parts = isMember ? group.members : including(group.parts, member);
        group.ranks = null;
      }
    }
  }

  /** The groups that have totals. The array is never changed, and is a new one once a group has changed. */
  inOrder(): readonly Group[] {
    const { unsorted } = this;
    if (this.hasLeavers) {
      this.sorted = this.sorted.filter((group) => group.members.length > 0 && !unsorted.has(group));
      this.hasLeavers = false;
    }
    if (unsorted.size > 0) {
      const added = [...unsorted].sort((a, b) => compareText(a.order, b.order));
      this.sorted = merge(this.sorted, added);
      unsorted.clear();
    }
    return this.sorted;
  }

  matching(filter: Filter = {}): readonly Group[] {
    let groups = this.narrowed(filter);
    for (const field of this.shape.filters) {
      const wanted = filter[field];
      if (wanted !== undefined) groups = groups.filter((group) => this.has(group, field, wanted));
    }
    return groups;
  }

  /** A scan of 100,000 GPUs' labels is slow, so the usual filters go by key first. */
  private narrowed({ gpuUuid, node }: Filter): readonly Group[] {
    const all = this.inOrder();
    if (!this.shape.isGpu) return all;
    if (gpuUuid !== undefined) {
      const group = this.byKey.get(keyOf([gpuUuid]));
      return group && group.members.length > 0 ? [group] : [];
    }
    if (node === undefined || !this.nodes) return all;
    const seats = this.nodes.matching({ node }).flatMap(({ members }) => members);
    const groups = seats.flatMap(({ labels }) => this.byKey.get(keyOf([labels.gpuUuid!])) ?? []);
    return [...new Set(groups)].sort((a, b) => compareText(a.order, b.order));
  }

  private has(group: Group, field: keyof Filter, wanted: string): boolean {
    if (field === 'label') return group.names[0] === wanted;
    if (field !== 'namespace') {
      return (this.shape.isGpu ? seatOf(group) : group.members[0]!).labels[field] === wanted;
    }
    // Claiming a job's name must not bring its cost into the claimant's report.
    const isVerified = ({ labels }: Member): boolean => labels.owner?.isJobVerified === true;
    const own = group.members.filter(({ labels }) => labels.owner?.namespace === wanted);
    return own.length > 0 && (own.some(isVerified) || !group.members.some(isVerified));
  }

  private join(group: Group, member: Member): void {
    const { cluster, node, gpuUuid } = member.labels;
    // A GPU that has moved is listed under the first of its nodes.
    const order = this.shape.isGpu ? keyOf([cluster, node!, gpuUuid!]) : group.key;
    if (group.members.length === 0 || order < group.order) {
      this.hasLeavers ||= group.members.length > 0;
      group.order = order;
      this.unsorted.add(group);
    }
    group.members = including(group.members, member);
    if (this.shape.isGpu && group.members.length > 1) this.moved.add(group);
  }

  private leave(group: Group): void {
    this.unsorted.delete(group);
    this.moved.delete(group);
    this.hasLeavers = true;
  }
}

/** The member that names a group: for a GPU, where it is now. */
export function seatOf({ members, departed }: Group): Member {
  return (
    (members.length > 1 && members.find(({ isCurrent }) => isCurrent)) || (members[0] ?? departed!)
  );
}

/** Compares only about log n names for each added group. */
function merge(sorted: readonly Group[], added: readonly Group[]): Group[] {
  const merged: Group[] = [];
  let next = 0;
  for (const group of added) {
    let step = 1;
    let low = next;
    for (; low + step <= sorted.length && sorted[low + step - 1]!.order < group.order; step *= 2) {
      low += step;
    }
    for (step >>= 1; step > 0; step >>= 1) {
      if (low + step <= sorted.length && sorted[low + step - 1]!.order < group.order) low += step;
    }
    while (next < low) merged.push(sorted[next++]!);
    merged.push(group);
  }
  while (next < sorted.length) merged.push(sorted[next++]!);
  return merged;
}
