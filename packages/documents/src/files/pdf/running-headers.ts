// The converter drops only the headers and footers that most pages share, not those that change with the chapter.
import type { MarginLine } from './margin-lines.ts';
import { FENCED } from './markup.ts';

export interface PageText {
  markdown: string;
  marginLines: MarginLine[];
}

const MIN_PAGES = 3;
/** How many pages before and after are searched for lines of the same series. */
const REACH = 6;
const SAME_HEIGHT = 2;

const lettersOf = (text: string): string => text.toLowerCase().replace(/\P{L}/gu, '');

function followsPages(line: MarginLine, nearby: PageText[]): boolean {
  const isAlike = ({ edge, offset, y }: MarginLine): boolean =>
    edge === line.edge && offset === line.offset && Math.abs(y - line.y) <= SAME_HEIGHT;
  return nearby.filter(({ marginLines }) => marginLines.some(isAlike)).length >= MIN_PAGES;
}

/** The letters of each heading, and of its first word, which is the name of an entry in a reference manual. */
function headingsOf(pages: PageText[]): Set<string> {
  const found = pages.flatMap(({ markdown }) => [...markdown.replace(FENCED, '').matchAll(/^#+ (\S+).*/gm)]);
  return new Set(found.flatMap(([whole, name = '']) => [lettersOf(whole), lettersOf(name)]).filter(Boolean));
}

/** "Chapter 2: Objects" repeats the heading "2 Objects". */
function repeatsHeading(text: string, headings: Set<string>): boolean {
  const words = text.split(' ');
  return [0, 1, 2].some((skipped) => headings.has(lettersOf(words.slice(skipped).join(''))));
}

function without({ edge, length }: MarginLine, markdown: string): string {
  if (edge === 'bottom') return markdown.slice(0, -length).trimEnd();
  // What stood in the middle of a line must not become a heading at its start.
  return markdown.slice(length).replace(/^ +#/, '\\#').trimStart();
}

function setApart(line: MarginLine, markdown: string): string {
  const body = without(line, markdown);
  const parts = line.edge === 'top' ? [markdown.slice(0, line.length), body] : [body, markdown.slice(-line.length)];
  return parts.join('\n\n').trim();
}

/** Each page's Markdown. A header that says something new is kept the first time, so that no text is lost. */
export function withoutRunningHeaders(pages: PageText[]): string[] {
  const headings = headingsOf(pages);
  const seen = new Set(['']);
  return pages.map(({ markdown, marginLines }, index) => {
    const nearby = pages.slice(Math.max(0, index - REACH), index + REACH + 1);
    let rest = markdown;
    for (const line of marginLines) {
      if (line.length === 0 || !followsPages(line, nearby)) continue;
      const repeats = seen.has(line.text) || repeatsHeading(line.text, headings);
      rest = repeats ? without(line, rest) : setApart(line, rest);
      seen.add(line.text);
    }
    return rest;
  });
}
