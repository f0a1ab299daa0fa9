// AssemblyScript. Counts the characters that a page shows, less white space.
import { byteAt } from './bytes';
import { MAX_COUNTED_TEXT, NAVIGATION } from './protocol';

export let shownCharacters = 0;
/** Those outside navigation and links. */
export let contentCharacters = 0;
let openNavigation = 0;
let openNoscripts = 0;

export function resetAmount(): void {
  shownCharacters = 0;
  contentCharacters = 0;
  openNavigation = 0;
  openNoscripts = 0;
}

/** `change` is 1 for a start tag, and -1 for an end tag. */
export function noteNesting(traits: u32, change: i32): void {
  if (traits & NAVIGATION) openNavigation = max(0, openNavigation + change);
  else openNoscripts = max(0, openNoscripts + change);
}

export function countText(from: usize, to: usize, isInLink: bool): void {
  const isContent = openNavigation === 0 && !isInLink;
  if (openNoscripts > 0 || (!isContent && shownCharacters >= MAX_COUNTED_TEXT)) return;
  let count = 0;
  for (let at = from; at < to && count < MAX_COUNTED_TEXT; at++) {
    const byte = byteAt(at);
    if (byte > 0x20 && (byte & 0xc0) !== 0x80) count++;
  }
  shownCharacters += count;
  if (isContent) contentCharacters += count;
}
