import {
  type Clock,
  crawlDelayOf,
  type Frontier,
  firstRobotsFetch,
  type Log,
  nextRobotsStep,
  ROBOTS_FRESH_MS,
  type RobotsRecord,
  type Rules,
  robotsToKeep,
  sleep,
} from '@trawl/core';
import type { HostClient } from './host-client.ts';
import type { KnownRobots, RobotsMemory } from './robots-memory.ts';

const POLL_MS = 50;
const NOTABLE_DELAY_MS = 10_000;
/** How long stale rules are used while another worker fetches new ones. */
const STALE_USE_MS = 1000;

export interface RobotsCacheOptions {
  runId: string;
  frontier: Frontier;
  rules: Rules;
  memory: RobotsMemory;
  clock: Clock;
  log: Log;
}

/** Gets an origin's robots.txt: from memory, from the store, or, for one turn in the fleet, from the host. */
export class RobotsCache {
  readonly #options: RobotsCacheOptions;
  readonly #lookups = new Map<string, Promise<KnownRobots | undefined>>();

  constructor(options: RobotsCacheOptions) {
    this.#options = options;
  }

  /** Gives nothing if `client` closes first. The right to fetch lasts as long as the turn that holds `token`. */
  get(origin: string, client: HostClient, token: string): KnownRobots | Promise<KnownRobots | undefined> {
    const { runId, memory, clock } = this.#options;
    const known = memory.get(runId, origin);
    if (known !== undefined && known.freshUntil > clock.now()) return known;
    let lookup = this.#lookups.get(origin);
    if (lookup === undefined) {
      lookup = this.#lookUp(origin, client, token).finally(() => this.#lookups.delete(origin));
      this.#lookups.set(origin, lookup);
    }
    return lookup;
  }

  async #lookUp(origin: string, client: HostClient, token: string): Promise<KnownRobots | undefined> {
    const { frontier, clock } = this.#options;
    while (!client.closed.aborted) {
      const stored = await frontier.robots(origin, token);
      if (stored.mine) {
        const fetched = await this.#fetch(origin, client);
        if (fetched === undefined) return undefined;
        const { record, freshMs } = robotsToKeep(fetched, stored.record);
        await frontier.putRobots(origin, record, freshMs);
        return this.#remember(origin, record, freshMs);
      }
      if (stored.record !== undefined && (stored.freshMs > 0 || stored.record.kind === 'rules')) {
        return this.#remember(origin, stored.record, stored.freshMs || STALE_USE_MS);
      }
      await sleep(clock, POLL_MS, client.closed);
    }
    return undefined;
  }

  #remember(origin: string, record: RobotsRecord, freshMs: number): KnownRobots {
    const { runId, memory, clock, log, rules } = this.#options;
    const delayMs = rules.settings.ignoreRobots ? 0 : crawlDelayOf(record);
    if (delayMs >= NOTABLE_DELAY_MS && memory.get(runId, origin) === undefined) {
      log('info', `${origin}/robots.txt asks for ${delayMs / 1000} s between requests.`);
    }
    const freshUntil = clock.now() + freshMs;
    // The store gives no time of fetching, but what is left of the freshness dates it.
    const known = { record, freshUntil, fetchedAt: freshUntil - ROBOTS_FRESH_MS };
    memory.set(runId, origin, known);
    return known;
  }

  async #fetch(origin: string, client: HostClient): Promise<RobotsRecord | undefined> {
    const { rules, clock } = this.#options;
    let fetch = firstRobotsFetch(origin);
    for (;;) {
      const sent = await client.followUp({ url: fetch.url, purpose: 'robots', cookies: fetch.cookies });
      if (sent === undefined) return undefined;
      sent.release();
      const step = nextRobotsStep(fetch, sent.outcome, client, rules);
      if (step.kind === 'done') return step.record;
      if (step.kind === 'yield') {
        client.drain(client.pausedMs);
        return undefined;
      }
      fetch = step.fetch;
      await sleep(clock, step.afterMs, client.closed);
    }
  }
}
