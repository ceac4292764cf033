// Users choose their jobs', pods' and kernels' names, which must not cost a GPU its window.
import {
  type GpuWindow,
  type JobShare,
  MAX_KERNEL_NAME_LENGTH,
  MAX_KERNEL_TIMES,
} from '@warpwatch/ledger';
import { MAX_LABELS, MAX_NAME_LENGTH, MAX_XIDS } from './message-schema';

type Owner = NonNullable<JobShare['owner']>;

/**
 * The window, within the limits of a message, and with users' text cut to `textLength`. Below the
 * usual length it also goes without kernel times, which are long and bill nobody.
 */
export function clipWindow(window: GpuWindow, textLength: number): GpuWindow {
  const { gpuModel, shares, stuck, device } = window;
  return {
    ...window,
    cluster: clip(window.cluster, MAX_NAME_LENGTH),
    node: clip(window.node, MAX_NAME_LENGTH),
    gpuModel: gpuModel && clip(gpuModel, MAX_NAME_LENGTH),
    shares: shares.map((share) => clipShare(share, textLength)),
    stuck: stuck?.map((stream) => ({
      ...stream,
      job: clip(stream.job, textLength),
      kernel: clip(stream.kernel, textLength),
    })),
    device: device && { ...device, xids: device.xids?.slice(0, MAX_XIDS) },
  };
}

function clipShare(share: JobShare, textLength: number): JobShare {
  const kernelTimes = textLength < MAX_NAME_LENGTH ? undefined : share.kernelTimes;
  return {
    ...share,
    job: clip(share.job, textLength),
    owner: share.owner && clipOwner(share.owner, textLength),
    kernelTimes: kernelTimes
      ?.slice(0, MAX_KERNEL_TIMES)
      .map((kernel) => ({ ...kernel, name: clip(kernel.name, MAX_KERNEL_NAME_LENGTH) })),
  };
}

function clipOwner(owner: Owner, textLength: number): Owner {
  const short = (text: string | undefined): string | undefined => text && clip(text, textLength);
  // The operator chooses the labels' names, and rollups look them up whole.
  const labels = Object.entries(owner.labels ?? {})
    .slice(0, MAX_LABELS)
    .map(([key, value]) => [clip(key, MAX_NAME_LENGTH), clip(value, textLength)] as const);
  return {
    ...owner,
    namespace: short(owner.namespace),
    pod: short(owner.pod),
    container: short(owner.container),
    workload: short(owner.workload),
    user: short(owner.user),
    labels: owner.labels && Object.fromEntries(labels),
  };
}

/** Never cuts through a surrogate pair. */
function clip(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}
