import type { HostHealth } from './host-health.ts';

/** Permits that are not renewed for this long are free again. */
export const PERMIT_MS = 8000;
/** A holder that has had no permit for this long is owed the next one. */
export const STARVING_MS = 500;
/** Slots are booked no further ahead, so that a pause or a cancel finds few already given out. */
export const HORIZON_MS = 50;

export interface Hold {
  holder: string;
  crawl: string;
  /** The crawl's `--host-concurrency`. */
  limit: number;
  /** The permits that the holder may be using until it hears the answer. */
  held: number;
  /** With `held` 0, a `want` of 0 lets go. */
  want: number;
}

export interface HealthReading {
  health: HostHealth;
  /** On the store's clock, like the times in `health`. */
  now: number;
}

export interface Booking {
  /** `booked`: go in `waitMs`. `early`: ask again then. `paused`: the host is paused that long. */
  result: 'booked' | 'early' | 'paused';
  waitMs: number;
}

/** A host's limits, shared by every worker and crawl. Each crawl keeps its own, and together they keep the highest. */
export interface Pacer {
  /** Sets, rather than adds to, a holder's permits to open requests, so that a repeated call does no harm. */
  hold(host: string, hold: Hold): Promise<HealthReading & { permits: number }>;
  book(host: string, crawl: string, intervalMs: number): Promise<Booking>;
  /** Applies `change` atomically; it may be called more than once. */
  update(host: string, change: (health: HostHealth, now: number) => HostHealth): Promise<HealthReading>;
}
