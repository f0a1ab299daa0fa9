// AssemblyScript, compiled to WebAssembly by scripts/assemblyscript.mjs and driven by src/tree/lexer.ts.
// Finds a page's texts, tags and attributes in its UTF-8 bytes. What depends on the tree is left to the caller.
import { CLOSE, EQUALS, isSpace, OPEN, readUntil, SLASH, skipSpaces, spells, traits, wordEnd } from './pieces';
import {
  ATTRIBUTE,
  CLASS,
  END_TAG,
  NEW_CLASS,
  NEW_NAME,
  OTHER,
  SELF_CLOSING_TAG,
  START_TAG,
  TEXT,
  TOKEN_WORDS,
} from './protocol';
import { rawTextEnd, rawTextKindOf } from './raw-text';
// biome-ignore lint/style/useImportType: AssemblyScript has no imports of types
import { classes, clearSlots, isNew, names, Slot, slotOf } from './slots';

const TOKEN_BYTES = TOKEN_WORDS * 4;
const BATCH = 512;
/** The most tokens that one step adds. */
const SPARE = 3;
const NO_TAG = -1;

// A name means one of these, or a kind of raw text.
const ORDINARY = -1;
const IS_CLASS = -2;

export const tokens = memory.data((BATCH + SPARE) * TOKEN_BYTES, 4);
/** Where the caller puts the page, followed by 32 zeros. */
export const page: usize = __heap_base;

let end: usize = 0;
let position: usize = 0;
let count = 0;
let mustPause = false;
/** The tag that is being read, which a batch may end in. */
let tagKind = NO_TAG;
let tagName: usize = 0;
let tagNameEnd: usize = 0;

export function begin(length: usize): void {
  end = page + length;
  tagKind = NO_TAG;
  clearSlots();
}

/** The offset in the page at which the last batch ended. */
export function offset(): usize {
  return position - page;
}

/** Reads a batch from that offset on, and returns the number of its tokens. It ends where raw text may follow. */
export function readBatch(from: usize): i32 {
  count = 0;
  mustPause = false;
  let at = page + from;
  while (at < end && count < BATCH && !mustPause) {
    at = tagKind === NO_TAG ? inline.always(readData(at)) : inline.always(readInTag(at));
  }
  position = at;
  return count;
}

/** The offset at which raw text ends, if it follows the start tag that ended the last batch. */
export function endOfRawText(): usize {
  return rawTextEnd(rawTextKindOf(tagName, tagNameEnd), position, end) - page;
}

function emit(kind: i32, slot: u32, from: usize, to: usize): void {
  const token = tokens + count++ * TOKEN_BYTES;
  store<i32>(token, kind);
  store<u32>(token, slot, 4);
  store<u32>(token, from - page, 8);
  store<u32>(token, to - page, 12);
  store<u32>(token, traits, 16);
}

function isLetterAt(at: usize): bool {
  return <u32>(load<u8>(at) | 0x20) - 0x61 < 26;
}

/** Each `read` function takes where its part of the page starts, and returns where it ends. */
function readData(at: usize): usize {
  const byte = load<u8>(at);
  if (byte !== OPEN && byte !== 0) {
    const textEnd = inline.always(readUntil(OPEN, 0, at, end));
    inline.always(emit(TEXT, 0, at, textEnd));
    return textEnd;
  }
  const isEndTag = load<u8>(at + 1) === SLASH;
  tagName = at + (isEndTag ? 2 : 1);
  if (byte === 0 || !isLetterAt(tagName)) {
    emit(OTHER, 0, at, at);
    mustPause = true;
    return at;
  }
  tagKind = isEndTag ? END_TAG : START_TAG;
  tagNameEnd = inline.always(wordEnd(SLASH, SLASH, tagName, end));
  return tagNameEnd;
}

function readInTag(at: usize): usize {
  const byte = load<u8>(at);
  if (inline.always(isSpace(byte))) return at + 1;
  if (byte === SLASH) {
    if (tagKind === START_TAG && load<u8>(at + 1) === CLOSE) tagKind = SELF_CLOSING_TAG;
    return at + 1;
  }
  if (byte !== CLOSE) return inline.always(readAttribute(at));
  const name = inline.always(nameOf(tagName, tagNameEnd));
  emit(tagKind, name.index, at, at);
  mustPause = name.meaning > ORDINARY && tagKind !== END_TAG;
  tagKind = NO_TAG;
  return at + 1;
}

function readAttribute(from: usize): usize {
  // A name may start with `=`.
  const nameEnd = inline.always(wordEnd(SLASH, EQUALS, from + 1, end));
  let value = inline.always(skipSpaces(nameEnd));
  let quote: u8 = 0;
  let limit = value;
  if (load<u8>(value) === EQUALS) {
    value = inline.always(skipSpaces(value + 1));
    const first = load<u8>(value);
    if (first === 0x22 || first === 0x27) {
      quote = first;
      value++;
    }
    limit = quote === 0 ? wordEnd(CLOSE, CLOSE, value, end) : end;
  }
  const stop = quote === 0 ? CLOSE : quote;
  const valueEnd = inline.always(readUntil(stop, stop, value, limit));
  if (tagKind !== END_TAG) {
    const name = inline.always(nameOf(from, nameEnd));
    inline.always(emitAttribute(name, value, valueEnd));
  }
  return quote === 0 ? valueEnd : valueEnd + 1;
}

function emitAttribute(name: Slot, value: usize, valueEnd: usize): void {
  if (name.meaning !== IS_CLASS) {
    emit(ATTRIBUTE, name.index, value, valueEnd);
    return;
  }
  const index = inline.always(slotOf(classes, value, valueEnd - value)).index;
  if (isNew) emit(NEW_CLASS, index, value, valueEnd);
  inline.always(emit(CLASS, index, value, valueEnd));
}

function nameOf(from: usize, to: usize): Slot {
  const name = inline.always(slotOf(names, from, to - from));
  if (isNew) {
    name.meaning = meaningOf(from, to);
    emit(NEW_NAME, name.index, from, to);
  }
  return name;
}

function meaningOf(from: usize, to: usize): i32 {
  return spells('class', from, to) ? IS_CLASS : rawTextKindOf(from, to);
}
