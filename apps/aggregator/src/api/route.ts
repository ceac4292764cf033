import type { z } from 'zod';
import type { Fleet } from '../fleet';

export const API_ROOT = '/api/v1';
export const IGNORED_HEADER = 'Warpwatch-Ignored-Parameters';

/** One GET. The server and the OpenAPI description are both made from these. */
export interface Route<Query extends z.ZodObject = z.ZodObject> {
  /** Below `API_ROOT`. */
  readonly path: string;
  readonly summary: string;
  readonly query: Query;
  /** It took no parameters at first, so clients may send it any, as to get past a cache. */
  readonly ignoresUnknown?: boolean;
  readonly answer: z.ZodType | 'csv';
  /** When it refuses, beside bad parameters and a bad token. */
  readonly refusals?: Readonly<Partial<Record<Refusal['status'], string>>>;
  /** Gives the answer, or a stream of its text. */
  handle(fleet: Fleet, query: z.output<Query>): object | Promise<object>;
}

export function route<Query extends z.ZodObject>(definition: Route<Query>): Route {
  return definition;
}

/** A request that cannot be answered, and why. */
export class Refusal extends Error {
  constructor(
    readonly status: 400 | 404 | 503,
    message: string,
  ) {
    super(message);
  }
}
