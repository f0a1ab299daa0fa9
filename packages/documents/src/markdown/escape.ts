/** Where a piece of text stands, which decides what in it could be read as markup. */
export interface TextContext {
  inLink: boolean;
  /** The markup that follows the text on its line, if any. */
  next: string;
  /** A tilde needs a second one to strike anything through. */
  escapesTildes: boolean;
}

const SPECIAL = /[\\`*_[\]<&~!]/;
const CANDIDATES = /_+|\]\(|[\\`*[\]~]|!$|&(?=#?\w{1,40};)|<(?=[A-Za-z/!?]|[^\s<>]*(?:@|$))/g;
const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const BLOCK_START = /^(?:#{1,6}(?: |$)|>|[-+](?: |$)|=+$|[|: ]*-[-|: ]*$|\[(?:[!^]|[ xX]\] ))/;
const ORDERED_ITEM = /^(\d{1,9})(?=[.)](?: |$))/;
const MAY_START_BLOCK = '#>-+=|: [0123456789';
const LINK_DEFINITION = /^\[(?:\\.|[^\\[\]]){0,1000}\]:/s;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const INVISIBLE = /[\u0000-\u0008\u000b\u000e-\u001f\u007f-\u009f\u00ad\u200b\ufeff]/g;

/** Removes control characters, and the soft hyphens and zero-width spaces that would split a word for a search. */
export function withoutInvisible(text: string): string {
  return text.replace(INVISIBLE, '');
}

/** Escapes only what CommonMark or GFM could read as inline markup: `table_name`, `a[0]` and `2 * 3` stay as they are. */
export function escapeText(text: string, context: TextContext): string {
  if (!SPECIAL.test(text)) return text;
  return text.replace(CANDIDATES, (found: string, index: number) => {
    if (found === '](') return context.inLink ? '\\](' : ']\\(';
    const isMarkup = couldBeMarkup(found, text[index - 1] ?? '', text[index + found.length] ?? '', context);
    return isMarkup ? `\\${found[0]}`.repeat(found.length) : found;
  });
}

/** `before` and `after` are empty at the ends of the text. */
function couldBeMarkup(found: string, before: string, after: string, context: TextContext): boolean {
  const standsAlone = before === ' ' && after === ' ';
  switch (found[0]) {
    case '\\':
      return after === '' || ASCII_PUNCTUATION.test(after);
    case '*':
      return !standsAlone;
    case '_':
      return !standsAlone && !(WORD_CHARACTER.test(before) && WORD_CHARACTER.test(after));
    case '[':
    case ']':
      return context.inLink;
    case '!':
      return context.next.startsWith('[');
    case '~':
      return context.escapesTildes;
    default:
      return true;
  }
}

/** Keeps a paragraph's line from starting a heading, a list, a quote, a rule or a table. */
export function escapeLineStart(line: string, { startsWithText }: { startsWithText: boolean }): string {
  if (!startsWithText || !MAY_START_BLOCK.includes(line.charAt(0))) return line;
  return BLOCK_START.test(line) ? `\\${line}` : line.replace(ORDERED_ITEM, '$1\\');
}

/** `[label]: x` at the start of a paragraph defines a link, and is not shown. */
export function escapeLinkDefinition(paragraph: string, { startsWithText }: { startsWithText: boolean }): string {
  if (!paragraph.startsWith('[') || !LINK_DEFINITION.test(paragraph)) return paragraph;
  // Otherwise it starts with a link whose code holds `]:`, where no escape works.
  return startsWithText ? `\\${paragraph}` : `<span></span>${paragraph}`;
}

/** A run of backticks that is longer than any in `code`. */
export function backticksAround(code: string, minLength: number): string {
  let length = minLength;
  for (const run of code.match(/`+/g) ?? []) length = Math.max(length, run.length + 1);
  return '`'.repeat(length);
}

export function codeSpan(code: string): string {
  const ticks = backticksAround(code, 1);
  // A parser strips one space from each end when both have one.
  const isPadded = code.startsWith('`') || code.endsWith('`') || (code.startsWith(' ') && code.endsWith(' '));
  return isPadded ? `${ticks} ${code} ${ticks}` : `${ticks}${code}${ticks}`;
}

/** A URL as it stands between a link's parentheses. Backslashes leave the URL as it is, which `%28` would not. */
export function destination(url: string): string {
  if (!/[\\ <>()]|&#?\w{1,40};/.test(url)) return url;
  const escaped = url.replace(/\\|&(?=#?\w{1,40};)/g, '\\$&').replace(/[ <>]/g, encodeURIComponent);
  const isBalanced = !/[()]/.test(escaped.replace(/\([^()]*\)/g, ''));
  return isBalanced ? escaped : escaped.replace(/[()]/g, '\\$&');
}
