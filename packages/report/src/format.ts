import { jobsOf } from './jobs';
import type { Finding, GpuReport, Report } from './report';
import { baselineSection } from './terminal/baseline-section';
import { gpuSection } from './terminal/gpu-section';
import { isNamedIn, rankSection } from './terminal/rank-section';
import { notice, paint, type TerminalOptions } from './terminal/text';
import { formatCount } from './terminal/units';

const MIN_COLUMNS = 60;
const MAX_COLUMNS = 120;
const KERNELS_SHOWN = { oneGpu: 10, severalGpus: 5 };
/** Of a larger job, only the first GPU and those that a finding names are shown in full. */
const MAX_GPUS_IN_FULL = 4;

function jobSections(
  gpus: readonly GpuReport[],
  { gpus: all, findings }: Report,
  options: TerminalOptions,
): string[][] {
  const kernelLimit = all.length === 1 ? KERNELS_SHOWN.oneGpu : KERNELS_SHOWN.severalGpus;
  const shown = gpus
    .filter((gpu, i) => gpus.length <= MAX_GPUS_IN_FULL || i === 0 || isNamedIn(findings, gpu))
    .slice(0, MAX_GPUS_IN_FULL);
  const sections = shown.map((gpu) => gpuSection(gpu, kernelLimit, options));
  if (gpus.length === 1) return sections;
  const ranks = rankSection(gpus, findings, options);
  const hidden = gpus.length - shown.length;
  const hint = `  --json has the other ${formatCount(hidden, 'GPU')} in full.`;
  return [...sections, hidden > 0 ? [...ranks, paint(hint, 'dim', options.color)] : ranks];
}

function findingLines({ message, nextStep }: Finding, options: TerminalOptions): string[] {
  return notice('finding:', [message, nextStep], options);
}

/** The report for a terminal, ending in a newline. What matters most comes last, and stays in view. */
export function formatReport(report: Report, { color, columns }: TerminalOptions): string {
  const options = { color, columns: Math.min(Math.max(columns, MIN_COLUMNS), MAX_COLUMNS) };
  const sections = jobsOf(report.gpus).flatMap((gpus) => jobSections(gpus, report, options));
  if (sections.length === 0) sections.push(['No GPU activity was recorded.']);
  if (report.baseline) sections.push(baselineSection(report.baseline, options));
  const notices = [
    ...report.findings.flatMap((finding) => findingLines(finding, options)),
    ...report.warnings.flatMap((message) => notice('warning:', [message], options)),
  ];
  if (notices.length > 0) sections.push(notices);
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
