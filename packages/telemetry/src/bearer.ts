import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance } from 'fastify';

/** Digests have one length, so comparing them doesn't tell the token's. */
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Answers 401 to a request without the token, on all but `openPaths`. */
export function requireToken(
  server: FastifyInstance,
  token: string,
  openPaths: readonly string[],
): void {
  const expected = digest(token);
  server.addHook('onRequest', (request, reply, done) => {
    const given = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const isRight = given !== undefined && timingSafeEqual(digest(given), expected);
    if (isRight || openPaths.includes(request.routeOptions.url ?? '')) {
      done();
      return;
    }
    const message =
      given === undefined ? 'send the header "Authorization: Bearer TOKEN"' : 'the token is wrong';
    void reply
      .code(401)
      .header('www-authenticate', 'Bearer')
      .send({ statusCode: 401, error: 'Unauthorized', message });
  });
}
