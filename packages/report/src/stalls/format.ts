import { formatTable, numeric, type TableColumn } from '../terminal/table';
import {
  elide,
  notice,
  paint,
  printable,
  shortenPath,
  wrap,
  type TerminalOptions,
} from '../terminal/text';
import { formatCount, formatPercent } from '../terminal/units';
import { explainReason } from './reasons';
import type { StallKernel, StallPlace, StallReport } from './report';

const MIN_COLUMNS = 60;
const MAX_COLUMNS = 120;
const SHOWN = { kernels: 10, inFull: 5, reasons: 4, places: 5 };
/** Of a kernel's samples. A rarer reason gets no row, and no advice. */
const MIN_SHARE = { row: 0.01, advice: 0.1 };
const BAR_CELLS = 10;
const MIN_COLUMNS_FOR_BARS = 78;
const MAX_TEXT_CHARS = 500;
const INDENT = '  ';

const WHERE_NOTE =
  "A sample is at the instruction that waits, so a load's wait shows on the line that first " +
  'uses its value.';
const LINES_NOTE =
  'Code without line information is shown by offset. Compile with nvcc -lineinfo to get lines; ' +
  'Triton has them by default.';

/** Measuring a name of 32 KiB for each cell would be slow. */
function shown(text: string): string {
  const half = MAX_TEXT_CHARS / 2;
  const isLong = text.length > MAX_TEXT_CHARS;
  return printable(isLong ? `${text.slice(0, half)}…${text.slice(-half)}` : text);
}

function shareCell(fraction: number, { color, columns }: TerminalOptions): string {
  const percent = formatPercent(fraction).padStart(6);
  if (columns < MIN_COLUMNS_FOR_BARS) return percent;
  return `${percent} ${paint('█'.repeat(Math.round(fraction * BAR_CELLS)).padEnd(BAR_CELLS), 'cyan', color)}`;
}

const SHARE: TableColumn = { title: ' SHARE' };
const MOSTLY: TableColumn = { title: 'MOSTLY', shrink: true };

function mostly({ samples, reasons: [top] }: StallKernel | StallPlace): string {
  return `${formatPercent(top!.samples / samples).padStart(5)} ${shown(top!.meaning)}`;
}

/** The rows of the first `count` items, and one for the rest. */
function rowsOf<Item extends { samples: number }>(
  items: readonly Item[],
  count: number,
  total: number,
  cellsOf: (item: Item) => string[],
  options: TerminalOptions,
): string[][] {
  const rows = items
    .slice(0, count)
    .map((item) => [shareCell(item.samples / total, options), ...cellsOf(item)]);
  const rest = items.slice(count);
  if (rest.length === 0) return rows;
  const share = rest.reduce((sum, { samples }) => sum + samples, 0) / total;
  const label = paint(formatCount(rest.length, 'other'), 'dim', options.color);
  return [...rows, [shareCell(share, options), label]];
}

function overview(report: StallReport, options: TerminalOptions): string[] {
  const { kernels, samples, unattributedSamples } = report;
  const cellsOf = (it: StallKernel): string[] => [
    shown(it.name),
    formatCount(it.samples),
    mostly(it),
  ];
  const rows = rowsOf(kernels, SHOWN.kernels, samples, cellsOf, options);
  if (unattributedSamples > 0) {
    const label = paint('unattributed', 'dim', options.color);
    rows.push([
      shareCell(unattributedSamples / samples, options),
      label,
      formatCount(unattributedSamples),
    ]);
  }
  const kernel = { title: 'KERNEL', shrink: true, keepsEnd: true };
  return formatTable([SHARE, kernel, ...numeric('SAMPLES'), MOSTLY], rows, options);
}

function placeName({ file, line, offsetBytes }: StallPlace, width: number): string {
  if (file === null) return `+0x${offsetBytes.toString(16).padStart(4, '0')}`;
  return `${shortenPath(shown(file), width)}:${line}`;
}

function kernelBody({ samples, reasons, places }: StallKernel, options: TerminalOptions): string[] {
  const common = reasons.filter((it) => it.samples >= samples * MIN_SHARE.row);
  const count = Math.min(common.length, SHOWN.reasons);
  const why = rowsOf(
    reasons,
    count,
    samples,
    (it) => [shown(it.meaning), shown(it.reason)],
    options,
  );
  const cellsOf = (it: StallPlace): string[] => [placeName(it, options.columns / 4), mostly(it)];
  const where = rowsOf(places, SHOWN.places, samples, cellsOf, options);
  const advice = reasons
    .filter((it) => it.samples >= samples * MIN_SHARE.advice)
    .map(({ reason }) => explainReason(reason).advice)
    .find((text) => text !== null);
  const names = [
    { title: 'WHY', shrink: true },
    { title: "NVIDIA'S NAME", shrink: true },
  ];
  return [
    ...formatTable([SHARE, ...names], why, options),
    '',
    ...formatTable(
      [SHARE, { title: 'WHERE', shrink: true, keepsEnd: true }, MOSTLY],
      where,
      options,
    ),
    ...(advice === undefined ? [] : ['', ...notice('try:', [advice], options)]),
  ];
}

function warningsOf({ samples, droppedSamples, warnings }: StallReport): readonly string[] {
  if (droppedSamples === 0) return warnings;
  const share = formatPercent(droppedSamples / (samples + droppedSamples));
  return [
    `dropped ${formatCount(droppedSamples, 'sample')} (${share}), which no share counts`,
    ...warnings,
  ];
}

/** For a terminal, ending in a newline. */
export function formatStalls(report: StallReport, terminal: TerminalOptions): string {
  const { color } = terminal;
  const columns = Math.min(Math.max(terminal.columns, MIN_COLUMNS), MAX_COLUMNS);
  const inner = { color, columns: columns - INDENT.length };
  const section = (title: string, detail: string, body: string[]): string[] => [
    paint(elide(title, inner.columns - detail.length), 'bold', color) + INDENT + detail,
    ...body.map((line) => (line === '' ? line : INDENT + line)),
  ];
  const { samples, kernels } = report;
  const inFull = kernels.slice(0, SHOWN.inFull);
  const counts = `${formatCount(samples, 'sample')} in ${formatCount(kernels.length, 'kernel')}`;
  const lacksLines = inFull.some(({ places }) => places.some(({ file }) => file === null));
  const notes = [...(inFull.length > 0 ? [WHERE_NOTE] : []), ...(lacksLines ? [LINES_NOTE] : [])];
  const sections = [
    samples === 0
      ? ['No warp was sampled.']
      : section('Where warps wait', counts, overview(report, inner)),
    ...inFull.map((it) =>
      section(
        shown(it.name),
        `${formatPercent(it.samples / samples)} of samples`,
        kernelBody(it, inner),
      ),
    ),
    notes.flatMap((note) => wrap(note, columns)).map((line) => paint(line, 'dim', color)),
    warningsOf(report).flatMap((warning) => notice('warning:', [warning], { color, columns })),
  ];
  const texts = sections.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  return `${texts.join('\n\n')}\n`;
}
