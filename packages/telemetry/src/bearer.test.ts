import pino from 'pino';
import { addServiceRoutes, serve } from './http';

let server;
beforeAll(async () => {
  const listen = { host: '127.0.0.1', port: 0 };
  const mount = (routes) => addServiceRoutes(routes, []);
  server = await serve(listen, pino({ level: 'silent' }), mount, 'sesame');
});
afterAll(() => server.close());

test.each([
  ['/metrics', 'Bearer sesame', 200],
  ['/metrics', 'bearer sesame', 200],
  ['/metrics', undefined, 401],
  ['/metrics', 'Bearer sesam', 401],
  ['/metrics', 'Bearer sesame2', 401],
  ['/metrics', 'Bearer', 401],
  ['/metrics', 'Basic sesame', 401],
  ['/metrics?/healthz', undefined, 401],
  ['/nothing', undefined, 401],
  ['/nothing', 'Bearer sesame', 404],
  ['/healthz', undefined, 200],
  ['/readyz?verbose', 'Bearer wrong', 200],
])('%s with %s gives %d', async (path, authorization, status) => {
  const answer = await fetch(server.url + path, { headers: authorization && { authorization } });
  expect(answer.status).toBe(status);
  expect(answer.headers.get('www-authenticate')).toBe(status === 401 ? 'Bearer' : null);
  expect(await answer.text()).not.toContain('sesame');
});
