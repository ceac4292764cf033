import {
  FLEET_LEVELS,
  GPU_TIME,
  KERNEL_DURATION,
  KERNEL_LAUNCHES,
  KERNEL_OCCUPANCY,
  STUCK_STREAM,
  TRANSFER_BYTES,
} from '@warpwatch/telemetry';
import { board, choice, dataSource, linkTo, linkToTraces } from '../board';
import { BAD_ABOVE_ZERO, graph, RANGE, RECENT, stat, STEP, table } from '../panels';
import { BY, fleetHours, fleetRate, max, once, select, sum, type Filter } from '../promql';

const { job } = FLEET_LEVELS;
const IN_CLUSTER = { cluster: { variable: 'cluster' } };
const NAMED = { job: { variable: 'job' } };
const HERE = { ...IN_CLUSTER, ...NAMED };
const PROCESS = [BY.rank, BY.node, BY.gpu, BY.pid];
const KERNEL = [BY.kernel, BY.kernelClass];
const RANK_LEGEND = `rank {{${BY.rank}}}, {{${BY.node}}}, pid {{${BY.pid}}}`;
const COLLECTIVES = { kernelClass: 'collective' };
const OTHERS = { kernelClass: { not: [COLLECTIVES.kernelClass] } };
const TRACED = 'It counts only traced time, and kernels that overlap each count in full.';
const UNTRACED = 'Needs the collector in the job, and its agents scraped';

/** Operations have no cluster, and another cluster can have a job of the same name. */
const inCluster = (query: string): string =>
  `${query} and on (${BY.node}, ${BY.gpu}) ${select(GPU_TIME, IN_CLUSTER)}`;

const rate = (labels: readonly string[], series: string, range: string): string =>
  sum(labels, inCluster(`rate(${series}[${range}])`));

const kernelTime = (labels: readonly string[], filter: Filter, range: string): string =>
  rate(labels, select(KERNEL_DURATION, { ...NAMED, ...filter }, 'sum'), range);

const launches = (labels: readonly string[], range: string): string =>
  rate(labels, select(KERNEL_LAUNCHES, NAMED), range);

