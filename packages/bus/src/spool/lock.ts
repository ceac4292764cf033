// An agent holds a folder by listening on a socket in it. The kernel ends that with the process,
// and unlike a pid it means the same in every container that mounts the folder.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { open, readdir, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';

const LOCK_NAME = /^[\da-f]{16}\.lock$/;
/** Node cuts a socket's path short past about 100 bytes. */
const MAX_FOLDER_BYTES = 80;

export type Unlock = () => Promise<void>;

/** Each agent listens before it looks for others, so of two that start together, at most one wins. */
export async function lockFolder(folder: string): Promise<Unlock> {
  const handle = await open(folder);
  const isLong = Buffer.byteLength(folder) > MAX_FOLDER_BYTES;
  const shortFolder = isLong ? `/proc/self/fd/${handle.fd}` : folder;
  const ownName = `${randomBytes(8).toString('hex')}.lock`;
  const server = createServer((socket) => socket.destroy()).unref();
  const unlock = async (): Promise<void> => {
    await new Promise((resolve) => server.close(resolve));
    await handle.close();
  };
  try {
    await once(server.listen({ path: join(shortFolder, ownName), writableAll: true }), 'listening');
    // A failed `accept` leaves the socket listening, which is all that a lock needs.
    server.on('error', () => undefined);
    for (const name of await readdir(folder)) {
      if (name === ownName || !LOCK_NAME.test(name)) continue;
      if (await isHeld(join(shortFolder, name))) throw new Error('another agent is using it');
      await rm(join(folder, name), { force: true });
    }
  } catch (error) {
    await unlock();
    throw error;
  }
  return unlock;
}

function isHeld(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      resolve(code !== 'ECONNREFUSED' && code !== 'ENOENT');
    });
  });
}
