import { IDENTITY_SOURCES, type NodeIdentities } from '@warpwatch/identity';
import { IDENTITY_FAILURES, point, type MetricSource } from '@warpwatch/telemetry';

export function identityMetrics({ failures }: NodeIdentities): MetricSource {
  return {
    points: () =>
      IDENTITY_SOURCES.map((source) =>
        point(IDENTITY_FAILURES, { source }, failures.get(source) ?? 0),
      ),
  };
}
