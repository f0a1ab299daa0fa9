/**
 * A key is a 53-bit hash, so it fits a double. It is never 0, which columns use for "none". Among a million texts, two
 * share a key about once in 20,000 crawls. The constants and the last step are cyrb53's, which is in the public domain.
 */
const SEED_A = 0xdeadbeef | 0;
const SEED_B = 0x41c6ce57;
const PRIME_A = 2654435761 | 0;
const PRIME_B = 1597334677;

export const KEY_RANGE = 2 ** 53;

const HIGH_BITS = 0x80808080 | 0;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const LETTER_U = 0x75;
const LINK_START_LENGTH = '{"url":"'.length;

function finish(a: number, b: number): number {
  const low = Math.imul(a ^ (a >>> 16), 2246822507) ^ Math.imul(b ^ (b >>> 13), 3266489909);
  const high = Math.imul(b ^ (b >>> 16), 2246822507) ^ Math.imul(low ^ (low >>> 13), 3266489909);
  return (high & 0x1fffff) * 2 ** 32 + (low >>> 0) || 1;
}

function mix(state: number, word: number, prime: number): number {
  const product = Math.imul(state ^ word, prime);
  return product ^ (product >>> 15);
}

/** ASCII goes in four characters at a time, as `forEachLinkKey` reads it, and all else one at a time. */
export function keyOf(text: string): number {
  let a = SEED_A;
  let b = SEED_B;
  for (let at = 0; at < text.length; ) {
    let word = text.charCodeAt(at++);
    if (at + 3 <= text.length) {
      const second = text.charCodeAt(at);
      const third = text.charCodeAt(at + 1);
      const fourth = text.charCodeAt(at + 2);
      if ((word | second | third | fourth) <= 0x7f) {
        word |= (second << 8) | (third << 16) | (fourth << 24);
        at += 3;
      }
    }
    a = mix(a, word, PRIME_A);
    b = mix(b, word, PRIME_B);
  }
  return finish(a, b);
}

/** Not 0 if one of the word's four bytes is `byte`. */
function hasByte(word: number, byte: number): number {
  const difference = word ^ Math.imul(byte, 0x01010101);
  return ((difference - 0x01010101) | 0) & ~difference & HIGH_BITS;
}

/**
 * Calls `use` with the key and the position of each link in a line's `links` array, which starts at `linksAt`.
 * It hashes the bytes where they are, since parsing the links would cost more than all the rest of indexing.
 */
export function forEachLinkKey(line: Buffer, linksAt: number, use: (key: number, at: number) => void): void {
  const { length } = line;
  const words = new DataView(line.buffer, line.byteOffset, length);
  for (let at = linksAt; at < length; at++) {
    while (at + 4 < length && hasByte(words.getInt32(at, true), OPEN_BRACE) === 0) at += 4;
    // A quote inside a link's text is escaped, so `{"u` can only start a link.
    if (line[at] !== OPEN_BRACE || line[at + 1] !== QUOTE || line[at + 2] !== LETTER_U) continue;
    const start = at;
    let a = SEED_A;
    let b = SEED_B;
    for (at += LINK_START_LENGTH; at + 4 <= length; at += 4) {
      const word = words.getInt32(at, true);
      if ((word & HIGH_BITS) | hasByte(word, QUOTE) | hasByte(word, BACKSLASH)) break;
      a = mix(a, word, PRIME_A);
      b = mix(b, word, PRIME_B);
    }
    let isPlain = true;
    for (; at < length && line[at] !== QUOTE; at++) {
      const byte = line[at] as number;
      if (byte === BACKSLASH || byte > 0x7f) isPlain = false;
      if (byte === BACKSLASH) at++;
      a = mix(a, byte, PRIME_A);
      b = mix(b, byte, PRIME_B);
    }
    const key = isPlain
      ? finish(a, b)
      : keyOf(JSON.parse(line.toString('utf8', start + LINK_START_LENGTH - 1, at + 1)));
    use(key, start);
  }
}
