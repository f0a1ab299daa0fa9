import { randomUUID } from 'node:crypto';
import { HEALTHY, type HealthReading, type HostHealth, paceCap } from '@trawl/core';
import type { HostMemory, Shift } from './shift.ts';

/** The pace is this much under the limit, which leaves room for requests that arrive unevenly. */
const MARGIN = 1.02;
const SLOWEST_ANSWER_MS = 2000;

/** One turn's standing with the pacer: its permits to open requests, and its copy of the host's health. */
export class Permits {
  count = 0;
  health: HostHealth = HEALTHY;
  /** What was last asked for. */
  wanted = 0;
  renewing: Promise<void> | undefined;
  readonly #shift: Shift;
  readonly #host: string;
  readonly #memory: HostMemory;
  readonly #holder = randomUUID();
  #heardAt = Number.NEGATIVE_INFINITY;
  #quickestMs: number | undefined;
  #storeAheadMs = 0;
  /** What the pacer has on record, which stays above `count` until it hears that the extra permits are unused. */
  #recorded = 0;

  constructor(shift: Shift, host: string, memory: HostMemory) {
    this.#shift = shift;
    this.#host = host;
    this.#memory = memory;
  }

  get ageMs(): number {
    return this.#shift.clock.now() - this.#heardAt;
  }

  /** The time that a call to the store takes when nothing holds it up. */
  get tripMs(): number {
    return this.#quickestMs ?? 0;
  }

  get limit(): number {
    return Math.min(this.#shift.view.concurrencyOf(this.#host), this.#shift.parts.pool.size);
  }

  get pausedMs(): number {
    return this.health.pausedUntil === 0 ? 0 : Math.max(0, this.health.pausedUntil - this.#storeNow());
  }

  /** Requests a second: the least of `--rate`, Crawl-delay and what 429s have taught. */
  get pace(): number {
    const learnt = this.health.ceiling === 0 ? Number.POSITIVE_INFINITY : paceCap(this.health, this.#storeNow());
    return Math.min(this.#shift.view.rateOf(this.#host), 1000 / this.#memory.crawlDelayMs, learnt);
  }

  /** 0 when the pace is unlimited. */
  get intervalMs(): number {
    return (1000 * MARGIN) / this.pace;
  }

  hasSurplus(inUse: number): boolean {
    return this.#recorded > Math.max(inUse, this.count);
  }

  /** The old count stays usable until the answer comes, so the pacer is told of it. */
  renew(inUse: number, want: number): Promise<void> {
    this.renewing ??= this.#hold(Math.max(inUse, this.count), Math.min(want, this.limit)).finally(() => {
      this.renewing = undefined;
    });
    return this.renewing;
  }

  async release(): Promise<void> {
    await this.renewing;
    this.count = 0;
    if (this.wanted > 0 || this.#recorded > 0) await this.#hold(0, 0);
  }

  async update(change: (health: HostHealth, now: number) => HostHealth): Promise<void> {
    // This turn pauses at once, without waiting for the store.
    this.health = change(this.health, this.#storeNow());
    this.#read(await this.#shift.view.crawl.pacer.update(this.#host, change));
  }

  async #hold(held: number, want: number): Promise<void> {
    const { view, clock } = this.#shift;
    const askedAt = clock.now();
    const hold = { holder: this.#holder, crawl: view.crawl.id, limit: view.concurrencyOf(this.#host), held, want };
    const reply = await view.crawl.pacer.hold(this.#host, hold);
    // Counted from the answer, or a distant store would leave every one too old to use; but not after a freeze.
    this.#heardAt = Math.min(clock.now(), askedAt + SLOWEST_ANSWER_MS);
    this.#quickestMs = Math.min(this.#quickestMs ?? SLOWEST_ANSWER_MS, clock.now() - askedAt);
    this.wanted = want;
    this.count = reply.permits;
    this.#recorded = Math.max(held, reply.permits);
    // An answer from before this turn's own pause must not lift it.
    if (reply.health.pausedUntil >= this.health.pausedUntil || this.pausedMs === 0) this.#read(reply);
  }

  #read({ health, now }: HealthReading): void {
    this.health = health;
    this.#storeAheadMs = now - this.#shift.clock.now();
  }

  #storeNow(): number {
    return this.#shift.clock.now() + this.#storeAheadMs;
  }
}
