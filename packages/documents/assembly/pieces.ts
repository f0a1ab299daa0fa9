// AssemblyScript. Finds where a piece of the page ends, 16 bytes at a time. The caller puts zeros behind the page.
import { HAS_CR_OR_NUL, HAS_NON_ASCII, HAS_REFERENCE, HAS_WORDS } from './protocol';

export const SLASH: u8 = 0x2f;
export const OPEN: u8 = 0x3c;
export const EQUALS: u8 = 0x3d;
export const CLOSE: u8 = 0x3e;

/** Of the piece that was read last. */
export let traits: u32 = 0;

/** A bit for each of the bytes that equals `byte`. */
export function lanesOf(bytes: v128, byte: u8): i32 {
  return i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(byte)));
}

function spaceLanes(bytes: v128): i32 {
  // They differ in their low four bits, which pick the one to compare with.
  const byLowBits = i8x16(0x20, 0, 0, 0, 0, 0, 0, 0, 0, 0x09, 0x0a, 0, 0x0c, 0x0d, 0, 0);
  return i8x16.bitmask(i8x16.eq(i8x16.swizzle(byLowBits, v128.and(bytes, i8x16.splat(0x0f))), bytes));
}

/** Where `stop` or `otherStop` next stands, or `end`. It notes the traits of what lies before. */
export function readUntil(stop: u8, otherStop: u8, from: usize, end: usize): usize {
  let found: u32 = 0;
  let at = from;
  let length: u32;
  do {
    const bytes = v128.load(at);
    length = min(<u32>ctz(lanesOf(bytes, stop) | lanesOf(bytes, otherStop) | 0x10000), <u32>(end - at));
    const inPiece = (1 << length) - 1;
    found |= select(HAS_WORDS, 0, ~inline.always(spaceLanes(bytes)) & inPiece);
    found |= select(HAS_NON_ASCII, 0, i8x16.bitmask(bytes) & inPiece);
    found |= select(HAS_CR_OR_NUL, 0, (lanesOf(bytes, 0x0d) | lanesOf(bytes, 0)) & inPiece);
    found |= select(HAS_REFERENCE, 0, lanesOf(bytes, 0x26) & inPiece);
    at += length;
  } while (length === 16);
  traits = found;
  return at;
}

/** Where white space, `>`, `stop` or `otherStop` next stands, or `end`. */
export function wordEnd(stop: u8, otherStop: u8, from: usize, end: usize): usize {
  for (let at = from; at < end; at += 16) {
    const bytes = v128.load(at);
    const ends =
      inline.always(spaceLanes(bytes)) | lanesOf(bytes, CLOSE) | lanesOf(bytes, stop) | lanesOf(bytes, otherStop);
    if (ends !== 0) return at + ctz(ends);
  }
  return end;
}

export function isSpace(byte: u8): bool {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x09 || byte === 0x0d || byte === 0x0c);
}

export function skipSpaces(from: usize): usize {
  let at = from;
  while (inline.always(isSpace(load<u8>(at)))) at++;
  return at;
}

/** Whether the piece is `word`, which is in lower case, in any case. */
export function spells(word: string, from: usize, end: usize): bool {
  if (<usize>word.length !== end - from) return false;
  for (let i = 0; i < word.length; i++) {
    if ((load<u8>(from + i) | 0x20) !== word.charCodeAt(i)) return false;
  }
  return true;
}
