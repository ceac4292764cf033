import type { Holder, Identities } from '@warpwatch/records';
import { placeIn, type Place } from './cgroup';
import { Failures, type Fail, type IdentitySource } from './failures';
import type { ApiAddress } from './kubernetes/api';
import { readOwnPod } from './kubernetes/downward';
import type { Pods } from './kubernetes/pods';
import { claimedJob, claimedNumber, claimedRank, jobNamedAfter } from './launchers';
import { launcherClaims, selfDescribed, type Claims } from './launchers';
import { plainPayer, podPayer, slurmPayer, type LabelRules, type Payer } from './owners';
import { Proc } from './proc';
import { executableOf, launcherOf } from './process-tree';
import { SlurmJobs } from './slurm/jobs';

/** How long a process waits for the API server to tell of its pod. */
const PATIENCE_MS = 3000;
const MAX_PROCESSES = 4096;
const NOBODY: Payer = { job: undefined, owner: {} };

/** A source that is not given is never touched. */
export interface IdentitySettings extends LabelRules {
  readonly kubernetes?: (ApiAddress & { readonly kubeletSocket?: string | undefined }) | undefined;
  /** In a sidecar: the downward API's volume. Every process then belongs to that pod. */
  readonly podFolder?: string | undefined;
  /** Where Slurm's prolog records jobs. */
  readonly slurmFolder?: string | undefined;
  readonly procFolder?: string | undefined;
}

export interface IdentityOptions extends IdentitySettings {
  readonly node: string;
  readonly warn: (message: string) => void;
  /** A monotonic clock. */
  readonly nowMs?: () => number;
}

/** A process that has connected. What `/proc` says of it is kept, since it may soon be gone. */
export interface Arrival {
  /** False while a short wait may tell more of its owner. */
  isSettled(): boolean;
  holder(claims: Claims): Holder;
}

interface Sighting {
  readonly startTicks: string;
  readonly seenMs: number;
  readonly place: Place | null;
  readonly uid: string | undefined;
  readonly treeJob: string;
  /** The collector's, once it has spoken: Ray Train sets ranks after `/proc` took its copy. */
  claims: Claims | undefined;
  /** Once nothing more can be learnt. */
  payer?: Payer;
}

function holderFrom({ job, owner }: Payer, claims: Claims, treeJob: string): Holder {
  return { job: job ?? claimedJob(claims) ?? treeJob, rank: claimedRank(claims), owner };
}

/** Who is behind this node's processes and GPUs. */
export class NodeIdentities implements Identities {
  private readonly proc: Proc;
  private readonly slurm: SlurmJobs | null;
  private readonly ownPod: Payer | null;
  private readonly failLate: Fail;
  /** By pid, with the least recently used first. */
  private readonly sightings = new Map<number, Sighting>();

  constructor(
    private readonly options: IdentityOptions,
    private readonly pods: Pods | null,
    private readonly tally: Failures,
    private readonly nowMs: () => number,
  ) {
    const { procFolder, slurmFolder, podFolder } = options;
    const failProc = tally.of('proc');
    this.proc = new Proc(procFolder, (file, code) =>
      failProc(`cannot read /proc/PID/${file} (${code}), so some jobs or ranks are not known`),
    );
    this.slurm = slurmFolder
      ? new SlurmJobs(slurmFolder, options, this.proc, tally.of('slurm'), nowMs)
      : null;
    this.ownPod = podFolder ? podPayer(options, readOwnPod(podFolder)) : null;
    this.failLate = tally.of('late_pod');
  }

  get failures(): ReadonlyMap<IdentitySource, number> {
    return this.tally.counts;
  }

  holderOf(pid: number): Holder | null {
    const sighting = this.sight(pid);
    // Rather nobody for a moment than a job that is about to change its name.
    if (!sighting || !this.isSettled(sighting)) return null;
    sighting.claims ??= launcherClaims(this.proc.variables(pid));
    return holderFrom(this.payerOf(sighting), sighting.claims, sighting.treeJob);
  }

