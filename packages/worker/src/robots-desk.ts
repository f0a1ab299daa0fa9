import {
  backoffMs,
  hostOf,
  isThrottle,
  isTransient,
  MOST_THROTTLES,
  type Outcome,
  originOf,
  PARK_AFTER_MS,
  type RobotsRecord,
  sleep,
  type Url,
} from '@trawl/core';
import type { Line } from './line.ts';
import type { Shift } from './shift.ts';

const FRESH_MS = 24 * 3_600_000;
/** A robots.txt that could not be had is asked for again much sooner. */
const FAILED_FRESH_MS = 60_000;
const LONGEST_DELAY_MS = 24 * 3_600_000;
const MOST_REDIRECTS = 5;
const POLL_MS = 50;
/** A longer pause is not waited out within a turn. */
const LONGEST_PAUSE_MS = 2500;
const ALLOW_ALL: RobotsRecord = { kind: 'rules', rules: { rules: [], sitemaps: [] } };

export const robotsUrl = (origin: string): Url => `${origin}/robots.txt` as Url;

/** Gets a turn the robots.txt of its host's origins: from memory, from the store, or, for one turn in the fleet, from the host. */
export class RobotsDesk {
  readonly #shift: Shift;
  readonly #line: Line;
  readonly #token: string;
  readonly #lookups = new Map<string, Promise<RobotsRecord | undefined>>();

  constructor(shift: Shift, line: Line, token: string) {
    this.#shift = shift;
    this.#line = line;
    this.#token = token;
  }

  /** Nothing, if the gate closed first. */
  recordFor(url: Url): RobotsRecord | Promise<RobotsRecord | undefined> {
    const origin = originOf(url);
    const { robots } = hostOf(url) === this.#line.host ? this.#line.memory : this.#shift.memoryOf(hostOf(url));
    const known = robots.get(origin);
    if (known !== undefined && known.freshUntil > this.#shift.clock.now()) return known.record;
    const lookup = this.#lookups.get(origin) ?? this.#lookUp(origin).finally(() => this.#lookups.delete(origin));
    this.#lookups.set(origin, lookup);
    return lookup;
  }

  async #lookUp(origin: string): Promise<RobotsRecord | undefined> {
    const { view, clock } = this.#shift;
    const { closed } = this.#line.gate;
    while (!closed.aborted) {
      const { record: stored, freshMs, mine } = await view.crawl.frontier.robots(origin, this.#token);
      if (mine) {
        const fetched = await this.#fetch(origin);
        if (fetched === undefined) return undefined;
        // Rules that were once read outlast a spell in which they cannot be.
        const record = fetched.kind !== 'rules' && stored?.kind === 'rules' ? stored : fetched;
        const lastsMs = fetched.kind === 'rules' ? FRESH_MS : FAILED_FRESH_MS;
        await view.crawl.frontier.putRobots(origin, record, lastsMs);
        return this.#remember(origin, record, lastsMs);
      }
      if (stored !== undefined && (freshMs > 0 || stored.kind === 'rules'))
        return this.#remember(origin, stored, freshMs || 1000);
      await sleep(clock, POLL_MS, closed);
    }
    return undefined;
  }

  #remember(origin: string, record: RobotsRecord, freshMs: number): RobotsRecord {
    const { view, clock, parts } = this.#shift;
    const host = hostOf(robotsUrl(origin));
    const memory = host === this.#line.host ? this.#line.memory : this.#shift.memoryOf(host);
    memory.robots.set(origin, { record, freshUntil: clock.now() + freshMs });
    if (view.settings.ignoreRobots) return record;
    const delays = [...memory.robots.values()].map(
      (known) => (known.record.kind === 'rules' && known.record.rules.crawlDelayMs) || 0,
    );
    const delayMs = Math.min(Math.max(...delays), LONGEST_DELAY_MS);
    if (delayMs > memory.crawlDelayMs && delayMs >= 10_000) {
      parts.log('info', `${origin}/robots.txt asks for ${delayMs / 1000} s between requests.`);
    }
    memory.crawlDelayMs = delayMs;
    // robots.txt took its slot, if any, before its delay was known. What is left of its freshness dates it.
    if (delayMs > 0) memory.notBefore = Math.max(memory.notBefore, clock.now() - (FRESH_MS - freshMs) + delayMs);
    return record;
  }

  async #fetch(origin: string): Promise<RobotsRecord | undefined> {
    const { view, clock } = this.#shift;
    const { gate } = this.#line;
    let url = robotsUrl(origin);
    let cookies: string | undefined;
    for (let attempts = 1, redirects = 0, throttles = 0; ; ) {
      const outcome = (await this.#line.followUp(url, 'robots', cookies))?.outcome;
      if (outcome === undefined) return undefined;
      if (outcome.kind === 'redirect') {
        if (outcome.to === undefined || !view.filter.canQueue(outcome.to) || ++redirects > MOST_REDIRECTS)
          return ALLOW_ALL;
        [url, cookies] = [outcome.to, outcome.cookies];
      } else if (isThrottle(outcome)) {
        // The host's own count goes on from turn to turn.
        const { strikes, troubleMs } = gate.permits.health;
        if (Math.max(++throttles, strikes) >= MOST_THROTTLES || troubleMs >= PARK_AFTER_MS)
          return { kind: 'unreachable' };
        if (gate.permits.pausedMs > LONGEST_PAUSE_MS) {
          gate.drain(gate.permits.pausedMs);
          return undefined;
        }
      } else if (isTransient(outcome) && attempts <= view.settings.retries) {
        await sleep(clock, backoffMs(attempts++), gate.closed);
      } else return recordOf(outcome, attempts, redirects > 0);
    }
  }
}

/** RFC 9309: a file that is not there allows everything, and one that cannot be had forbids everything. */
function recordOf(
  outcome: Exclude<Outcome, { kind: 'redirect' }>,
  attempts: number,
  redirected: boolean,
): RobotsRecord {
  if (outcome.kind === 'answer') {
    if (outcome.robots !== undefined) return { kind: 'rules', rules: outcome.robots };
    return outcome.status >= 500 ? { kind: 'unreachable' } : ALLOW_ALL;
  }
  if (redirected) return { kind: 'unreachable' };
  if (outcome.kind === 'private-address') return outcome;
  if (outcome.status !== undefined) return { kind: 'unreachable' };
  return { kind: 'failed', reason: outcome.reason, detail: outcome.detail, attempts };
}
