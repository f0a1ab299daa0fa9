import {
  type Clock,
  type Counts,
  type FailReason,
  isThrottle,
  type Observer,
  type Outcome,
  type Overload,
  type WorkObserver,
} from '@trawl/core';
import type { Registry } from 'prom-client';
import { OUTCOMES, STATUS_CLASSES, WorkSeries } from './work-series.ts';

/** Long enough for the last values to be scraped many times over. */
const KEEP_ENDED_MS = 600_000;

/** The observers that share one label. */
interface Presence {
  observers: Set<{ open: number }>;
  leftAt: number;
}

/** Turns what workers do into series, and forgets the crawls that they have left. */
export class WorkMetrics implements Observer {
  readonly #clock: Clock;
  readonly #series = new WorkSeries();
  readonly #crawls = new Map<string, Presence>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  work(crawl: string): WorkObserver {
    const series = this.#series;
    const presence = this.#enter(crawl);
    const labels = { crawl };
    const own = { open: 0 };
    presence.observers.add(own);
    function countBytes(bytes: number): void {
      // The size may be one that the server only declared, and prom-client throws on a bad amount.
      if (Number.isSafeInteger(bytes) && bytes > 0) series.bytes.inc(labels, bytes);
    }
    return {
      requestStarted(waitedMs: number): void {
        own.open++;
        if (waitedMs > 0) series.pacerWait.inc(labels, waitedMs / 1000);
      },
      requestEnded(outcome: Outcome | Overload, ms: number): void {
        own.open--;
        if (outcome.kind === 'private-address' || outcome.kind === 'overload') return;
        series.fetchTime.observe(labels, ms / 1000);
        if (outcome.kind === 'failed') {
          series.failures.inc({ crawl, reason: outcome.reason });
          return;
        }
        series.responses.inc({ crawl, class: STATUS_CLASSES[Math.floor(outcome.status / 100) - 2] ?? 'other' });
        if (outcome.raw === undefined) countBytes(outcome.bytes);
        if (isThrottle(outcome)) series.throttles.inc(labels);
      },
      bodyProcessed: countBytes,
      bodyFailed: (reason: FailReason): void => series.failures.inc({ crawl, reason }),
      settled(counts: Counts): void {
        for (const outcome of OUTCOMES) {
          const count = counts[outcome] ?? 0;
          if (count > 0) series.pages.inc({ crawl, outcome }, count);
        }
        const { retries = 0, duplicates = 0 } = counts;
        if (retries > 0) series.retries.inc(labels, retries);
        if (duplicates > 0) series.duplicates.inc(labels, duplicates);
      },
      leasesLost: (count: number): void => series.lostLeases.inc(labels, count),
      storeCalled: (ms: number): void => series.storeTime.observe(labels, ms / 1000),
      left: (): void => {
        if (presence.observers.delete(own)) presence.leftAt = this.#clock.now();
      },
    };
  }

  /** The series as they stand now. */
  current(): Registry {
    this.#forgetEnded();
    for (const [crawl, { observers }] of this.#crawls) {
      let open = 0;
      for (const observer of observers) open += observer.open;
      this.#series.open.set({ crawl }, open);
    }
    return this.#series.registry;
  }

  #enter(crawl: string): Presence {
    this.#forgetEnded();
    const known = this.#crawls.get(crawl);
    if (known) return known;
    const presence: Presence = { observers: new Set(), leftAt: 0 };
    this.#crawls.set(crawl, presence);
    this.#series.add(crawl);
    return presence;
  }

  // Done on the way to a scrape or a new crawl, so that no timer keeps the process alive.
  #forgetEnded(): void {
    for (const [crawl, { observers, leftAt }] of this.#crawls) {
      if (observers.size > 0 || this.#clock.now() - leftAt < KEEP_ENDED_MS) continue;
      this.#crawls.delete(crawl);
      this.#series.remove(crawl);
    }
  }
}
