import { formatCount, formatDuration, printable } from '@warpwatch/report/for-pages';
import type { VNode } from 'preact';
import type { Kernel } from '../data/answers';
import { Empty, Panel } from '../parts/panel';

function Row({ kernel, longestNs }: { kernel: Kernel; longestNs: number }): VNode {
  const [name, totalNs] = [printable(kernel.name), Number(kernel.totalNs)];
  return (
    <tr>
      <td class="wide">
        <code class="name" title={name}>
          {name}
        </code>
      </td>
      <td class="plot optional">
        <div class="states">
          <div class="tone-accent" style={{ flexBasis: `${(100 * totalNs) / longestNs}%` }} />
        </div>
      </td>
      <td class="number">{formatDuration(totalNs)}</td>
      <td class="number">{formatCount(kernel.launches)}</td>
    </tr>
  );
}

export function Kernels({ kernels }: { kernels: readonly Kernel[] }): VNode {
  const [longest] = kernels;
  return (
    <Panel
      title="Longest kernels"
      note="Lower bounds, over all its traced time. They come each minute, shorter ones later"
    >
      {longest ? (
        <div class="scroll">
          <table class="kernels">
            <thead>
              <tr>
                <th>Kernel</th>
                <th class="optional">Against the longest</th>
                <th class="number">GPU time</th>
                <th class="number">Launches</th>
              </tr>
            </thead>
            <tbody>
              {kernels.map((kernel) => (
                <Row key={kernel.name} kernel={kernel} longestNs={Number(longest.totalNs)} />
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <Empty>
          No kernel is known. They come once a minute, from jobs that load the collector.
        </Empty>
      )}
    </Panel>
  );
}
