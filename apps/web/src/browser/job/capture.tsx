import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { quoteWord } from '../../shell-word';
import type { Job } from '../data/answers';
import { BASE_URL, hasToken } from '../data/client';
import { Panel } from '../parts/panel';

function Command({ label, words }: { label: string; words: readonly string[] }): VNode {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<string | null>(null);
  const command = `warpwatch capture ${words.join(' ')}`;
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command);
      setOutcome('Copied');
    } catch {
      // A page over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(code.current!);
      setOutcome('Selected');
    }
  };
  return (
    <div>
      <p class="muted">{label}</p>
      <div class="command">
        <code ref={code}>
          warpwatch capture{words.map((word) => [' ', <span key={word}>{word}</span>])}
        </code>
        <button onClick={() => void copy()} onBlur={() => setOutcome(null)}>
          {outcome ?? 'Copy'}
        </button>
      </div>
    </div>
  );
}

export function Capture({ job, cluster, stale }: Pick<Job, 'job' | 'cluster' | 'stale'>): VNode {
  const own = ['--job', quoteWord(job)];
  const fleet = ['--cluster', quoteWord(cluster), '--aggregator', quoteWord(BASE_URL)];
  const tokens = `WARPWATCH_CONTROL_TOKEN${hasToken() ? ' and WARPWATCH_TOKEN' : ''}`;
  return (
    <Panel
      title="Capture a trace"
      note={stale ? 'Only while it runs' : 'Two seconds, for Perfetto'}
    >
      <Command label="On one of its nodes, the ranks there" words={own} />
      <Command
        label={`From anywhere, all ranks whose nodes have agents. Set ${tokens}`}
        words={[...own, ...fleet]}
      />
    </Panel>
  );
}
