// Writes what the agents gave as traces.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { isBatch, type Gap, type RecordEvent } from '@warpwatch/records';
import { formatCount } from '@warpwatch/report';
import { cannotWrite, loadExport } from '@warpwatch/traces';
import { say, warn } from '../output';
import { discardingOnSignal } from '../signals';
import type { Interval, Taken } from './conduct';
import { Excerpt } from './excerpt';
import type { Link } from './link';
import { describeGaps, missingFrom, nameOf, tracingProblemOf } from './missing';

const FILE_NAME = /(^-|\.json|\.gz)$/i;

/** So that a bad path fails before any job is disturbed. */
export function checkWritable(output: string): void {
  try {
    let path = existsSync(output) || output === '-' ? output : dirname(output);
    // A folder is made with its parents.
    while (output.endsWith('/') && !existsSync(path)) path = dirname(path);
    if (path !== '-') accessSync(path, constants.W_OK);
  } catch (cause) {
    throw cannotWrite(output, cause);
  }
}

function pathOf(output: string | undefined, isFolder: boolean): string {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  if (output === undefined) return `capture-${time}${isFolder ? '/' : '.json.gz'}`;
  const isNew = output !== '-' && !statSync(output, { throwIfNoEntry: false });
  return isFolder && isNew && !FILE_NAME.test(output) ? output.replace(/\/?$/, '/') : output;
}

/** One agent's events of the interval. What they lack is added to `warnings` at their end. */
async function* excerptsOf(
  link: Link,
  interval: Interval,
  warnings: string[],
): AsyncGenerator<RecordEvent> {
  const excerpts = new Map([...link.watches.keys()].map((id) => [id, new Excerpt(interval)]));
  for await (const event of link.events()) excerpts.get(event.process.id)?.survey(event);
  const attached = [];
  for await (const event of link.events()) {
    if (event.type === 'attach') attached.push(event.process);
    const kept = excerpts.get(event.process.id)?.cut(event);
    if (kept) yield kept;
  }
  for (const process of attached) {
    const [excerpt, watch] = [excerpts.get(process.id)!, link.watches.get(process.id)!];
    yield* excerpt.end(process);
    for (const text of missingFrom(excerpt, watch)) warnings.push(`${nameOf(process)}: ${text}`);
  }
}

/** One agent's flight recording, whole. Its gaps are added to `warnings` at its end. */
async function* flightOf(link: Link, warnings: string[]): AsyncGenerator<RecordEvent> {
  const gaps: Gap[] = [];
  for await (const event of link.events()) {
    if (event.type === 'gap') gaps.push(event);
    yield event;
  }
  for (const { process } of link.watches.values()) {
    const own = gaps.filter((gap) => gap.process.id === process.id);
    for (const text of describeGaps(own, false)) warnings.push(`${nameOf(process)}: ${text}`);
  }
}

/** A job goes to a folder of ranks, as several processes do, unless `output` names a file. */
export async function writeTraces(
  { links, intervals, warnings }: Taken,
  output: string | undefined,
  isJob: boolean,
): Promise<void> {
  const watches = links.flatMap((link) => [...link.watches.values()]);
  const path = pathOf(output, isJob || watches.length > 1);
  const { Destination } = await loadExport();
  const destination = new Destination(path, { checkPath: () => undefined, warn });
  const failed = (cause: unknown): never => {
    throw cannotWrite(path, cause);
  };
  const counts = { kernel: 0, memcpy: 0, memset: 0 };
  const write = async (): Promise<void> => {
    destination.begin();
    for (const [index, link] of links.entries()) {
      const [first] = link.watches.values();
      const source = { name: first!.process.node, hasEpoch: true };
      const interval = intervals.get(link);
      const own: string[] = [];
      for await (const event of interval ? excerptsOf(link, interval, own) : flightOf(link, own)) {
        if (isBatch(event)) counts[event.type] += event.count;
        await destination.write(event, source);
      }
      own.forEach((message) => warn(message));
      await destination.endSource(index === 0 ? [...warnings, ...own] : own);
    }
  };
  await discardingOnSignal(destination, async () => {
    await write().catch(failed);
    const isUntraced = intervals.size > 0 && watches.every((it) => tracingProblemOf(it) !== null);
    if (isUntraced && counts.kernel === 0) throw new Error('no process could be traced');
    await destination.commit().catch(failed);
  });
  const work = `${formatCount(counts.kernel, 'kernel')} and ${formatCount(counts.memcpy, 'copy', 'copies')}`;
  const where = path === '-' ? 'standard output' : path;
  say(`wrote ${work} of ${formatCount(watches.length, 'process', 'processes')} to ${where}`);
}

/** A recording can have many segments, so each agent's follows the last. */
export async function writeRecording({ links }: Taken, path: string): Promise<void> {
  const { OutputFile } = await loadExport();
  try {
    const file = new OutputFile(path);
    await discardingOnSignal(file, async () => {
      for (const link of links) await pipeline(link.chunks(), file.stream, { end: false });
      file.stream.end();
      await file.stored();
      file.commit();
    });
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
  say(`wrote the flight recording to ${path}`);
}
