/**
 * The time that a page has taken, less its subrequests' wait for their hosts' limits. While any is outstanding the
 * clock stands still, and each one's time on the wire is added when it ends.
 */
export class PageClock {
  #spentMs = 0;
  #countedUntil = performance.now();
  #outstanding = 0;

  get spentMs(): number {
    return this.#spentMs + (this.#outstanding === 0 ? performance.now() - this.#countedUntil : 0);
  }

  requestStarted(): void {
    if (this.#outstanding === 0) this.#count(Number.POSITIVE_INFINITY);
    this.#outstanding++;
  }

  requestEnded(wireMs: number): void {
    this.#outstanding--;
    this.#count(wireMs);
  }

  /** Counts the last `ms`, but for what was counted already: requests overlap. */
  #count(ms: number): void {
    const now = performance.now();
    this.#spentMs += Math.min(ms, now - this.#countedUntil);
    this.#countedUntil = now;
  }
}
