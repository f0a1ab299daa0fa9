import { afterOutage, isDown, isThrottle, mayBeOutage, originOf, STREAK, type Url } from '@trawl/core';
import type { Line, Sent } from './line.ts';
import { robotsUrl } from './robots-desk.ts';
import type { Shift } from './shift.ts';

/** `unknown`: the worker was stopped before it could find out. */
export type Blame = 'url' | 'host' | 'unknown';

interface Doubt {
  url: Url;
  failedAt: number;
  isLastTry: boolean;
  /** The host was known to be down, so an answer that comes later shows only that it is back. */
  inOutage: boolean;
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

  blame(url: Url, sent: Sent, isLastTry: boolean): Blame | Promise<Blame> {
    const { gate, memory } = this.#line;
    if (!memory.answered || !mayBeOutage(sent.outcome)) return 'url';
    memory.failing.add(url);
    const inOutage = sent.inOutage || isDown(gate.permits.health);
    return new Promise((resolve) => {
      this.#doubts.push({ url, failedAt: this.#shift.clock.now(), isLastTry, inOutage, resolve });
      this.review();
    });
  }

  /** Settles the doubts that no request under way or in line is going to settle. */
  review(): void {
    if (this.#probing || this.#doubts.length === 0) return;
    const { gate, memory } = this.#line;
    if (gate.closed.aborted) {
      for (const { isLastTry, resolve } of this.#doubts.splice(0)) resolve(isLastTry ? 'unknown' : 'url');
      return;
    }
    const isStreak = memory.failing.size >= STREAK || gate.permits.health.strikes > 0;
    if (!isStreak && gate.waiting > 0) return;
    if (isStreak || this.#doubts.some(({ isLastTry }) => isLastTry)) this.#probe(isStreak).catch(this.#shift.fail);
    else this.#decide('url', Number.POSITIVE_INFINITY);
  }

  /** Pauses the host if it is not. Nothing, if the gate closed first. */
  async isHostUp(url: Url): Promise<boolean | undefined> {
    const line = this.#line;
    const { robots, witness } = line.memory;
    // An origin that is known to have answered, since one port of a host may be dead for good.
    const read = [...robots].find(([, { record }]) => record.kind === 'rules')?.[0];
    let sent = await line.followUp(robotsUrl(read ?? originOf(witness ?? url)), 'robots');
    if (sent !== undefined && !isAnswer(sent) && read === undefined && witness !== undefined) {
      // A robots.txt that was never read may be broken for good, which is a common reason to ignore it.
      sent = await line.followUp(witness, 'check');
    }
    if (sent === undefined) return undefined;
    if (isAnswer(sent)) return true;
    const { ms } = sent;
    await line.gate.permits.update((health, now) => afterOutage(health, now, ms));
    line.troubled = true;
    return false;
  }

  async #probe(isStreak: boolean): Promise<void> {
    const { gate, memory } = this.#line;
    this.#probing = true;
    const askedAt = this.#shift.clock.now();
    const probe = this.isHostUp((this.#doubts[0] as Doubt).url);
    if (isStreak) gate.holdBack(true);
    const isUp = await probe;
    if (isUp) {
      memory.failing.clear();
      this.#decide('url', askedAt);
    } else if (isUp === false) this.#decide('host', Number.POSITIVE_INFINITY);
    gate.holdBack(false);
    this.#probing = false;
    this.review();
  }

  #decide(blame: Blame, failedBy: number): void {
    const decided = this.#doubts.filter(({ failedAt }) => failedAt <= failedBy);
    this.#doubts = this.#doubts.filter(({ failedAt }) => failedAt > failedBy);
    for (const { inOutage, resolve } of decided) resolve(inOutage ? 'host' : blame);
  }
}

function isAnswer({ outcome }: Sent): boolean {
  return !mayBeOutage(outcome) && !isThrottle(outcome);
}
