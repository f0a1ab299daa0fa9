import { setMaxListeners } from 'node:events';
import { sleep } from '@trawl/core';
import { Permits } from './permits.ts';
import type { Seat } from './pool.ts';
import type { HostMemory, Shift } from './shift.ts';

/** Without slots to book, a turn hears of a pause only through its permits, so it renews them more often. */
const UNPACED_RENEWAL_MS = 100;
const PACED_RENEWAL_MS = 1000;
/** An answer that has just come may be used however long it took, or a distant store would stop the crawl. */
const GRACE_MS = 100;
const DENIED_RETRY_MS = 25;
/** Slots that fall within this time, and two trips to the store, are booked side by side. */
const BOOKING_WINDOW_MS = 20;
const DISTANT_MS = 10;

/**
 * Lets requests to one host through in order. Each needs a fresh copy of the cancel key, a permit from the pacer,
 * a place in the worker's pool and, unless the pace is unlimited, a slot.
 */
export class Gate {
  readonly permits: Permits;
  open = 0;
  /** Aborts when nothing more will be let through. */
  readonly closed: AbortSignal;
  /** Only follow-ups are still let through. */
  draining = false;
  /** How long the host had to wait, if that is why the gate drains. */
  restMs = 0;
  readonly #shift: Shift;
  readonly #host: string;
  readonly #memory: HostMemory;
  readonly #seat: Seat;
  readonly #closer = new AbortController();
  #waiters: { followUp: boolean; resolve(through: boolean): void }[] = [];
  readonly #bookings = new Set<Promise<void>>();
  readonly #yields: (waitMs: number) => boolean;
  /** Bookings under way, each with a permit and a place. */
  #booking = 0;
  #sparePlaces = 0;
  #notBefore = 0;
  #refreshing = false;
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #heldBack = false;
  #quickestBookingMs = Number.POSITIVE_INFINITY;
  #cancelTimer: (() => void) | undefined;

