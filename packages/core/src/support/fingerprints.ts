const FIELDS = 3;
const WORD_BYTES = 4;
const MAX_UTF8_BYTES = 3;
const ENCODER = new TextEncoder();

/** A key is hashed as bytes, four at a time, which takes half as long as reading its characters. */
function scratchOf(size: number): { bytes: Uint8Array; words: DataView } {
  const buffer = new ArrayBuffer(size);
  return { bytes: new Uint8Array(buffer), words: new DataView(buffer) };
}
const SHARED_SCRATCH = scratchOf(32 * 1024);

// Each mix has two rounds, so that a change in a word reaches all bits before the next word can cancel it.
function mixLow(state: number, word: number): number {
  const once = Math.imul(state ^ word, 0x9e3779b1);
  const twice = Math.imul(once ^ (once >>> 15), 0xc2b2ae3d);
  return twice ^ (twice >>> 13);
}

function mixHigh(state: number, word: number): number {
  const once = Math.imul(state + word, 0x85ebca77);
  const twice = Math.imul(once ^ (once >>> 16), 0x27d4eb2f);
  return twice ^ (twice >>> 15);
}

/** Resizable, so that an outgrown table can go back to the system at once; malloc would keep it. */
function tableOf(length: number): Int32Array<ArrayBuffer> {
  const bytes = length * Int32Array.BYTES_PER_ELEMENT;
  return new Int32Array(new ArrayBuffer(bytes, { maxByteLength: bytes }));
}

/**
 * A map from strings to whole numbers of 0 and up that keeps a 64-bit fingerprint in place of each string:
 * 12 bytes an entry, outside the heap, and no page kept alive by a link sliced from it.
 */
export class Fingerprints {
  size = 0;
  #slots = tableOf(256 * FIELDS);
  // Random, so that a site cannot prepare URLs that collide.
  readonly #lowSeed = (Math.random() * 2 ** 32) | 0;
  readonly #highSeed = (Math.random() * 2 ** 32) | 0;
  #low = 0;
  #high = 0;

  /** -1 when the key is absent. The same key in another namespace is another key. */
  get(key: string, namespace = 0): number {
    this.#hash(key, namespace);
    return (this.#slots[this.#find() + 2] as number) - 1;
  }

  set(key: string, value: number, namespace = 0): void {
    if (this.size * FIELDS > this.#slots.length * 0.75) this.#grow();
    this.#hash(key, namespace);
    if (this.#put(value + 1)) this.size++;
  }

  /** Whether the key is new. */
  add(key: string): boolean {
    const before = this.size;
    this.set(key, 0);
    return this.size > before;
  }

  clear(): void {
    this.#slots.fill(0);
    this.size = 0;
  }

  #hash(key: string, namespace: number): void {
    let low = this.#lowSeed ^ Math.imul(namespace, 0xc2b2ae3d);
    let high = this.#highSeed ^ Math.imul(namespace, 0x27d4eb2f);
    const room = key.length * MAX_UTF8_BYTES + WORD_BYTES;
    const { bytes, words } = room <= SHARED_SCRATCH.bytes.length ? SHARED_SCRATCH : scratchOf(room);
    const { written } = ENCODER.encodeInto(key, bytes);
    words.setInt32(written, 0);
    for (let at = 0; at < written; at += WORD_BYTES) {
      const word = words.getInt32(at, true);
      low = mixLow(low, word);
      high = mixHigh(high, word);
    }
    this.#low = mixLow(low, written);
    this.#high = mixHigh(high, written);
  }

  #find(): number {
    const slots = this.#slots;
    const mask = slots.length / FIELDS - 1;
    for (let index = this.#low & mask; ; index = (index + 1) & mask) {
      const at = index * FIELDS;
      if (slots[at + 2] === 0 || (slots[at] === this.#low && slots[at + 1] === this.#high)) return at;
    }
  }

  #put(stored: number): boolean {
    const at = this.#find();
    const isNew = this.#slots[at + 2] === 0;
    this.#slots[at] = this.#low;
    this.#slots[at + 1] = this.#high;
    this.#slots[at + 2] = stored;
    return isNew;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = tableOf(old.length * 2);
    for (let at = 0; at < old.length; at += FIELDS) {
      if (old[at + 2] === 0) continue;
      this.#low = old[at] as number;
      this.#high = old[at + 1] as number;
      this.#put(old[at + 2] as number);
    }
    old.buffer.resize(0);
  }
}
