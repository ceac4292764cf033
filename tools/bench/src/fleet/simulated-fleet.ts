import { WINDOW_NS, WINDOW_SECONDS, type GpuWindow, type JobShare } from '@warpwatch/ledger';

const GPUS_PER_NODE = 8;
const MODELS = ['NVIDIA H100 80GB HBM3', 'NVIDIA H200', 'NVIDIA A100-SXM4-80GB'];
/** The sizes of the jobs on each 128 GPUs. The other 12 are free. */
const JOB_SIZES = [64, 32, 8, 4, 2, 2, 1, 1, 1, 1];
const BLOCK_GPUS = 128;
const NAMESPACES = 200;
const KERNELS = 12;
const WINDOWS_PER_MINUTE = 60 / WINDOW_SECONDS;

const SEATS = JOB_SIZES.flatMap((size, job) =>
  Array.from({ length: size }, (_, rank) => ({ job, rank })),
);

const hex = (value: number): string =>
  (Math.imul(value + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');

function shareOf(gpu: number, sequence: number, busyNs: number): JobShare | null {
  const seat = SEATS[gpu % BLOCK_GPUS];
  if (!seat) return null;
  const id = Math.floor(gpu / BLOCK_GPUS) * JOB_SIZES.length + seat.job;
  const namespace = `research-${id % NAMESPACES}`;
  const workload = `PyTorchJob/pretrain-${hex(id)}`;
  const communication = Math.floor(busyNs / 9);
  const transfer = Math.floor(busyNs / 50);
  const compute = busyNs - communication - transfer;
  const kernelTimes =
    (gpu + sequence) % WINDOWS_PER_MINUTE === 0 ? kernelsOf(id, compute) : undefined;
  return {
    job: `${namespace}/${workload}`,
    rank: seat.rank,
    heldNs: WINDOW_NS,
    stateNs: { compute, communication, transfer, untraced: 0, idle: WINDOW_NS - busyNs },
    smWeightedNs: Math.floor(compute * 0.9),
    kernels: 81_234 + sequence,
    owner: {
      isJobVerified: true,
      namespace,
      pod: `pretrain-${hex(id)}-worker-${Math.floor(seat.rank / GPUS_PER_NODE)}`,
      container: 'pytorch',
      workload,
      labels: { team: `team-${id % 40}` },
    },
    collectiveNs: 2 * communication,
    kernelTimes,
  };
}

function kernelsOf(jobId: number, computeNs: number): JobShare['kernelTimes'] {
  return Array.from({ length: KERNELS }, (_, i) => ({
    name: `sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize${(jobId + i * 7) % 300}`,
    launches: 4000 + i,
    totalNs: Math.floor(computeNs / (i + 1)),
  }));
}

/** What an agent with NVML, Kubernetes and a collector in each job publishes for a GPU. */
export function windowOf(gpu: number, sequence: number, startSeconds: number): GpuWindow {
  const node = Math.floor(gpu / GPUS_PER_NODE);
  const busyNs = 6e9 + ((Math.imul(gpu + 7919 * sequence, 0x85ebca6b) >>> 0) % 3.9e9);
  const share = shareOf(gpu, sequence, busyNs);
  const heldNs = share?.stateNs ?? {
    compute: 0,
    communication: 0,
    transfer: 0,
    untraced: 0,
    idle: 0,
  };
  const smNs = share?.smWeightedNs ?? 0;
  return {
    incarnation: `${hex(node)}-5f0c-4e7a-9b3d-4c62${hex(node + 1)}`,
    sequence,
    cluster: `cluster-${Math.floor(gpu / BLOCK_GPUS) % 4}`,
    node: `gpu-node-${String(node).padStart(6, '0')}`,
    gpuUuid: `GPU-${hex(gpu)}-1b2c-4d5e-8f90-a1b2${hex(gpu + 1)}`,
    gpuModel: MODELS[Math.floor(gpu / BLOCK_GPUS) % MODELS.length]!,
    startSeconds,
    stateNs: { ...heldNs, free: share ? 0 : WINDOW_NS, unknown: 0 },
    smWeightedNs: smNs,
    shares: share ? [share] : [],
    device: { gpm: { coveredNs: WINDOW_NS, smNs, tensorNs: Math.floor(smNs / 2) } },
    watch: 'always',
  };
}
