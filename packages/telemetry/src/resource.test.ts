import { hostname } from 'node:os';
import { backend, spans, start } from '../test/harness';
import { renderPrometheus } from './prometheus';

const IN_POD = { KUBERNETES_SERVICE_HOST: 'kubernetes' };
const NAMED = { 'k8s.cluster.name': 'lab', 'k8s.node.name': 'node-a' };

test.each([
  ['outside a pod', { KUBERNETES_SERVICE_HOST: '' }, {}, {}],
  ['in a pod', IN_POD, {}, NAMED],
  ['in a pod, with the default names', IN_POD, { node: hostname(), cluster: 'default' }, {}],
  [
    'in a pod, with the downward API',
    { ...IN_POD, OTEL_RESOURCE_ATTRIBUTES: 'k8s.pod.name=agent-x,k8s.node.name=real' },
    {},
    { ...NAMED, 'k8s.pod.name': 'agent-x', 'k8s.node.name': 'real' },
  ],
])('%s, OTLP and /metrics have the same k8s attributes', async (_, env, names, expected) => {
  Object.assign(process.env, env);
  const receiver = await backend();
  const telemetry = await start({ otlpUrl: receiver.url, ...names });
  telemetry.spans.write(spans(1));
  await telemetry.shutdown(10_000);

  for (const { resource } of [receiver.spans[0], receiver.metrics[0]]) {
    const k8s = Object.entries(resource).filter(([key]) => key.startsWith('k8s.'));
    expect(Object.fromEntries(k8s)).toEqual(expected);
  }
  const labels = renderPrometheus([telemetry.targetInfo]).matchAll(/(k8s\w+)="(.*?)"/g);
  const dotted = [...labels].map(([, label, value]) => [label.replaceAll('_', '.'), value]);
  expect(Object.fromEntries(dotted)).toEqual(expected);
});

test('target_info needs no endpoint, and any key becomes a valid label, once', async () => {
  process.env.OTEL_RESOURCE_ATTRIBUTES = 'a.b=1,a_b=2,9lives=%22,__name__=x';
  const text = renderPrometheus([(await start()).targetInfo]);
  expect(text).toMatch(/^target_info\{.*host_name="node-a".*\} 1$/m);
  for (const label of ['a_b="1;2"', 'key_9lives="\\""', '_name_="x"']) {
    expect(text).toMatch(new RegExp(`[{,]${label.replace('\\', '\\\\')}[,}]`));
  }
});
