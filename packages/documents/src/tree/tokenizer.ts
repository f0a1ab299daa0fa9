import { Token, type TokenHandler, Tokenizer, TokenizerMode, type TreeAdapterTypeMap } from 'parse5';
import * as protocol from '../../assembly/protocol.ts';
import { AttributeList } from './attributes.ts';
import type { TreeBuilder } from './builder.ts';
import { lexerFor } from './lexer.ts';
import { type Name, nameAt } from './names.ts';
import { Element, RawText } from './nodes.ts';
import { LazyAttribute, type Source } from './source.ts';

const { CHARACTER, COMMENT, EOF, NULL_CHARACTER, WHITESPACE_CHARACTER } = Token.TokenType;
const { DATA, RCDATA } = TokenizerMode;

const BANG = 0x21;
const DASH = 0x2d;
const CLOSE = 0x3e;
const NOSCRIPT_END = '</noscript';
const SPACES_OR_WORD = /([\t\n\f ]+)|[^\t\n\f ]+/g;

/**
 * Gives a page's tokens to the tree builder. parse5's own tokenizer appends one character at a time, which is most of
 * what a tree costs. This one has the lexer find texts and tags, and takes slices. The tree is the same.
 *
 * Each `read` method takes where its part of the page starts, and gives where it ends.
 */
export class PageTokenizer<Tree extends TreeAdapterTypeMap> {
  readonly #parser: TreeBuilder<Tree>;
  readonly #source: Source;
  /** By the lexer's slots. Elements with the same classes share one attribute, and so one string. */
  readonly #names = new Array<Name>(protocol.SLOTS);
  readonly #classes = new Array<Token.Attribute>(protocol.SLOTS);
  readonly #attributes = new AttributeList();

  constructor(parser: TreeBuilder<Tree>, source: Source) {
    this.#parser = parser;
    this.#source = source;
  }

  run(): void {
    const { bytes } = this.#source;
    const { tokens, readBatch, offset, endOfRawText } = lexerFor(bytes);
    let at = 0;
    while (at < bytes.length) {
      const count = readBatch(at);
      at = offset();
      if (count === 0) break;
      this.#emitBatch(tokens, count);
      const last = (count - 1) * protocol.TOKEN_WORDS;
      if (tokens[last] === protocol.OTHER) at = bytes[at] === 0 ? this.#readNuls(at) : this.#readOtherMarkup(at);
      // The tree builder tells its own tokenizer when raw text follows.
      else if (this.#parser.tokenizer.state !== DATA) {
        const name = this.#names[tokens[last + 1] as number] as Name;
        at = this.#readRawText(at, endOfRawText(), name.text);
        if (name.text === 'iframe' && this.#isNoscriptEnd(at)) this.#parser.endTag(name);
      }
    }
    this.#parser.onEof({ type: EOF, location: null });
  }

  #emitBatch(tokens: Int32Array, count: number): void {
    const parser = this.#parser;
    const source = this.#source;
    const names = this.#names;
    const attributes = this.#attributes;
    for (let at = 0; at < count * protocol.TOKEN_WORDS; at += protocol.TOKEN_WORDS) {
      const kind = tokens[at];
      const slot = tokens[at + 1] as number;
      const start = tokens[at + 2] as number;
      const end = tokens[at + 3] as number;
      const traits = tokens[at + 4] as number;
      switch (kind) {
        case protocol.TEXT:
          this.#emitText(source.text(start, end, traits), (traits & protocol.HAS_WORDS) !== 0);
          break;
        case protocol.START_TAG:
        case protocol.SELF_CLOSING_TAG:
          parser.startTag(names[slot] as Name, attributes.take(), kind === protocol.SELF_CLOSING_TAG);
          break;
        case protocol.END_TAG:
          parser.endTag(names[slot] as Name);
          break;
        case protocol.ATTRIBUTE:
          attributes.add(new LazyAttribute((names[slot] as Name).text, source, start, end, traits));
          break;
        case protocol.CLASS:
          attributes.add(this.#classes[slot] as Token.Attribute);
          break;
        case protocol.NEW_NAME:
          names[slot] = nameAt(source, start, end);
          break;
        case protocol.NEW_CLASS:
          this.#classes[slot] = new LazyAttribute('class', source, start, end, traits);
      }
    }
  }

  #emitText(chars: string, hasWords: boolean): void {
    const parser = this.#parser;
    if (parser.appendText(chars)) return;
    if (!hasWords) {
      parser.onWhitespaceCharacter({ type: WHITESPACE_CHARACTER, chars, location: null });
    } else if (parser.isInBody && !parser.framesetOk) {
      // Here the white space in a text is treated like its words.
      parser.onCharacter({ type: CHARACTER, chars, location: null });
    } else {
      this.#emitWords(chars);
    }
  }

