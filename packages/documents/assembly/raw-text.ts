// AssemblyScript. Where an element's text ends if it can hold no tags.
import { CLOSE, isSpace, lanesOf, OPEN, SLASH, spells } from './pieces';

const BANG: u8 = 0x21;
const DASH: u8 = 0x2d;

/** The first is read by rules of its own, and the last has no end tag. */
const NAMES: StaticArray<string> = [
  'script',
  'style',
  'title',
  'textarea',
  'iframe',
  'noembed',
  'noframes',
  'xmp',
  'plaintext',
];

/** The piece's place among those names, or -1. */
export function rawTextKindOf(from: usize, to: usize): i32 {
  for (let kind = 0; kind < NAMES.length; kind++) if (spells(unchecked(NAMES[kind]), from, to)) return kind;
  return -1;
}

/** Where the end tag of an element of that kind starts, or else `end`. */
export function rawTextEnd(kind: i32, from: usize, end: usize): usize {
  if (kind === 0) return scriptEnd(from, end);
  if (kind === NAMES.length - 1) return end;
  const name = unchecked(NAMES[kind]);
  for (let at = find(OPEN, OPEN, from, end); at < end; at = find(OPEN, OPEN, at + 1, end)) {
    if (load<u8>(at + 1) !== SLASH) continue;
    // A tracker's `<noscript><iframe/></noscript>` would otherwise hide the rest of a page that people see whole.
    if (isTagName(name, at + 2) || (name === 'iframe' && isTagName('noscript', at + 2))) return at;
  }
  return end;
}

/** Between `<!--` and `-->`, a script may hold a whole other script, whose end tag does not count. */
function scriptEnd(from: usize, end: usize): usize {
  let isEscaped = false;
  let isNested = false;
  for (let at = find(OPEN, OPEN, from, end); at < end; at = find(OPEN, isEscaped ? CLOSE : OPEN, at + 1, end)) {
    const next = load<u8>(at + 1);
    if (load<u8>(at) === CLOSE) {
      // The dashes of `<!-->` both open and close.
      isEscaped = !areDashes(at - 2);
      isNested = isNested && isEscaped;
    } else if (next === SLASH && isTagName('script', at + 2)) {
      if (!isNested) return at;
      isNested = false;
    } else if (isEscaped) {
      isNested = isNested || isTagName('script', at + 1);
    } else {
      isEscaped = next === BANG && areDashes(at + 2);
    }
  }
  return end;
}

function areDashes(at: usize): bool {
  return load<u8>(at) === DASH && load<u8>(at + 1) === DASH;
}

function isTagName(name: string, at: usize): bool {
  const next = load<u8>(at + name.length);
  return (next === CLOSE || next === SLASH || isSpace(next)) && spells(name, at, at + name.length);
}

/** Where `byte` or `otherByte` next stands, or `end`. */
function find(byte: u8, otherByte: u8, from: usize, end: usize): usize {
  for (let at = from; at < end; at += 16) {
    const bytes = v128.load(at);
    const found = lanesOf(bytes, byte) | lanesOf(bytes, otherByte);
    if (found !== 0) return at + ctz(found);
  }
  return end;
}
