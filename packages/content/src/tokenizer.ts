import { Parser, type ParserOptions, Token, Tokenizer } from 'parse5';
import type { Htmlparser2TreeAdapterMap as TreeMap } from 'parse5-htmlparser2-tree-adapter';

// Each run stops at what its state treats specially, and at CR, which the preprocessor rewrites.
const TEXT = /[^<&\r\0]*/y;
const RAW_TEXT = /[^<\r\0]*/y;
const DOUBLE_QUOTED = /[^"&\r\0]*/y;
const SINGLE_QUOTED = /[^'&\r\0]*/y;
const COMMENT = /[^<\-\r\0]*/y;

/** parse5's insertion modes "in body" and "in cell", where white space after other text is treated like that text. */
const TEXT_MODES = new Set<number>([6, 14]);
const SPACE = 0x20;

/**
 * parse5 appends to its strings one character at a time, which is most of what a tree costs. This tokenizer lets it
 * handle the first character of a run, and takes the rest in one slice. The tree is the same.
 */
class RunTokenizer extends Tokenizer {
  protected override _stateData(codePoint: number): void {
    const { state } = this;
    super._stateData(codePoint);
    if (this.state === state && TEXT_MODES.has((this.handler as Parser<TreeMap>).insertionMode)) {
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

/** As parse5's `parse`, without source locations. */
export function parseDocument(html: string, options: ParserOptions<TreeMap>): TreeMap['document'] {
  const parser = new Parser(options);
  parser.tokenizer = new RunTokenizer(parser.options, parser);
  parser.tokenizer.write(html, true);
  return parser.document;
}
