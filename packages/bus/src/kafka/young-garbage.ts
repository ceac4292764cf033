// V8 answers 64 MB of uncollected buffers with a full collection, even if all of them are young and
// dead. Sending a large checkpoint makes that many at once, and a large fleet's heap is slow to mark.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Each byte that is sent leaves about five of garbage, on its way out and back. */
const SENT_BYTES_PER_COLLECTION = 2 << 20;

type Collect = (options: { type: 'minor' }) => void;

let collect: Collect | undefined;

/** Counts what one checkpoint sends. A small one never collects. */
export class YoungGarbage {
  private sentBytes = 0;

  noteSent(sizeBytes: number): void {
    if ((this.sentBytes += sizeBytes) < SENT_BYTES_PER_COLLECTION) return;
    this.sentBytes = 0;
    if (!collect) {
      setFlagsFromString('--expose-gc');
      collect = runInNewContext('gc') as Collect;
    }
    collect({ type: 'minor' });
  }
}
