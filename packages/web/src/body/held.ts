const EMPTY: Buffer = Buffer.alloc(0);

/** A body's bytes in one buffer. A list of chunks would cost a hundred times the body if each were one byte. */
export class HeldBody {
  size = 0;
  readonly #declaredSize: number;
  #buffer = EMPTY;

  constructor(declaredSize = 0) {
    this.#declaredSize = declaredSize;
  }

  add(chunk: Buffer): void {
    const size = this.size + chunk.length;
    if (this.size === 0) {
      this.#buffer = chunk;
    } else {
      if (size > this.#buffer.length) {
        // The system gives a large buffer its pages only as they are written, so the declared size costs nothing yet.
        const larger = Buffer.allocUnsafe(size <= this.#declaredSize ? this.#declaredSize : size * 2);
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