  allocationsOf(uuid: string, minorNumber: number | null): readonly Holder[] | null {
    // A slice shares its minor number with its siblings.
    const ids = minorNumber === null || uuid.startsWith('MIG-') ? [uuid] : [uuid, `${minorNumber}`];
    const answers = [this.pods, this.slurm].map((source) => (source ? source.payersOf(ids) : []));
    if (!answers.every((answer) => answer !== null)) return null;
    return answers.flat().map(({ job, owner }) => ({ job, rank: null, owner }));
  }

  /** The pid is the kernel's word, and 0 if the peer is in a pid namespace that we cannot see. */
  meet(pid: number): Arrival {
    const sighting = this.sight(pid);
    if (!sighting) return { isSettled: () => true, holder: (claims) => this.unseen(pid, claims) };
    return {
      isSettled: () => this.isSettled(sighting),
      holder: (claims) => {
        sighting.claims = launcherClaims(claims);
        const payer = this.payerOf(sighting);
        if (payer === NOBODY) {
          this.failLate('a traced process has no owner: the Kubernetes API did not name its pod');
        }
        return holderFrom(payer, claims, sighting.treeJob);
      },
    };
  }

  close(): void {
    this.pods?.close();
  }

  private unseen(pid: number, claims: Claims): Holder {
    const { job } = selfDescribed(claims, pid || claimedNumber(claims, 'pid'), this.options.node);
    // Under a scheduler, even the node's labels might be another's.
    const rest = this.pods || this.slurm ? NOBODY : plainPayer(this.options, undefined);
    return holderFrom(this.ownPod ?? rest, claims, job);
  }

  private sight(pid: number): Sighting | null {
    const { proc, sightings } = this;
    const startTicks = proc.stat(pid)?.startTicks;
    let sighting = sightings.get(pid);
    sightings.delete(pid);
    if (startTicks === undefined) return null;
    if (sighting?.startTicks !== startTicks) {
      const executable = executableOf(proc.commandLine(pid));
      const root = launcherOf(proc, pid) ?? { pid, executable };
      const treeJob = jobNamedAfter(root.executable, root.pid, this.options.node);
      const [place, uid] = [placeIn(proc.cgroups(pid)), proc.uid(pid)];
      const after = proc.stat(pid);
      // It ended while we read, or is exiting and may have left its cgroup.
      if (!after || uid === undefined || (after.isExiting && !place)) return null;
      sighting = { startTicks, seenMs: this.nowMs(), place, uid, treeJob, claims: undefined };
    }
    sightings.set(pid, sighting);
    if (sightings.size > MAX_PROCESSES) sightings.delete(sightings.keys().next().value!);
    return sighting;
  }

  private isSettled(sighting: Sighting): boolean {
    this.payerOf(sighting);
    return sighting.payer !== undefined || this.nowMs() >= sighting.seenMs + PATIENCE_MS;
  }

  private payerOf(sighting: Sighting): Payer {
    const { place, uid: user } = sighting;
    if (sighting.payer) return sighting.payer;
    if (this.ownPod) return (sighting.payer = this.ownPod);
    if (place?.type === 'slurm') {
      const recorded = this.slurm?.payerOf(place.jobKey);
      return (sighting.payer = recorded ?? slurmPayer(this.options, { id: place.jobKey, user }));
    }
    if (!place || !this.pods) {
      return (sighting.payer = plainPayer(this.options, place ? undefined : user));
    }
    const payer = this.pods.payerAt(place);
    if (payer && (payer.owner.container || place.containerId === null)) sighting.payer = payer;
    return payer ?? NOBODY;
  }
}

/** Waits for no source. Rejects only if a sidecar cannot read its own pod's identity. */
export async function startIdentities(options: IdentityOptions): Promise<NodeIdentities> {
  const { kubernetes, nowMs = () => performance.now() } = options;
  const failures = new Failures(options.warn);
  if (!kubernetes || options.podFolder) return new NodeIdentities(options, null, failures, nowMs);
  const { kubeletSocket } = kubernetes;
  const kubelet = kubeletSocket
    ? new (await import('./kubernetes/kubelet')).Kubelet(
        kubeletSocket,
        failures.of('kubelet'),
        nowMs,
      )
    : null;
  const { Pods } = await import('./kubernetes/pods');
  const pods = new Pods(kubernetes, options, kubelet, failures, nowMs);
  return new NodeIdentities(options, pods, failures, nowMs);
}
