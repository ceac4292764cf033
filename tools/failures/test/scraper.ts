// Scrapes replicas without pause, as Prometheus would, and notes what it must never see.
import { setTimeout as sleep } from 'node:timers/promises';

const FLEET_COUNTER = /^(warpwatch_(?:fleet_\w+|windows)_total\S*(?:.*\})?) (\S+)$/gm;

const spanOf = ({ replica, sentMs, endMs }) => `${replica.url} ${sentMs | 0}-${endMs | 0} ms`;

export class Scraper {
  /** Those that had the fleet's series. */
  exports = [];
  private scrapes = new Map();
  private falls = [];
  private newest = { sentMs: -Infinity, counters: new Map() };

  constructor(
    private gapMs,
    private sessionMs,
  ) {}

  /** Until its process ends. */
  async follow(replica) {
    this.scrapes.set(replica, []);
    while (replica.isRunning()) {
      const scrape = await this.scrape(replica).catch(() => null);
      if (scrape) this.scrapes.get(replica).push(scrape);
      // The gaps are uneven, so that one replica's scrapes come to fall between another's.
      await sleep(this.gapMs * (0.5 + Math.random()), null, { ref: false });
    }
  }

  async scrape(replica) {
    // Only a scrape that ended before this one began is surely the earlier one.
    const before = this.newest.counters;
    const sentMs = performance.now();
    const text = await replica.metrics();
    const counters = new Map();
    for (const [, series, value] of text.matchAll(FLEET_COUNTER)) counters.set(series, +value);
    const scrape = { replica, sentMs, endMs: performance.now(), isExport: counters.size > 0 };
    if (!scrape.isExport) return scrape;

    for (const [series, value] of before) {
      if (counters.get(series) >= value) continue;
      this.falls.push(`${series} fell from ${value} to ${counters.get(series)} at ${replica.url}`);
    }
    if (sentMs > this.newest.sentMs) this.newest = { sentMs, counters };
    const seconds = [...counters].filter(([it]) => it.startsWith('warpwatch_fleet_time_seconds'));
    this.exports.push({ ...scrape, seconds: seconds.reduce((all, [, its]) => all + its, 0) });
    return scrape;
  }

  /** Two export at once if one did so between two scrapes in a row at which the other did. */
  get faults() {
    const doubles = [...this.scrapes].flatMap(([replica, scrapes]) =>
      scrapes.slice(1).flatMap((after, i) => {
        const before = scrapes[i];
        if (!before.isExport || !after.isExport) return [];
        // One that a freeze cut in two tells of the time before it, and the role has moved since.
        if (before.endMs - before.sentMs > this.sessionMs) return [];
        return this.exports
          .filter((other) => other.replica !== replica)
          .filter(({ sentMs, endMs }) => sentMs >= before.endMs && endMs <= after.sentMs)
          .map((other) => `two exported at once: ${[before, other, after].map(spanOf).join(', ')}`);
      }),
    );
    return [...doubles.slice(0, 10), ...this.falls.slice(0, 10)];
  }
}
