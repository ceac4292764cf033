import { ServiceProcess } from '../service-process';
import { Receiver } from './receiver';

/** An agent with its defaults, and a receiver for its OTLP. */
export class AgentProcess extends ServiceProcess {
  static async start(socketPath: string, flags: readonly string[] = []): Promise<AgentProcess> {
    const agent = new AgentProcess(await Receiver.start(), ['--socket', socketPath, ...flags]);
    return agent.whenListening();
  }

  private constructor(
    readonly receiver: Receiver,
    flags: readonly string[],
  ) {
    super('agent', ['--otlp', receiver.url, ...flags]);
  }
}
