import { eventually } from '@warpwatch/testing';
import { KafkaPublisher } from '../src/kafka/publisher';
import { KafkaReplica } from '../src/kafka/replica';
import { sequenceFolds } from './sequence-fold';

/** Replicas and publishers that are closed after each test. */
export function busEnds(afterEach) {
  const cleanups = [];
  afterEach(async () => {
    await Promise.all(cleanups.splice(0).map((cleanup) => cleanup()));
  });

  function publisher(options) {
    const warnings = [];
    const end = new KafkaPublisher({ ...options, onWarning: (message) => warnings.push(message) });
    cleanups.push(() => end.close());
    return Object.assign(end, { warnings });
  }

  async function publish(options, windows) {
    const end = publisher(options);
    end.publish(windows);
    await end.flush(50_000);
    await end.close();
  }

  function replica(options, folds = sequenceFolds) {
    const [warnings, falls, shown] = [[], [], new Map()];
    const onWarning = (message) => warnings.push(message);
    const end = new KafkaReplica(
      { checkpointIntervalMs: 200, sessionTimeoutMs: 3000, ...options, onWarning },
      folds,
    );
    const sizeOf = (fold) => [...(fold?.rows.values() ?? [])].flat().length;
    end.start((partition, fold) => {
      if (sizeOf(fold) < sizeOf(shown.get(partition))) falls.push(partition);
      shown.set(partition, fold);
    });
    cleanups.push(async () => {
      await end.close();
      expect(falls).toEqual([]);
    });
    const row = (prefix) =>
      [...shown.values()]
        .flatMap((fold) => [...fold.rows].filter(([name]) => name.startsWith(prefix)))
        .flatMap(([, values]) => values)
        .sort((a, b) => a - b);
    return Object.assign(end, {
      warnings,
      row,
      ready: () => eventually(() => end.notReadyReason === null),
      /** Waits for the sequence numbers below `count`, each once. */
      async has(count) {
        await eventually(() => row('GPU').length >= count).catch(() => {
          throw new Error(`${row('GPU').length} of ${count}: ${end.notReadyReason} ${warnings}`);
        });
        expect(row('GPU')).toEqual([...Array(count).keys()]);
      },
    });
  }

  return { publisher, publish, replica, onCleanup: (cleanup) => cleanups.push(cleanup) };
}
