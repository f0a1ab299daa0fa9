/** A slow page must not hold back the pages before it for long. */
const MAX_HOLD_MS = 150;

/**
 * Lets one crawl's finished pages go on together while its other pages wait for a thread. A folder then syncs once for
 * the batch, and the store settles it in one step. The threads lose no time, since they have as many pages left to do.
 */
export class ResultBatch {
  readonly #held: (() => void)[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** Resolves when the page may go on. `waiting` is the number of the crawl's pages that wait for a thread. */
  join(waiting: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.#held.push(resolve) >= waiting) this.#release();
      else this.#timer ??= setTimeout(() => this.#release(), MAX_HOLD_MS);
    });
  }

  #release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const resolve of this.#held.splice(0)) resolve();
  }
}
