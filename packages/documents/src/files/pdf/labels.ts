// The converter takes the bold label of a note for a heading, which would then head all the text after the note.
import { FENCED } from './markup.ts';

const MIN_BOXES = 3;
const SHORT_HEADING = /^#{1,6} (.{1,30})$/gm;
/** Text, a rule, a short heading, and another rule before any other heading. A slide's title has no text above it. */
const BOXED_HEADING = /(?<=[^\n-]\n\n(?:---\n\n){1,4})#{1,6} (.{1,30})(?=\n(?:(?!#{1,6} ).*\n){1,40}?---$)/gm;

function countsOf(pattern: RegExp, pages: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const page of pages) {
    for (const [, text = ''] of page.matchAll(pattern)) counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return counts;
}

/** Makes bold text of a heading that recurs and mostly opens a box. "Parameters" in a manual recurs without one. */
export function withBoldLabels(pages: string[]): string[] {
  const prose = pages.map((page) => page.replace(FENCED, '```'));
  const all = countsOf(SHORT_HEADING, prose);
  const boxed = countsOf(BOXED_HEADING, prose);
  const isLabel = (text: string): boolean => {
    const boxes = boxed.get(text) ?? 0;
    return boxes >= MIN_BOXES && boxes * 2 > (all.get(text) ?? 0);
  };
  const codeOrHeading = new RegExp(`${FENCED.source}|${SHORT_HEADING.source}`, 'gm');
  return pages.map((page) =>
    page.replace(codeOrHeading, (found, text?: string) => (text && isLabel(text) ? `**${text}**` : found)),
  );
}
