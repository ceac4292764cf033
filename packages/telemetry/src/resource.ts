import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
  type Resource,
} from '@opentelemetry/resources';
import { attributesOf, gauge, type Attributes } from './declare';
import { RESOURCE_ATTRIBUTES } from './declared/attributes';
import { prometheusLabel } from './prometheus';
import type { MetricSource } from './source';
import type { TelemetryOptions } from './telemetry';
import { variable } from './variables';

/** What a cluster is called when nobody has named it. */
const STAND_IN_CLUSTERS = ['default', 'replay'];

/** Prometheus makes this series itself from a resource that comes over OTLP. */
const TARGET_INFO = gauge({
  name: 'target.info',
  unit: '{target}',
  description: 'The attributes of the OpenTelemetry resource.',
  attributes: {},
});

/** Only the environment is consulted: the cloud detectors would call metadata hosts. */
export function describeResource({ node, cluster, serviceVersion }: TelemetryOptions): Resource {
  const isInPod = variable('KUBERNETES_SERVICE_HOST') !== undefined;
  const own = attributesOf(RESOURCE_ATTRIBUTES, {
    serviceName: 'warpwatch',
    serviceVersion,
    instanceId: randomUUID(),
    node,
    cluster,
    k8sCluster: isInPod && !STAND_IN_CLUSTERS.includes(cluster) ? cluster : null,
    // The node defaults to the host name, which in a pod is the pod's name.
    k8sNode: isInPod && node !== hostname() ? node : null,
  });
  return defaultResource()
    .merge(resourceFromAttributes(own))
    .merge(detectResources({ detectors: [envDetector] }));
}

/** The keys are the operator's, and one label that is repeated or malformed fails a whole scrape. */
export function targetInfoOf(resource: Resource): MetricSource {
  const labels = new Map<string, string>();
  for (const [key, value] of Object.entries(resource.attributes as Attributes)) {
    const label = prometheusLabel(key).replace(/^\d/, 'key_$&');
    labels.set(label, labels.has(label) ? `${labels.get(label)!};${value}` : String(value));
  }
  const attributes = Object.fromEntries(labels);
  return { points: () => [{ metric: TARGET_INFO, attributes, value: 1, sinceMs: undefined }] };
}
