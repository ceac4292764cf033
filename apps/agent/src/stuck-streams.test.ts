import { UNKNOWN_STREAM } from '@warpwatch/records';
import { testGpu, testProcess } from '@warpwatch/records/testing';
import { renderPrometheus } from '@warpwatch/telemetry';
import { StuckStreams } from './stuck-streams';

test('a hang with no record is published without a made-up name or stream', () => {
  const warnings = [];
  const stuck = new StuckStreams((message) => warnings.push(message));
  const event = { process: testProcess(), gpu: testGpu(), atNs: 0n, ...UNKNOWN_STREAM };
  stuck.push({ type: 'stall', ...event, isStuck: true });
  expect(warnings).toEqual([expect.stringContaining('name and stream are not known')]);
  expect(renderPrometheus([stuck])).toContain(
    'gpu_stream_id="-1",gpu_kernel_name="unknown_launched_while_tracing_was_paused"} 1\n',
  );
  stuck.push({ type: 'resume', ...event });
  expect([...stuck.points()]).toEqual([]);
});
