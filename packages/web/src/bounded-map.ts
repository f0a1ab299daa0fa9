/** A map that forgets its oldest entry when it is full. */
export class BoundedMap<Value> extends Map<string, Value> {
  readonly #limit: number;

  constructor(limit: number) {
    super();
    this.#limit = limit;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    if (this.size >= this.#limit) this.delete(this.keys().next().value ?? '');
    return super.set(copyOf(key), value);
  }
}

/** A string sliced from a page keeps the whole page alive, and its copy does not. */
export function copyOf(text: string): string {
  return Buffer.from(text).toString();
}
