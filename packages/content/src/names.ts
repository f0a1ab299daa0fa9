const MAX_NAMES = 4096;
const MAX_NAME_LENGTH = 64;

const names = new Map<string, string>();

/** A tag's or attribute's name in lower case. It is interned, so that comparing it or using it as a key reads no text. */
export function lowerCaseName(written: string): string {
  const known = names.get(written);
  if (known !== undefined) return known;
  if (written.length > MAX_NAME_LENGTH) return written.toLowerCase();
  if (names.size >= MAX_NAMES) names.clear();
  const name = interned(written.toLowerCase());
  // A slice as the key would keep its whole page alive.
  names.set(interned(written), name);
  return name;
}

/** V8 keeps one copy of each property name. */
function interned(text: string): string {
  return Object.keys({ [text]: true })[0] as string;
}
