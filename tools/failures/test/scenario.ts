// One topic, its aggregators, and the checks that every scenario ends with.
import { KafkaPublisher } from '@warpwatch/bus';
import { exactFiguresOf, oracleOf } from './oracle';
import { startProxy } from './proxy';
import { Scraper } from './scraper';
import { kernelsOf, PATIENCE_MS, startService, totalsOf, until } from './service';
import { messageOf, Topic } from './topic';
import { MadeUpFleet, range, sum } from './windows';

/** Fewer than a publisher's queue holds, so that a slow machine loses none. */
const MAX_QUEUED = 8000;
const SESSION_SECONDS = 4;
const PRICES = JSON.stringify({ currency: 'USD', default: 2, models: { 'NVIDIA H100': 4 } });

/** Runs `play` on a new topic, and then ends all that it started. */
export async function scenario(kafka, options, play) {
  const stage = new Stage(new Topic(kafka.brokers, options.topic), options);
  try {
    await stage.topic.create(options.partitions);
    return await play(stage);
  } catch (error) {
    const logs = stage.started.map((service) => service.log().replace(/^.*is listening.*\n/m, ''));
    error.stack += `\n\nWhat the processes logged:\n${logs.join('').slice(-4000)}`;
    error.stack += `\nWhat scrapes found wrong:\n${stage.scraper.faults.join('\n')}`;
    throw error;
  } finally {
    for (const clean of stage.cleanups.reverse()) await clean();
  }
}

class Stage {
  cleanups = [];
  started = [];
  scraper;
  private everyReplica = [];

  constructor(
    readonly topic,
    private options,
  ) {
    this.scraper = new Scraper(
      options.scrapeGapMs ?? 300,
      1000 * (options.sessionSeconds ?? SESSION_SECONDS),
    );
  }

  /** One that ended by itself stays here, and fails the next question. */
  get replicas() {
    return this.everyReplica.filter((replica) => !replica.wasEnded);
  }

  async start(args, env = {}) {
    const flags = [...args, '--topic', this.topic.name];
    const service = await startService(flags, env, (clean) => this.cleanups.push(clean));
    this.started.push(service);
    return service;
  }

  /** With `proxyOptions`, it reaches Kafka through its own `proxy`, on which it holds `stopAt`. */
  async addReplica(proxyOptions = null) {
    const { sessionSeconds = SESSION_SECONDS, intervalSeconds = 1 } = this.options;
    const [broker] = this.topic.brokers;
    const proxy = proxyOptions && (await startProxy(broker, proxyOptions));
    if (proxy) this.cleanups.push(proxy.close);
    const held = proxyOptions?.stopAt && proxy.hold(proxyOptions.stopAt);
    const service = await this.start([
      ...['aggregator', '--kafka', proxy?.broker ?? broker, '--prices', PRICES],
      ...['--session-timeout', `${sessionSeconds}`, '--checkpoint-interval', `${intervalSeconds}`],
    ]);
    const replica = {
      ...service,
      proxy,
      held,
      end(signal) {
        replica.wasEnded = true;
        return service.end(signal);
      },
    };
    this.everyReplica.push(replica);
    void this.scraper.follow(replica);
    return replica;
  }

  /** Publishes a made-up fleet's windows as agents do, until `finish` gives them all. */
  feed(gpuCount, gapMs, rounds = 1) {
    const { brokers, name } = this.topic;
    const publisher = new KafkaPublisher({ brokers, topic: name, onWarning: () => undefined });
    const fleet = new MadeUpFleet(gpuCount);
    const publish = () => publisher.publish(range(rounds).flatMap(() => fleet.round()));
    publish();
    const timer = setInterval(() => publisher.stats.queued < MAX_QUEUED && publish(), gapMs);
    this.cleanups.push(() => (clearInterval(timer), publisher.close()));
    return {
      async finish() {
        clearInterval(timer);
        publisher.publish(fleet.farewell());
        await publisher.flush(PATIENCE_MS);
        return fleet.windows;
      },
    };
  }

  /** Waits for a new scrape of the fleet's series, with more time than `seconds`. */
  nextExport(seconds = 0) {
    const sinceMs = performance.now();
    return until(`a replica exports over ${seconds} s`, () =>
      this.scraper.exports.find((scrape) => scrape.sentMs > sinceMs && scrape.seconds > seconds),
    );
  }

  /** Waits for more time than any scrape had so far, and gives the replica that exported it. */
  async progress() {
    const most = Math.max(0, ...this.scraper.exports.map(({ seconds }) => seconds));
    return (await this.nextExport(most)).replica;
  }

  /** Waits until every replica has taken in the whole topic. */
  async settle() {
    const size = await this.topic.size();
    for (const replica of this.replicas) {
      await until(`a replica has all ${size} messages`, async () => {
        const { ready, lag, windows } = await replica.api('status');
        return ready && lag.messages === 0 && windows.in >= size;
      });
    }
    return size;
  }

  /** Every replica's totals are the oracle's and an undisturbed run's, and no scrape was wrong. */
  async expectExact(windows) {
    const oracle = oracleOf(windows);
    const [size, undisturbed] = await Promise.all([this.settle(), this.undisturbed(windows)]);
    expect(this.replicas).not.toEqual([]);
    for (const replica of this.replicas) {
      const status = await replica.api('status');
      expect(status.windows).toMatchObject({ in: size, counted: windows.length });
      const totals = await answersOf(replica);
      expect(differences(exactFiguresOf(totals), oracle)).toEqual([]);
      expect(differences(totals, undisturbed)).toEqual([]);
    }

    // Counters leave out silence, so they hold 10 s for each window, or a slice's part of that.
    const { seconds } = await this.nextExport();
    expect(seconds).toBeCloseTo(sum(windows.map(({ slice }) => 10 * (slice?.fraction ?? 1))), 3);
    expect(this.scraper.faults).toEqual([]);
  }

  /** Each window once and in order, on a topic of its own, with one aggregator. */
  private undisturbed(windows) {
    const options = { topic: `${this.topic.name}-undisturbed`, partitions: 1, scrapeGapMs: 5000 };
    return scenario(this.topic, { ...options, sessionSeconds: 30 }, async (stage) => {
      const inOrder = windows.toSorted((a, b) => a.startSeconds - b.startSeconds);
      await stage.topic.send(inOrder.map(messageOf));
      const replica = await stage.addReplica();
      await stage.settle();
      return answersOf(replica);
    });
  }
}

async function answersOf(replica) {
  return { ...(await totalsOf(replica)), ...(await kernelsOf(replica)) };
}

/** The first rows that differ in a field of the expected one. A whole diff would take minutes. */
export function differences(actual, expected) {
  const isSame = (row) =>
    row in actual &&
    row in expected &&
    Object.entries(expected[row]).every(
      ([field, value]) => JSON.stringify(actual[row][field]) === JSON.stringify(value),
    );
  return Object.keys({ ...expected, ...actual })
    .filter((row) => !isSame(row))
    .slice(0, 3)
    .map((row) => ({ row, actual: actual[row], expected: expected[row] }));
}
