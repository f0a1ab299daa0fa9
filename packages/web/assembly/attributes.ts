// AssemblyScript. Reads a tag from the end of its name.
import { byteAt, CLOSE, DOUBLE_QUOTE, EQUALS, find, isSpace, pastSpace, SINGLE_QUOTE, SLASH } from './bytes';
import { emit } from './events';
import { lookUp, nameHash, readName } from './names';
import { ATTRIBUTE } from './protocol';

/** Of the tag that was last read. */
export let selfClosing = false;

/** Reports the first of each of the `wanted` attributes. Returns just past the `>`, or past `end` if there is none. */
export function readAttributes(from: usize, end: usize, wanted: u64): usize {
  let missing = wanted;
  let slash: usize = 0;
  let at = from;
  while (at < end) {
    const byte = byteAt(at);
    if (byte === CLOSE) {
      selfClosing = slash === at - 1;
      return at + 1;
    }
    if (byte === SLASH) slash = at;
    if (byte === SLASH || inline.always(isSpace(byte))) {
      at++;
      continue;
    }
    at = inline.always(pastSpace(inline.always(readName(at, end, true))));
    let valueStart = at;
    let valueEnd = at;
    if (byteAt(at) === EQUALS) {
      valueStart = inline.always(pastSpace(at + 1));
      const quote = byteAt(valueStart);
      if (quote === DOUBLE_QUOTE || quote === SINGLE_QUOTE) {
        valueEnd = inline.always(find(quote, ++valueStart, end));
        at = valueEnd + 1;
      } else {
        valueEnd = bareValueEnd(valueStart, end);
        at = valueEnd;
      }
    }
    if (missing === 0) continue;
    const attribute = lookUp(nameHash);
    if ((missing & attribute.bit) === 0) continue;
    missing &= ~attribute.bit;
    emit(ATTRIBUTE, attribute.id, valueStart, valueEnd - valueStart);
  }
  return end + 1;
}

function bareValueEnd(from: usize, end: usize): usize {
  let at = from;
  while (at < end && byteAt(at) !== CLOSE && !isSpace(byteAt(at))) at++;
  return at;
}

/** As `readAttributes`, for the many tags whose `>` follows their name. */
export function bareTagEnd(nameEnd: usize): usize {
  selfClosing = false;
  return nameEnd + 1;
}
