import type { PodPlace } from '../cgroup';
import { causeOf, type Fail, type Failures } from '../failures';
import { inContainer, podPayer, wantedKeys, type LabelRules, type NamedPayer } from '../owners';
import { Api, type ApiAddress } from './api';
import type { Kubelet } from './kubelet';
import { Lineage } from './lineage';
import { PodTable, type Pod } from './pod-table';
import { PodWatch } from './pod-watch';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

interface Inquiry {
  payer?: NamedPayer;
  tries: number;
  nextTryMs: number;
}

/** Who pays for this node's pods. */
export class Pods {
  private readonly stop = new AbortController();
  private readonly table: PodTable;
  private readonly watch: PodWatch;
  private readonly lineage: Lineage;
  private readonly fail: Fail;
  /** An answer holds for the pod's life, as it does for its traced processes. */
  private readonly inquiries = new WeakMap<Pod, Inquiry>();

  constructor(
    address: ApiAddress,
    private readonly options: LabelRules & { readonly node: string },
    private readonly kubelet: Kubelet | null,
    failures: Failures,
    private readonly nowMs: () => number,
  ) {
    const api = new Api(address, this.stop.signal);
    this.fail = failures.of('kubernetes');
    this.table = new PodTable(wantedKeys(options));
    this.lineage = new Lineage(api, wantedKeys(options), this.fail);
    this.watch = new PodWatch(api, options.node, this.table, this.fail);
    void this.watch.run(this.stop.signal);
  }

  /** Undefined until the API server has told all. The container's name can come later still. */
  payerAt(place: PodPlace): NamedPayer | undefined {
    const pod = this.table.at(place);
    const payer = pod && this.payerOf(pod);
    if (!payer || place.containerId === null) return payer;
    return inContainer(payer, pod.containers.get(place.containerId));
  }

  /** Null if the GPU has a holder that we cannot name yet, or might have. */
  payersOf(deviceIds: readonly string[]): NamedPayer[] | null {
    if (!this.kubelet) return [];
    const grants = this.kubelet.current(this.table.generation);
    if (!grants) return null;
    const payers: NamedPayer[] = [];
    let isInDoubt = false;
    for (const grant of grants) {
      const isIts = deviceIds.some((id) => grant.deviceIds.has(id));
      if (!isIts && !grant.deviceIds.has(null)) continue;
      const pod = this.table.named(grant.namespace, grant.pod);
      // The kubelet can go on listing a pod that has ended. In an outage, it may be a namesake.
      if (pod?.hasEnded && this.watch.isCurrent) continue;
      isInDoubt ||= !isIts;
      if (!isIts) continue;
      const payer = pod && !pod.hasEnded && this.payerOf(pod);
      if (!payer) return null;
      payers.push(inContainer(payer, grant.container));
    }
    return payers.length === 0 && isInDoubt ? null : payers;
  }

  close(): void {
    this.stop.abort();
    this.kubelet?.close();
  }

  /** Only the pods that use GPUs are ever inquired after. */
  private payerOf(pod: Pod): NamedPayer | undefined {
    const inquiry = this.inquiries.get(pod) ?? { tries: 0, nextTryMs: -Infinity };
    this.inquiries.set(pod, inquiry);
    if (this.nowMs() >= inquiry.nextTryMs) void this.inquire(pod, inquiry);
    return inquiry.payer;
  }

  private async inquire(pod: Pod, inquiry: Inquiry): Promise<void> {
    inquiry.nextTryMs = Infinity;
    try {
      inquiry.payer = podPayer(this.options, await this.lineage.factsOf(pod));
    } catch (error) {
      if (this.stop.signal.aborted) return;
      const pauseMs = Math.min(FIRST_RETRY_MS * 2 ** inquiry.tries++, LONGEST_RETRY_MS);
      inquiry.nextTryMs = this.nowMs() + pauseMs;
      this.fail(`cannot ask the Kubernetes API who owns a pod: ${causeOf(error)}`);
    }
  }
}
