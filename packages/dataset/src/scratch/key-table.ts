import { KEY_RANGE, keyOf } from './keys.ts';
import { type PageCache, PagedArray } from './paged-array.ts';

const SLOTS_PER_KEY = 1.5;
/** The slots of this many keys take a fifth of a cache. */
const KEYS_PER_GROUP = 128 * 1024;

/**
 * A map from keys, as `keyOf` makes them, to numbers of 0 and up. It uses open addressing in a `PagedArray`, at 24 to 48
 * bytes a key. Slots are in the order of their keys, so keys that are close together need few pages. Keys that
 * come sorted would crowd a table that is still growing, so they go through `of`.
 */
export class KeyTable {
  #size = 0;
  /** Each slot is a key, or 0, and then its value. */
  #slots: PagedArray;

  constructor(cache: PageCache, expectedKeys = 128) {
    this.#slots = new PagedArray(cache, 2 * (Math.ceil(expectedKeys * SLOTS_PER_KEY) + 1));
  }

  /** Maps each key but 0 to its last position. `onRepeat` is told of each repeat, with the position before it. */
  static of(keys: PagedArray, onRepeat?: (position: number, earlier: number, key: number) => void): KeyTable {
    const table = new KeyTable(keys.cache, keys.length);
    forEachByGroup(keys, (key, position) => {
      const earlier = table.set(key, position);
      if (earlier >= 0) onRepeat?.(position, earlier, key);
    });
    return table;
  }

  /** -1 if the key is not there. */
  get(key: number): number {
    const slot = this.#slotOf(key);
    return this.#slots.get(slot) === 0 ? -1 : this.#slots.get(slot + 1);
  }

  /** Gives the value that the key had, or -1. */
  set(key: number, value: number): number {
    if (this.#size * SLOTS_PER_KEY >= this.#slots.length / 2 - 1) this.#grow();
    const slot = this.#slotOf(key);
    const earlier = this.#slots.get(slot) === 0 ? -1 : this.#slots.get(slot + 1);
    if (earlier < 0) this.#size++;
    this.#slots.set(slot, key);
    this.#slots.set(slot + 1, value);
    return earlier;
  }

  release(): void {
    this.#slots.release();
  }

  #slotOf(key: number): number {
    const slots = this.#slots;
    const count = slots.length / 2;
    let slot = 2 * Math.min(Math.floor((key / KEY_RANGE) * count), count - 1);
    for (let found = slots.get(slot); found !== 0 && found !== key; found = slots.get(slot)) {
      slot = (slot + 2) % slots.length;
    }
    return slot;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new PagedArray(old.cache, 2 * old.length);
    this.#size = 0;
    for (let slot = 0; slot < old.length; slot += 2)
      if (old.get(slot) !== 0) this.set(old.get(slot), old.get(slot + 1));
    old.release();
  }
}

/** Gives each key but 0 with its position, grouped by the key's range, so that filling a table is no random access. */
function forEachByGroup(keys: PagedArray, use: (key: number, position: number) => void): void {
  const groups = Math.ceil(keys.length / KEYS_PER_GROUP);
  if (groups <= 1) {
    for (let position = 0; position < keys.length; position++)
      if (keys.get(position) !== 0) use(keys.get(position), position);
    return;
  }
  const groupOf = (key: number): number => Math.min(Math.floor((key / KEY_RANGE) * groups), groups - 1);
  const starts = new Float64Array(groups + 1);
  for (const key of keys) if (key !== 0) (starts[groupOf(key) + 1] as number) += 2;
  for (let group = 1; group <= groups; group++) (starts[group] as number) += starts[group - 1] as number;
  const pairs = new PagedArray(keys.cache, starts[groups]);
  for (let position = 0; position < keys.length; position++) {
    const key = keys.get(position);
    if (key === 0) continue;
    const at = starts[groupOf(key)] as number;
    starts[groupOf(key)] = at + 2;
    pairs.set(at, key);
    pairs.set(at + 1, position);
  }
  for (let at = 0; at < pairs.length; at += 2) use(pairs.get(at), pairs.get(at + 1));
  pairs.release();
}

/** A set of any number of texts, which keeps only their keys. */
export class TextSet {
  readonly #keys: KeyTable;

  constructor(cache: PageCache) {
    this.#keys = new KeyTable(cache);
  }

  /** Whether the text is new. */
  add(text: string): boolean {
    return this.#keys.set(keyOf(text), 0) < 0;
  }

  has(text: string): boolean {
    return this.#keys.get(keyOf(text)) >= 0;
  }
}
