import {
  type Attempt,
  afterGoodAnswer,
  afterThrottle,
  hostOf,
  isDown,
  isThrottle,
  markOf,
  mayBeOutage,
  type Note,
  type Outcome,
  type Url,
  type WebRequest,
} from '@trawl/core';
import { Gate } from './gate.ts';
import type { HostMemory, Shift } from './shift.ts';

export interface Sent extends Attempt {
  startedAt: number;
  /** The host was known to be down when it was sent. */
  inOutage: boolean;
}

/** How many recent requests the measured pace is taken from. */
const MEASURED = 32;
const RENEW_MS = 2000;
const NOTABLE_PAUSE_MS = 10_000;

/** One turn's line to a host: sends each request through the gate, and tells the fleet what the answers show. */
export class Line {
  readonly host: string;
  readonly gate: Gate;
  readonly memory: HostMemory;
  /** A running mean of the time that requests take. */
  meanMs = 0;
  /** The host pushed back since the turn last said so to the frontier. */
  troubled = false;
  /** Called with the start time of each request that shows the host to be up. */
  onSignOfLife: (startedAt: number) => void = () => {};
  readonly #shift: Shift;
  readonly #starts: number[] = [];

  constructor(shift: Shift, host: string, yields: (waitMs: number) => boolean) {
    this.#shift = shift;
    this.host = host;
    this.memory = shift.memoryOf(host);
    this.gate = new Gate(shift, host, this.memory, yields);
  }

  get hasSent(): boolean {
    return this.#starts.length > 0;
  }

  /** Nothing, if the request may not go in this turn. */
  async send(url: Url, purpose: WebRequest['purpose'], note: Note, followUp: boolean): Promise<Sent | undefined> {
    const { scope } = this.#shift.view;
    const request = {
      url,
      purpose,
      cookies: note.cookies,
      trusted: scope.trusts(url),
      allowPrivate: scope.allowsPrivate(url),
    };
    const throttledBefore = note.recoveries !== undefined;
    const sent = await this.#sendOnce(request, followUp, throttledBefore);
    if (sent?.outcome.kind !== 'failed' || !sent.outcome.tryLenient) return sent;
    return this.#sendOnce({ ...request, lenient: true }, true, throttledBefore);
  }

  /** A request within a lease: robots.txt, or a hop of a redirect. One that goes to another host keeps that host's limits. */
  async followUp(url: Url, purpose: WebRequest['purpose'], cookies?: string): Promise<Sent | undefined> {
    if (hostOf(url) === this.host) return this.send(url, purpose, { cookies }, true);
    if (this.gate.closed.aborted) return undefined;
    const other = new Line(this.#shift, hostOf(url), () => false);
    const close = (): void => other.gate.close();
    this.gate.closed.addEventListener('abort', close);
    // No turn renews this line's permit, which must outlast a slow request.
    const keepAlive = (): void => {
      other.gate.keepAlive();
      stopRenewing = this.#shift.clock.after(RENEW_MS, keepAlive);
    };
    let stopRenewing = this.#shift.clock.after(RENEW_MS, keepAlive);
    try {
      return await other.followUp(url, purpose, cookies);
    } finally {
      stopRenewing();
      this.gate.closed.removeEventListener('abort', close);
      await other.gate.release();
    }
  }

  async #sendOnce(request: WebRequest, followUp: boolean, throttledBefore: boolean): Promise<Sent | undefined> {
    const { view, clock, observer, parts } = this.#shift;
    const { permits } = this.gate;
    const askedAt = clock.now();
    if (!(await this.gate.enter(followUp))) return undefined;
    const startedAt = clock.now();
    const inOutage = isDown(permits.health);
    const fetchedAt = new Date().toISOString();
    if (this.#starts.push(startedAt) > MEASURED) this.#starts.shift();
    observer?.requestStarted(startedAt - askedAt);
    const outcome = await view.web.fetch(request);
    if (outcome.kind === 'overload') throw new Error(outcome.detail);
    const ms = clock.now() - startedAt;
    observer?.requestEnded(outcome, ms);
    if (parts.verbose)
      parts.log('debug', `${describe(outcome)} ${request.url}`, { url: request.url, ms: Math.round(ms) });
    this.meanMs += (ms - this.meanMs) / (this.meanMs === 0 ? 1 : 8);

    // The pause is begun before the gate is left, or the next request would slip out.
    let telling: Promise<void> | undefined;
    if (isThrottle(outcome)) {
      const pace = Number.isFinite(permits.pace) ? permits.pace : this.#measuredPace();
      const throttle = {
        mark: markOf(request.url),
        ageMs: ms,
        retryAfterMs: outcome.retryAfterMs,
        pace,
        repeat: throttledBefore,
      };
      const wasPaused = permits.pausedMs > 0;
      telling = permits.update((health, now) => afterThrottle(health, now, throttle));
      if (!wasPaused && permits.pausedMs >= NOTABLE_PAUSE_MS) {
        const seconds = Math.round(permits.pausedMs / 1000);
        parts.log('info', `${this.host} answered ${outcome.status}, so it is left alone for ${seconds} s.`);
      }
      this.troubled = true;
    } else if (outcome.kind !== 'private-address' && !mayBeOutage(outcome)) {
      this.memory.answered = true;
      this.onSignOfLife(startedAt);
      if (request.purpose !== 'robots') this.memory.witness = request.url;
      // robots.txt is often served from outside a site's rate limit, so its answer ends an outage but not a throttle.
      if (request.purpose === 'robots' ? isDown(permits.health) : permits.health.strikes > 0) {
        telling = permits.update((health, now) => afterGoodAnswer(health, now, ms));
      }
    }
    this.gate.leave();
    if (telling) await telling;
    return { outcome, ms: Math.round(ms), fetchedAt, startedAt, inOutage };
  }

  /** The fleet's pace: this turn's own, scaled by its share of the host's permits. */
  #measuredPace(): number {
    const { permits } = this.gate;
    const spanMs = this.#shift.clock.now() - (this.#starts[0] as number);
    const share = permits.count < permits.wanted ? permits.wanted / Math.max(1, permits.count) : 1;
    return (1000 * this.#starts.length * share) / Math.max(spanMs, 1);
  }
}

function describe(outcome: Outcome): string {
  if (outcome.kind === 'failed') return `failed (${outcome.reason})`;
  return outcome.kind === 'private-address' ? 'skipped (private-address)' : String(outcome.status);
}
