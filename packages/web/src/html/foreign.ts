import type { Tag } from './tokens.ts';

const words = (text: string): Set<string> => new Set(text.split(' '));

/** HTML start tags that end an unclosed `<svg>` or `<math>`. */
const BREAKOUTS = words(
  'b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu meta ' +
    'nobr ol p pre ruby s small span strong strike sub sup table tt u ul var',
);
/** With those, the end tags that are taken to close an HTML element around it. */
const WRAPPERS = words('a article aside button figure footer header label main nav section td template th tr');
const HOLDS_HTML = words('foreignobject desc title mi mo mn ms mtext');
const MAX_DEPTH = 64;

/** Follows inline SVG and MathML, in which `<title>`, `<style>` and `<script>` are ordinary elements. */
export class ForeignContent {
  readonly #open: string[] = [];

  get inside(): boolean {
    return this.#open.length > 0;
  }

  get #foreignRules(): boolean {
    return this.inside && !HOLDS_HTML.has(this.#open.at(-1) ?? '');
  }

  /** Notes a start tag, and says whether its element is foreign. */
  start({ name, selfClosing }: Tag): boolean {
    if (this.inside && BREAKOUTS.has(name)) this.#leave();
    if (!this.#foreignRules && name !== 'svg' && name !== 'math') return false;
    if (!selfClosing && this.#open.length < MAX_DEPTH) this.#open.push(name);
    return true;
  }

  end(name: string): void {
    if (!this.inside) return;
    const depth = this.#open.lastIndexOf(name);
    if (depth >= 0) this.#open.length = depth;
    else if (BREAKOUTS.has(name) || WRAPPERS.has(name)) this.#leave();
  }

  #leave(): void {
    while (this.#foreignRules) this.#open.pop();
  }
}
