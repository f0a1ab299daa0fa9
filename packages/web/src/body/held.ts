const EMPTY: Buffer = Buffer.alloc(0);
/** A body this small never waits, so ordinary pages pass whatever large ones are under way. */
const FREE_BYTES = 128 * 1024;

/** Bounds the bytes of all bodies held at once. The oldest large body never waits, so room is always being made. */
export class Budget {
  readonly #limit: number;
  /** The oldest first. */
  readonly #large = new Set<HeldBody>();
  readonly #waiting = new Map<HeldBody, () => void>();
  #used = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Counts bytes that a body took. If it must wait, says false and calls `wake` later. */
  take(body: HeldBody, bytes: number, wake: () => void): boolean {
    this.#used += bytes;
    if (body.size <= FREE_BYTES) return true;
    this.#large.add(body);
    if (this.#mayGrow(body)) return true;
    this.#waiting.set(body, wake);
    return false;
  }

  release(body: HeldBody): void {
    this.#used -= body.size;
    if (this.#large.size === 0) return;
    this.#large.delete(body);
    this.#waiting.delete(body);
    for (const [waiter, wake] of this.#waiting) {
      if (!this.#mayGrow(waiter)) continue;
      this.#waiting.delete(waiter);
      wake();
    }
  }

  #mayGrow(body: HeldBody): boolean {
    return this.#used <= this.#limit || this.#large.values().next().value === body;
  }
}

/** A body's bytes in one buffer. A list of chunks would cost a hundred times the body if each were one byte. */
export class HeldBody {
  size = 0;
  #buffer = EMPTY;

  add(chunk: Buffer): void {
    const size = this.size + chunk.length;
    if (this.size === 0) {
      this.#buffer = chunk;
    } else {
      if (size > this.#buffer.length) {
        const larger = Buffer.allocUnsafe(size * 2);
        this.#buffer.copy(larger, 0, 0, this.size);
        this.#buffer = larger;
      }
      chunk.copy(this.#buffer, this.size);
    }
    this.size = size;
  }

  get bytes(): Buffer {
    return this.size === this.#buffer.length ? this.#buffer : this.#buffer.subarray(0, this.size);
  }
}
