import { html } from 'parse5';
import type { Source } from './source.ts';

const TABLE_SIZE = 8192;
const MAX_NAME_LENGTH = 64;

/** The name of a tag or an attribute. */
export interface Name {
  /** With one character for each byte. */
  readonly written: string;
  /** In lower case. It is interned, so that comparing it reads no text. */
  readonly text: string;
  readonly tagId: html.TAG_ID;
}

const NO_NAME: Name = { written: '', text: '', tagId: html.TAG_ID.UNKNOWN };
/** By hash. A name takes the place of any other with its hash. */
const names = Array.from({ length: TABLE_SIZE }, () => NO_NAME);

/** The name from `start` to `end`. One that was seen before costs no new string. */
export function nameAt(source: Source, start: number, end: number): Name {
  const { bytes } = source;
  let hash = 0;
  for (let at = start; at < end; at++) hash = (hash * 31 + (bytes[at] as number)) & (TABLE_SIZE - 1);
  const known = names[hash] as Name;
  const { written } = known;
  let same = 0;
  if (written.length === end - start)
    while (same < written.length && written.charCodeAt(same) === bytes[start + same]) same++;
  return same === end - start ? known : addName(source, start, end, hash);
}

function addName(source: Source, start: number, end: number, hash: number): Name {
  const text = interned(source.raw(start, end).replace(/[A-Z]+/g, (letters) => letters.toLowerCase()));
  const name = { written: interned(source.latin1(start, end)), text, tagId: html.getTagID(text) };
  if (end - start <= MAX_NAME_LENGTH) names[hash] = name;
  return name;
}

/** V8 keeps one copy of each property name. A slice would keep its whole page alive. */
function interned(text: string): string {
  const table = Object.create(null);
  table[text] = true;
  return Object.keys(table)[0] as string;
}
