import { readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Holder, Identities } from '@warpwatch/records';
import type { SurveyedDevice, SurveyedProcess } from './round';

/** The kernel gives the first pid namespace this number on every machine. */
const HOST_PID_NAMESPACE = 'pid:[4026531836]';
/** `nvidia-cuda-mps-server`, cut to the kernel's 15 characters. */
const MPS_SERVER = 'nvidia-cuda-mps\n';

export interface Occupant extends SurveyedProcess {
  readonly holder: Holder | null;
}

function orNull(read: () => string): string | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** Says who the driver's pids are. In any namespace but the host's, a pid could be anyone's. */
export class Occupants {
  readonly seesHostPids: boolean;

  constructor(
    private readonly identities: Identities,
    private readonly procFolder = '/proc',
  ) {
    const namespace = orNull(() => readlinkSync(join(procFolder, 'self/ns/pid')));
    this.seesHostPids = namespace === HOST_PID_NAMESPACE;
  }

  /** Null if it is not known who is on it. */
  of({ processes, isVacant }: SurveyedDevice): Occupant[] | null {
    if (!processes) return null;
    if (!this.seesHostPids) {
      // Newer drivers hide the processes of other namespaces.
      if (processes.length === 0 && !isVacant) return null;
      return processes.map((process) => ({ ...process, holder: null }));
    }
    // The driver charges all the work of MPS clients to their server, which only serves them.
    const named = processes.some(({ kind }) => kind === 'mps')
      ? processes
          .filter(({ pid, kind }) => kind === 'mps' || !this.isMpsServer(pid))
          .map((process) => ({ ...process, busyPercent: undefined }))
      : processes;
    return named.map((process) => ({ ...process, holder: this.identities.holderOf(process.pid) }));
  }

  private isMpsServer(pid: number): boolean {
    const path = join(this.procFolder, `${pid}/comm`);
    return orNull(() => readFileSync(path, 'latin1')) === MPS_SERVER;
  }
}
