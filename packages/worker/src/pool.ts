/** One turn's share of the pool. */
export interface Seat {
  readonly crawl: { open: number; seats: number };
  open: number;
  /** Called when a place has been taken on the seat's behalf. */
  granted(): void;
}

/** The requests that one worker may have open, shared fairly between crawls and then between hosts. */
export class Pool {
  readonly size: number;
  #open = 0;
  readonly #waiting = new Set<Seat>();
  readonly #crawls = new Set<Seat['crawl']>();

  constructor(size: number) {
    this.size = size;
  }

  /** Places in use or asked for. */
  get load(): number {
    return this.#open + this.#waiting.size;
  }

  join(seat: Seat): void {
    seat.crawl.seats++;
    this.#crawls.add(seat.crawl);
  }

  leave(seat: Seat): void {
    this.#waiting.delete(seat);
    if (--seat.crawl.seats === 0) this.#crawls.delete(seat.crawl);
    this.#grant();
  }

  /** Takes a place, or else puts the seat in line for one. */
  take(seat: Seat): boolean {
    if (!this.#mayTake(seat)) {
      this.#waiting.add(seat);
      return false;
    }
    this.#waiting.delete(seat);
    this.#count(seat, 1);
    return true;
  }

  give(seat: Seat): void {
    this.#count(seat, -1);
    this.#grant();
  }

  #count(seat: Seat, change: number): void {
    this.#open += change;
    seat.open += change;
    seat.crawl.open += change;
  }

  // The last quarter is kept for seats below an equal share, so that hosts that hang cannot fill the pool.
  #mayTake(seat: Seat): boolean {
    if (this.#open >= this.size) return false;
    return this.#open < 0.75 * this.size || seat.open < this.size / this.#crawls.size / seat.crawl.seats;
  }

  #grant(): void {
    while (this.#waiting.size > 0 && this.#open < this.size) {
      let best: Seat | undefined;
      for (const seat of this.#waiting) {
        const goesFirst = best === undefined || (seat.crawl.open - best.crawl.open || seat.open - best.open) < 0;
        if (goesFirst && this.#mayTake(seat)) best = seat;
      }
      if (best === undefined) return;
      this.take(best);
      best.granted();
    }
  }
}
