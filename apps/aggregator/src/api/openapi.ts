import { z } from 'zod';
import { API_ROOT, IGNORED_HEADER, type Route } from './route';
import { COMPONENTS, REFUSAL } from './schemas';

const IGNORED = {
  [IGNORED_HEADER]: { description: 'The unknown parameters, if any.', schema: { type: 'string' } },
};

const pointerTo = (id: string): string => `#/components/schemas/${id}`;

function operationIdOf({ path }: Route): string {
  return `get${path.replace(/\W(\w)/g, (_, letter: string) => letter.toUpperCase())}`;
}

function jsonOf(id: string): object {
  return { 'application/json': { schema: { $ref: pointerTo(id) } } };
}

function parametersOf({ query }: Route): object[] {
  const { properties = {} } = z.toJSONSchema(query);
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...schema } = property as z.core.JSONSchema.JSONSchema;
    const required = !z.safeParse(query.shape[name] as z.ZodType, undefined).success;
    return { name, in: 'query', required, description, schema };
  });
}

function operationOf(route: Route, answerId: string): object {
  const refusals = {
    400: 'A parameter is wrong. The message names it.',
    401: 'A token is configured, and the request lacks it.',
    ...route.refusals,
  };
  const content =
    route.answer === 'csv' ? { 'text/csv': { schema: { type: 'string' } } } : jsonOf(answerId);
  return {
    operationId: operationIdOf(route),
    summary: route.summary,
    parameters: parametersOf(route),
    responses: {
      200: {
        description: route.summary,
        content,
        ...(route.ignoresUnknown && { headers: IGNORED }),
      },
      ...Object.fromEntries(
        Object.entries(refusals).map(([status, description]) => [
          status,
          { description, content: jsonOf('Refusal') },
        ]),
      ),
    },
  };
}

/** The OpenAPI 3.1 description of these routes. */
export function describeApi(routes: readonly Route[]): object {
  const named = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries({ ...COMPONENTS, Refusal: REFUSAL })) {
    named.add(schema, { id });
  }
  const paths = routes.map((route): [string, object] => {
    const id = `${operationIdOf(route).slice('get'.length)}Answer`;
    if (route.answer !== 'csv') named.add(route.answer, { id });
    return [API_ROOT + route.path, { get: operationOf(route, id) }];
  });
  // As input, objects stay open to the fields that later versions add.
  const { schemas } = z.toJSONSchema(named, { io: 'input', uri: pointerTo });
  for (const schema of Object.values(schemas)) {
    delete schema.$id;
    delete schema.$schema;
  }
  return {
    openapi: '3.1.0',
    info: { title: 'warpwatch fleet API', version: '1' },
    paths: Object.fromEntries(paths),
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    // The token is asked for only where one is configured.
    security: [{}, { token: [] }],
  };
}
