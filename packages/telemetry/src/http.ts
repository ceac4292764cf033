import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { requireToken } from './bearer';
import { PROMETHEUS_CONTENT_TYPE, renderPrometheus } from './prometheus';
import { type MetricSource, readAhead } from './source';

export interface ListenAddress {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
}

const LISTEN_FAILURES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not use that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name is unknown',
};

/** Probes carry no token. */
const OPEN_PATHS = ['/healthz', '/readyz'];

/** Serves the routes that `mount` adds, behind `token`. Rejects with one line if it can't listen. */
export async function serve(
  { host, port }: ListenAddress,
  log: Logger,
  mount: (server: FastifyInstance) => void,
  token?: string,
): Promise<{ url: string; close(): Promise<void> }> {
  const { default: fastify } = await import('fastify');
  const server = fastify({ forceCloseConnections: true });
  server.addHook('onError', (request, _reply, error, done) => {
    log.error({ err: error, url: request.url }, 'A request failed');
    done();
  });
  if (token !== undefined) requireToken(server, token, OPEN_PATHS);
  mount(server);
  try {
    return { url: await server.listen({ host, port }), close: () => server.close() };
  } catch (cause) {
    await server.close();
    const { code = '', message } = cause as NodeJS.ErrnoException;
    const why = LISTEN_FAILURES[code] ?? message;
    throw new Error(`cannot listen on ${host}:${port}: ${why}. Choose another with --listen`, {
      cause,
    });
  }
}

/** What every service serves: /metrics, /healthz and /readyz. */
export function addServiceRoutes(
  server: FastifyInstance,
  sources: readonly MetricSource[],
  notReadyReason: () => string | null = () => null,
): void {
  server.get('/healthz', () => 'ok\n');

  server.get('/readyz', (_request, reply) => {
    const reason = notReadyReason();
    return reply.code(reason === null ? 200 : 503).send(`${reason ?? 'ok'}\n`);
  });

  server.get('/metrics', async (_request, reply) =>
    reply.type(PROMETHEUS_CONTENT_TYPE).send(renderPrometheus(await readAhead(sources))),
  );
}