  #readNuls(start: number): number {
    let end = start;
    while (this.#source.bytes[end] === 0) end++;
    this.#parser.onNullCharacter({ type: NULL_CHARACTER, chars: '\0', location: null });
    return end;
  }

  #emitWords(text: string): void {
    for (const [chars, spaces] of text.matchAll(SPACES_OR_WORD)) {
      if (spaces) this.#parser.onWhitespaceCharacter({ type: WHITESPACE_CHARACTER, chars, location: null });
      else this.#parser.onCharacter({ type: CHARACTER, chars, location: null });
    }
  }

  #isNoscriptEnd(start: number): boolean {
    return this.#source.latin1(start, start + NOSCRIPT_END.length).toLowerCase() === NOSCRIPT_END;
  }

  #readRawText(start: number, end: number, name: string): number {
    const parser = this.#parser;
    const source = this.#source;
    const hasReferences = parser.tokenizer.state === RCDATA;
    parser.tokenizer.state = DATA;
    if (end === start) return end;
    const { current } = parser.openElements;
    if (current instanceof Element && (name === 'script' || name === 'style')) {
      current.append(new RawText(source, start, end));
      return end;
    }
    let chars = hasReferences ? source.text(start, end) : source.raw(start, end);
    if (parser.skipNextNewLine && chars.startsWith('\n')) chars = chars.slice(1);
    if (chars !== '') parser.onCharacter({ type: CHARACTER, chars, location: null });
    return end;
  }

  /** A comment, a doctype, a CDATA section, or a `<` that starts nothing. */
  #readOtherMarkup(start: number): number {
    const source = this.#source;
    const opening = source.latin1(start, start + '<![CDATA['.length);
    if (opening.startsWith('<!--')) return this.#readComment(start + '<!--'.length);
    if (opening.startsWith('</>')) return start + '</>'.length;
    if (opening === '<![CDATA[' && this.#parser.tokenizer.inForeignNode) {
      const end = source.indexOf(']]>', start);
      this.#emitWords(source.raw(start + opening.length, end));
      return end + ']]>'.length;
    }
    if (!/^<(?:[!?]|\/.)/s.test(opening)) {
      this.#emitWords('<');
      return start + 1;
    }
    const end = source.indexOf('>', start);
    if (opening.toLowerCase() === '<!doctype') this.#emitDoctype(source.raw(start, end + 1));
    else this.#emitComment(source.raw(opening[1] === '?' ? start + 1 : start + 2, end));
    return end + 1;
  }

  #readComment(start: number): number {
    const source = this.#source;
    const { bytes } = source;
    for (let close = bytes.indexOf(CLOSE, start); close >= 0; close = bytes.indexOf(CLOSE, close + 1)) {
      // The dashes that open a comment may also close it, but only in `<!-->` and `<!--->`.
      const hasBang = bytes[close - 1] === BANG && close - '--!'.length >= start;
      const end = close - (hasBang ? '--!' : '--').length;
      if (bytes[end] !== DASH || bytes[end + 1] !== DASH) continue;
      this.#emitComment(end > start ? source.raw(start, end) : '');
      return close + 1;
    }
    this.#emitComment(source.raw(start, bytes.length).replace(/(?:--!|--?)$/, ''));
    return bytes.length;
  }

  #emitComment(data: string): void {
    this.#parser.onComment({ type: COMMENT, data, location: null });
  }

  /** A doctype's details choose the quirks mode, and are left to parse5's tokenizer. */
  #emitDoctype(doctype: string): void {
    const handler: Partial<TokenHandler> = { onDoctype: (token) => this.#parser.onDoctype(token), onEof(): void {} };
    new Tokenizer({}, handler as TokenHandler).write(doctype, true);
  }
}
