/**
 * The right to build the tree of a large page, which one of a crawl's pages has at a time. A page's size is known only
 * once a thread has decompressed it, so any page takes the turn if it is free, and a large one without it comes back.
 */
export class LargeTurn {
  #holder: object | undefined;
  readonly #waiting: { page: object; wake(): void }[] = [];

  /** Whether `page` has the turn now. */
  tryTake(page: object): boolean {
    this.#holder ??= page;
    return this.#holder === page;
  }

  async take(page: object): Promise<void> {
    if (!this.tryTake(page)) await new Promise<void>((wake) => this.#waiting.push({ page, wake }));
  }

  /** Does nothing unless `page` has the turn. */
  release(page: object): void {
    if (this.#holder !== page) return;
    const next = this.#waiting.shift();
    this.#holder = next?.page;
    next?.wake();
  }
}
