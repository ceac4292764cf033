import {
  HELD_STATES,
  type FleetReader,
  type JobView,
  type Level,
  type LevelViews,
} from '@warpwatch/ledger';
import {
  formatCount,
  formatDuration,
  formatPercent,
  formatTable,
  paint,
  printable,
  stateBar,
  stateLabel,
  type TableColumn,
  type TerminalOptions,
} from '@warpwatch/report';

const BAR_CELLS = 20;

const COLUMNS: TableColumn[] = [
  { title: 'JOB', shrink: true },
  { title: 'NODE', shrink: true },
  { title: 'GPU TIME' },
  ...['HELD', 'BUSY', 'SM USE', 'WASTED'].map((title) => ({ title, align: 'right' as const })),
];

/** Held time in which the multiprocessors had nothing to do. */
function wastedNs({ total }: JobView): number {
  const used = total.smWeightedUtilization ?? total.utilization;
  return used === null ? 0 : Number(total.heldNs) * (1 - used);
}

function row(job: JobView, color: boolean): string[] {
  const { total } = job;
  const time = Object.fromEntries(HELD_STATES.map((it) => [it, Number(total.stateNs[it])]));
  const wasted = formatDuration(wastedNs(job));
  return [
    printable(job.job),
    printable([...new Set(job.ranks.map(({ node }) => node))].join(', ')),
    stateBar(time, BAR_CELLS, color),
    formatDuration(Number(total.heldNs)),
    formatPercent(total.utilization),
    formatPercent(total.smWeightedUtilization),
    wastedNs(job) > Number(total.heldNs) / 2 ? paint(wasted, 'red', color) : wasted,
  ];
}

/** The fleet's jobs, the most wasteful first. */
export function formatFleet(reader: FleetReader, options: TerminalOptions): string {
  const { color } = options;
  const nowMs = Date.now();
  const all = <L extends Level>(level: L): LevelViews[L][] =>
    reader.rows(level, {}, nowMs).map((it) => it.view());
  const { gpus, retiredGpus, total } = reader.fleet(nowMs);
  const clusters = printable(
    all('cluster')
      .map(({ cluster }) => cluster)
      .join(', '),
  );
  const jobs = all('job').sort((a, b) => wastedNs(b) - wastedNs(a));
  const states = HELD_STATES.filter((state) => total.stateNs[state] !== '0');
  const size = `${formatCount(gpus + retiredGpus, 'GPU')} on ${formatCount(all('node').length, 'node')}`;
  const use = `${formatPercent(total.utilization)} busy, ${formatPercent(total.smWeightedUtilization)} SM use`;
  return [
    `${paint(`Cluster ${clusters}`, 'bold', color)}  ${size} · ${use}`,
    '',
    ...formatTable(
      COLUMNS,
      jobs.map((job) => row(job, color)),
      options,
    ),
    '',
    states.map((state) => stateLabel(state, color)).join('  '),
    paint(
      'SM USE weights each kernel by the share of the GPU that its grid can fill.',
      'dim',
      color,
    ),
    paint('WASTED is the rest of the time held.', 'dim', color),
    '',
  ].join('\n');
}