export const JOB = board({
  name: 'job',
  title: 'Job',
  description: "One job's time, its ranks side by side, and its kernels.",
  variables: [
    dataSource('traces', 'Traces', 'jaeger'),
    choice({ name: 'cluster', title: 'Cluster', of: [job.time, 'cluster'] }),
    choice({ name: 'job', title: 'Job', of: [job.time, 'job', IN_CLUSTER] }),
  ],
  rows: {
    '': [
      stat({
        title: 'GPUs held',
        description: 'Its share of the GPUs that it held: the mean of the last 5 minutes.',
        width: 4,
        query: sum([], fleetRate(job.time, HERE, RECENT)),
        unit: 'short',
        decimals: 1,
      }),
      stat({
        title: 'Utilization',
        description: job.utilization.description,
        width: 4,
        query: once(job.utilization, HERE),
        unit: 'percentunit',
      }),
      stat({
        title: 'SM-weighted',
        description:
          'Utilization, weighted by the multiprocessors that its grids could fill. It needs 80% of the work traced.',
        width: 4,
        query: once(job.smWeightedUtilization, HERE),
        unit: 'percentunit',
      }),
      stat({
        title: 'Idle GPU-hours',
        description: 'In the chosen range.',
        width: 4,
        query: sum([], fleetHours(job.time, { ...HERE, state: 'idle' }, RANGE)),
        unit: 'short',
        decimals: 2,
      }),
      stat({
        title: 'Tracing coverage',
        description:
          'The part of its time with tracing on. The rest has estimated states, and no kernels.',
        width: 4,
        query: once(job.coverage, HERE),
        unit: 'percentunit',
      }),
      stat({
        title: 'Stuck streams',
        description: 'Streams whose operation does not end.',
        width: 4,
        query: `${sum([], inCluster(once(STUCK_STREAM, NAMED)))} or 0 * ${sum([], inCluster(select(KERNEL_LAUNCHES, NAMED)))}`,
        unit: 'short',
        colors: BAD_ABOVE_ZERO,
      }),
      graph({
        title: 'GPUs by state',
        description: 'Its share of the GPUs that it held.',
        width: 24,
        queries: { [`{{${BY.state}}}`]: sum([BY.state], fleetRate(job.time, HERE, STEP)) },
        unit: 'short',
        isStates: true,
      }),
    ],
    Ranks: [
      table({
        title: 'Ranks side by side',
        description: `The last 5 minutes. A straggler has the least time in collectives. ${TRACED}`,
        width: 24,
        names: [
          { title: 'Rank', label: BY.rank },
          { title: 'Node', label: BY.node, link: linkTo('node', { node: BY.node }) },
          { title: 'GPU', label: BY.gpu, link: linkTo('node', { node: BY.node, gpu: BY.gpu }) },
          { title: 'Process (traces)', label: BY.pid, link: linkToTraces() },
        ],
        values: [
          {
            title: 'Other kernels',
            query: kernelTime(PROCESS, OTHERS, RECENT),
            unit: 'percentunit',
            bar: 'compute',
          },
          {
            title: 'Collectives',
            query: kernelTime(PROCESS, COLLECTIVES, RECENT),
            unit: 'percentunit',
            bar: 'communication',
          },
          { title: 'Launches', query: launches(PROCESS, RECENT), unit: 'cps', decimals: 0 },
          {
            title: 'Copies and memsets',
            query: rate(PROCESS, select(TRANSFER_BYTES, NAMED), RECENT),
            unit: 'Bps',
          },
        ],
      }),
      graph({
        title: 'Time in collectives, by rank',
        description: `Ranks wait here for the slowest, which is the lowest line. ${TRACED}`,
        width: 12,
        queries: { [RANK_LEGEND]: kernelTime(PROCESS, COLLECTIVES, STEP) },
        unit: 'percentunit',
        canPassOne: true,
        whenEmpty: 'No traced collectives',
      }),
      graph({
        title: 'Time in other kernels, by rank',
        description: `A slow GPU is the highest line. ${TRACED}`,
        width: 12,
        queries: { [RANK_LEGEND]: kernelTime(PROCESS, OTHERS, STEP) },
        unit: 'percentunit',
        canPassOne: true,
        whenEmpty: UNTRACED,
      }),
    ],
    Kernels: [
      table({
        title: 'Kernels',
        description: `The last 5 minutes, over all ranks. Occupancy is theoretical, and the highest of any rank. ${TRACED}`,
        width: 24,
        height: 11,
        names: [
          { title: 'Kernel', label: BY.kernel },
          { title: 'Class', label: BY.kernelClass },
        ],
        values: [
          {
            title: 'Share of kernel time',
            query: `${kernelTime(KERNEL, {}, RECENT)} / scalar(${kernelTime([], {}, RECENT)} > 0)`,
            unit: 'percentunit',
            bar: 'compute',
          },
          { title: 'Launches', query: launches(KERNEL, RECENT), unit: 'cps' },
          {
            title: 'Mean duration',
            query: `${kernelTime(KERNEL, {}, RECENT)} / (${launches(KERNEL, RECENT)} > 0)`,
            unit: 's',
          },
          {
            title: 'Occupancy',
            query: max(KERNEL, inCluster(select(KERNEL_OCCUPANCY, NAMED))),
            unit: 'percentunit',
            decimals: 0,
          },
        ],
      }),
      graph({
        title: 'Kernel time by class',
        description: `Seconds of kernels in each second, over all ranks. ${TRACED}`,
        width: 12,
        queries: { [`{{${BY.kernelClass}}}`]: kernelTime([BY.kernelClass], {}, STEP) },
        unit: 'short',
        isStacked: true,
        whenEmpty: UNTRACED,
      }),
      graph({
        title: 'Copies by direction',
        description: 'The bytes that traced copies moved, over all ranks.',
        width: 12,
        queries: {
          [`{{${BY.direction}}}`]: rate(
            [BY.direction],
            select(TRANSFER_BYTES, { ...NAMED, operation: 'memcpy' }),
            STEP,
          ),
        },
        unit: 'Bps',
        whenEmpty: 'No traced copies',
      }),
    ],
  },
});
