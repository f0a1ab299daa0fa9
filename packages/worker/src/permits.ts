import { randomUUID } from 'node:crypto';
import { type Booking, type Clock, HEALTHY, type HealthReading, type HostHealth, type Pacer } from '@trawl/core';

/** A reply that took longer counts as this old, so that permits are not used long after a freeze. */
const MAX_REPLY_MS = 2000;

export interface PermitsOptions {
  pacer: Pacer;
  crawlId: string;
  host: string;
  clock: Clock;
}

/** A worker's standing with the pacer for one host: its permits to open requests, and its copy of the host's health. */
export class Permits {
  #count = 0;
  #asked = 0;
  /** What the pacer has on record, which stays above `count` until it hears that the extra permits are unused. */
  #recorded = 0;
  #health: HostHealth = HEALTHY;
  #renewing: Promise<void> | undefined;
  #heardAt = Number.NEGATIVE_INFINITY;
  #quickestMs: number | undefined;
  #storeAheadMs = 0;
  #limit = 1;
  readonly #options: PermitsOptions;
  readonly #holder = randomUUID();

  constructor(options: PermitsOptions) {
    this.#options = options;
  }

  get count(): number {
    return this.#count;
  }

  /** How many were last asked for. */
  get asked(): number {
    return this.#asked;
  }

  get isRenewing(): boolean {
    return this.#renewing !== undefined;
  }

  get health(): HostHealth {
    return this.#health;
  }

  get ageMs(): number {
    return this.#options.clock.now() - this.#heardAt;
  }

  /** The time that a call to the store takes when nothing holds it up. */
  get roundTripMs(): number {
    return this.#quickestMs ?? 0;
  }

  get storeNow(): number {
    return this.#options.clock.now() + this.#storeAheadMs;
  }

  get pausedMs(): number {
    return this.#health.pausedUntil === 0 ? 0 : Math.max(0, this.#health.pausedUntil - this.storeNow);
  }

  hasSurplus(inUse: number): boolean {
    return this.#recorded > Math.max(inUse, this.#count);
  }

  /** The old count stays usable until the reply comes, so the pacer is told of it. */
  renew({ inUse, want, limit }: { inUse: number; want: number; limit: number }): Promise<void> {
    this.#limit = limit;
    this.#renewing ??= this.#hold(Math.max(inUse, this.#count), want).finally(() => {
      this.#renewing = undefined;
    });
    return this.#renewing;
  }

  async release(): Promise<void> {
    await this.#renewing;
    this.#count = 0;
    if (this.#asked > 0 || this.#recorded > 0) await this.#hold(0, 0);
  }

  book(intervalMs: number): Promise<Booking> {
    const { pacer, host, crawlId } = this.#options;
    return pacer.book(host, crawlId, intervalMs);
  }

  async updateHealth(change: (health: HostHealth, now: number) => HostHealth): Promise<void> {
    // This worker pauses at once, without waiting for the store.
    this.#health = change(this.#health, this.storeNow);
    this.#read(await this.#options.pacer.update(this.#options.host, change));
  }

  async #hold(held: number, want: number): Promise<void> {
    const { pacer, host, crawlId, clock } = this.#options;
    const askedAt = clock.now();
    const reply = await pacer.hold(host, { holder: this.#holder, crawl: crawlId, limit: this.#limit, held, want });
    // The age counts from the reply, or a distant store would leave every reply too old to use.
    this.#heardAt = Math.min(clock.now(), askedAt + MAX_REPLY_MS);
    this.#quickestMs = Math.min(this.#quickestMs ?? MAX_REPLY_MS, clock.now() - askedAt);
    this.#asked = want;
    this.#count = reply.permits;
    this.#recorded = Math.max(held, reply.permits);
    // A reply from before this worker's own pause must not lift it.
    if (reply.health.pausedUntil >= this.#health.pausedUntil || this.pausedMs === 0) this.#read(reply);
  }

  #read({ health, now }: HealthReading): void {
    this.#health = health;
    this.#storeAheadMs = now - this.#options.clock.now();
  }
}
