// AssemblyScript. Finds the end of the elements whose content is not markup.
import { BANG, byteAt, CLOSE, endsName, find, lowerCase, OPEN, SLASH, startsWith } from './bytes';
import { lookUp, nameHash, readName } from './names';
import { ENDS_WITH_NOSCRIPT, NOSCRIPT, PLAINTEXT, RAW_TEXT, SCRIPT } from './protocol';

/** Longer than the name of any raw text element. */
const MAX_NAME: usize = 12;

function namesTag(at: usize, end: usize, tag: u64): bool {
  const nameEnd = readName(at, min(at + MAX_NAME, end), false);
  return nameHash === tag && endsName(byteAt(nameEnd));
}

function namesNoscript(at: usize, end: usize): bool {
  const nameEnd = readName(at, min(at + MAX_NAME, end), false);
  return (lookUp(nameHash).traits & NOSCRIPT) !== 0 && endsName(byteAt(nameEnd));
}

/** Where the content that starts at `from` ends, given the hash of the tag name. For an ordinary element, `from`. */
export function rawTextEnd(tag: u64, traits: u32, from: usize, end: usize): usize {
  if (traits & SCRIPT) return scriptEnd(tag, from, end);
  if (traits & PLAINTEXT) return end;
  if (!(traits & RAW_TEXT)) return from;
  for (let at = find(OPEN, from, end); at < end; at = find(OPEN, at + 1, end)) {
    if (byteAt(at + 1) !== SLASH) continue;
    if (namesTag(at + 2, end, tag) || (traits & ENDS_WITH_NOSCRIPT && namesNoscript(at + 2, end))) return at;
  }
  return end;
}

/** Between `<!--` and `-->`, a `<script>` inside a script hides the next `</script>`. */
function scriptEnd(script: u64, from: usize, end: usize): usize {
  let escapeEnd: usize = 0;
  let hidden = false;
  for (let at = find(OPEN, from, end); at < end; at = find(OPEN, at + 1, end)) {
    const escaped = at < escapeEnd;
    if (!escaped) hidden = false;
    const next = byteAt(at + 1);
    if (next === SLASH && namesTag(at + 2, end, script)) {
      if (!hidden) return at;
      hidden = false;
    } else if (escaped) {
      if (lowerCase(next) === 0x73 && namesTag(at + 1, end, script)) hidden = true;
    } else if (next === BANG && startsWith(at + 2, '--')) {
      escapeEnd = find(CLOSE, at, end);
      while (escapeEnd < end && !startsWith(escapeEnd - 2, '--')) escapeEnd = find(CLOSE, escapeEnd + 1, end);
    }
  }
  return end;
}
