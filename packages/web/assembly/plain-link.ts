// AssemblyScript. Most links are `<a href="/path">words</a>`, and need no decoding and no URL parser. The events of
// such an element are folded into one, with its finished URL and text, which saves a dozen operations on strings.
import { byteAt, copyVectors, isSpace, SLASH, SPACE, startsWith } from './bytes';
import { emit, eventAt, eventCount, outputEnd, rewind } from './events';
import { ATTRIBUTE, LINK, MAX_LINK_TEXT, MAX_ORIGIN_BYTES, START, TEXT } from './protocol';

const MAX_HREF: usize = 2048;
const AMPERSAND: u32 = 0x26;
const PERCENT: u32 = 0x25;
const DOT: u32 = 0x2e;
/** Room for what `copyVectors` writes too many. */
const SPARE = 16;

/** Where the caller puts the page's origin. */
export const origin = memory.data(MAX_ORIGIN_BYTES + SPARE);
/** A link's URL and text are put together here. */
const draft = memory.data(MAX_ORIGIN_BYTES + <i32>MAX_HREF + MAX_LINK_TEXT + 2 * SPARE);
let originLength: usize = 0;
let hrefId: u32 = 0;

/** No link is folded while the length is 0. */
export function setOrigin(length: usize, idOfHref: u32): void {
  originLength = length;
  hrefId = idOfHref;
}

export function stopFolding(): void {
  originLength = 0;
}

/** Folds the last events, if they are a link with an `href` alone. The page has been read as far as `readTo`. */
export function foldPlainLink(tagId: u32, readTo: usize): bool {
  if (originLength === 0 || eventCount < 3) return false;
  const first = eventCount - 3;
  const href = eventAt(first);
  const start = eventAt(first + 1);
  const text = eventAt(first + 2);
  if (href.kind !== ATTRIBUTE || start.kind !== START || text.kind !== TEXT) return false;
  if (href.id !== hrefId || start.id !== tagId || (first > 0 && eventAt(first - 1).kind === ATTRIBUTE)) return false;

  const textStart = outputEnd - text.length;
  const hrefStart = textStart - href.length;
  const urlEnd = draftUrl(hrefStart, textStart);
  const draftEnd = urlEnd === 0 ? 0 : draftText(urlEnd, textStart, outputEnd);
  // The output must not reach the part of the page that is still to be read.
  if (draftEnd === 0 || hrefStart + (draftEnd - draft) + SPARE > readTo) return false;
  rewind(first, hrefStart);
  emit(LINK, urlEnd - draft, draft, draftEnd - draft);
  return true;
}

/** Writes the URL of a reference to the draft, and returns its end: 0 if the URL parser might spell it otherwise. */
function draftUrl(from: usize, to: usize): usize {
  const length = to - from;
  if (length === 0 || length > MAX_HREF || !hasPlainBytes(from, to)) return 0;
  const isPath = byteAt(from) === SLASH && (length === 1 || byteAt(from + 1) !== SLASH);
  if (!isPath && !hasPlainOrigin(from, to)) return 0;
  const prefix = isPath ? originLength : 0;
  copyVectors(draft, origin, prefix);
  copyVectors(draft + prefix, from, length);
  return draft + prefix + length;
}

/** Whether it has only `\w.~!$()*+,;=:@%/?-`, and no segment starts with `.` or `%`, as `..` and `%2e` do. */
function hasPlainBytes(from: usize, to: usize): bool {
  // A byte's high four bits pick a bit, and its low four bits pick the set of those bits that make a plain byte.
  const byHighBits = i8x16(0, 0, 1, 2, 4, 8, 16, 32, 0, 0, 0, 0, 0, 0, 0, 0);
  const byLowBits = i8x16(46, 63, 62, 62, 63, 63, 62, 62, 63, 63, 63, 23, 21, 23, 53, 31);
  for (let at = from; at < to; at += 16) {
    const bytes = v128.load(at);
    const high = i8x16.swizzle(byHighBits, i8x16.shr_u(bytes, 4));
    const low = i8x16.swizzle(byLowBits, v128.and(bytes, i8x16.splat(0x0f)));
    const isOther = i8x16.eq(v128.and(high, low), i8x16.splat(0));
    const isDot = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>DOT)), i8x16.eq(bytes, i8x16.splat(<i8>PERCENT)));
    const startsSegment = i8x16.eq(v128.load(at - 1), i8x16.splat(<i8>SLASH));
    const faults = i8x16.bitmask(v128.or(isOther, v128.and(isDot, startsSegment)));
    if (faults !== 0 && at + ctz(faults) < to) return false;
  }
  return true;
}

/** Whether it starts with a scheme, a host in lower case and a slash: no port, no Punycode, no number at the end. */
function hasPlainOrigin(from: usize, to: usize): bool {
  const schemeLength: usize = startsWith(from, 'https://') ? 8 : startsWith(from, 'http://') ? 7 : 0;
  if (schemeLength === 0) return false;
  let label = from + schemeLength;
  for (let at = label; at < to; at++) {
    const byte = byteAt(at);
    if (byte === DOT || byte === SLASH) {
      if (at === label || startsWith(label, 'xn--')) return false;
      if (byte === SLASH) return byteAt(label) >= 0x61;
      label = at + 1;
    } else if (byte - 0x61 >= 26 && byte - 0x30 >= 10 && byte !== 0x2d) return false;
  }
  return false;
}

/** Writes a text to the draft with its white space collapsed, and returns its end: 0 unless it is short, plain ASCII. */
function draftText(start: usize, from: usize, to: usize): usize {
  let end = start;
  let needsSpace = false;
  for (let at = from; at < to; at++) {
    const byte = byteAt(at);
    if (inline.always(isSpace(byte))) {
      needsSpace = end > start;
      continue;
    }
    if (needsSpace) store<u8>(end++, SPACE);
    if (byte < SPACE || byte > 0x7e || byte === AMPERSAND || end - start >= <usize>MAX_LINK_TEXT) return 0;
    store<u8>(end++, byte);
    needsSpace = false;
  }
  return end;
}
