import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, fakeGpu, fakeKernel, NATIVE_FOLDER } from '@warpwatch/testing';
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { listen, scratchFile, startApp } from '../test/harness';
import { loadAddon } from './addon';

const addon = loadAddon(NATIVE_FOLDER);
const wait = (sockets, rings, limitMs) =>
  new Promise((done) => addon.waitForWork(sockets, rings, limitMs, done));

test.each([
  [100, false],
  [5000, true],
])('a ring with %i unread bytes is work: %s', async (unreadBytes, hasWork) => {
  const header = Buffer.alloc(4096);
  header.writeUInt32LE(1e6 + unreadBytes, 64);
  header.writeUInt32LE(1e6, 128);
  const path = scratchFile('ring');
  writeFileSync(path, header);
  const fd = openSync(path);
  expect(await wait([], [fd], 200)).toBe(hasWork);
  closeSync(fd);
});

test('a newcomer ends a wait', async () => {
  const path = scratchFile('agent.sock');
  const fd = addon.listen(path);
  const waiting = wait([fd], [], 20_000);
  const client = connect(path);
  await once(client, 'connect');
  expect(await waiting).toBe(true);
  client.destroy();
  closeSync(fd);
});

test('a dozing server still delivers progress, a lone kernel and an exit', async () => {
  const agent = await listen();
  const app = startApp(agent.socketPath, null);
  app.send(fakeGpu());
  await eventually(() => agent.ofType('hold').length === 1);
  await sleep(2500);
  const progressed = agent.ofType('progress').length;
  await eventually(() => agent.ofType('progress').length > progressed);
  app.send(fakeKernel(1, 2));
  await eventually(() => agent.delivered() === 1);
  app.child.stdin.end();
  await agent.exited();
  expect(agent.rejections).toEqual([]);
});
