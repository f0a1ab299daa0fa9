// The HTML standard's rules for start tags in the body, for the tags that have short cuts in builder.ts.
import { html } from 'parse5';

export const NO_SHORT_CUT = 0;
/** The standard's "any other start tag". */
export const PHRASE = 1;
/** It is opened again in later blocks until its end tag comes. */
export const FORMATTING = 2;
/** It closes an open `p`. So do the next two. */
export const BLOCK = 3;
export const HEADING = 4;
export const LIST_ITEM = 5;
export const VOID = 6;

const NAMES: [rule: number, names: string][] = [
  [PHRASE, 'span label sub sup var noscript'],
  [FORMATTING, 'a b big code em font i s small strike strong tt u'],
  [BLOCK, 'article aside blockquote details div dl figcaption figure footer header main nav ol p section summary ul'],
  [HEADING, 'h1 h2 h3 h4 h5 h6'],
  [LIST_ITEM, 'li'],
  [VOID, 'br img wbr'],
];

/** By parse5's id of the tag. */
export const RULES = new Uint8Array(256);
RULES[html.TAG_ID.UNKNOWN] = PHRASE;
for (const [rule, names] of NAMES) for (const name of names.split(' ')) RULES[html.getTagID(name)] = rule;
