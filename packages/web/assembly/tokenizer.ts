// AssemblyScript, compiled to WebAssembly by scripts/assemblyscript.mjs and driven by src/html/walk.ts.
// The HTML tokenizer with scripts off, on UTF-8 bytes. It reports only the tags and attributes that it was asked for.
import { contentCharacters, countText, noteNesting, resetAmount } from './amount';
import { bareTagEnd, readAttributes, selfClosing } from './attributes';
import { BANG, byteAt, CLOSE, commentEnd, find, isLetter, OPEN, past, QUESTION, SLASH, startsWith } from './bytes';
import { batchIsFull, emit, eventCount, outputEnd, rewind } from './events';
import { insideForeign, noteEnd, noteStart, resetForeign } from './foreign';
import { lookUp, nameHash, readName } from './names';
import { skipPassiveTags } from './passive-tags';
import { foldPlainLink, stopFolding } from './plain-link';
import {
  END,
  FOREIGN_ROOT,
  FOREIGN_START,
  LINK_TAG,
  MAX_COUNTED_TEXT,
  MAX_RAW_TEXT,
  NAVIGATION,
  NOSCRIPT,
  REPORTED,
  REPORTS_CONTENT,
  REPORTS_TEXT,
  SETS_BASE,
  START,
  TEMPLATE,
  TEXT,
} from './protocol';
import { rawTextEnd } from './raw-text';

export { contentCharacters, shownCharacters } from './amount';
export { events, outputEnd } from './events';
export { define } from './names';
export { origin, setOrigin } from './plain-link';

/** Where the caller puts the page, followed by 32 zeros. Each batch's pieces start here too. */
export const page: usize = __heap_base;

let position: usize = 0;
let end: usize = 0;
let xml = false;
/** The attributes that are reported of any tag. */
let globalAttributes: u64 = 0;
let openTemplates = 0;
/** The open elements whose text is reported, and how much more of it. */
let openTextElements: u64 = 0;
let textRoom = 0;

export function begin(length: usize, isXml: bool, attributesOfAnyTag: u64): void {
  position = page;
  end = page + length;
  xml = isXml;
  globalAttributes = attributesOfAnyTag;
  openTemplates = 0;
  openTextElements = 0;
  resetForeign();
  resetAmount();
}

/** Reads on until a batch is full, and returns the number of its events: 0 at the page's end. */
export function nextBatch(): i32 {
  rewind(0, page);
  let at = position;
  while (at < end && !batchIsFull()) {
    if (contentCharacters >= MAX_COUNTED_TEXT && openTextElements === 0 && !insideForeign())
      at = skipPassiveTags(at, end, globalAttributes !== 0);
    const open = inline.always(find(OPEN, at, end));
    if (contentCharacters < MAX_COUNTED_TEXT && open > at && openTemplates === 0)
      countText(at, open, openTextElements !== 0);
    if (openTextElements !== 0 && open > at) text(at, open);
    at = open < end ? inline.always(markup(open)) : end;
  }
  position = at;
  return eventCount;
}

function text(from: usize, to: usize): void {
  if (openTextElements === 0 || openTemplates > 0) return;
  const length = min(<i32>(to - from), MAX_RAW_TEXT);
  emit(TEXT, 0, from, length);
  textRoom -= length;
  if (textRoom <= 0) openTextElements = 0;
}

/** Reads what starts with the `<` at `open`, and returns its end. So do `startTag` and `endTag`, from the name on. */
function markup(open: usize): usize {
  const next = byteAt(open + 1);
  if (isLetter(next)) return inline.always(startTag(open + 1));
  if (next === SLASH && isLetter(byteAt(open + 2))) return inline.always(endTag(open + 2));
  if (startsWith(open, '<!--')) return commentEnd(open + 4, end);
  if ((xml || insideForeign()) && startsWith(open, '<![CDATA[')) return past(']]>', open, end);
  if (next === BANG || next === QUESTION || next === SLASH) return past('>', open, end);
  text(open, open + 1);
  return open + 1;
}

function startTag(from: usize): usize {
  const nameEnd = inline.always(readName(from, end, false));
  const hash = nameHash;
  const tag = inline.always(lookUp(hash));
  const traits = tag.traits;
  const eventsBefore = eventCount;
  const outputBefore = outputEnd;
  const tagEnd =
    byteAt(nameEnd) === CLOSE
      ? bareTagEnd(nameEnd)
      : readAttributes(nameEnd, end, openTemplates > 0 ? 0 : tag.attributes | globalAttributes);
  // A tag that the page's end cuts off is no tag.
  if (tagEnd > end) {
    rewind(eventsBefore, outputBefore);
    return end;
  }
  const isForeign = ((traits & FOREIGN_ROOT) !== 0 || insideForeign()) && noteStart(hash, traits, selfClosing);
  const isEmpty = selfClosing && (xml || isForeign);
  const contentEnd = isForeign || isEmpty ? tagEnd : inline.always(rawTextEnd(hash, traits, tagEnd, end));
  if (openTemplates === 0 && (traits & REPORTED || eventCount > eventsBefore)) {
    emit(isForeign ? FOREIGN_START : START, tag.id, tagEnd, traits & REPORTS_CONTENT ? contentEnd - tagEnd : 0);
    if (traits & SETS_BASE) stopFolding();
    if (traits & REPORTS_TEXT) {
      openTextElements |= tag.bit;
      textRoom = MAX_RAW_TEXT;
      if (isEmpty) closeTextElement(tag.id, tag.bit);
    }
  }
  if (traits & (NAVIGATION | NOSCRIPT) && !isEmpty) noteNesting(traits, 1);
  if (traits & TEMPLATE && !isForeign && !isEmpty && (openTemplates > 0 || !isShadowRoot(nameEnd, tagEnd)))
    openTemplates++;
  if (contentEnd === tagEnd || contentEnd === end) return contentEnd;
  // The end tag of raw text closes that element alone, even inside an SVG element of the same name.
  const endNameEnd = readName(contentEnd + 2, end, false);
  return nameHash === hash ? readAttributes(endNameEnd, end, 0) : contentEnd;
}

/** Whether a template's attributes make it a declarative shadow root, whose content a browser shows. */
function isShadowRoot(from: usize, tagEnd: usize): bool {
  // The second is how React spells it.
  return past('shadowrootmode=', from, tagEnd) < tagEnd || past('shadowRootMode=', from, tagEnd) < tagEnd;
}

function endTag(from: usize): usize {
  const nameEnd = inline.always(readName(from, end, false));
  const hash = nameHash;
  const tag = inline.always(lookUp(hash));
  const tagEnd = byteAt(nameEnd) === CLOSE ? bareTagEnd(nameEnd) : readAttributes(nameEnd, end, 0);
  if (tagEnd > end) return end;
  if (insideForeign()) noteEnd(hash, tag.traits);
  if (tag.traits & (NAVIGATION | NOSCRIPT)) noteNesting(tag.traits, -1);
  if (openTemplates > 0) {
    if (tag.traits & TEMPLATE) openTemplates--;
  } else if (tag.traits & REPORTS_TEXT) {
    // The text of a link in a heading is also the heading's.
    if (tag.traits & LINK_TAG && openTextElements === tag.bit && foldPlainLink(tag.id, tagEnd)) openTextElements = 0;
    else closeTextElement(tag.id, tag.bit);
  }
  return tagEnd;
}

function closeTextElement(id: u32, bit: u64): void {
  openTextElements &= ~bit;
  emit(END, id, 0, 0);
}
