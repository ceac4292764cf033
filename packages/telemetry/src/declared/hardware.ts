import { enumAttribute, gauge, intAttribute, stringAttribute, upDownCounter } from '../declare';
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

export const HARDWARE_METRICS = {
  utilization: gauge({
    name: 'hw.gpu.utilization',
    unit: '1',
    description: "The GPU's busy time over its known time, in the ledger's latest minute.",
    attributes: {
      ...DESCRIBED_GPU,
      task: enumAttribute('hw.gpu.task', 'Video encoders and decoders are not seen.', ['general']),
    },
  }),
  memoryLimit: upDownCounter({
    name: 'hw.gpu.memory.limit',
    unit: 'By',
    description: "The size of the GPU's memory, as CUDA reports it.",
    attributes: DESCRIBED_GPU,
  }),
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
