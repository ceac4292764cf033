// Draws a snapshot as lines of text.
import { STATES } from '@warpwatch/ledger';
import {
  formatCount,
  formatDuration,
  formatPercent,
  formatTable,
  numeric,
  paint,
  printable,
  stateBar,
  stateLabel,
  truncate,
  wrap,
  type TableColumn,
  type TerminalOptions,
} from '@warpwatch/report';
import { timeByState, wastedCell } from '../usage';
import type { JobDetail, Snapshot, Sort, Usage } from './snapshot';

export interface View extends TerminalOptions {
  /** The lines that it may fill. */
  readonly rows: number;
  readonly sort: Sort;
  /** The index of the job that is marked. */
  readonly selected?: number | undefined;
}

const NOTHING_YET = 'No job has held a GPU in the last minute. A new one shows within 15 s.';
const KERNELS_LAG =
  'Lower bounds since the job began. Kernels come each minute, shorter ones later.';
const USAGE_COLUMNS: TableColumn[] = [{ title: 'GPU TIME' }, ...numeric('BUSY', 'SM USE')];
/** A blank line and a header, above each part. */
const PART_LINES = 2;
/** The API lists no more of a job's kernels. */
const MAX_KERNELS = 20;

interface Extent {
  readonly room: number;
  /** Also the rows that were not fetched. With `isPartial` it is a lower bound. */
  readonly count?: number;
  readonly isPartial?: boolean;
  readonly selected?: number;
}

function usageCells(usage: Usage, { columns, color }: View): string[] {
  const cells = Math.min(30, Math.max(8, Math.floor((columns - 50) / 2)));
  return [
    stateBar(timeByState(usage), cells, color),
    formatPercent(usage.utilization),
    formatPercent(usage.smWeightedUtilization),
  ];
}

/** At most `room` rows, among them the selected one, and then how many are left out. */
function table(
  columns: TableColumn[],
  rows: string[][],
  { room, count = rows.length, isPartial = false, selected = 0 }: Extent,
  view: View,
): string[] {
  const [header = '', ...lines] = formatTable(columns, rows, view);
  const isCut = isPartial || Math.max(count, lines.length) > room;
  const fitting = Math.max(1, isCut ? room - 1 : room);
  const kept = lines.slice(Math.max(0, selected + 1 - fitting)).slice(0, fitting);
  const rest = count - kept.length;
  const howMany = rest > 0 ? `${isPartial ? 'at least ' : ''}${formatCount(rest)}` : 'perhaps';
  const more = rest > 0 || isPartial ? [paint(`and ${howMany} more`, 'dim', view.color)] : [];
  return ['', header, ...kept, ...more];
}

function heading({ url, fleet, gpus }: Snapshot, { color, columns }: View): string[] {
  const { recent, notReadyReason, staleGpus } = fleet;
  const clusters = [...new Set(gpus.items.map(({ cluster }) => printable(cluster)))].sort();
  const where = [url, ...(clusters.length > 0 ? [`cluster ${clusters.join(', ')}`] : [])];
  const stale = staleGpus > 0 ? ` (${formatCount(staleGpus)} stale)` : '';
  const busy = paint(`${formatPercent(recent.utilization)} busy`, 'bold', color);
  const use = `${busy}, ${formatPercent(recent.smWeightedUtilization)} SM use in the last minute`;
  const time = timeByState(recent);
  const states = STATES.filter((state) => time[state]);
  return [
    `${paint('warpwatch top', 'bold', color)}  ${where.join(' · ')}`,
    ...(notReadyReason === null
      ? []
      : [paint(`The figures may be partial: ${printable(notReadyReason)}`, 'yellow', color)]),
    `${formatCount(fleet.gpus, 'GPU')}${stale}${recent.utilization === null ? '' : ` · ${use}`}`,
    ...(states.length === 0
      ? []
      : [stateBar(time, columns, color), states.map((it) => stateLabel(it, color)).join('  ')]),
  ];
}

function jobTable({ jobs }: Snapshot, room: number, view: View): string[] {
  const { color, selected, sort } = view;
  if (jobs.items.length === 0) return ['', ...wrap(NOTHING_YET, view.columns)];
  const isMixed = new Set(jobs.items.map(({ cluster }) => cluster)).size > 1;
  const rows = jobs.items.map(({ cluster, job, gpus, recent }, i) => {
    const name = printable(isMixed ? `${cluster}: ${job}` : job);
    const marked = i === selected ? paint(`▸ ${name}`, 'bold', color) : `  ${name}`;
    return [
      selected === undefined ? name : marked,
      formatCount(gpus),
      ...usageCells(recent, view),
      formatDuration(recent.idleGpuSeconds * 1e9),
      wastedCell(recent, color),
    ];
  });
  const columns = [
    { title: `JOB, BY ${sort.toUpperCase()}`, shrink: true },
    ...numeric('GPUS'),
    ...USAGE_COLUMNS,
    ...numeric('IDLE', 'WASTED'),
  ];
  return table(columns, rows, { room, isPartial: jobs.isPartial, selected: selected ?? 0 }, view);
}

