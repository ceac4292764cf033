import { GenericContainer, Wait, type StartedTestContainer } from 'testcontainers';

/** The releases that go/go.mod pins. Jaeger's module v1.75.0 is its release 2.12.0. */
const IMAGES = {
  collector: 'otel/opentelemetry-collector-contrib:0.139.0',
  jaeger: 'jaegertracing/jaeger:2.12.0',
};
const CONFIG_PATH = '/etc/backend.yaml';

/** It is on the host's network, so the loopback addresses of its configuration hold as they are. */
export function startContainer(
  name: keyof typeof IMAGES,
  config: object,
  ready: RegExp,
): Promise<StartedTestContainer> {
  return new GenericContainer(IMAGES[name])
    .withNetworkMode('host')
    .withCopyContentToContainer([
      { content: JSON.stringify(config), target: CONFIG_PATH, mode: 0o644 },
    ])
    .withCommand(['--config', CONFIG_PATH])
    .withWaitStrategy(Wait.forLogMessage(ready))
    .start();
}
