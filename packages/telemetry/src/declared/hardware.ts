import {
  counter,
  enumAttribute,
  gauge,
  intAttribute,
  stringAttribute,
  upDownCounter,
} from '../declare';
import type { AttributeSet, ScalarMetric, Unit } from '../declare';
import { ATTRIBUTES } from './attributes';

const { node, gpuId, gpuModel } = ATTRIBUTES;

/** No process: those that share a GPU report the same hardware, and a sum must count it once. */
const GPU = { node, gpuId, gpuModel };

function reading<Own extends AttributeSet>(
  name: string,
  unit: Unit,
  description: string,
  own: Own,
): ScalarMetric<typeof GPU & Own> {
  return gauge({ name, unit, description, attributes: { ...GPU, ...own } });
}

const NVLINK = {
  peer: stringAttribute('gpu.nvlink.peer', "The other end: a GPU's UUID, or the kind of device."),
  version: intAttribute('gpu.nvlink.version', 'The version of NVLink.'),
  route: enumAttribute('gpu.nvlink.route', 'Whether an NVSwitch is between the ends.', [
    'direct',
    'switch',
  ]),
};

/** With what the semantic conventions recommend, as far as it is known. */
const DESCRIBED_GPU = {
  ...GPU,
  gpuName: stringAttribute('hw.name', 'The same as `hw.model`.'),
  vendor: enumAttribute('hw.vendor', 'Where the product name tells it.', ['NVIDIA', 'AMD']),
};

const PROCESS = {
  pid: intAttribute('process.pid', "The process, by the driver's number for it."),
  kind: enumAttribute('gpu.process.kind', 'How it uses the GPU.', ['compute', 'graphics', 'mps']),
  job: ATTRIBUTES.job,
  namespace: ATTRIBUTES.namespace,
  pod: ATTRIBUTES.pod,
  container: ATTRIBUTES.container,
};

const ERROR_TYPE = enumAttribute('error.type', 'The first two are errors of the memory.', [
  'corrected',
  'uncorrected',
  'pcie_replay',
  'xid',
]);

