// AssemblyScript. A short cut through the tags that are not reported and change no state, such as `<div>` and `</span>`.
// They are most of a page. Whatever is spelt in an unusual way is left to the tokenizer.
import { readAttributes } from './attributes';
import { byteAt, CLOSE, DOUBLE_QUOTE, EQUALS, find, isLetter, matchesOf, OPEN, SLASH, SPACE } from './bytes';
import { lookUp, shortNameHash } from './names';
import { END_LEAVES_FOREIGN, START_LEAVES_FOREIGN } from './protocol';

const MAX_SHORT_NAME: u32 = 7;
const ACTIVE_TRAITS: u32 = ~(START_LEAVES_FOREIGN | END_LEAVES_FOREIGN);

/** Where the next `<` stands that needs reading, or `end`. Only outside foreign content, and where no text is wanted. */
export function skipPassiveTags(from: usize, end: usize, wantsAttributes: bool): usize {
  let open = inline.always(find(OPEN, from, end));
  while (open < end) {
    const name = open + 1 + <usize>(byteAt(open + 1) === SLASH);
    const length = <u32>ctz(inline.always(matchesOf(CLOSE, SPACE, name)));
    if (length > MAX_SHORT_NAME) return open;
    const tag = inline.always(lookUp(inline.always(shortNameHash(name, length))));
    if (tag.id === 0 || tag.traits & ACTIVE_TRAITS) return open;
    // A known name holds no `<`, so after a bare tag the next search need not wait for the name's length.
    let next = open + 1;
    if (byteAt(name + length) === SPACE) {
      if (wantsAttributes) return open;
      next = inline.always(skipAttributes(name + length, end));
    }
    open = inline.always(find(OPEN, next, end));
  }
  return end;
}

/** As `readAttributes` with none wanted. While they are written `name="value"`, only the values need finding. */
function skipAttributes(from: usize, end: usize): usize {
  let at = from;
  while (at < end) {
    const stop = at + ctz(inline.always(matchesOf(CLOSE, EQUALS, at)) | 0x8000);
    if (byteAt(stop) === CLOSE) return stop + 1;
    if (byteAt(stop) !== EQUALS || !isLetter(byteAt(stop - 1)) || byteAt(stop + 1) !== DOUBLE_QUOTE) break;
    at = inline.always(find(DOUBLE_QUOTE, stop + 2, end)) + 1;
  }
  return readAttributes(at, end, 0);
}
