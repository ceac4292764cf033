import { enumAttribute, intAttribute, stringAttribute } from '../declare';

/** Attributes that several metrics or spans share. */
export const ATTRIBUTES = {
  cluster: stringAttribute('gpu.cluster.name', 'The cluster; `replay` for replayed files.'),
  node: stringAttribute('host.name', 'The node that the GPU is in.'),
  gpuId: stringAttribute('hw.id', "The GPU's UUID. A MIG slice has its own."),
  gpuModel: stringAttribute('hw.model', "The GPU's product name."),
  gpuIndex: intAttribute('gpu.index', "The process's own number for the GPU."),
  pid: intAttribute('process.pid', 'The traced process.'),
  executable: stringAttribute('process.executable.name', 'Its executable, without a folder.'),
  job: stringAttribute('gpu.job.name', 'The job that the process belongs to.'),
  rank: intAttribute('gpu.job.rank', "The process's rank in its job."),
  namespace: stringAttribute('k8s.namespace.name', "The namespace of the process's pod."),
  pod: stringAttribute('k8s.pod.name', "The process's pod."),
  container: stringAttribute('k8s.container.name', "The process's container in its pod."),
  state: enumAttribute('gpu.state', 'The ledger state. Every GPU-second is in exactly one.', [
    'compute',
    'communication',
    'transfer',
    'untraced',
    'idle',
    'free',
    'unknown',
  ]),
};

/** They describe the warpwatch process that exports. `OTEL_*` variables override them. */
export const RESOURCE_ATTRIBUTES = {
  serviceName: stringAttribute('service.name', '`warpwatch`.'),
  serviceVersion: stringAttribute('service.version', "warpwatch's version."),
  instanceId: stringAttribute('service.instance.id', 'A random UUID, new at each start.'),
  node: ATTRIBUTES.node,
  cluster: ATTRIBUTES.cluster,
  k8sCluster: stringAttribute('k8s.cluster.name', 'In a pod: `--cluster`, if it was given.'),
  k8sNode: stringAttribute(
    'k8s.node.name',
    "In a pod: `--node`, unless it is the pod's host name.",
  ),
};
