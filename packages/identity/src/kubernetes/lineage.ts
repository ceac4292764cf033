import type { Fail } from '../failures';
import { pickLabels, type PodFacts } from '../owners';
import { ApiError, type Api } from './api';
import { controllerOf, OBJECT, parseAs, RESOURCE_LIST } from './objects';
import type { Metadata, Reference } from './objects';
import type { Pod } from './pod-table';

const MAX_DEPTH = 8;
/** A pod's author writes its references, and they go into our requests' paths. */
const API_VERSION = /^(?:[a-z\d][a-z\d.-]*\/)?[a-z\d]+$/;

/** Asks the API server what stands above a pod: its controllers, and its namespace. */
export class Lineage {
  constructor(
    private readonly api: Api,
    private readonly labelKeys: readonly string[],
    private readonly fail: Fail,
  ) {}

  /** Rejects if a later try might know more. */
  async factsOf({ namespace, name, labels, controller }: Pod): Promise<PodFacts> {
    const top = controller && (await this.topmost(namespace, controller));
    const above = this.labelKeys.every((key) => Object.hasOwn(labels, key))
      ? null
      : await this.metadataAt(`/api/v1/namespaces/${encodeURIComponent(namespace)}`, 'Namespace');
    return {
      namespace,
      name,
      workload: top ? `${top.kind}/${top.name}`.slice(0, 320) : null,
      labels: { ...pickLabels(above?.labels ?? {}, this.labelKeys), ...labels },
    };
  }

  private async topmost(namespace: string, first: Reference): Promise<Reference> {
    let top = first;
    for (let depth = 0; depth < MAX_DEPTH; depth++) {
      const path = await this.pathOf(namespace, top);
      const metadata = path === null ? null : await this.metadataAt(path, top.kind);
      // Another UID is a new object under the old name.
      const next = metadata?.uid === top.uid ? controllerOf(metadata) : undefined;
      if (!next) break;
      top = next;
    }
    return top;
  }

  private async pathOf(namespace: string, reference: Reference): Promise<string | null> {
    const { apiVersion, kind, name } = reference;
    if (!API_VERSION.test(apiVersion) || /^\.*$/.test(name)) return null;
    const group = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
    const list = await this.readIfAllowed(group, 'all', kind);
    const resource = (list === null ? [] : parseAs(RESOURCE_LIST, list).resources).find(
      (each) => each.kind === kind && each.namespaced && !each.name.includes('/'),
    );
    if (!resource) return null;
    const parts = ['namespaces', namespace, resource.name, name].map(encodeURIComponent);
    return [group, ...parts].join('/');
  }

  private async metadataAt(path: string, kind: string): Promise<Metadata | null> {
    const object = await this.readIfAllowed(path, 'metadata', kind);
    return object === null ? null : parseAs(OBJECT, object).metadata;
  }

  /** Null if it is not there, or not ours to read. */
  private async readIfAllowed(
    path: string,
    part: 'all' | 'metadata',
    kind: string,
  ): Promise<unknown> {
    try {
      return await this.api.read(path, part);
    } catch (error) {
      if (!(error instanceof ApiError) || ![403, 404].includes(error.status)) throw error;
      if (error.status === 403) {
        this.fail(`the agent may not get a ${kind.slice(0, 63)}; allow it in the RBAC rules`);
      }
      return null;
    }
  }
}
