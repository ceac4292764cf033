import { join } from 'node:path';
import { Command } from 'commander';
import { format, resolveConfig } from 'prettier';
import { checkOutputs, type Outputs, writeOutputs } from './outputs';

const ROOT = join(__dirname, '../../..');

async function formatted(sources: Outputs): Promise<Outputs> {
  const outputs: Record<string, string> = {};
  for (const [name, source] of Object.entries(sources)) {
    const filepath = join(ROOT, name);
    outputs[name] = await format(source, { ...(await resolveConfig(filepath)), filepath });
  }
  return outputs;
}

/** The command line of a tool that writes files into the repository, as Prettier would. */
export function runGenerator(name: string, description: string, sources: () => Outputs): void {
  const command = new Command(name)
    .description(description)
    .option('--check', 'write nothing, and fail if a file is out of date')
    .parse();
  formatted(sources())
    .then((outputs) => (command.opts()['check'] ? checkOutputs : writeOutputs)(outputs, ROOT))
    .catch((error: unknown) => command.error((error as Error).message));
}
