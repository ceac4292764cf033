// What `top` asks an agent or aggregator. Fields that it does not read pass through to --json.
import { HELD_STATES, STATES } from '@warpwatch/ledger';
import { plainCause } from '@warpwatch/traces';
import * as z from 'zod';
import { ask, jsonIn, urlAt } from '../capture/http';
import { wastedNs } from '../usage';

const MAX_ANSWER_BYTES = 64 << 20;
/** More than a terminal shows, so that a fleet of any size costs the same. */
const ROWS = 100;
const RANKS = 16;

const nanoseconds = z.string().regex(/^\d{1,30}$/);
const ratio = z.number().nullable();
const USAGE = z.looseObject({
  stateNs: z.record(z.string(), nanoseconds),
  utilization: ratio,
  smWeightedUtilization: ratio,
  idleGpuSeconds: z.number(),
});
const HELD = USAGE.extend({ heldNs: nanoseconds, busyNs: nanoseconds, idleGpuHours: z.number() });
const ITEM = z.looseObject({ cluster: z.string(), stale: z.boolean() });
const place = { node: z.string(), gpuUuid: z.string() };

const FLEET = z.looseObject({
  notReadyReason: z.string().nullable(),
  gpus: z.number(),
  staleGpus: z.number(),
  recent: USAGE,
});
const GPU = ITEM.extend({
  ...place,
  gpuModel: z.string().nullable(),
  jobs: z.array(z.string()),
  retired: z.boolean(),
  recent: USAGE,
});
const JOB = ITEM.extend({ job: z.string(), gpus: z.number(), recent: HELD });
const JOB_DETAIL = JOB.extend({
  rankCount: z.number(),
  ranks: z.array(z.looseObject({ ...place, rank: z.number().nullable(), recent: HELD })),
  kernels: z.array(z.looseObject({ name: z.string(), launches: z.number(), totalNs: nanoseconds })),
});
const FINDING = z.looseObject({ type: z.string(), message: z.string(), nextStep: z.string() });

export type Usage = z.output<typeof USAGE>;
export type Job = z.output<typeof JOB>;
export type JobDetail = z.output<typeof JOB_DETAIL>;

interface List<Item> {
  /** Also those that were not fetched. */
  readonly count: number;
  readonly items: Item[];
}

export interface Snapshot {
  readonly url: string;
  readonly fleet: z.output<typeof FLEET>;
  /** The running jobs that were fetched. With `isPartial` there may be others. */
  readonly jobs: List<Job> & { readonly isPartial: boolean };
  readonly gpus: List<z.output<typeof GPU>>;
  readonly findings: List<z.output<typeof FINDING>>;
  readonly job?: JobDetail | undefined;
}

export interface Server {
  readonly url: string;
  readonly token: string | undefined;
}

export interface JobName {
  readonly job: string;
  readonly cluster?: string | undefined;
}

/**
 * The API cannot sort by waste, so that order is among the jobs that hold or idle the most.
 * Each ends with an order that puts ended jobs last: by idle time they tie with a job that never idles.
 */
const API_SORTS = {
  waste: ['idleGpuHours', 'gpuHours'],
  idle: ['idleGpuHours', 'gpuHours'],
  held: ['gpuHours'],
  busy: ['utilization'],
} as const;

export type Sort = keyof typeof API_SORTS;
export const SORTS = Object.keys(API_SORTS) as Sort[];

/** Without a user, password or query, which can hold secrets. */
function shown(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/+$/, '');
}

async function get<Answer>(
  server: Server,
  path: string,
  query: Readonly<Record<string, string | number | undefined>>,
  schema: z.ZodType<Answer>,
): Promise<Answer> {
  const url = urlAt(server.url, `/api/v1${path}`);
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(key, String(value));
  }
  let json: unknown;
  try {
    json = await jsonIn(await ask(url, server.token), MAX_ANSWER_BYTES);
  } catch (cause) {
    const words = plainCause(cause);
    const remedy = words.endsWith('(HTTP 401)') ? '. Give --token-file or WARPWATCH_TOKEN' : '';
    throw new Error(`cannot ask ${shown(server.url)}: ${words}${remedy}`, { cause });
  }
  const { data } = schema.safeParse(json);
  if (data === undefined) throw new Error(`${shown(server.url)} does not answer as warpwatch does`);
  return data;
}

/** A GPU that nobody holds wastes nobody's share. */
function wastedFraction({ stateNs, utilization, smWeightedUtilization }: Usage): number {
  const knownNs = sumOf(stateNs, STATES) - sumOf(stateNs, ['unknown']);
  return (
    knownNs && sumOf(stateNs, HELD_STATES) / knownNs - (smWeightedUtilization ?? utilization ?? 0)
  );
}

function sumOf(stateNs: Usage['stateNs'], states: readonly string[]): number {
  return states.reduce((sum, state) => sum + Number(stateNs[state] ?? 0), 0);
}

export async function takeSnapshot(server: Server, sort: Sort, name?: JobName): Promise<Snapshot> {
  const list = <Item>(path: string, query: object, item: z.ZodType<Item>): Promise<List<Item>> =>
    get(
      server,
      path,
      { ...query, limit: ROWS },
      z.object({ count: z.number(), items: z.array(item) }),
    );
  const orders = API_SORTS[sort].map((by) => ({ sort: by, period: 'recent' }));
  const [fleet, gpus, findings, job, pages] = await Promise.all([
    get(server, '/fleet', {}, FLEET),
    list('/gpus', orders[0]!, GPU),
    list('/findings', {}, FINDING),
    name && get(server, '/job', { ...name, maxRanks: RANKS }, JOB_DETAIL),
    Promise.all(orders.map((order) => list('/jobs', { ...order, maxRanks: 0 }, JOB))),
  ]);
  const found = pages.flatMap(({ items }) => items);
  const jobs = [...new Map(found.map((it) => [JSON.stringify([it.cluster, it.job]), it])).values()];
  const live = jobs.filter(({ stale }) => !stale);
  // The API's count includes jobs that have ended, so it says only whether a page was cut.
  const { count, items } = pages.at(-1)!;
  const isPartial = count > items.length && !items.at(-1)?.stale;
  if (sort === 'idle') live.sort((a, b) => b.recent.idleGpuHours - a.recent.idleGpuHours);
  if (sort === 'waste') {
    live.sort((a, b) => wastedNs(b.recent) - wastedNs(a.recent));
    gpus.items.sort((a, b) => wastedFraction(b.recent) - wastedFraction(a.recent));
  }
  return {
    url: shown(server.url),
    fleet,
    jobs: { count: live.length, isPartial, items: live },
    gpus: { count: fleet.gpus, items: gpus.items.filter(({ retired }) => !retired) },
    findings,
    job,
  };
}

/** The first of `urls` at which something listens. Null if there is none. */
export async function findServer(
  urls: readonly string[],
  token: string | undefined,
): Promise<Server | null> {
  for (const url of urls) {
    const isRefused = await get({ url, token }, '/status', {}, z.unknown()).then(
      () => false,
      (error: unknown) =>
        ((error as Error).cause as { code?: string } | undefined)?.code === 'ECONNREFUSED',
    );
    if (!isRefused) return { url, token };
  }
  return null;
}