export const HARDWARE_METRICS = {
  utilization: gauge({
    name: 'hw.gpu.utilization',
    unit: '1',
    description: "The GPU's busy time over its known time, in the ledger's latest minute.",
    attributes: {
      ...DESCRIBED_GPU,
      task: enumAttribute('hw.gpu.task', "The video engines' figures are the driver's latest.", [
        'general',
        'encoder',
        'decoder',
      ]),
    },
  }),
  memoryLimit: upDownCounter({
    name: 'hw.gpu.memory.limit',
    unit: 'By',
    description: "The size of the GPU's memory, as NVML reports it, or else CUDA.",
    attributes: DESCRIBED_GPU,
  }),
  memoryUsage: upDownCounter({
    name: 'hw.gpu.memory.usage',
    unit: 'By',
    description: 'The memory in use, without what the driver reserves.',
    attributes: DESCRIBED_GPU,
  }),
  memoryUtilization: gauge({
    name: 'hw.gpu.memory.utilization',
    unit: '1',
    description: 'The memory in use, over its size.',
    attributes: DESCRIBED_GPU,
  }),
  info: reading('gpu.info', '{device}', '1 for each GPU and MIG slice that NVML can read.', {
    index: intAttribute('gpu.driver.index', "The driver's number for the whole GPU."),
    parentUuid: stringAttribute('hw.parent', "A MIG slice's GPU."),
    profile: stringAttribute('gpu.mig.profile', "A MIG slice's profile, such as `3g.40gb`."),
    driverVersion: stringAttribute('hw.driver_version', "The driver's version."),
    pciBusId: stringAttribute('gpu.pcie.address', "The whole GPU's PCI address."),
  }),
  driverUtilization: reading(
    'gpu.driver.utilization',
    '1',
    "NVML's busy part of the last second.",
    {},
  ),
  activity: reading('gpu.activity', '1', "GPM's mean activity in the last second.", {
    unit: enumAttribute('gpu.unit', 'The part of the GPU.', [
      'engine',
      'sm',
      'warp_slots',
      'tensor',
      'dram',
    ]),
  }),
  pcieTraffic: reading('gpu.pcie.traffic', 'By/s', "GPM's PCIe traffic in the last second.", {
    direction: enumAttribute('network.io.direction', 'As the GPU sees it.', [
      'receive',
      'transmit',
    ]),
  }),
  processLoad: reading(
    'gpu.process.utilization',
    '1',
    "NVML's rough figure for one process.",
    PROCESS,
  ),
  processMemory: upDownCounter({
    name: 'gpu.process.memory.usage',
    unit: 'By',
    description: 'The memory that one process has on the GPU.',
    attributes: { ...GPU, ...PROCESS },
  }),
  energy: counter({
    name: 'hw.energy',
    unit: 'J',
    description: 'The energy used since the driver was loaded.',
    attributes: GPU,
  }),
  errors: counter({
    name: 'hw.errors',
    unit: '{error}',
    description: 'Xid errors since the agent started, and the others since the driver was loaded.',
    attributes: {
      node,
      gpuId,
      hardware: enumAttribute('hw.type', 'The kind of hardware.', ['gpu']),
      type: ERROR_TYPE,
    },
  }),
  lastXid: gauge({
    name: 'gpu.xid.last',
    unit: '{code}',
    description: "The code of the GPU's last Xid error, once it has had one.",
    attributes: { node, gpuId },
  }),
  remappedRows: reading('gpu.memory.remapped_rows', '{row}', 'Rows replaced after errors.', {
    type: ERROR_TYPE,
  }),
  remapFailed: reading(
    'gpu.memory.remap_failed',
    '{failure}',
    '1 if a row could not be, or 0.',
    {},
  ),
  memoryTemperature: reading('gpu.memory.temperature', 'Cel', "Its memory's temperature.", {}),
  power: reading('hw.power', 'W', 'The power that the GPU draws.', {}),
  powerLimit: reading('gpu.power.limit', 'W', 'The power at which it is slowed down.', {}),
  temperature: reading('hw.temperature', 'Cel', 'Its temperature.', {}),
  fanSpeed: reading('gpu.fan.speed', '1', "Its fan's speed, as a fraction of the most.", {}),
  clock: reading('gpu.clock.frequency', 'Hz', 'Its clocks.', {
    clock: enumAttribute('gpu.clock.domain', 'What the clock drives.', ['sm', 'memory']),
  }),
  throttled: reading('gpu.clock.throttled', '{reason}', '1 while this lowers its clocks, or 0.', {
    reason: stringAttribute('gpu.throttle.reason', 'Such as `sw_power_cap` or `gpu_idle`.'),
  }),
  pcieGeneration: reading('gpu.pcie.link.generation', '{generation}', 'Its PCIe link now.', {}),
  pcieWidth: reading('gpu.pcie.link.width', '{lane}', 'The lanes of that link.', {}),
  pcieInfo: reading('gpu.pcie.info', '{device}', '1 for each GPU and bridge on the PCIe bus.', {
    device: stringAttribute('gpu.pcie.device', '`gpu` or `bridge`.'),
    bridge: intAttribute('gpu.pcie.bridge.id', "CUPTI's number for the bridge."),
    domain: intAttribute('gpu.pcie.domain', 'The PCI domain.'),
    upstreamBus: intAttribute('gpu.pcie.upstream_bus', 'The bus that it is connected to.'),
    secondaryBus: intAttribute('gpu.pcie.secondary_bus', 'The bus below the bridge.'),
    generation: intAttribute('gpu.pcie.generation', 'The PCIe generation.'),
    width: intAttribute('gpu.pcie.width', 'The lanes of its link.'),
    rate: intAttribute('gpu.pcie.rate', 'The rate of its link, as CUPTI gives it.'),
  }),
  nvlinks: reading('gpu.nvlink.links', '{link}', 'The physical links to a peer.', NVLINK),
  nvlinkBandwidth: reading('gpu.nvlink.bandwidth', 'By/s', 'What those links can carry.', NVLINK),
};
