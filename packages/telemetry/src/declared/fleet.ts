import {
  counter,
  enumAttribute,
  gauge,
  stringAttribute,
  type AttributeSet,
  type ScalarMetric,
} from '../declare';
import { ATTRIBUTES } from './attributes';
import { OPERATION_ATTRIBUTES } from './operations';

const { cluster, node, gpuId, gpuModel, namespace, job, state } = ATTRIBUTES;

const user = stringAttribute('user.name', "The holder's Slurm user, or its uid.");
const label = stringAttribute('gpu.label.name', 'A label that the operator chose, such as `team`.');
const value = stringAttribute('gpu.label.value', "That label's value.");
const currency = stringAttribute('warpwatch.currency', 'The currency of the configured prices.');

const overflow = enumAttribute(
  'otel.metric.overflow',
  'Marks the series that sums everything past the cardinality cap.',
  ['true'],
);
const overflowSince = stringAttribute(
  'warpwatch.overflow.since',
  "When a fleet's overflow series began. Each exporter starts its own.",
);
const COUNTED = { state, overflow, overflowSince };

/** The same figures, for the fleet or for one way to divide it. */
export interface FleetLevel<Set extends AttributeSet = AttributeSet> {
  readonly time: ScalarMetric<Set & typeof COUNTED>;
  readonly utilization: ScalarMetric<Set>;
  readonly smWeightedUtilization: ScalarMetric<Set>;
  readonly coverage: ScalarMetric<Set>;
  readonly cost: ScalarMetric<Set & { currency: typeof currency }>;
  readonly idleCost: ScalarMetric<Set & { currency: typeof currency }>;
  /** Only where a row is whole GPUs, and not a holder's share of them. */
  readonly device?: Readonly<
    Record<'smActivity' | 'tensorActivity' | 'unknownTime', ScalarMetric<Set>>
  >;
}

function level(prefix: string, whose: string, base: string, attributes: AttributeSet): FleetLevel {
  const hourly = (name: string, time: string): FleetLevel['cost'] =>
    gauge({
      name: `${prefix}.${name}`,
      unit: '{currency}',
      description: `${whose} cost of ${time} in the last minute, times 60.`,
      attributes: { ...attributes, currency },
    });
  return {
    time: counter({
      name: `${prefix}.time`,
      unit: 's',
      description: `${whose} GPU time in each ledger state.`,
      attributes: { ...attributes, ...COUNTED },
    }),
    utilization: gauge({
      name: `${prefix}.utilization`,
      unit: '1',
      description: `${whose} busy time over its ${base} time, in the last minute.`,
      attributes,
    }),
    smWeightedUtilization: gauge({
      name: `${prefix}.sm_weighted_utilization`,
      unit: '1',
      description: `${whose} utilization in the last minute, weighted by grid size. Absent unless 80% of work is traced.`,
      attributes,
    }),
    coverage: gauge({
      name: `${prefix}.coverage`,
      unit: '1',
      description: `${whose} time with tracing on over its held time, in the last minute.`,
      attributes,
    }),
    cost: hourly('hourly_cost', 'GPU time'),
    idleCost: hourly('hourly_idle_cost', 'idle time'),
  };
}

function holders(name: string, whose: string, attributes: AttributeSet): FleetLevel {
  return level(`warpwatch.fleet.${name}`, whose, 'known held', attributes);
}

function devices(prefix: string, whose: string, attributes: AttributeSet): FleetLevel {
  const activity = (name: string, part: string): ScalarMetric =>
    gauge({
      name: `${prefix}.${name}`,
      unit: '1',
      description: `${whose} activity of ${part} by GPM, in the last minute.`,
      attributes,
    });
  return {
    ...level(prefix, whose, 'known', attributes),
    device: {
      smActivity: activity('sm_activity', 'multiprocessors'),
      tensorActivity: activity('tensor_activity', 'tensor cores'),
      unknownTime: gauge({
        name: `${prefix}.unknown_time`,
        unit: 's',
        description: `${whose} unknown time so far, with that of silent agents, which a late spool takes back.`,
        attributes,
      }),
    },
  };
}

export const FLEET_LEVELS = {
  fleet: devices('warpwatch.fleet', "The fleet's", {}),
  cluster: devices('warpwatch.fleet.cluster', "A cluster's", { cluster }),
  node: devices('warpwatch.fleet.node', "A node's", { cluster, node }),
  model: devices('warpwatch.fleet.model', "A GPU model's", { gpuModel }),
  gpu: devices('warpwatch.fleet.gpu', "A device's", { cluster, node, gpuUuid: gpuId }),
  namespace: holders('namespace', "A namespace's", { cluster, namespace }),
  job: holders('job', "A job's", { cluster, job }),
  user: holders('user', "A user's", { cluster, user }),
  label: holders('label', "A label value's", { label, value }),
};

/** The series that belong to no level. */
export const FLEET_SERIES = {
  gpus: gauge({
    name: 'warpwatch.fleet.gpus',
    unit: '{gpu}',
    description: 'The GPUs that the aggregator knows, and has not retired.',
    attributes: {
      status: enumAttribute('warpwatch.status', 'A GPU is stale after two silent minutes.', [
        'reporting',
        'stale',
      ]),
    },
  }),
  silentGpus: gauge({
    name: 'warpwatch.fleet.silent_gpus',
    unit: '{gpu}',
    description: 'The GPUs whose agents are overdue and said no farewell.',
    attributes: {},
  }),
  hourlyPrice: gauge({
    name: 'warpwatch.fleet.model.hourly_price',
    unit: '{currency}',
    description: 'The configured price of an hour of one GPU of that model.',
    attributes: { gpuModel, currency },
  }),
  kernelTime: gauge({
    name: 'warpwatch.fleet.top_kernel.time',
    unit: 's',
    description: "The traced time so far of each of the fleet's 20 longest kernels.",
    attributes: { kernelName: OPERATION_ATTRIBUTES.kernelName },
  }),
  findings: gauge({
    name: 'warpwatch.fleet.findings',
    unit: '{finding}',
    description: 'The findings that stand now.',
    attributes: { type: stringAttribute('warpwatch.finding.type', 'The type of finding.') },
  }),
  evictedRows: counter({
    name: 'warpwatch.fleet.evicted_rows',
    unit: '{row}',
    description: 'The clusters, nodes, GPUs, jobs and ranks forgotten for lack of room.',
    attributes: {},
  }),
  ready: gauge({
    name: 'warpwatch.fleet.ready',
    unit: '{aggregator}',
    description:
      '1 if the aggregator has caught up with the bus. At 0 it exports no fleet figures.',
    attributes: {},
  }),
  exporter: gauge({
    name: 'warpwatch.fleet.exporter',
    unit: '{aggregator}',
    description: "1 on the one replica that exports the fleet's series.",
    attributes: {},
  }),
  lag: gauge({
    name: 'warpwatch.fleet.lag',
    unit: '{message}',
    description: "The messages that this replica's figures do not cover yet.",
    attributes: {},
  }),
};

export const FLEET_METRICS = [
  ...Object.values(FLEET_LEVELS).flatMap(({ device, ...common }) => [
    ...Object.values(common),
    ...Object.values(device ?? {}),
  ]),
  ...Object.values(FLEET_SERIES),
];
