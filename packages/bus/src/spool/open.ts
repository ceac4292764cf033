import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Outbox } from '../outbox';
import type { WindowQueue } from '../queue';
import { parseFileName, SPOOL_VERSION } from './format';
import { lockFolder, type Unlock } from './lock';
import { Segment } from './segment';
import { type Recovery, Spool, type SpoolOptions } from './spool';

/** A sick disk is no mistake of the operator's, and no reason to leave a node's GPUs unwatched. */
const DISK_TROUBLE = new Set(['ENOSPC', 'EDQUOT', 'EROFS']);

/**
 * Takes the folder, and queues what an earlier agent left in it. Gives a queue in memory if the
 * disk is full or read-only, and rejects, naming the folder, if it can't be used otherwise.
 */
export async function openSpool(options: SpoolOptions): Promise<WindowQueue> {
  const { folder, onWarning } = options;
  let unlock: Unlock | undefined;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    unlock = await lockFolder(folder);
    return new Spool(options, await recover(options), unlock);
  } catch (error) {
    await unlock?.();
    const { code = '', message } = error as NodeJS.ErrnoException;
    const cause = code === 'EEXIST' ? 'it is not a folder' : message;
    const text = `Cannot use the spool ${folder}: ${cause}.`;
    if (!DISK_TROUBLE.has(code)) throw new Error(text, { cause: error });
    onWarning(`${text} Windows wait in memory until the agent restarts.`);
    return new Outbox(onWarning);
  }
}

async function recover({ folder, onWarning }: SpoolOptions): Promise<Recovery> {
  const recovery: Recovery = { segments: [], damaged: 0, nextNumber: 0 };
  let laterVersion: number | undefined;
  for (const name of (await readdir(folder)).sort()) {
    const file = parseFileName(name);
    if (!file) continue;
    recovery.nextNumber = file.number + 1;
    if (file.version > SPOOL_VERSION) {
      laterVersion = file.version;
      continue;
    }
    const path = join(folder, name);
    try {
      const { segment, damaged } = await Segment.recover(path);
      recovery.segments.push(segment);
      recovery.damaged += damaged;
    } catch (error) {
      onWarning(`Leaving ${path} as it is, undelivered: ${(error as Error).message}.`);
    }
  }
  if (laterVersion) {
    onWarning(
      `The spool ${folder} has files of version ${laterVersion}, and this program reads ` +
        `${SPOOL_VERSION}: they are left for a later warpwatch to deliver.`,
    );
  }
  return recovery;
}
