/** Runs one `flush` at a time. Items that arrive meanwhile share the next. */
export class Batcher<Item> {
  readonly #flush: (items: Item[]) => Promise<void>;
  #next: { items: Item[]; done: Promise<void> } | undefined;
  #last: Promise<void> = Promise.resolve();

  constructor(flush: (items: Item[]) => Promise<void>) {
    this.#flush = flush;
  }

  /** Settles as the flush that took the item does. */
  add(item: Item): Promise<void> {
    if (this.#next === undefined) {
      const items: Item[] = [];
      const done = this.#last.then(() => {
        this.#next = undefined;
        return this.#flush(items);
      });
      this.#next = { items, done };
      this.#last = done.catch(() => undefined);
    }
    this.#next.items.push(item);
    return this.#next.done;
  }
}
