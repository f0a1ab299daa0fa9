import { decodeHTMLAttribute } from 'entities/decode';
import { Parser, type ParserOptions, Token, Tokenizer } from 'parse5';
import type { Htmlparser2TreeAdapterMap as TreeMap } from 'parse5-htmlparser2-tree-adapter';
import { lowerCaseName } from './names.ts';

// Each run stops at what its state treats specially, and at CR, which the preprocessor rewrites.
const TEXT = /[^<&\r\0]*/y;
const RAW_TEXT = /[^<\r\0]*/y;
const DOUBLE_QUOTED = /[^"&\r\0]*/y;
const SINGLE_QUOTED = /[^'&\r\0]*/y;
const COMMENT = /[^<\-\r\0]*/y;
const SPACES = /[ \t\n]*/y;

// The parts of a tag as nearly all are written. Any other tag is left to parse5.
const TAG_NAME = /[A-Za-z][\w:-]*/y;
const ATTRIBUTE = /[ \t\n\r]+([\w:@.-]+)(?:="([^"\r\0]*)"|='([^'\r\0]*)'|=([^\s"'>\0][^\s>\0]*)(?=[ \t\n\r>]))?/y;
const TAG_END = /[ \t\n\r]*\/?>/y;
/** Each attribute is compared with those before it. */
const MAX_ATTRIBUTES = 64;

/** parse5's insertion modes "in body" and "in cell", where white space after other text is treated like that text. */
const TEXT_MODES = new Set<number>([6, 14]);
const SPACE = 0x20;
const SLASH = 0x2f;
const LESS_THAN = 0x3c;

/**
 * parse5 appends to its strings one character at a time, which is most of what a tree costs. This tokenizer lets it
 * handle the first character of a run, and takes the rest in one slice. It reads an ordinary tag whole. The tree is the same.
 */
class RunTokenizer extends Tokenizer {
  protected override _stateData(codePoint: number): void {
    if (codePoint === LESS_THAN && this.#takeTag()) return;
    const { state } = this;
    super._stateData(codePoint);
    if (codePoint <= SPACE) this.#extendSpace();
    else if (this.state === state && TEXT_MODES.has((this.handler as Parser<TreeMap>).insertionMode)) {
      this.#extendText(codePoint, TEXT);
    }
  }

  protected override _stateRawtext(codePoint: number): void {
    const { state } = this;
    super._stateRawtext(codePoint);
    if (this.state === state) this.#extendText(codePoint, RAW_TEXT);
  }

  protected override _stateScriptData(codePoint: number): void {
    const { state } = this;
    super._stateScriptData(codePoint);
    if (this.state === state) this.#extendText(codePoint, RAW_TEXT);
  }

  protected override _stateAttributeValueDoubleQuoted(codePoint: number): void {
    const { state } = this;
    super._stateAttributeValueDoubleQuoted(codePoint);
    if (this.state === state) this.currentAttr.value += this.#takeRun(codePoint, DOUBLE_QUOTED);
  }

  protected override _stateAttributeValueSingleQuoted(codePoint: number): void {
    const { state } = this;
    super._stateAttributeValueSingleQuoted(codePoint);
    if (this.state === state) this.currentAttr.value += this.#takeRun(codePoint, SINGLE_QUOTED);
  }

  protected override _stateComment(codePoint: number): void {
    const { state } = this;
    super._stateComment(codePoint);
    if (this.state === state && this.currentToken?.type === Token.TokenType.COMMENT) {
      this.currentToken.data += this.#takeRun(codePoint, COMMENT);
    }
  }

  /** Emits the tag that starts at the current `<`. False, with nothing consumed, if it is not an ordinary one. */
  #takeTag(): boolean {
    const { html, pos } = this.preprocessor;
    const isEndTag = html.charCodeAt(pos + 1) === SLASH;
    const nameStart = pos + (isEndTag ? 2 : 1);
    TAG_NAME.lastIndex = nameStart;
    if (!TAG_NAME.test(html)) return false;
    const name = lowerCaseName(html.slice(nameStart, TAG_NAME.lastIndex));
    const attrs: Token.Attribute[] = [];
    const attributesEnd = readAttributes(html, TAG_NAME.lastIndex, attrs);
    TAG_END.lastIndex = attributesEnd;
    if (!TAG_END.test(html)) return false;
    if (isEndTag) this._createEndTagToken();
    else this._createStartTagToken();
    const token = this.currentToken as Token.TagToken;
    token.tagName = name;
    token.attrs = attrs;
    token.selfClosing = TAG_END.lastIndex - attributesEnd > 1 && html[TAG_END.lastIndex - 2] === '/';
    this.preprocessor.pos = TAG_END.lastIndex - 1;
    this.emitCurrentTagToken();
    return true;
  }

  /** Takes the rest of an indent. After CR the preprocessor has yet to skip the LF. */
  #extendSpace(): void {
    const { preprocessor, currentCharacterToken: token } = this;
    const { html, pos } = preprocessor;
    if (token?.type !== Token.TokenType.WHITESPACE_CHARACTER || (html[pos] !== ' ' && html[pos] !== '\n')) return;
    SPACES.lastIndex = pos + 1;
    SPACES.test(html);
    token.chars += html.slice(pos + 1, SPACES.lastIndex);
    preprocessor.pos = SPACES.lastIndex - 1;
  }

  #extendText(codePoint: number, run: RegExp): void {
    if (this.currentCharacterToken) this.currentCharacterToken.chars += this.#takeRun(codePoint, run);
  }

  /** No run follows white space, NUL or the end of the file, each of which has rules of its own. */
  #takeRun(after: number, run: RegExp): string {
    if (after <= SPACE) return '';
    const { preprocessor } = this;
    const start = preprocessor.pos + 1;
    run.lastIndex = start;
    if (!run.test(preprocessor.html)) return '';
    preprocessor.pos = run.lastIndex - 1;
    return preprocessor.html.slice(start, run.lastIndex);
  }
}

/** Adds the attributes that follow `start` to `attrs`, and gives where they end. The first of a name counts. */
function readAttributes(html: string, start: number, attrs: Token.Attribute[]): number {
  let end = start;
  while (attrs.length < MAX_ATTRIBUTES && html.charCodeAt(end) <= SPACE) {
    ATTRIBUTE.lastIndex = end;
    const match = ATTRIBUTE.exec(html);
    if (match === null) break;
    end = ATTRIBUTE.lastIndex;
    const name = lowerCaseName(match[1] as string);
    const value = match[2] ?? match[3] ?? match[4] ?? '';
    if (attrs.some((attribute) => attribute.name === name)) continue;
    attrs.push({ name, value: value.includes('&') ? decodeHTMLAttribute(value) : value });
  }
  return end;
}

/** As parse5's `parse`, without source locations. */
export function parseDocument(html: string, options: ParserOptions<TreeMap>): TreeMap['document'] {
  return runParser(html, options).document;
}

/** Gives the parser that has read `html`. */
export function runParser(html: string, options: ParserOptions<TreeMap>): Parser<TreeMap> {
  const parser = new Parser(options);
  parser.tokenizer = new RunTokenizer(parser.options, parser);
  parser.tokenizer.write(html, true);
  return parser;
}