  /** `yields` says whether to drain rather than wait that long. */
  constructor(shift: Shift, host: string, memory: HostMemory, yields: (waitMs: number) => boolean) {
    this.#shift = shift;
    this.#host = host;
    this.#memory = memory;
    this.#yields = yields;
    this.closed = this.#closer.signal;
    setMaxListeners(0, this.closed);
    this.permits = new Permits(shift, host, memory);
    this.#seat = { crawl: shift.share, open: 0, granted: () => this.#granted() };
    shift.parts.pool.join(this.#seat);
  }

  get waiting(): number {
    return this.#waiters.length;
  }

  get lacksPlace(): boolean {
    return this.#shift.parts.pool.isWaiting(this.#seat);
  }

  /**
   * False if the request may not go in this turn; after true, the caller must `leave`. A follow-up is part of work
   * that a new turn would have to begin again, so it goes first and waits as long as it takes.
   */
  enter(followUp: boolean): Promise<boolean> {
    if (this.closed.aborted || (this.draining && !followUp)) return Promise.resolve(false);
    return new Promise((resolve) => {
      if (followUp) this.#waiters.unshift({ followUp, resolve });
      else this.#waiters.push({ followUp, resolve });
      // Leases come in a bunch, and their permits are asked for together.
      if (this.#waiters.length === 1) queueMicrotask(() => this.#advance());
      else if (followUp || this.permits.count > this.open) this.#advance();
    });
  }

  leave(): void {
    this.open--;
    this.#shift.parts.pool.give(this.#seat);
    this.#advance();
  }

  /** While on, only follow-ups go through. */
  holdBack(on: boolean): void {
    this.#heldBack = on;
    this.#advance();
  }

  /** Keeps the permits of long requests alive, and gives back those that are not needed. */
  keepAlive(): void {
    if (this.permits.wanted > 0 && this.permits.ageMs > PACED_RENEWAL_MS) this.#renew();
  }

  drain(restMs = 0): void {
    this.draining = true;
    this.restMs = Math.max(this.restMs, restMs);
    for (const { followUp, resolve } of this.#waiters) if (!followUp) resolve(false);
    this.#waiters = this.#waiters.filter(({ followUp }) => followUp);
  }

  close(): void {
    this.draining = true;
    this.#closer.abort();
    this.#cancelTimer?.();
    for (const { resolve } of this.#waiters.splice(0)) resolve(false);
  }

  /** For when no request is open any more. */
  async release(): Promise<void> {
    this.close();
    this.#shift.parts.pool.leave(this.#seat);
    await Promise.all([...this.#bookings, this.permits.release()]);
  }

  #granted(): void {
    this.#sparePlaces++;
    this.#advance();
    while (this.#sparePlaces > 0) {
      this.#sparePlaces--;
      this.#shift.parts.pool.give(this.#seat);
    }
  }

  #advance(): void {
    const { pool } = this.#shift.parts;
    while (this.#waiters.length > this.#booking && this.#hasTaker() && this.#mayStart()) {
      const { intervalMs, tripMs } = this.permits;
      if (this.#booking > 0 && this.#booking >= (BOOKING_WINDOW_MS + 2 * tripMs) / intervalMs) return;
      if (this.#sparePlaces > 0) this.#sparePlaces--;
      else if (!pool.take(this.#seat)) return;
      if (intervalMs === 0) this.#letThrough();
      else this.#startBooking(intervalMs);
    }
  }

  #hasTaker(): boolean {
    return this.#heldBack ? this.#waiters[0]?.followUp === true : this.#waiters.length > 0;
  }

  /** If not, this has arranged for `#advance` to be called again. */
  #mayStart(): boolean {
    const { view, clock, fail } = this.#shift;
    const { permits } = this;
    const { ageMs } = permits;
    const renewalMs = permits.intervalMs === 0 ? UNPACED_RENEWAL_MS : PACED_RENEWAL_MS;
    if (ageMs > renewalMs / 2) this.#renew();
    if (!this.#knowsControl()) {
      this.#refresh().catch(fail);
      return false;
    }
    if (view.stopped || this.#shift.signal.aborted) {
      this.close();
      return false;
    }
    if (ageMs > renewalMs + GRACE_MS) return false;

    const waitMs = Math.max(permits.pausedMs, Math.max(this.#notBefore, this.#memory.notBefore) - clock.now());
    if (waitMs > 0) return this.#wait(waitMs);
    const inUse = this.open + this.#booking;
    if (inUse < permits.count) return true;
    const want = Math.min(this.open + this.#waiters.length, permits.limit);
    if (want > permits.wanted || permits.hasSurplus(inUse)) this.#renew();
    else if (want > permits.count) {
      // Others hold the permits. Asking again costs the store, so a turn that has some asks less often.
      const againMs = (permits.count === 0 ? 1 : 4) * DENIED_RETRY_MS - ageMs;
      if (againMs > 0) this.#advanceIn(againMs);
      else this.#renew();
    }
    return false;
  }

  #wait(waitMs: number): false {
    if (this.#waiters[0]?.followUp === false && this.#yields(waitMs)) this.drain(waitMs);
    else this.#advanceIn(Math.min(waitMs, PACED_RENEWAL_MS));
    return false;
  }

  #advanceIn(ms: number): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#shift.clock.after(ms, () => this.#advance());
  }

  #knowsControl(): boolean {
    return this.#shift.view.isFresh || this.#shift.clock.now() <= this.#refreshedAt + GRACE_MS;
  }

  async #refresh(): Promise<void> {
    if (this.#refreshing) return;
    this.#refreshing = true;
    await this.#shift.view.refresh();
    this.#refreshing = false;
    this.#refreshedAt = this.#shift.clock.now();
    this.#advance();
  }

  #renew(): void {
    if (this.permits.renewing) return;
    const want = this.open + this.#waiters.length;
    this.permits.renew(this.open + this.#booking, want).then(() => this.#advance(), this.#shift.fail);
  }

  #letThrough(): void {
    this.open++;
    this.#waiters.shift()?.resolve(true);
  }

  #startBooking(intervalMs: number): void {
    this.#booking++;
    const booking = this.#book(intervalMs)
      .then((onTime) => {
        this.#booking--;
        if (onTime && this.#hasTaker()) this.#letThrough();
        else this.#shift.parts.pool.give(this.#seat);
        this.#advance();
      })
      .catch((error: unknown) => {
        this.#shift.parts.pool.give(this.#seat);
        this.#shift.fail(error);
      })
      .finally(() => this.#bookings.delete(booking));
    this.#bookings.add(booking);
  }

  /** Books a slot and sleeps until it. A slot that is missed is dropped, so that late ones never go in a bunch. */
  async #book(intervalMs: number): Promise<boolean> {
    const { view, clock } = this.#shift;
    const askedAt = clock.now();
    // Asked for at the slot, a distant store's cancel key would come too late to use it.
    if (this.permits.tripMs > DISTANT_MS) this.#refresh().catch(this.#shift.fail);
    const { result, waitMs } = await view.crawl.pacer.book(this.#host, view.crawl.id, intervalMs);
    if (result !== 'booked') {
      // `trawl set` may raise the rate, so a long wait for a slot is looked at again now and then.
      this.#notBefore = clock.now() + (result === 'early' ? Math.min(waitMs, 5000) : waitMs);
      if (result === 'paused') this.#renew();
      return false;
    }
    this.#quickestBookingMs = Math.min(this.#quickestBookingMs + 0.1, clock.now() - askedAt);
    await sleep(clock, waitMs, this.closed);
    if (!this.#knowsControl()) await view.refresh();
    const lateMs = clock.now() - askedAt - waitMs - this.#quickestBookingMs;
    return lateMs <= toleranceMs(this.permits.pace, intervalMs) && !view.stopped && this.permits.pausedMs === 0;
  }
}

/** Half of the time by which one request too many would overrun a second. */
function toleranceMs(pace: number, intervalMs: number): number {
  return Math.min(100, Math.max(10, ((Math.floor(pace) + 1) * intervalMs - 1000) / 2));
}
