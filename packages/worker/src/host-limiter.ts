import { setMaxListeners } from 'node:events';
import {
  type AdmissionState,
  type Clock,
  knowsControl,
  nextStep,
  PACED_RENEWAL_MS,
  renewsEarly,
  sleep,
  slotToleranceMs,
} from '@trawl/core';
import type { CrawlView } from './crawl-view.ts';
import type { CurrentLimits } from './current-limits.ts';
import type { Permits } from './permits.ts';
import type { Pool, Seat, Share } from './pool.ts';

/** Slots that fall within this time, and two trips to the store, are booked side by side. */
const BOOKING_WINDOW_MS = 20;
const DISTANT_STORE_MS = 10;
/** `trawl set` may raise the rate, so a long wait for a slot is looked at again this often. */
const MAX_SLOT_WAIT_MS = 5000;

export interface HostLimiterOptions {
  limits: CurrentLimits;
  permits: Permits;
  view: CrawlView;
  pool: Pool;
  share: Share;
  clock: Clock;
  /** The longest wait for which a host keeps its turn. */
  maxWaitMs(): number;
  onFault(error: unknown): void;
}

interface Waiter {
  isFollowUp: boolean;
  resolve(admitted: boolean): void;
}

/** Admits requests to one host, in order. It gathers the state that `nextStep` decides on, and carries out each step. */
export class HostLimiter {
  readonly #options: HostLimiterOptions;
  readonly #seat: Seat;
  readonly #closer = new AbortController();
  /** Bookings under way, each with a permit and a place in the pool. */
  readonly #bookings = new Set<Promise<void>>();
  #waiters: Waiter[] = [];
  #open = 0;
  /** Places that the pool has granted and no request has used yet. */
  #sparePlaces = 0;
  #notBefore = 0;
  #isDraining = false;
  #restMs = 0;
  #followUpsOnly = false;
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #isRefreshing = false;
  #quickestBookingMs = Number.POSITIVE_INFINITY;
  #cancelTimer: (() => void) | undefined;

  constructor(options: HostLimiterOptions) {
    this.#options = options;
    this.#seat = options.pool.join(options.share, () => this.#usePlace());
    setMaxListeners(0, this.closed);
  }

  /** Aborts when nothing more will be admitted. */
  get closed(): AbortSignal {
    return this.#closer.signal;
  }

  get open(): number {
    return this.#open;
  }

  get waiting(): number {
    return this.#waiters.length;
  }

  get waitsForPool(): boolean {
    return this.#seat.share.waiting.has(this.#seat);
  }

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** How long the host had to wait, if that is why the limiter drains. */
  get restMs(): number {
    return this.#restMs;
  }

