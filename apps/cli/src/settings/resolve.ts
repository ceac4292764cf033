import { UsageError } from '../output';
import { SETTINGS, type SettingName, type Settings } from './declared';

export function variableOf(name: string): string {
  return `WARPWATCH_${name.toUpperCase().replaceAll('-', '_')}`;
}

/** Commander gives `--spool-size` as `spoolSize`. */
function optionKeyOf(name: string): string {
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** A flag comes before a variable, and a variable before the configuration file. */
export async function resolveSettings(
  names: readonly SettingName[],
  flags: Readonly<Partial<Record<string, string>>>,
  env: NodeJS.ProcessEnv,
): Promise<Settings> {
  const path = flags['config'] ?? (env[variableOf('config')] || undefined);
  const file =
    path === undefined ? null : await (await import('./config-file')).readConfigFile(path);
  const settings: Partial<Record<SettingName, unknown>> = {};
  for (const name of names) {
    const [origin, text] =
      [
        [`--${name}`, flags[optionKeyOf(name)]],
        [variableOf(name), env[variableOf(name)] || undefined],
        [`${path ?? ''}: ${name}`, file?.get(name)],
      ].find(([, given]) => given !== undefined) ?? [];
    if (origin === undefined || text === undefined) continue;
    try {
      settings[name] = SETTINGS[name].parse(text);
    } catch (cause) {
      throw new UsageError(`${origin} must be ${(cause as Error).message}, not "${text}"`, {
        cause,
      });
    }
  }
  return settings as Settings;
}
