// The pieces of the HTML tokenizer. Each moves forward only, so that a scan is linear on any input.

export interface Tag {
  /** In lower case. */
  name: string;
  /** Names in lower case and values as written, by turns. */
  attributes: string[];
  selfClosing: boolean;
  /** Just past the `>`. */
  end: number;
}

const SLASH = 0x2f;
const EQUALS = 0x3d;
const CLOSE = 0x3e;
const MAX_ATTRIBUTES = 1000;

function isSpace(code: number): boolean {
  return code === 0x20 || code === 0x0a || code === 0x09 || code === 0x0d || code === 0x0c;
}

export function isLetter(code: number): boolean {
  return (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
}

function pastSpace(html: string, from: number): number {
  let at = from;
  while (at < html.length && isSpace(html.charCodeAt(at))) at++;
  return at;
}

/** Where a name or a bare value ends: at white space, `>`, or one of two more characters. */
function wordEnd(html: string, from: number, stop: number, otherStop: number): number {
  let at = from;
  for (; at < html.length; at++) {
    const code = html.charCodeAt(at);
    if (code <= CLOSE && (code === CLOSE || code === stop || code === otherStop || isSpace(code))) break;
  }
  return at;
}

/** Names are nearly always in lower case already, and looking is faster than `toLowerCase`. */
function lowerCase(html: string, from: number, to: number): string {
  for (let at = from; at < to; at++) {
    const code = html.charCodeAt(at);
    if (code >= 0x41 && code <= 0x5a) return html.slice(from, to).toLowerCase();
  }
  return html.slice(from, to);
}

/** Reads the tag whose name starts at `from`. A tag that the page's end cuts off is no tag. */
export function readTag(html: string, from: number): Tag | undefined {
  let at = wordEnd(html, from, SLASH, SLASH);
  const name = lowerCase(html, from, at);
  const attributes: string[] = [];
  let slash = -1;
  while (at < html.length) {
    const code = html.charCodeAt(at);
    if (code === CLOSE) return { name, attributes, selfClosing: slash === at - 1, end: at + 1 };
    if (code === SLASH) slash = at;
    if (code === SLASH || isSpace(code)) {
      at++;
      continue;
    }
    const keyEnd = wordEnd(html, at + 1, SLASH, EQUALS);
    const key = lowerCase(html, at, keyEnd);
    let value = '';
    at = pastSpace(html, keyEnd);
    if (html.charCodeAt(at) === EQUALS) {
      const start = pastSpace(html, at + 1);
      const quote = html.charAt(start);
      if (quote === '"' || quote === "'") {
        at = html.indexOf(quote, start + 1) + 1;
        if (at === 0) return undefined;
        value = html.slice(start + 1, at - 1);
      } else {
        at = wordEnd(html, start, CLOSE, CLOSE);
        value = html.slice(start, at);
      }
    }
    if (attributes.length < 2 * MAX_ATTRIBUTES) attributes.push(key, value);
  }
  return undefined;
}

/** The first attribute of that name, as written. */
export function rawAttribute({ attributes }: Tag, name: string): string | undefined {
  for (let i = 0; i < attributes.length; i += 2) if (attributes[i] === name) return attributes[i + 1];
  return undefined;
}

/** Just past the next `text`, or the page's end. */
export function past(html: string, text: string, from: number): number {
  const found = html.indexOf(text, from);
  return found < 0 ? html.length : found + text.length;
}

const COMMENT_END = /--!?>/g;

/** Just past the comment whose text starts at `from`. */
export function commentEnd(html: string, from: number): number {
  if (html.startsWith('>', from)) return from + 1;
  if (html.startsWith('->', from)) return from + 2;
  COMMENT_END.lastIndex = from;
  return COMMENT_END.test(html) ? COMMENT_END.lastIndex : html.length;
}

const RAW_TEXT_ENDS = new Map(
  ['title', 'textarea', 'style', 'xmp', 'iframe', 'noembed', 'noframes'].map((name) => [
    name,
    new RegExp(`</${name}[\\t\\n\\f\\r />]`, 'gi'),
  ]),
);

/** Where the text of a raw text element ends. For any other element, `from`. */
export function rawTextEnd(html: string, name: string, from: number): number {
  if (name === 'script') return scriptEnd(html, from);
  if (name === 'plaintext') return html.length;
  const end = RAW_TEXT_ENDS.get(name);
  if (end === undefined) return from;
  end.lastIndex = from;
  return end.exec(html)?.index ?? html.length;
}

const IN_SCRIPT = /<(?:!(?=--)|\/script[\t\n\f\r />])/gi;
const IN_ESCAPED_SCRIPT = /-->|<\/?script[\t\n\f\r />]/gi;

/** After `<!--`, a `<script>` inside a script hides the next `</script>`. */
function scriptEnd(html: string, from: number): number {
  let state: 'plain' | 'escaped' | 'hidden' = 'plain';
  for (let at = from; ; ) {
    const marks: RegExp = state === 'plain' ? IN_SCRIPT : IN_ESCAPED_SCRIPT;
    marks.lastIndex = at;
    const found = marks.exec(html);
    if (found === null) return html.length;
    at = marks.lastIndex;
    const [mark] = found;
    if (mark === '<!') state = 'escaped';
    else if (mark === '-->') state = 'plain';
    else if (mark[1] !== '/') state = 'hidden';
    else if (state === 'hidden') state = 'escaped';
    else return found.index;
  }
}

const SPACE = '[\\t\\n\\f\\r ]';

/**
 * A pattern that passes over text and plainly written tags, and stops before those that are named or are written in
 * any other way. Its counts keep the engine's stack small, and no two branches start alike, so it cannot blow up.
 * If it stops at a plainly written link, it reads that too: the href, and the text if that needs no tidying.
 */
export function skipper(startTags: string[], endTags: string[]): RegExp {
  const attribute = `${SPACE}+[\\w:-]+(?:="[^"]*"|='[^']*')?`;
  const start = `(?!(?:${startTags.join('|')})[^\\w-])[a-z][a-z0-9-]*(?:>|(?:${attribute}){0,24}${SPACE}*/?>)`;
  const end = `/(?!(?:${endTags.join('|')})>)[a-z][a-z0-9-]*>`;
  const others = `(?:${SPACE}+(?!href|rel)[a-z-]+="[^"<]*"){0,8}`;
  const word = `[!-%'-;=-~]+`;
  const link = `<a${others}${SPACE}+href="([ !#-%'-;=-~]*)"${others}>(?:(${word}(?: ${word}){0,30})</a>)?`;
  return new RegExp(`[^<]*(?:<(?:${end}|${start}|!--[^->]*-->)[^<]*){0,500}(?:${link})?`, 'y');
}
