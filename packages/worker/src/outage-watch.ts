import { afterOutage, mayBeOutage, originOf, STREAK, type Url } from '@trawl/core';
import type { Line, Sent } from './line.ts';
import { robotsUrl } from './robots-desk.ts';
import type { Shift } from './shift.ts';

/** `unknown`: the worker was stopped before it could find out. */
export type Blame = 'url' | 'host' | 'unknown';

interface Doubt {
  url: Url;
  failedAt: number;
  /** Costly to get wrong, and robots.txt can settle it. */
  worthProbe: boolean;
  resolve(blame: Blame): void;
}

/**
 * Decides whether a failure was the URL's or the host's. It is the URL's as soon as a later request is answered.
 * After five in a row, or before a URL's last try is held against it, robots.txt is asked for to find out.
 */
export class OutageWatch {
  readonly #shift: Shift;
  readonly #line: Line;
  #doubts: Doubt[] = [];
  #probing = false;

  constructor(shift: Shift, line: Line) {
    this.#shift = shift;
    this.#line = line;
    line.onSignOfLife = (startedAt) => {
      if (line.memory.failing.size > 0) line.memory.failing.clear();
      if (this.#doubts.length > 0) this.#decide('url', startedAt);
    };
    line.gate.closed.addEventListener('abort', () => this.review());
  }

  blame(url: Url, { outcome }: Sent, isLastTry: boolean): Blame | Promise<Blame> {
    const { memory } = this.#line;
    if (!memory.answered || !mayBeOutage(outcome)) return 'url';
    memory.failing.add(url);
    // Where robots.txt has never been read, a 5xx from it would prove nothing; no connection at all still would.
    const canTell =
      memory.robots.get(originOf(url))?.record.kind === 'rules' ||
      (outcome.kind === 'failed' && (outcome.reason === 'connect' || outcome.reason === 'dns'));
    return new Promise((resolve) => {
      this.#doubts.push({ url, failedAt: this.#shift.clock.now(), worthProbe: isLastTry && canTell, resolve });
      this.review();
    });
  }

  /** Settles the doubts that no request under way or in line is going to settle. */
  review(): void {
    if (this.#probing || this.#doubts.length === 0) return;
    const { gate, memory } = this.#line;
    if (gate.closed.aborted) {
      for (const { worthProbe, resolve } of this.#doubts.splice(0)) resolve(worthProbe ? 'unknown' : 'url');
      return;
    }
    const isStreak = memory.failing.size >= STREAK || gate.permits.health.strikes > 0;
    if (!isStreak && gate.waiting > 0) return;
    if (isStreak || this.#doubts.some(({ worthProbe }) => worthProbe)) this.#probe(isStreak).catch(this.#shift.fail);
    else this.#decide('url', Number.POSITIVE_INFINITY);
  }

  async #probe(isStreak: boolean): Promise<void> {
    const line = this.#line;
    const { gate, memory } = line;
    this.#probing = true;
    // An origin that is known to have answered, since one port of a host may be dead for good.
    const known = [...memory.robots].find(([, { record }]) => record.kind === 'rules')?.[0];
    const probe = line.followUp(robotsUrl(known ?? originOf((this.#doubts[0] as Doubt).url)), 'robots');
    if (isStreak) gate.holdBack(true);
    const sent = await probe;
    if (sent !== undefined && mayBeOutage(sent.outcome)) {
      await gate.permits.update((health, now) => afterOutage(health, now, sent.ms));
      line.troubled = true;
      this.#decide('host', Number.POSITIVE_INFINITY);
    } else if (sent !== undefined) {
      memory.failing.clear();
      this.#decide('url', sent.startedAt);
    }
    gate.holdBack(false);
    this.#probing = false;
    this.review();
  }

  #decide(blame: Blame, failedBy: number): void {
    const decided = this.#doubts.filter(({ failedAt }) => failedAt <= failedBy);
    this.#doubts = this.#doubts.filter(({ failedAt }) => failedAt > failedBy);
    for (const { resolve } of decided) resolve(blame);
  }
}
