import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { eventually, fakeGpu, fakeKernel, runProgram } from '@warpwatch/testing';
import { listen, scratchFile, startApp } from '../test/harness';
import { openTap } from './tap';

/** A client that offers a ring which it has spoiled in the way that `change` says. */
const offerRing = (socketPath, change) =>
  runProgram([
    'python3',
    '-c',
    `
import fcntl, os, socket, struct, sys
seals, version, capacity, written, data = fcntl.F_SEAL_SHRINK, 1, 4096, 0, b''
${change}
fd = os.memfd_create('ring', os.MFD_ALLOW_SEALING)
os.ftruncate(fd, 8192)
os.pwrite(fd, struct.pack('<4sIQ48xQ', b'WWRG', version, capacity, written), 0)
os.pwrite(fd, data, 4096)
fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
socket.send_fds(client, [struct.pack('<4sI', b'WWRG', version)], [fd])
client.recv(1)`,
    socketPath,
  ]);

test.each([
  ['seals = 0', 'not a sealed memfd'],
  ['version = 2', 'it speaks version 2; upgrade the agent'],
  ['capacity = 1 << 40', "the ring's header is wrong"],
  ['written = 1 << 40', 'write position is out of range'],
  ['written = 64', 'impossible size 0'],
  ["written, data = 16, struct.pack('<IIQ', 16, 4, 1)", 'does not start with its process'],
])('a ring with %s is dropped, and the next process is traced', async (change, reason) => {
  const agent = await listen();
  expect((await offerRing(agent.socketPath, change)).stderr).toBe('');
  expect(agent.rejections).toEqual([expect.stringContaining(reason)]);
  startApp(agent.socketPath, [fakeGpu(), fakeKernel(1, 2)]);
  await agent.exited();
  expect(agent.delivered()).toBe(1);
});

test('a stranger on the socket is dropped', async () => {
  const agent = await listen();
  await once(connect(agent.socketPath).end('GET / HTTP/1.1\r\n\r\n').resume(), 'close');
  expect(agent.rejections).toEqual([expect.stringContaining('not a warpwatch collector')]);
});

test("it replaces a dead agent's socket, but not a live one or a file", async () => {
  const stale = scratchFile('stale.sock');
  await runProgram([
    'python3',
    '-c',
    'import socket, sys; socket.socket(1).bind(sys.argv[1])',
    stale,
  ]);
  await listen(stale);
  await expect(listen(stale)).rejects.toThrow('another agent is listening there');
  const file = scratchFile('notes.txt');
  writeFileSync(file, 'keep');
  await expect(listen(file)).rejects.toThrow('a file that is not a socket');
});

test('a tap sees the processes that carry its secret, to their end, and no others', async () => {
  const agent = await listen();
  const [seen, warnings] = [[], []];
  const tap = await openTap(agent.socketPath, { push: (it) => seen.push(it) }, (it) =>
    warnings.push(it),
  );
  const script = [fakeGpu(), fakeKernel(1, 2)];
  const own = startApp(agent.socketPath, script, tap.environment);
  await Promise.all([own.ended, startApp(agent.socketPath, script).ended]);
  await tap.close();

  const its = agent.events.filter(({ process }) => process.pid === own.child.pid);
  // A batch's extent is only a shortcut, which recordings do not store.
  expect(seen).toEqual(its.map((event) => ({ ...event, extent: undefined })));
  expect([seen.at(-1).type, agent.delivered(), warnings]).toEqual(['exit', 2, []]);
});

test('a tap is null without an agent, and warns when its agent goes', async () => {
  const warnings = [];
  const open = (path) => openTap(path, { push() {} }, (it) => warnings.push(it));
  expect(await open(scratchFile('nobody.sock'))).toBeNull();
  const agent = await listen();
  const tap = await open(agent.socketPath);
  agent.server.close();
  await eventually(() => warnings.length);
  await tap.close();
  expect(warnings).toEqual([expect.stringContaining('lost the agent')]);
});