  /**
   * False if the request may not go in this turn; after true, the caller must call `finish`. A follow-up is part of
   * work that a new turn would have to begin again, so it goes first and waits as long as it takes.
   */
  admit({ isFollowUp }: { isFollowUp: boolean }): Promise<boolean> {
    if (this.closed.aborted || (this.#isDraining && !isFollowUp)) return Promise.resolve(false);
    return new Promise((resolve) => {
      if (isFollowUp) this.#waiters.unshift({ isFollowUp, resolve });
      else this.#waiters.push({ isFollowUp, resolve });
      // Leases come in a bunch, and their permits are asked for together.
      if (this.#waiters.length === 1) queueMicrotask(() => this.#advance());
      else if (isFollowUp || this.#options.permits.count > this.#open) this.#advance();
    });
  }

  finish(): void {
    this.#open--;
    this.#options.pool.give(this.#seat);
    this.#advance();
  }

  /** Admits no request before this time on the worker's clock. */
  waitUntil(time: number): void {
    this.#notBefore = Math.max(this.#notBefore, time);
  }

  /** While on, other requests stay in line. */
  setFollowUpsOnly(on: boolean): void {
    this.#followUpsOnly = on;
    this.#advance();
  }

  /** Keeps the permits of long requests alive, and gives back those that are not needed. */
  keepAlive(): void {
    const { permits } = this.#options;
    if (permits.asked > 0 && permits.ageMs >= PACED_RENEWAL_MS) this.#renew();
  }

  /** From now on, refuses all requests but follow-ups. */
  drain(restMs: number): void {
    this.#isDraining = true;
    this.#restMs = Math.max(this.#restMs, restMs);
    for (const { isFollowUp, resolve } of this.#waiters) if (!isFollowUp) resolve(false);
    this.#waiters = this.#waiters.filter(({ isFollowUp }) => isFollowUp);
  }

  close(): void {
    this.#isDraining = true;
    this.#closer.abort();
    this.#cancelTimer?.();
    for (const { resolve } of this.#waiters.splice(0)) resolve(false);
  }

  /** Gives back the seat and the permits. No request may be open. */
  async release(): Promise<void> {
    this.close();
    this.#options.pool.leave(this.#seat);
    await Promise.all([...this.#bookings, this.#options.permits.release()]);
  }

  #advance(): void {
    while (this.#waiters.length > this.#bookings.size && this.#hasNextRequest()) {
      const state = this.#state();
      if (renewsEarly(state)) this.#renew();
      const step = nextStep(state);
      if (step.kind === 'go' && this.#start()) continue;
      if (step.kind === 'refresh') this.#refreshControl();
      else if (step.kind === 'renew') this.#renew();
      else if (step.kind === 'wait') this.#advanceIn(step.ms);
      else if (step.kind === 'yield') this.drain(step.ms);
      else if (step.kind === 'stop') this.close();
      return;
    }
  }

  #state(): AdmissionState {
    const { limits, permits, view, clock, maxWaitMs } = this.#options;
    const inUse = this.#open + this.#bookings.size;
    return {
      ...this.#controlAges(),
      stopped: view.stopped,
      isPaced: limits.intervalMs > 0,
      permitAgeMs: permits.ageMs,
      waitMs: Math.max(permits.pausedMs, this.#notBefore - clock.now()),
      maxWaitMs: this.#waiters[0]?.isFollowUp ? Number.POSITIVE_INFINITY : maxWaitMs(),
      permits: permits.count,
      inUse,
      asked: permits.asked,
      needed: this.#permitsNeeded(),
      hasSurplus: permits.hasSurplus(inUse),
    };
  }

  #permitsNeeded(): number {
    return Math.min(this.#open + this.#waiters.length, this.#options.limits.maxOpen);
  }

  #hasNextRequest(): boolean {
    return this.#followUpsOnly ? this.#waiters[0]?.isFollowUp === true : this.#waiters.length > 0;
  }

  #controlAges(): Pick<AdmissionState, 'controlAgeMs' | 'sinceRefreshMs'> {
    const { view, clock } = this.#options;
    return { controlAgeMs: view.controlAgeMs, sinceRefreshMs: clock.now() - this.#refreshedAt };
  }

  /** Admits the next request, or books its slot. False if it must wait for a place or for earlier bookings. */
  #start(): boolean {
    const { limits, permits, pool } = this.#options;
    const { intervalMs } = limits;
    const booked = this.#bookings.size;
    if (booked > 0 && booked * intervalMs >= BOOKING_WINDOW_MS + 2 * permits.roundTripMs) return false;
    if (this.#sparePlaces > 0) this.#sparePlaces--;
    else if (!pool.take(this.#seat)) return false;
    if (intervalMs === 0) this.#admitNext();
    else this.#startBooking(intervalMs);
    return true;
  }

  #admitNext(): void {
    this.#open++;
    this.#waiters.shift()?.resolve(true);
  }

  #usePlace(): void {
    this.#sparePlaces++;
    this.#advance();
    while (this.#sparePlaces > 0) {
      this.#sparePlaces--;
      this.#options.pool.give(this.#seat);
    }
  }

  #advanceIn(ms: number): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#options.clock.after(ms, () => this.#advance());
  }

  #refreshControl(): void {
    if (this.#isRefreshing) return;
    const { view, clock, onFault } = this.#options;
    this.#isRefreshing = true;
    view.refresh().then(() => {
      this.#isRefreshing = false;
      this.#refreshedAt = clock.now();
      this.#advance();
    }, onFault);
  }

  #renew(): void {
    const { permits, limits, onFault } = this.#options;
    if (permits.isRenewing) return;
    const inUse = this.#open + this.#bookings.size;
    permits
      .renew({ inUse, want: this.#permitsNeeded(), limit: limits.concurrency })
      .then(() => this.#advance(), onFault);
  }

  #startBooking(intervalMs: number): void {
    const { pool, onFault } = this.#options;
    const booking: Promise<void> = this.#waitForSlot(intervalMs)
      .catch((error: unknown) => {
        onFault(error);
        return false;
      })
      .then((isOnTime) => {
        this.#bookings.delete(booking);
        if (isOnTime && this.#hasNextRequest()) this.#admitNext();
        else pool.give(this.#seat);
        this.#advance();
      });
    this.#bookings.add(booking);
  }

  /** Books a slot and sleeps until it. A slot that is missed is dropped, so that late ones never go in a bunch. */
  async #waitForSlot(intervalMs: number): Promise<boolean> {
    const { limits, permits, view, clock } = this.#options;
    const askedAt = clock.now();
    // Asked for at the slot, a distant store's cancel key would come too late to use it.
    if (permits.roundTripMs > DISTANT_STORE_MS) this.#refreshControl();
    const { result, waitMs } = await permits.book(intervalMs);
    if (result !== 'booked') {
      this.waitUntil(clock.now() + (result === 'early' ? Math.min(waitMs, MAX_SLOT_WAIT_MS) : waitMs));
      if (result === 'paused') this.#renew();
      return false;
    }
    this.#quickestBookingMs = Math.min(this.#quickestBookingMs + 0.1, clock.now() - askedAt);
    await sleep(clock, waitMs, this.closed);
    if (!knowsControl(this.#controlAges())) await view.refresh();
    const lateMs = clock.now() - askedAt - waitMs - this.#quickestBookingMs;
    return lateMs <= slotToleranceMs(limits.pace, intervalMs) && !view.stopped && permits.pausedMs === 0;
  }
}
