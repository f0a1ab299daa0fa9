import { ForeignContent } from './foreign.ts';
import { commentEnd, isLetter, past, rawTextEnd, readTag, skipper, type Tag } from './tokens.ts';

export interface Visitor {
  /** While true, no text or tag is passed over. */
  readonly wantsText: boolean;
  /** `content` is that of a raw text element, such as a title. */
  start(tag: Tag, content: string, foreign: boolean): void;
  /** An `<a>` whose href needs no decoding. With `text` it is already closed. This halves the cost of a link. */
  plainLink(href: string, text: string | undefined): void;
  end(name: string): void;
  text(raw: string): void;
}

const STRUCTURAL = 'script style title textarea xmp iframe noembed noframes plaintext template svg math'.split(' ');

/** What `walk` needs in order to stop at these start tags, and at `</a>` only while text is wanted. */
export function stopsAt(names: string[]): RegExp {
  return skipper([...names, ...STRUCTURAL], ['template']);
}

/** Shows the visitor the tags of a page as the HTML tokenizer finds them with scripts off, less those in templates. */
export function walk(html: string, xml: boolean, stops: RegExp, visitor: Visitor): void {
  const foreign = new ForeignContent();
  let templates = 0;
  let at = 0;
  while (at < html.length) {
    if (!visitor.wantsText && !foreign.inside) {
      stops.lastIndex = at;
      const passed = stops.exec(html) as RegExpExecArray;
      at = stops.lastIndex;
      if (passed[1] !== undefined) {
        if (templates === 0) visitor.plainLink(passed[1], passed[2]);
        continue;
      }
    }
    const open = html[at] === '<' ? at : html.indexOf('<', at);
    if (open !== at && templates === 0) visitor.text(html.slice(at, open < 0 ? html.length : open));
    if (open < 0) return;

    const next = html.charAt(open + 1);
    if (isLetter(html.charCodeAt(open + 1))) {
      const tag = readTag(html, open + 1);
      if (tag === undefined) return;
      const isForeign = foreign.start(tag);
      const isEmpty = tag.selfClosing && (xml || isForeign);
      at = isForeign || isEmpty ? tag.end : rawTextEnd(html, tag.name, tag.end);
      if (tag.name === 'template' && !isForeign && !isEmpty) templates++;
      if (templates === 0) visitor.start(tag, html.slice(tag.end, at), isForeign);
      if (templates === 0 && isEmpty) visitor.end(tag.name);
      // The end tag of raw text closes that element alone, even inside an SVG element of the same name.
      if (at > tag.end) at = readTag(html, at + 2)?.end ?? html.length;
    } else if (next === '/' && isLetter(html.charCodeAt(open + 2))) {
      const tag = readTag(html, open + 2);
      if (tag === undefined) return;
      foreign.end(tag.name);
      if (templates === 0) visitor.end(tag.name);
      else if (tag.name === 'template') templates--;
      at = tag.end;
    } else if (html.startsWith('!--', open + 1)) {
      at = commentEnd(html, open + 4);
    } else if ((xml || foreign.inside) && html.startsWith('![CDATA[', open + 1)) {
      at = past(html, ']]>', open);
    } else if (next === '!' || next === '?' || next === '/') {
      at = past(html, '>', open);
    } else {
      if (templates === 0) visitor.text('<');
      at = open + 1;
    }
  }
}
