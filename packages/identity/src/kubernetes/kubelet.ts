import { resolve } from 'node:path';
import { Client, credentials } from '@grpc/grpc-js';
import { parse } from 'protobufjs';
import { causeOf, type Fail } from '../failures';

const LIST_PERIOD_MS = 10_000;
const RETRY_PERIOD_MS = 1000;
const ANSWER_LIMIT_MS = 5000;
const MAX_ANSWER_BYTES = 16 << 20;

/** The fields that we read of the kubelet's `v1.ListPodResourcesResponse`. */
const ANSWER = parse(`syntax = "proto3";
  message Answer { repeated Pod pods = 1; }
  message Pod { string name = 1; string namespace = 2; repeated Container containers = 3; }
  message Container { string name = 1; repeated Devices devices = 2; repeated Claim claims = 5; }
  message Devices { string resource = 1; repeated string ids = 2; }
  message Claim { repeated Claimed devices = 4; }
  message Claimed { repeated Cdi cdi = 1; string driver = 2; }
  message Cdi { string name = 1; }`).root.lookupType('Answer');

interface Container {
  readonly name: string;
  readonly devices: { resource: string; ids: string[] }[];
  readonly claims: { devices: { cdi: { name: string }[]; driver: string }[] }[];
}

interface Answer {
  readonly pods: { name: string; namespace: string; containers: Container[] }[];
}

/** The GPUs of one container. */
export interface Grant {
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
  /** UUIDs, or minor numbers. Null stands for a GPU whose id says neither. */
  readonly deviceIds: ReadonlySet<string | null>;
}

/** A time-sliced replica is `UUID::n`. GKE's plugin names the device file, as in `nvidia0/vgpu1`. */
export function deviceIdOf(pluginId: string): string | null {
  const match = /^((?:GPU|MIG)-[\w-]+)(?:::\d+)?$|^nvidia(\d+)(?:\/vgpu\d+)?$/.exec(pluginId);
  return match?.[1] ?? match?.[2] ?? null;
}

function deviceIdsOf({ devices, claims }: Container): Set<string | null> {
  const plugged = devices.flatMap(({ resource, ids }) =>
    ids.map(deviceIdOf).filter((id) => id !== null || /^nvidia\.com\/(?:gpu|mig)/.test(resource)),
  );
  const claimed = claims
    .flatMap((claim) => claim.devices)
    .map(({ driver, cdi }) => [driver, ...cdi.map(({ name }) => name)].join(' '))
    .filter((names) => /gpu\.nvidia\.com|nvidia\.com\/gpu/.test(names))
    .map((names) => /(?:GPU|MIG)-[\da-f-]{36}/.exec(names)?.[0] ?? null);
  return new Set([...plugged, ...claimed]);
}

/** What the kubelet has given to pods. It is asked only as long as someone asks us. */
export class Kubelet {
  private grants: readonly Grant[] | null = null;
  private client: Client | null = null;
  private isAsking = false;
  private askedMs = -Infinity;
  private answeredMs = -Infinity;
  private askedGeneration = 0;

  constructor(
    private readonly socketPath: string,
    private readonly fail: Fail,
    private readonly nowMs: () => number,
  ) {}

  /** Null if there is no recent answer. A new generation of pods brings the next one forward. */
  current(generation: number): readonly Grant[] | null {
    const nowMs = this.nowMs();
    const isSettled = this.grants !== null && generation === this.askedGeneration;
    if (!this.isAsking && nowMs >= this.askedMs + (isSettled ? LIST_PERIOD_MS : RETRY_PERIOD_MS)) {
      this.askedMs = nowMs;
      this.askedGeneration = generation;
      this.ask();
    }
    return nowMs < this.answeredMs + 2 * LIST_PERIOD_MS ? this.grants : null;
  }

  close(): void {
    this.client?.close();
    this.client = null;
  }

  private ask(): void {
    this.isAsking = true;
    this.client ??= new Client(`unix:${resolve(this.socketPath)}`, credentials.createInsecure(), {
      'grpc.max_receive_message_length': MAX_ANSWER_BYTES,
      'grpc.enable_channelz': 0,
      'grpc.enable_http_proxy': 0,
    });
    this.client.makeUnaryRequest(
      '/v1.PodResourcesLister/List',
      () => Buffer.alloc(0),
      (bytes) => ANSWER.decode(bytes) as unknown as Answer,
      null,
      { deadline: Date.now() + ANSWER_LIMIT_MS },
      (error, answer) => {
        this.isAsking = false;
        if (answer) return this.take(answer);
        this.grants = null;
        if (!this.client) return;
        // A new client connects at once, where this one would back off for minutes.
        this.close();
        const cause = causeOf(error).replace(/ \(\d{4}-.*| after [\d.]+s.*|\. Resolution.*/s, '');
        this.fail(`cannot list pods' GPUs at ${this.socketPath}: ${cause}`);
      },
    );
  }

  private take({ pods }: Answer): void {
    this.answeredMs = this.nowMs();
    this.grants = pods
      .flatMap(({ namespace, name: pod, containers }) =>
        containers.map((c) => ({ namespace, pod, container: c.name, deviceIds: deviceIdsOf(c) })),
      )
      .filter(({ deviceIds }) => deviceIds.size > 0);
    if (this.grants.some(({ deviceIds }) => deviceIds.has(null))) {
      this.fail('the kubelet names a GPU by an index or a DRA name, so no GPU is known to be free');
    }
  }
}
