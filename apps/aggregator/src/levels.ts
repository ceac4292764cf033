import type { Filter, Level, LevelViews } from '@warpwatch/ledger';

interface LevelFacts<View> {
  /** Its list is `/api/v1/<plural>`. */
  readonly plural: string;
  /** The fields that say which row it is. */
  readonly names: readonly (keyof View & string)[];
  readonly filters: readonly (keyof Filter)[];
}

export const LEVELS: { readonly [L in Level]: LevelFacts<LevelViews[L]> } = {
  cluster: { plural: 'clusters', names: ['cluster'], filters: ['cluster'] },
  node: { plural: 'nodes', names: ['cluster', 'node'], filters: ['cluster', 'node'] },
  model: { plural: 'models', names: ['gpuModel'], filters: ['gpuModel'] },
  gpu: {
    plural: 'gpus',
    names: ['cluster', 'node', 'gpuUuid', 'gpuModel'],
    filters: ['cluster', 'node', 'gpuModel', 'gpuUuid'],
  },
  namespace: {
    plural: 'namespaces',
    names: ['cluster', 'namespace'],
    filters: ['cluster', 'namespace'],
  },
  job: { plural: 'jobs', names: ['cluster', 'job'], filters: ['cluster', 'namespace', 'job'] },
  user: { plural: 'users', names: ['cluster', 'user'], filters: ['cluster'] },
  label: { plural: 'labels', names: ['label', 'value'], filters: ['label'] },
};

export const LEVEL_NAMES = Object.keys(LEVELS) as Level[];
