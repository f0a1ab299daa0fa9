import type { Element } from '../tree/nodes.ts';
import { withoutInvisible } from './escape.ts';

/** What surrounds a piece of text. */
export interface Style {
  strong: boolean;
  emphasis: boolean;
  struck: boolean;
  /** The link's destination, escaped. */
  link: string | undefined;
  /** The outermost code element, which tells two code spans from one with a space in it. */
  code: Element | undefined;
}

export const PLAIN: Style = { strong: false, emphasis: false, struck: false, link: undefined, code: undefined };

/** Not a spread, which would give styles many shapes and slow all the code that reads them. */
export function restyled(style: Style, change: Partial<Style>): Style {
  return {
    strong: change.strong ?? style.strong,
    emphasis: change.emphasis ?? style.emphasis,
    struck: change.struck ?? style.struck,
    link: change.link ?? style.link,
    code: change.code ?? style.code,
  };
}

/** A piece of a paragraph in one style. `markup` is Markdown already; a `break` ends a line. */
export interface Run {
  kind: 'text' | 'code' | 'markup' | 'break';
  text: string;
  style: Style;
}

/** Matches only white space that has to change, which spares most text a copy. */
const UNCOLLAPSED_SPACE = /\s{2,}|[^\S ]/g;
/** Matches in any text that `withoutInvisible` or the pattern above would change. One search is cheaper than two. */
const UNTIDY = /[^ -~\xa1-\xac\xae-\u167f\u2010-\u2027\u3001-\ufefe]| {2}/;
/** Half of a page's texts only lay out its source. */
const INDENT = /^[\n\t ]+$/;

/** Collects a paragraph's runs. White space collapses as in a browser, and stays outside the marks beside it. */
export class Runs {
  #runs: Run[] = [];
  #gap: '' | ' ' | '\n' = '';
  #gapCode: Element | undefined;

  get isEmpty(): boolean {
    return this.#runs.length === 0;
  }

  get endsInBreak(): boolean {
    return this.#gap === '\n';
  }

  /** The last run's text, unless a line has ended since. */
  get lastText(): string | undefined {
    return this.endsInBreak ? undefined : this.#runs.at(-1)?.text;
  }

  addText(data: string, style: Style): void {
    if (INDENT.test(data)) {
      this.addSpace(style.code);
      return;
    }
    const text = UNTIDY.test(data) ? withoutInvisible(data).replace(UNCOLLAPSED_SPACE, ' ') : data;
    if (text.startsWith(' ')) this.addSpace(style.code);
    const words = text.trim();
    if (words === '') return;
    this.add({ kind: style.code ? 'code' : 'text', text: words, style });
    if (text.endsWith(' ')) this.addSpace(style.code);
  }

  addSpace(code?: Element): void {
    if (this.#gap !== '') return;
    this.#gap = ' ';
    this.#gapCode = code;
  }

  addBreak(): void {
    this.#gap = '\n';
  }

  add(run: Run): void {
    const last = this.#runs.at(-1);
    if (last && this.#gap !== '') this.#runs.push(this.#gapBetween(last, run));
    this.#gap = '';
    this.#runs.push(run);
  }

  /** Adds a closing tag before any space that is waiting. */
  addClosing(text: string, style: Style): void {
    this.#runs.push({ kind: 'markup', text, style });
  }

  take(): Run[] {
    const runs = this.#runs;
    this.#runs = [];
    this.#gap = '';
    return runs;
  }

  #gapBetween(last: Run, next: Run): Run {
    if (this.#gap === '\n') return { kind: 'break', text: '', style: sharedStyle(last.style, next.style) };
    const style = sharedStyle(last.style, next.style);
    const isInCode = last.kind === 'code' && next.kind === 'code' && style.code === this.#gapCode;
    return { kind: isInCode && style.code && last.style.link === next.style.link ? 'code' : 'text', text: ' ', style };
  }
}

function sharedStyle(a: Style, b: Style): Style {
  if (a === b) return a;
  return {
    strong: a.strong && b.strong,
    emphasis: a.emphasis && b.emphasis,
    struck: a.struck && b.struck,
    link: a.link === b.link ? a.link : undefined,
    code: a.code === b.code ? a.code : undefined,
  };
}
