import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf, type Fail } from '../failures';
import { ApiError, type Api } from './api';
import { EVENT, parseAs, POD, POD_LIST, STATUS, VERSIONED } from './objects';
import type { PodTable } from './pod-table';

const WATCH_SECONDS = 300;
const SILENCE_LIMIT_MS = (WATCH_SECONDS + 15) * 1000;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 30_000;
const GONE = 410;

/** Keeps a table up to date with one node's pods. */
export class PodWatch {
  /** False until the first list, and while the API server fails. */
  isCurrent = false;
  /** Where the next watch starts. Null if a list must come first. */
  private version: string | null = null;
  private readonly path: string;

  constructor(
    private readonly api: Api,
    node: string,
    private readonly table: PodTable,
    private readonly fail: Fail,
  ) {
    this.path = `/api/v1/pods?fieldSelector=${encodeURIComponent(`spec.nodeName=${node}`)}`;
  }

  /** Resolves when the signal ends it. */
  async run(signal: AbortSignal): Promise<void> {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const startedMs = performance.now();
      try {
        await this.watch(this.version ?? (await this.list()));
      } catch (error) {
        if (signal.aborted) return;
        this.version = null;
        this.isCurrent = false;
        const hasExpired = error instanceof ApiError && error.status === GONE;
        if (!hasExpired) this.fail(`cannot watch pods at the Kubernetes API: ${causeOf(error)}`);
      }
      if (performance.now() > startedMs + LONGEST_PAUSE_MS) pauseMs = FIRST_PAUSE_MS;
      // At random, so that a fleet's agents do not all come back at once.
      await sleep(pauseMs * (0.5 + Math.random() / 2), null, { signal }).catch(() => null);
      if (signal.aborted) return;
    }
  }

  private async list(): Promise<string> {
    // Version 0 is served from the API server's cache. Otherwise etcd reads every pod of the cluster.
    const list = parseAs(POD_LIST, await this.api.read(`${this.path}&resourceVersion=0`));
    this.table.replace(list.items ?? []);
    this.isCurrent = true;
    return (this.version = list.metadata.resourceVersion);
  }

  private async watch(version: string): Promise<void> {
    const query = new URLSearchParams({
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(WATCH_SECONDS),
      resourceVersion: version,
    });
    for await (const line of this.api.watch(`${this.path}&${String(query)}`, SILENCE_LIMIT_MS)) {
      const { type, object } = parseAs(EVENT, line);
      if (type === 'ERROR') throw new ApiError(parseAs(STATUS, object).code);
      if (type === 'ADDED' || type === 'MODIFIED') this.table.set(parseAs(POD, object));
      if (type === 'DELETED') this.table.delete(parseAs(POD, object));
      this.version = parseAs(VERSIONED, object).metadata.resourceVersion;
    }
  }
}
