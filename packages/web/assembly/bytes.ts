// AssemblyScript. Searches in the page's bytes. Each moves forward only, so that a scan is linear on any input.
// A search may read 16 bytes past `end`, where the caller has put zeros.

export const BANG: u32 = 0x21;
export const SPACE: u32 = 0x20;
export const DOUBLE_QUOTE: u32 = 0x22;
export const SINGLE_QUOTE: u32 = 0x27;
export const SLASH: u32 = 0x2f;
export const OPEN: u32 = 0x3c;
export const EQUALS: u32 = 0x3d;
export const CLOSE: u32 = 0x3e;
export const QUESTION: u32 = 0x3f;

export function byteAt(at: usize): u32 {
  return load<u8>(at);
}

export function isSpace(byte: u32): bool {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x09 || byte === 0x0d || byte === 0x0c);
}

export function isLetter(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26;
}

export function endsName(byte: u32): bool {
  return byte <= CLOSE && (byte === CLOSE || byte === SLASH || isSpace(byte));
}

export function lowerCase(byte: u32): u32 {
  return byte - 0x41 < 26 ? byte | 0x20 : byte;
}

export function pastSpace(from: usize): usize {
  let at = from;
  while (isSpace(byteAt(at))) at++;
  return at;
}

/** Where `byte` next stands, or `end`. */
export function find(byte: u32, from: usize, end: usize): usize {
  const wanted = i8x16.splat(<i8>byte);
  for (let at = from; at < end; at += 16) {
    const matches = i8x16.bitmask(i8x16.eq(v128.load(at), wanted));
    if (matches !== 0) return at + ctz(matches);
  }
  return end;
}

/** A bit for each of the 16 bytes from `at` that is one of the two. */
export function matchesOf(one: u32, other: u32, at: usize): i32 {
  const bytes = v128.load(at);
  return i8x16.bitmask(v128.or(i8x16.eq(bytes, i8x16.splat(<i8>one)), i8x16.eq(bytes, i8x16.splat(<i8>other))));
}

export function startsWith(at: usize, text: string): bool {
  for (let i = 0; i < text.length; i++) {
    if (byteAt(at + i) !== <u32>text.charCodeAt(i)) return false;
  }
  return true;
}

/** Just past the next `text`, or `end`. */
export function past(text: string, from: usize, end: usize): usize {
  const first = <u32>text.charCodeAt(0);
  for (let at = find(first, from, end); at < end; at = find(first, at + 1, end)) {
    if (startsWith(at, text)) return at + text.length;
  }
  return end;
}

/** Just past the comment whose text starts at `from`. */
export function commentEnd(from: usize, end: usize): usize {
  if (byteAt(from) === CLOSE) return from + 1;
  if (startsWith(from, '->')) return from + 2;
  for (let at = find(CLOSE, from, end); at < end; at = find(CLOSE, at + 1, end)) {
    if (at >= from + 2 && startsWith(at - 2, '--')) return at + 1;
    if (at >= from + 3 && startsWith(at - 3, '--!')) return at + 1;
  }
  return end;
}

/** Quicker than `memory.copy`, which is a call out of WebAssembly, but it writes up to 15 bytes too many. */
export function copyVectors(to: usize, from: usize, length: usize): void {
  for (let i: usize = 0; i < length; i += 16) v128.store(to + i, v128.load(from + i));
}
