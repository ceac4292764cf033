// dcgm-exporter's names and labels, which `--dcgm-metrics` adds to /metrics. See docs/nvml.md.
import { intAttribute, stringAttribute, type ScalarMetric } from '../declare';

const LABELS = {
  index: intAttribute('gpu', "The driver's number for the GPU."),
  uuid: stringAttribute('UUID', "The whole GPU's UUID, also for a slice."),
  pciBusId: stringAttribute('pci_bus_id', 'Its PCI address.'),
  device: stringAttribute('device', 'Its file in /dev.'),
  model: stringAttribute('modelName', 'Its product name.'),
  profile: stringAttribute('GPU_I_PROFILE', "A MIG slice's profile."),
  instanceId: intAttribute('GPU_I_ID', "A MIG slice's instance."),
  oldHost: stringAttribute('Hostname', 'The node, as older releases spell it.'),
  host: stringAttribute('hostname', 'The node.'),
  driverVersion: stringAttribute('DCGM_FI_DRIVER_VERSION', "The driver's version."),
  container: stringAttribute('container', 'The container that holds the GPU.'),
  namespace: stringAttribute('namespace', "Its pod's namespace."),
  pod: stringAttribute('pod', 'Its pod.'),
};

export type DcgmMetric = ScalarMetric<typeof LABELS>;

export function dcgmMetric(
  field: string,
  kind: 'gauge' | 'counter',
  description: string,
): DcgmMetric {
  const name = `DCGM_FI_${field}`;
  return { name, isNameFinal: true, kind, unit: '1', description, attributes: LABELS };
}
