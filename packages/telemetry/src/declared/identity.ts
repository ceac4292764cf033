import { counter, stringAttribute } from '../declare';

export const IDENTITY_FAILURES = counter({
  name: 'warpwatch.identity.failures',
  unit: '{failure}',
  description: 'The times that a source of owners failed.',
  attributes: {
    source: stringAttribute(
      'warpwatch.identity.source',
      '`proc`, `kubernetes`, `kubelet`, `slurm`, or `late_pod` for a process traced with no owner.',
    ),
  },
});
