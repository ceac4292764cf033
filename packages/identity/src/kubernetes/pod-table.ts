import { bareUid, type PodPlace } from '../cgroup';
import { pickLabels, type Labels } from '../owners';
import { controllerOf, type PodObject, type Reference } from './objects';

const MAX_PODS = 4096;
/** The processes of a pod that was deleted by force outlive it. */
const MAX_DELETED_PODS = 256;

/** One object for the whole of a pod's life. */
export interface Pod {
  readonly namespace: string;
  readonly name: string;
  labels: Labels;
  controller: Reference | undefined;
  /** Names by id. */
  containers: ReadonlyMap<string, string>;
  hasEnded: boolean;
}

/**
 * A static pod's cgroup has the kubelet's own UID for it, which the API has in an annotation.
 * Anyone can write one, so those keys are kept apart from real UIDs.
 */
function keyOf({ metadata }: PodObject): string {
  const staticUid = metadata.annotations?.['kubernetes.io/config.mirror'];
  return staticUid ? `static ${bareUid(staticUid.slice(0, 36))}` : bareUid(metadata.uid);
}

/** This node's pods, as the API server last told them. */
export class PodTable {
  /** Goes up when a pod comes or ends. */
  generation = 0;
  private readonly present = new Map<string, Pod>();
  private readonly deleted = new Map<string, Pod>();

  constructor(private readonly labelKeys: readonly string[]) {}

  at({ uid, containerId }: PodPlace): Pod | undefined {
    if (uid !== null) return this.get(uid) ?? this.get(`static ${uid}`);
    return this.find(({ containers }) => containers.has(containerId ?? ''));
  }

  named(namespace: string, name: string): Pod | undefined {
    return this.find((pod) => pod.name === name && pod.namespace === namespace);
  }

  replace(objects: readonly PodObject[]): void {
    const listed = new Set(objects.map(keyOf));
    for (const key of this.present.keys()) if (!listed.has(key)) this.retire(key);
    for (const object of objects) this.set(object);
  }

  set(object: PodObject): void {
    const { metadata, status } = object;
    const key = keyOf(object);
    if (!this.present.has(key) && this.present.size >= MAX_PODS) {
      throw new Error(`this node has over ${MAX_PODS} pods`);
    }
    const containers = [
      status?.containerStatuses,
      status?.initContainerStatuses,
      status?.ephemeralContainerStatuses,
    ].flatMap((each) => each ?? []);
    const state = {
      labels: pickLabels(metadata.labels ?? {}, this.labelKeys),
      controller: controllerOf(metadata),
      containers: new Map(containers.map((c) => [c.containerID?.split('//')[1] ?? '', c.name])),
      hasEnded: status?.phase === 'Succeeded' || status?.phase === 'Failed',
    };
    const earlier = this.get(key);
    if (earlier?.hasEnded !== state.hasEnded) this.generation++;
    const { namespace, name } = metadata;
    this.deleted.delete(key);
    this.present.set(key, Object.assign(earlier ?? { namespace, name }, state));
  }

  delete(object: PodObject): void {
    this.retire(keyOf(object));
  }

  private retire(key: string): void {
    const pod = this.present.get(key);
    if (!pod) return;
    pod.hasEnded = true;
    this.generation++;
    this.present.delete(key);
    this.deleted.set(key, pod);
    if (this.deleted.size > MAX_DELETED_PODS)
      this.deleted.delete(this.deleted.keys().next().value!);
  }

  private get(key: string): Pod | undefined {
    return this.present.get(key) ?? this.deleted.get(key);
  }

  private find(matches: (pod: Pod) => boolean): Pod | undefined {
    return [...this.present.values()].find(matches) ?? [...this.deleted.values()].find(matches);
  }
}
