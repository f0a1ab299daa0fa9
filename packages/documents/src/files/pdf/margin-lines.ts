// The first and last line of a page, if they look like a running header or footer.
import type { ParsedPage, TextItem } from '@llamaindex/liteparse-wasm';

type Page = Pick<ParsedPage, 'pageNum' | 'pageLabel' | 'height' | 'text' | 'textItems' | 'markdown'>;

export interface MarginLine {
  edge: 'top' | 'bottom';
  /** From the top of the page, in points. */
  y: number;
  /** The page's position less its printed number, which is the same from page to page. */
  offset: number;
  /** Without the number. */
  text: string;
  /** How much of the page's Markdown it takes at that edge: 0 if it is not there. */
  length: number;
}

/** The share of the page's height at each edge. LaTeX leaves wide margins. */
const MARGIN = 0.2;
const MAX_LENGTH = 200;
const ROMAN = /^(?=.)(x{0,3})(ix|iv|v?i{0,3})$/i;
const ROMAN_UNITS = ['', 'i', 'ii', 'iii', 'iv', 'v', 'vi', 'vii', 'viii', 'ix'];

const sizeOf = ({ fontSize, height }: TextItem): number => fontSize ?? height;
const textOf = (items: TextItem[]): string => items.map(({ text }) => text.trim()).join(' ');

function numberOf(text: string): number | undefined {
  if (/^\d{1,6}$/.test(text)) return Number(text);
  const [, tens, units = ''] = ROMAN.exec(text.toLowerCase()) ?? [];
  return tens === undefined ? undefined : tens.length * 10 + ROMAN_UNITS.indexOf(units);
}

/** The font size that most of the text has. */
export function bodySizeOf(pages: Page[]): number {
  const lengths = new Map<number, number>();
  for (const item of pages.flatMap(({ textItems }) => textItems)) {
    const size = Math.round(sizeOf(item));
    lengths.set(size, (lengths.get(size) ?? 0) + item.text.length);
  }
  return [...lengths].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}

/** The outermost line from left to right, if it is in the margin and has space between it and the rest. */
function outerLineOf({ textItems, height }: Page, edge: MarginLine['edge']): TextItem[] {
  const depthOf = (item: TextItem): number => (edge === 'top' ? item.y : height - item.y - item.height);
  const items = textItems.filter(({ text }) => text.trim() !== '').sort((a, b) => depthOf(a) - depthOf(b));
  const [first] = items;
  if (first === undefined || depthOf(first) > height * MARGIN) return [];
  const line = items.filter((item) => depthOf(item) < depthOf(first) + sizeOf(first) / 2);
  const next = items[line.length];
  if (next !== undefined && depthOf(next) < depthOf(first) + sizeOf(first) * 1.6) return [];
  return line.sort((a, b) => a.x - b.x);
}

/** A page number stands apart, unlike the number in "Step 3". */
function standsApart(item: TextItem, others: TextItem[]): boolean {
  const gapTo = (other: TextItem): number => Math.max(other.x - item.x - item.width, item.x - other.x - other.width);
  return others.every((other) => gapTo(other) > sizeOf(item) * 2);
}

/** Finds it only as plain or emphasised text, so headings, tables and code are never cut. */
function lengthAt(edge: MarginLine['edge'], text: string, page: Page): number {
  // What may stand between the letters is none of them, so the search cannot backtrack far.
  const letters = [...text.replace(/[\s*\\]/g, '')].map((letter) => letter.replace(/[$()+.?[\]^{|}]/, '\\$&'));
  if (letters.length === 0) return 0;
  const pattern = letters.join('[\\s*\\\\]{0,8}');
  const markdown = page.markdown.trim();
  const atEdge = edge === 'top' ? `^\\*{0,3}${pattern}\\*{0,3}(?=\\s|$)` : `(?<=^|\\s)\\*{0,3}${pattern}\\*{0,3}$`;
  const found = new RegExp(atEdge).exec(markdown)?.[0];
  // Emphasis that runs on into the body would be left with one end.
  if (found === undefined || found.replace(/\\./g, '').split(/\*+/).length % 2 === 0) return 0;
  if (edge === 'bottom' && /^#+ /.test(markdown.slice(markdown.lastIndexOf('\n') + 1))) return 0;
  // Where the converter has dropped the line itself, these are the same words in the body.
  const countIn = (whole: string): number => whole.match(new RegExp(pattern, 'g'))?.length ?? 0;
  return countIn(markdown.replace(/\]\([^\s)]{1,4096}\)/g, ']')) < countIn(page.text) ? 0 : found.length;
}

function marginLineOf(page: Page, edge: MarginLine['edge'], bodySize: number): MarginLine | undefined {
  const line = outerLineOf(page, edge);
  // Larger text is a title.
  if (textOf(line).length > MAX_LENGTH || line.some((item) => sizeOf(item) > bodySize + 1)) return undefined;
  for (const item of [...line.slice(-1), ...line.slice(0, 1)]) {
    const printed = item.text.trim();
    const number = numberOf(printed);
    const others = line.filter((other) => other !== item);
    if (number === undefined || !standsApart(item, others)) continue;
    // Years and invoice numbers can rise with the pages too.
    if (number > page.pageNum && printed !== page.pageLabel) continue;
    const text = textOf(others);
    // On a page with columns, the converter parts the text from its number.
    const length = lengthAt(edge, textOf(line), page) || lengthAt(edge, text, page);
    return { edge, y: item.y, offset: page.pageNum - number, text, length };
  }
  return undefined;
}

export function marginLinesOf(page: Page, bodySize: number): MarginLine[] {
  return (['top', 'bottom'] as const).flatMap((edge) => marginLineOf(page, edge, bodySize) ?? []);
}
