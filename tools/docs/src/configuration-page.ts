import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND_SETTINGS, SETTINGS, variableOf, type SettingName } from '@warpwatch/cli';
import { COMMAND } from '@warpwatch/codegen';
import { code, table } from './markdown';

/** The page that says more about a setting: the first whose pattern matches its name. */
const PAGES: readonly [RegExp, string][] = [
  [/^(otlp|spans)$/, 'telemetry.md'],
  [/^(level|budget|stall)$/, 'tracing.md'],
  [/^(kinds|records)$/, 'records.md'],
  [/^stalls$/, 'stalls.md'],
  [/^flight-/, 'flight-recorder.md'],
  [/^kafka-/, 'kafka.md#security'],
  [/^(kafka|topic|checkpoint-interval|session-timeout)$/, 'kafka.md'],
  [/^spool/, 'spool.md'],
  [/^token-file$/, 'fleet.md#the-token'],
  [/^control-token-file$/, 'security.md#capture'],
  [/^agent-url$/, 'capture.md#finding-the-agents'],
  [/^prices$/, 'fleet.md#prices'],
  [/^dcgm-metrics$/, 'nvml.md#dcgm-exporters-names'],
  [/^require-nvml$/, 'nvml.md#when-nvml-fails'],
  [/^(kubernetes|service-account|pod-|slurm)|label/, 'identity.md'],
];

/** Help text is plain, so its flags, variables, paths and URLs are not yet marked as code. */
function marked(text: string): string {
  return text.replace(/`[^`]*`|(--[a-z-]+|\b[A-Z]+_[A-Z_]+|\S*\/[^\s,]+)/g, (all, bare?: string) =>
    bare ? code(bare) : all,
  );
}

function rowOf(name: SettingName): string[] {
  const { placeholder, description, byDefault } = SETTINGS[name];
  const page = PAGES.find(([pattern]) => pattern.test(name))?.[1];
  const commands = Object.entries<readonly SettingName[]>(COMMAND_SETTINGS)
    .filter(([, names]) => names.includes(name))
    .map(([command]) => command);
  return [
    code(placeholder === null ? `--${name}` : `--${name} ${placeholder}`),
    code(variableOf(name)),
    page ? `[${code(name)}](${page})` : code(name),
    commands.join(', '),
    marked(byDefault ?? (placeholder === null ? 'false' : 'none')),
    marked(description),
  ];
}

export function configurationPage(): string {
  const header = ['flag', 'variable', 'YAML key', 'commands', 'default', 'meaning'];
  const settings = table(header, (Object.keys(SETTINGS) as SettingName[]).map(rowOf));
  const template = readFileSync(join(__dirname, 'configuration.template.md'), 'utf8');
  const banner = `<!-- Generated from apps/cli/src/settings and tools/docs/src/configuration.template.md. Run: ${COMMAND} -->`;
  return `${banner}\n\n${template.replace('<!-- settings -->', () => settings)}`;
}
