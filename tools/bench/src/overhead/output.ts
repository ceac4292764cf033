import type { Comparison } from './comparison';
import { type Profile, WARPWATCH_ARMS } from './plan';
import { type Estimate, stepNs } from './statistics';
import { verdictsOf } from './verdicts';

const fixed = (value: number, digits: number): string =>
  Number.isFinite(value) ? value.toFixed(digits) : '-';

const withMargin = ({ mean, margin }: Estimate): string =>
  margin ? `${fixed(mean, 2)} ± ${fixed(margin, 2)}` : fixed(mean, 2);

const row = (name: string, cells: readonly string[], width: number): string =>
  name.padEnd(20) + cells.map((cell) => cell.padStart(width)).join('');

const describeProfile = ({ samples, inCupti, inCollector }: Profile): string =>
  `  of ${samples} samples, ${fixed((100 * inCupti) / samples, 2)}% in CUPTI, ${inCollector} in ours`;

export function printCosts(arms: Comparison): void {
  console.log(row(`${arms.workload}, ${arms.rounds} rounds`, ['step µs', 'cost %, 95%'], 17));
  for (const result of arms.results) {
    const cost = result.arm === 'untraced' ? '' : withMargin(arms.cost(result.arm));
    const line = row(`  ${result.arm}`, [fixed(stepNs(result) / 1000, 2), cost], 17);
    const remark = result.profile ? describeProfile(result.profile) : '';
    console.log(line + (result.failure === undefined ? remark : '  failed'));
  }
}

export function printTraced(comparisons: readonly Comparison[]): void {
  const heads = ['covered %', 'lost', 'busy %', 'NVML %', '+RSS MB', '+shared MB'];
  console.log(row('', heads, 11));
  for (const arms of comparisons) {
    for (const { arm, traced } of arms.results) {
      if (!WARPWATCH_ARMS.includes(arm)) continue;
      const cells = [
        fixed(traced?.coveragePercent ?? NaN, 2),
        fixed(traced?.lostRecords ?? NaN, 0),
        fixed(traced?.busyPercent ?? NaN, 1),
        fixed(traced?.nvmlPercent ?? NaN, 1),
        fixed(arms.overFloorMb(arm, 'residentMb'), 0),
        fixed(arms.overFloorMb(arm, 'sharedMb'), 0),
      ];
      const remark = traced?.lossReasons.join(' ') ?? 'not in the recording';
      console.log(`${row(`${arms.workload} ${arm}`, cells, 11)}  ${remark}`.trimEnd());
    }
  }
}

export function printVerdicts(arms: Comparison): void {
  for (const { target, figure, outcome } of verdictsOf(arms)) {
    console.log(`${outcome.padEnd(14)}${arms.workload}, ${target}: ${withMargin(figure)}`);
  }
}

/** By keys such as `eager_default_pct`. What was not measured is left out. */
export function figuresOf(arms: Comparison): [string, number][] {
  return arms.results.flatMap((result) => {
    const { arm, profile, traced } = result;
    const { mean, margin } = arms.cost(arm);
    const figures = {
      us: stepNs(result) / 1000,
      ...(arm !== 'untraced' && { pct: mean, ci: margin }),
      ...(profile && { cupti: (100 * profile.inCupti) / profile.samples }),
      ...(traced && {
        covered: traced.coveragePercent,
        lost: traced.lostRecords,
        busy: traced.busyPercent,
        nvml: traced.nvmlPercent,
        mb: arms.overFloorMb(arm, 'residentMb'),
      }),
    };
    return Object.entries(figures)
      .filter(([, value]) => Number.isFinite(value))
      .map(([name, value]): [string, number] => [
        `${arms.workload}_${arm}_${name}`,
        Number(value.toFixed(2)),
      ]);
  });
}
