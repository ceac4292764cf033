import { createReadStream, mkdirSync, writeFileSync } from 'node:fs';
import { readRecording } from '@warpwatch/records';
import { COLLECTOR_PATH, eventually, FAKE_APP, fakeGpu, fakeKernel } from '@warpwatch/testing';
import { fakeScript, startOtlpReceiver } from '@warpwatch/testing';
import { scratchFile, start, startService, warpwatch } from './harness';

test("a sidecar's pod is on its series, spans and recording, and a replay drops it", async () => {
  const [info, socket, recording] = ['info', 'agent.sock', 'pod.wwr'].map(scratchFile);
  mkdirSync(info);
  const files = { name: 'chat-0', namespace: 'ml', labels: 'team="vision"' };
  for (const [name, text] of Object.entries(files)) writeFileSync(`${info}/${name}`, text);
  const receiver = await startOtlpReceiver();
  try {
    const agent = await startService([
      ...['agent', '--socket', socket, '--record', recording, '--otlp', receiver.url],
      ...['--pod-info', info, '--labels', 'team', '--spans', 'all'],
    ]);
    const env = { CUDA_INJECTION64_PATH: COLLECTOR_PATH, WARPWATCH_SOCKET: socket };
    await start([FAKE_APP], {
      env: { ...env, WARPWATCH_LEVEL: 'kernels', WARPWATCH_JOB: 'theirs' },
      input: fakeScript(fakeGpu(), fakeKernel(0, 1000)),
    }).ended;
    const series = await eventually(async () => /^gpu_kernel_.*/m.exec(await agent.metrics()));
    expect(series[0]).toContain('k8s_namespace_name="ml",k8s_pod_name="chat-0"');
    expect(await agent.metrics()).toMatch(/^warpwatch_identity_failures_total.*"kubelet"} 0$/m);
    await agent.stop();

    const owners = [];
    for await (const { process } of readRecording(createReadStream(recording), console.warn))
      owners.push(process.owner);
    const pod = { namespace: 'ml', pod: 'chat-0', workload: 'Pod/chat-0' };
    expect(owners[0]).toEqual({ isJobVerified: true, ...pod, labels: { team: 'vision' } });

    await warpwatch(['replay', recording, '--otlp', receiver.url]);
    const kernels = receiver.spans.map((it) => it.attributes).filter((it) => it['gpu.operation']);
    expect(kernels.map((it) => [it['gpu.job.name'], it['k8s.pod.name']])).toEqual([
      ['ml/Pod/chat-0', 'chat-0'],
      ['ml/Pod/chat-0', undefined],
    ]);
  } finally {
    await receiver.close();
  }
});
