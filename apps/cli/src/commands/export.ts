import { fstatSync, statSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { isBatch } from '@warpwatch/records';
import { formatCount } from '@warpwatch/report';
import { cannotWrite, loadExport } from '@warpwatch/traces';
import { noActivity, openInputs } from '../inputs';
import { say, UsageError, warn } from '../output';
import { discardingOnSignal } from '../signals';

const MAX_WARNINGS = 1000;

/** By inode, so that links and other spellings of a path are found too. */
function refuseInputs(inputs: readonly string[]): (output: string) => void {
  const idOf = (path: string, standardFd: number): string | null => {
    const stats: Stats | undefined =
      path === '-' ? fstatSync(standardFd) : statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.dev}/${stats.ino}` : null;
  };
  const ids = new Set(inputs.flatMap((path) => idOf(path, 0) ?? []));
  return (output) => {
    if (!ids.has(idOf(output, 1) ?? '')) return;
    throw new UsageError(`the output ${output} is also an input; give -o another name`);
  };
}

export async function exportTrace(
  paths: string[],
  { output, codeObject = [] }: { output: string; codeObject?: string[] },
): Promise<void> {
  if (output === '') throw new UsageError('-o needs a file, a folder, or - for standard output');
  const warnings: string[] = [];
  const inputs = await openInputs(paths, { codeObject }, (message) => {
    warn(message);
    if (warnings.length < MAX_WARNINGS) warnings.push(message);
  });
  const writing = async <Result>(step: () => Result): Promise<Awaited<Result>> => {
    try {
      return await step();
    } catch (cause) {
      if (cause instanceof UsageError) throw cause;
      throw cannotWrite(output, cause);
    }
  };
  const { Destination } = await loadExport();
  const checkPath = refuseInputs([...inputs.flatMap((input) => input.paths), ...codeObject]);
  const destination = new Destination(output, { checkPath, warn });

  const write = async (): Promise<void> => {
    await writing(() => destination.begin());
    let operations = 0;
    let hasGaps = false;
    for (const input of inputs) {
      warnings.length = 0;
      const { hasEpoch, events } = await input.open();
      const source = { name: basename(input.name), hasEpoch };
      for await (const event of events) {
        if (isBatch(event)) operations += event.count;
        hasGaps ||= event.type === 'gap' || event.type === 'stall';
        await writing(() => destination.write(event, source));
      }
      // Whoever reads the export puts its own name first.
      const name = inputs.length > 1 ? `${source.name}: ` : '';
      const kept = warnings.map((it) => it.replace(`${input.name}: `, () => name));
      await writing(() => destination.endSource(kept));
    }
    if (operations === 0 && !hasGaps) throw noActivity(paths, []);
    const files = await writing(() => destination.commit());
    const where =
      files[0] === output ? output : `${formatCount(files.length, 'file')} in ${output}`;
    if (output !== '-') say(`exported ${formatCount(operations, 'operation')} to ${where}`);
  };
  try {
    await discardingOnSignal(destination, write);
  } catch (error) {
    // As `| head` leaves it.
    if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code !== 'EPIPE')
      throw error;
  }
}