function gpuTable({ gpus }: Snapshot, room: number, view: View): string[] {
  if (gpus.items.length === 0) return [];
  const rows = gpus.items.map(({ node, gpuUuid, jobs, stale, recent }) => [
    printable(node),
    truncate(printable(gpuUuid), 13),
    ...usageCells(recent, view),
    stale ? paint('(stale)', 'dim', view.color) : printable(jobs.join(', ')),
  ]);
  const columns = [
    { title: 'NODE', shrink: true },
    { title: 'GPU' },
    ...USAGE_COLUMNS,
    { title: 'HELD BY', shrink: true },
  ];
  return table(columns, rows, { room, count: gpus.count }, view);
}

/** As many whole findings as fit, and at least the gravest. */
function findingLines({ findings }: Snapshot, room: number, { color, columns }: View): string[] {
  if (findings.count === 0) return ['', paint('No findings.', 'dim', color)];
  const lines: string[] = [];
  let shown = 0;
  for (const { type, message, nextStep } of findings.items) {
    const label = paint(`${printable(type)}:`, 'yellow', color);
    const own = [
      ...wrap(`${label} ${printable(message)}`, columns),
      ...wrap(printable(nextStep), columns - 2).map((line) => paint(`  ${line}`, 'dim', color)),
    ];
    if (shown > 0 && lines.length + own.length > room) break;
    lines.push(...own);
    shown++;
  }
  const of = shown < findings.count ? `, ${shown} OF ${formatCount(findings.count)}` : '';
  return ['', paint(`FINDINGS${of}`, 'dim', color), ...lines];
}

function overview(snapshot: Snapshot, room: number, view: View): string[] {
  const { jobs, gpus } = snapshot;
  const rowRoom = room - 3 * PART_LINES;
  const spare = rowRoom - jobs.items.length - gpus.count;
  const findings = findingLines(
    snapshot,
    rowRoom === Infinity ? rowRoom : Math.max(spare, rowRoom / 3),
    view,
  );
  const left = room - findings.length - 2 * PART_LINES;
  const jobLines = jobTable(snapshot, Math.max(left - gpus.count, Math.ceil(left / 2)), view);
  const gpuRoom = room - findings.length - jobLines.length - PART_LINES;
  return [...jobLines, ...(gpuRoom > 0 ? gpuTable(snapshot, gpuRoom, view) : []), ...findings];
}

function jobPage(job: JobDetail, room: number, view: View): string[] {
  const title = `${paint(printable(job.job), 'bold', view.color)}  cluster ${printable(job.cluster)}`;
  const ranks = table(
    [...numeric('RANK'), { title: 'NODE', shrink: true }, ...USAGE_COLUMNS, ...numeric('WASTED')],
    job.ranks.map(({ rank, node, recent }) => [
      String(rank ?? '-'),
      printable(node),
      ...usageCells(recent, view),
      wastedCell(recent, view.color),
    ]),
    { room: Math.floor(room / 3), count: job.rankCount },
    view,
  );
  const note = wrap(KERNELS_LAG, view.columns).map((line) => paint(line, 'dim', view.color));
  const kernelRoom = room - ranks.length - note.length - 2 * PART_LINES;
  const kernels = table(
    [{ title: 'KERNEL', shrink: true, keepsEnd: true }, ...numeric('COUNT', 'MEAN', 'TOTAL')],
    job.kernels.map(({ name, launches, totalNs }) => [
      printable(name),
      formatCount(launches),
      launches > 0 ? formatDuration(Number(totalNs) / launches) : '-',
      formatDuration(Number(totalNs)),
    ]),
    { room: kernelRoom, isPartial: job.kernels.length >= MAX_KERNELS },
    view,
  );
  const none = ['', 'No kernels yet. A traced job reports them within a minute.'];
  return ['', title, ...ranks, ...(job.kernels.length > 0 ? [...kernels, ...note] : none)];
}

/** Never more than `view.rows` lines, nor a line wider than `view.columns`. */
export function drawFrame(snapshot: Snapshot, view: View): string[] {
  const head = heading(snapshot, view);
  const room = view.rows - head.length;
  const body = snapshot.job ? jobPage(snapshot.job, room, view) : overview(snapshot, room, view);
  return [...head, ...body].slice(0, view.rows).map((line) => truncate(line, view.columns));
}
