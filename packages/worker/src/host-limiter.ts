import { setMaxListeners } from 'node:events';
import type { Clock } from '@trawl/core';
import type { CrawlView } from './crawl-view.ts';
import type { CurrentLimits } from './current-limits.ts';
import type { Permits } from './permits.ts';
import { type AdmissionState, type AdmissionStep, nextStep, refreshesEarly, renewsEarly } from './policy/admission.ts';
import { slotsPerGrant, slotToleranceMs } from './policy/slots.ts';
import type { RequestPool, Seat, Share } from './request-pool.ts';
import type { ServerHost, ServerLimiter } from './server-limiter.ts';

/** Shared, since the reason that `abort` would make has a stack, which costs 1% of a broad crawl. */
const CLOSED = new DOMException('the turn has ended', 'AbortError');

/** The permits of long requests are renewed at this age, which also gives back those that are not needed. */
const KEEP_ALIVE_MS = 1500;

interface HostLimiterOptions {
  limits: CurrentLimits;
  permits: Permits;
  view: CrawlView;
  pool: RequestPool;
  share: Share;
  clock: Clock;
  /** The longest wait for which a host keeps its turn. */
  maxWaitMs(): number;
  isBlocked(): boolean;
  onFault(error: unknown): void;
}

interface Waiter {
  isFollowUp: boolean;
  resolve(admitted: boolean): void;
}

/** Admits requests to one host, in order. It gathers the state that `nextStep` decides on, and carries out each step. */
export class HostLimiter implements ServerHost {
  hasSent = false;
  /** The limit that the host shares with its server's other names, if it needs one. */
  server: ServerLimiter | undefined;
  readonly #options: HostLimiterOptions;
  readonly #seat: Seat;
  readonly #closer = new AbortController();
  #waiters: Waiter[] = [];
  #open = 0;
  /** A place in the pool is held for the next request. */
  #hasPlace = false;
  #notBefore = 0;
  #isDraining = false;
  #restMs = 0;
  #followUpsOnly = false;
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #isRefreshing = false;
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

