import type { Url } from '@trawl/core';
import { Resolver } from './html/resolver.ts';

const MAX_SHEET_URLS = 10_000;
/** Characters in all the URLs that are resolved, repeats included. */
const MAX_RESOLVED = 10_000_000;

/** What starts a comment, an escape, a string, or something that may hold a URL. */
const TOKEN = /\/\*|\\.|["'();{}]|(?<![\w-])(?:url\(\s*|(?:-webkit-)?image-set\()|@import\b|@namespace\b/gi;
const ESCAPE = /\\(?:([\da-f]{1,6})\s?|\r?\n|(.))/gi;

/** The references in CSS, as written: `url()`, `@import`, and the strings of `image-set()`. */
export function* cssReferences(css: string): Generator<string> {
  const tokens = new RegExp(TOKEN);
  let rule = '';
  /** Open brackets, from that of an `image-set(` on. */
  let setDepth = 0;
  for (let match = tokens.exec(css); match !== null; match = tokens.exec(css)) {
    const token = match[0].toLowerCase();
    const from = tokens.lastIndex;
    if (token === '/*') {
      const end = css.indexOf('*/', from);
      if (end < 0) return;
      tokens.lastIndex = end + 2;
    } else if (token === '"' || token === "'") {
      const end = endOf(css, from, token);
      if (rule === '@import' || setDepth === 1) yield unescaped(css.slice(from, end));
      if (rule === '@import') rule = '';
      tokens.lastIndex = end + 1;
    } else if (token.startsWith('url(')) {
      const quote = css[from] === '"' || css[from] === "'" ? css[from] : '';
      const end = endOf(css, from + quote.length, quote || ')');
      // A namespace is a name, and nothing is fetched from it.
      if (rule !== '@namespace') yield unescaped(css.slice(from + quote.length, end).trim());
      if (quote !== '' && setDepth > 0) setDepth++;
      rule = '';
      tokens.lastIndex = end + 1;
    } else if (token.startsWith('@')) {
      rule = token;
    } else if (token.endsWith('(')) {
      if (token !== '(' || setDepth > 0) setDepth++;
    } else if (token === ')') {
      setDepth = Math.max(0, setDepth - 1);
    } else if (!token.startsWith('\\')) {
      rule = '';
      setDepth = 0;
    }
  }
}

/** Where `closer` is, unescaped. A string also ends with its line. */
function endOf(css: string, from: number, closer: string): number {
  let at = from;
  while (at < css.length && css[at] !== closer && (closer === ')' || css[at] !== '\n')) at += css[at] === '\\' ? 2 : 1;
  return at;
}

function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(ESCAPE, (_, hex: string | undefined, plain = '') =>
    hex === undefined ? plain : String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff)),
  );
}

/** The distinct files that a style sheet uses. `url(#id)` names a part of the page, and so no file. */
export function styleSheetUrls(css: string, sheet: Url): Url[] {
  const resolver = new Resolver(sheet, () => 'utf-8');
  const urls = new Set<Url>();
  for (const reference of cssReferences(css)) {
    const url = /^[^#]/.test(reference) ? resolver.resolve(reference) : undefined;
    if (url !== undefined) urls.add(url);
    if (urls.size >= MAX_SHEET_URLS || resolver.cost > MAX_RESOLVED) break;
  }
  return [...urls];
}
