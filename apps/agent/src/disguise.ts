import { createHash } from 'node:crypto';
import { type Gpu, type RecordEvent, shiftEvent, type TracedProcess } from '@warpwatch/records';

type DisguisedProcess = TracedProcess & Required<Pick<TracedProcess, 'disguiseGpuId'>>;

/** Gives a file's GPUs ids of their own and drops its owners, so that a replay bills nobody. */
export class ReplayDisguise {
  private readonly gpus = new WeakMap<Gpu, Gpu>();
  private readonly processes = new WeakMap<TracedProcess, DisguisedProcess>();
  /** Tells this file from another one that was made on the same GPU. */
  private firstProcess: TracedProcess | undefined;

  constructor(
    private readonly shiftNs: bigint,
    private readonly processIdOf = (id: string): string => id,
  ) {}

  apply(original: RecordEvent): RecordEvent {
    const process = this.processOf(original.process);
    const event = { ...shiftEvent(original, this.shiftNs), process };
    if (!('gpu' in event) || !event.gpu) return event;
    let gpu = this.gpus.get(event.gpu);
    if (!gpu) {
      gpu = {
        ...event.gpu,
        uuid: process.disguiseGpuId(event.gpu.uuid ?? String(event.gpu.device)),
      };
      this.gpus.set(event.gpu, gpu);
    }
    return { ...event, gpu };
  }

  private processOf(original: TracedProcess): DisguisedProcess {
    let process = this.processes.get(original);
    if (process) return process;
    const { id } = (this.firstProcess ??= original);
    const { node } = original;
    const disguiseGpuId = (uuid: string): string => {
      const hash = createHash('sha256').update([id, node, uuid].join('\0')).digest('hex');
      return `replay-${hash.slice(0, 16)}`;
    };
    process = { ...original, id: this.processIdOf(original.id), owner: undefined, disguiseGpuId };
    this.processes.set(original, process);
    return process;
  }
}
