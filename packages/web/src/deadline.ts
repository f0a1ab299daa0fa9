/** A longer delay overflows Node's timers, which then fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const SAMPLE_MS = 50;
/** A sample that is later than this marks a stall rather than ordinary jitter. */
const MAX_JITTER_MS = 50;

/** A clock that stands still while the event loop is stalled, since no answer can be read in that time. */
export class LoopClock {
  #stalledMs = 0;
  #sampledAt = 0;
  #users = 0;
  #sampler: NodeJS.Timeout | undefined;

  /** Only valid between `retain` and `release`. */
  now(): number {
    const now = performance.now();
    const lateMs = now - this.#sampledAt - SAMPLE_MS;
    if (lateMs > MAX_JITTER_MS) this.#stalledMs += lateMs;
    this.#sampledAt = now;
    return now - this.#stalledMs;
  }

  retain(): void {
    this.#users++;
    if (this.#sampler !== undefined) return;
    this.#sampledAt = performance.now();
    this.#sampler = setInterval(() => (this.#users > 0 ? this.now() : this.stop()), SAMPLE_MS).unref();
  }

  release(): void {
    this.#users--;
  }

  stop(): void {
    clearInterval(this.#sampler);
    this.#sampler = undefined;
  }
}

/** The time that a server has for one answer. It can be paused, and leaves out stalls of our own event loop. */
export class Deadline {
  readonly #clock: LoopClock;
  readonly #onExpired: () => void;
  #timer: NodeJS.Timeout | undefined;
  #endsAt = 0;
  /** Set while paused. */
  #remainingMs: number | undefined;
  #cancelled = false;

  constructor(clock: LoopClock, ms: number, onExpired: () => void) {
    this.#clock = clock;
    this.#onExpired = onExpired;
    clock.retain();
    this.#arm(ms);
  }

  /** Brings the deadline forward to at most `ms` from now. */
  shorten(ms: number): void {
    if (this.#remainingMs === undefined) this.#arm(Math.min(ms, this.#endsAt - this.#clock.now()));
    else this.#remainingMs = Math.min(ms, this.#remainingMs);
  }

  pause(): void {
    clearTimeout(this.#timer);
    this.#remainingMs ??= this.#endsAt - this.#clock.now();
  }

  resume(): void {
    if (this.#remainingMs !== undefined) this.#arm(this.#remainingMs);
  }

  cancel(): void {
    if (this.#cancelled) return;
    this.#cancelled = true;
    clearTimeout(this.#timer);
    this.#clock.release();
  }

  #arm(ms: number): void {
    if (this.#cancelled) return;
    clearTimeout(this.#timer);
    this.#remainingMs = undefined;
    this.#endsAt = this.#clock.now() + ms;
    // Timers run before sockets are polled, so the check waits for what has already arrived to be read.
    const delayMs = Math.max(1, Math.min(Math.ceil(ms), MAX_TIMER_MS));
    this.#timer = setTimeout(() => setImmediate(() => this.#check()), delayMs);
  }

  #check(): void {
    if (this.#cancelled || this.#remainingMs !== undefined) return;
    const remainingMs = this.#endsAt - this.#clock.now();
    if (remainingMs > 0) this.#arm(remainingMs);
    else this.#onExpired();
  }
}
