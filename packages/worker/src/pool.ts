/** One turn's share of the pool. */
export interface Seat {
  readonly crawl: { open: number; seats: number; busySeats: number };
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

  isWaiting(seat: Seat): boolean {
    return this.#waiting.has(seat);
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
    seat.crawl.busySeats += Math.sign(seat.open + change) - Math.sign(seat.open);
    seat.open += change;
    seat.crawl.open += change;
  }

  // So that hosts that hang cannot fill the pool, a place is kept for each seat that has none, and the last quarter
  // for seats below an equal share.
  #mayTake({ open, crawl }: Seat): boolean {
    const free = this.size - this.#open;
    if (free <= (open === 0 ? 0 : crawl.seats - crawl.busySeats)) return false;
    return free > 0.25 * this.size || open < this.size / this.#crawls.size / crawl.seats;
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