  wake(): void {
    this.#advance();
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

  keepAlive(): void {
    const { permits } = this.#options;
    if (permits.isListed && permits.ageMs >= KEEP_ALIVE_MS) this.#renew();
  }

  /** From now on, refuses all requests but follow-ups. */
  drain(restMs: number): void {
    this.#isDraining = true;
    this.#restMs = Math.max(this.#restMs, restMs);
    for (const { isFollowUp, resolve } of this.#waiters) if (!isFollowUp) resolve(false);
    this.#waiters = this.#waiters.filter(({ isFollowUp }) => isFollowUp);
    if (this.#waiters.length === 0) this.#standAside();
  }

  close(): void {
    this.#isDraining = true;
    this.#closer.abort(CLOSED);
    this.#cancelTimer?.();
    for (const { resolve } of this.#waiters.splice(0)) resolve(false);
    this.#standAside();
  }

  /** Gives back the seat and the permits. No request may be open. */
  async release(): Promise<void> {
    this.close();
    this.#options.pool.leave(this.#seat);
    await this.#options.permits.release();
  }

  #advance(): void {
    while (this.#hasNextRequest()) {
      const state = this.#state();
      if (renewsEarly(state)) this.#renew();
      if (refreshesEarly(state)) this.#refreshControl();
      const step = nextStep(state);
      if (step.kind === 'go') {
        this.#admitNext();
      } else if (step.kind === 'place') {
        this.#hasPlace = this.#options.pool.take(this.#seat);
        if (!this.#hasPlace) return;
      } else if (step.kind !== 'line' || !this.server?.joinLine(this)) {
        this.#carryOut(step);
        return;
      }
    }
    this.#standAside();
  }

  /** Each of these steps ends in another call of `#advance`, unless no request is left. */
  #carryOut(step: AdmissionStep): void {
    if (step.kind === 'refresh') this.#refreshControl();
    else if (step.kind === 'renew') this.#renew();
    else if (step.kind === 'wait' || step.kind === 'hold') this.#advanceIn(step.ms);
    else if (step.kind === 'yield') this.drain(step.ms);
    else if (step.kind === 'stop') this.close();
    if (step.kind === 'wait' || step.kind === 'full') this.#standAside();
    else if (step.kind === 'line') this.#givePlaceBack();
  }

  #state(): AdmissionState {
    const { limits, permits, view, clock, maxWaitMs, isBlocked } = this.#options;
    const now = clock.now();
    const { intervalMs } = limits;
    const isPaced = intervalMs > 0;
    const slotAt = isPaced ? permits.slots.next(now, intervalMs) : undefined;
    const { server } = this;
    const isAtFront = server?.isAtFront(this);
    return {
      controlAgeMs: view.controlAgeMs,
      sinceRefreshMs: now - this.#refreshedAt,
      stopped: view.stopped || isBlocked(),
      grantAgeMs: permits.ageMs,
      pausedMs: Math.max(permits.pausedMs, this.#notBefore - now, server?.pausedMs ?? 0),
      maxWaitMs: this.#waiters[0]?.isFollowUp ? Number.POSITIVE_INFINITY : maxWaitMs(),
      permits: permits.count,
      open: this.#open,
      asked: permits.asked,
      needed: this.#permitsNeeded(),
      hasSurplus: permits.hasSurplus(this.#open),
      peers: permits.peers,
      hasPlace: this.#hasPlace,
      isPaced,
      slotInMs: slotAt === undefined ? undefined : slotAt - now,
      grantInMs: isPaced || permits.count === 0 ? permits.grantInMs : 0,
      isBehindOthers: isAtFront === false,
      serverSlotInMs: isAtFront ? server?.nextSlotInMs() : 0,
    };
  }

  #permitsNeeded(): number {
    return Math.min(this.#open + this.#waiters.length, this.#options.limits.maxOpen);
  }

  /** How many more slots the requests in line could use before another reply from the pacer. */
  #slotsNeeded(): number {
    const { limits, permits, clock } = this.#options;
    const { intervalMs } = limits;
    const now = clock.now();
    if (intervalMs === 0 || permits.grantInMs > 0 || this.#notBefore > now || this.waitsForPool) return 0;
    const batch = slotsPerGrant(intervalMs, permits.roundTripMs);
    return Math.max(0, Math.min(this.#waiters.length, batch) - permits.slots.count(now, intervalMs));
  }

  #hasNextRequest(): boolean {
    return this.#followUpsOnly ? this.#waiters[0]?.isFollowUp === true : this.#waiters.length > 0;
  }

  #admitNext(): void {
    const { limits, permits, clock } = this.#options;
    const { pace, intervalMs } = limits;
    this.#hasPlace = false;
    this.#open++;
    this.hasSent = true;
    this.server?.useSlot(this);
    this.#waiters.shift()?.resolve(true);
    if (intervalMs === 0) return;
    permits.slots.use(clock.now(), intervalMs, slotToleranceMs(pace, intervalMs));
    // At a high rate the next slots are asked for before these run out.
    if (this.#open < permits.count && this.#slotsNeeded() > 0) this.#renew();
  }

  #usePlace(): void {
    this.#hasPlace = true;
    this.#advance();
  }

  #standAside(): void {
    this.server?.leaveLine(this);
    this.#givePlaceBack();
  }

  #givePlaceBack(): void {
    if (!this.#hasPlace) return;
    this.#hasPlace = false;
    this.#options.pool.give(this.#seat);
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
    const { concurrency: limit, pace, intervalMs } = limits;
    const need = {
      open: this.#open,
      permits: this.#permitsNeeded(),
      limit,
      slots: this.#slotsNeeded(),
      intervalMs,
      toleranceMs: slotToleranceMs(pace, intervalMs),
    };
    permits.renew(need).then(() => this.#advance(), onFault);
  }
}
