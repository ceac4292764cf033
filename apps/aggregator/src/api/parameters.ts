import { type Filter, type ListQuery, PERIODS } from '@warpwatch/ledger';
import { clip } from '@warpwatch/telemetry';
import { z } from 'zod';
import { API_ROOT, Refusal, type Route } from './route';

const DEFAULT_LIMIT = 100;
export const MAX_LIMIT = 1000;
const MAX_QUOTED_LENGTH = 80;

// Each parameter's error is what it must be.

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  const error = `a whole number from ${min} to ${max}`;
  return z.preprocess(
    (text) => (typeof text === 'string' && /^\d+$/.test(text) ? Number(text) : text),
    z.int({ error }).min(min, { error }).max(max, { error }),
  );
}

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.enum(words, { error: `one of ${words.join(', ')}` });
}

export const NAME = z.string({ error: 'a name' }).min(1, { error: 'a name' });

const only = (what: string): z.ZodOptional<z.ZodString> =>
  NAME.optional().describe(`Only ${what}, by its exact name.`);

export const FILTERS = {
  cluster: only('this cluster'),
  node: only('this node'),
  gpuModel: only('this GPU model'),
  gpuUuid: only('this GPU'),
  namespace: only('this namespace'),
  job: only('this job'),
  label: only('the values of this label'),
} satisfies Record<keyof Filter, z.ZodType>;

export const PAGING = {
  limit: wholeNumber(1, MAX_LIMIT)
    .optional()
    .describe(`Items in a page; ${DEFAULT_LIMIT} with only an offset. With neither, all items.`),
  offset: wholeNumber(0, 1e9).optional().describe('Items to pass over.'),
};

export const SORTING = {
  sort: oneOf(['gpuHours', 'idleGpuHours', 'utilization'])
    .optional()
    .describe('The largest first. Without it, by cluster and name.'),
  period: oneOf(PERIODS).default('total').describe('The period whose figure is sorted by.'),
};

export const MAX_RANKS = wholeNumber(0, 1e9).optional();

type Paging = z.output<z.ZodObject<typeof PAGING>>;

export interface PageRange {
  readonly offset: number;
  readonly limit: number;
}

/** Null if every item is wanted. */
export function rangeOf({ offset, limit }: Paging): PageRange | null {
  if (offset === undefined && limit === undefined) return null;
  return { offset: offset ?? 0, limit: limit ?? DEFAULT_LIMIT };
}

export function sortOf({ sort, period }: z.output<z.ZodObject<typeof SORTING>>): ListQuery['sort'] {
  return sort && { by: sort, period };
}

export function filterOf(query: object): Filter {
  return Object.fromEntries(Object.entries(query).filter(([name]) => name in FILTERS));
}

/** The same request for the page after this one, or null after the last. */
export function nextLink(
  path: string,
  query: object,
  { offset, limit }: PageRange,
  count: number,
): string | null {
  if (offset + limit >= count) return null;
  const parameters = Object.entries({ ...query, limit, offset: offset + limit }).map(
    ([name, value]): [string, string] => [name, String(value)],
  );
  return `${API_ROOT}${path}?${new URLSearchParams(parameters).toString()}`;
}

const quoted = (text: string): string => JSON.stringify(clip(text, MAX_QUOTED_LENGTH));

/** No unknown parameter passes silently: a misspelt filter would give the fleet's figures as one team's. */
export function parseQuery(
  { query: schema, ignoresUnknown }: Route,
  given: Readonly<Record<string, string | string[]>>,
): { query: Record<string, unknown>; ignored: string[] } {
  const ignored: string[] = [];
  for (const [name, value] of Object.entries(given)) {
    if (Object.hasOwn(schema.shape, name)) {
      if (Array.isArray(value)) throw new Refusal(400, `${name} is given more than once`);
    } else if (ignoresUnknown) {
      ignored.push(name);
    } else {
      const known = Object.keys(schema.shape).join(', ') || 'none';
      throw new Refusal(400, `${quoted(name)} is not a parameter. This path takes: ${known}`);
    }
  }
  const { data, error } = schema.safeParse({ ...given });
  if (!error) return { query: data, ignored };
  const { path, message } = error.issues[0]!;
  const name = String(path[0]);
  const value = given[name];
  const fault = value === undefined ? 'and is missing' : `not ${quoted(String(value))}`;
  throw new Refusal(400, `${name} must be ${message}, ${fault}`);
}
