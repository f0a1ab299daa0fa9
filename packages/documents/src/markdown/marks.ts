import type { Run } from './runs.ts';

/** A run, or one end of a mark round some runs. An end that cannot be written has no text. */
export interface Token {
  kind: Run['kind'] | 'stars' | 'tildes';
  text: string;
  inLink: boolean;
}

type Mark = 'link' | 'struck' | 'strong' | 'emphasis';

/** The tokens at which a mark opens and closes. */
interface Span {
  open: number;
  close: number;
  /** Within another span of stars. */
  isNested: boolean;
}

const MARKS: Mark[] = ['struck', 'strong', 'emphasis', 'link'];
const DELIMITERS = { struck: '~~', strong: '**', emphasis: '*' };
/** Parsers agree on these. Symbols outside ASCII count as punctuation only since CommonMark 0.31. */
const PUNCTUATION = /[!-/:-@[-`{-~\p{P}]/u;
const MAYBE_PUNCTUATION = /[\p{P}\p{S}\p{Cs}]/u;

/** Puts the marks round the runs, wherever a parser would read them as marks and not as text. */
export function withMarks(runs: Run[]): Token[] {
  const tokens: Token[] = [];
  const spans: Span[] = [];
  nest(runs, 0, runs.length, MARKS, { tokens, spans });
  for (const span of spans) if (tokens[span.open]?.kind === 'stars') settleStars(tokens, span);
  for (const span of spans) if (tokens[span.open]?.kind === 'tildes') settleTildes(tokens, span);
  return tokens;
}

function nest(runs: Run[], from: number, to: number, marks: Mark[], output: { tokens: Token[]; spans: Span[] }): void {
  const { tokens, spans } = output;
  const inLink = !marks.includes('link');
  for (let start = from; start < to; ) {
    const run = runs[start] as Run;
    const longest = hasMarks(run) && !isGap(run) ? longestMark(runs, start, to, marks) : undefined;
    if (longest === undefined) {
      tokens.push({ kind: run.kind, text: run.text, inLink });
      start++;
      continue;
    }
    const { mark, end } = longest;
    const others = marks.filter((other) => other !== mark);
    if (mark === 'link') {
      tokens.push({ kind: 'markup', text: '[', inLink });
      nest(runs, start, end, others, output);
      tokens.push({ kind: 'markup', text: `](${run.style.link})`, inLink });
    } else {
      const kind = mark === 'struck' ? 'tildes' : 'stars';
      const isNested = !marks.includes('strong') || !marks.includes('emphasis');
      const span = { open: tokens.length, close: 0, isNested };
      spans.push(span);
      tokens.push({ kind, text: DELIMITERS[mark], inLink });
      nest(runs, start, end, others, output);
      span.close = tokens.length;
      tokens.push({ kind, text: DELIMITERS[mark], inLink });
    }
    start = end;
  }
}

function hasMarks({ style }: Run): boolean {
  return style.link !== undefined || style.strong || style.emphasis || style.struck;
}

/** Not `style[mark]`, which V8 would look up anew each time. */
function markOf({ style }: Run, mark: Mark): string | boolean | undefined {
  if (mark === 'link') return style.link;
  if (mark === 'strong') return style.strong;
  return mark === 'emphasis' ? style.emphasis : style.struck;
}

/** The mark of the run at `start` that reaches furthest, and where it ends. It never ends at a gap. */
function longestMark(runs: Run[], start: number, to: number, marks: Mark[]): { mark: Mark; end: number } | undefined {
  let longest: { mark: Mark; end: number } | undefined;
  for (const mark of marks) {
    const value = markOf(runs[start] as Run, mark);
    if (!value) continue;
    let end = start + 1;
    while (end < to && markOf(runs[end] as Run, mark) === value) end++;
    while (isGap(runs[end - 1] as Run)) end--;
    if (longest === undefined || end > longest.end) longest = { mark, end };
  }
  return longest;
}

function isStars({ kind }: Token): boolean {
  return kind === 'stars';
}

function isGap({ kind, text }: Run): boolean {
  return kind === 'break' || text === ' ';
}

/** Stars that a parser would show as text, as in `**Note:**this`, are left out. The words matter more. */
function settleStars(tokens: Token[], span: Span): void {
  const { open, close, isNested } = span;
  let previous = open - 1;
  while (tokens[previous]?.text === '' && tokens[previous]?.kind === 'stars') previous--;
  const followsStars = tokens[previous]?.kind === 'stars';
  // Stars inside others could close those instead, unless they stand at the start of a word.
  const couldClose = isNested ? !isSafeInside(tokens, span) : followsStars;
  if (!couldClose && isFlanked(tokens, span, isStars)) return;
  setEnds(tokens[open], tokens[close], '', '');
}

function isSafeInside(tokens: Token[], { open }: Span): boolean {
  const before = neighbour(tokens, open, -1, isStars);
  const after = neighbour(tokens, open, 1, isStars);
  return before === ' ' || (PUNCTUATION.test(before) && !MAYBE_PUNCTUATION.test(after));
}

/** A struck price must stay struck, so tildes that would not work become tags. */
function settleTildes(tokens: Token[], span: Span): void {
  const isEmpty = (token: Token): boolean => token.kind === 'stars' && token.text === '';
  const before = neighbour(tokens, span.open, -1, isEmpty);
  if (before === '~' || !isFlanked(tokens, span, isEmpty))
    setEnds(tokens[span.open], tokens[span.close], '<del>', '</del>');
}

function setEnds(open: Token | undefined, close: Token | undefined, opening: string, closing: string): void {
  if (open) open.text = opening;
  if (close) close.text = closing;
}

/** CommonMark's rule: a delimiter with punctuation on its inner side needs a space or punctuation on its outer side. */
function isFlanked(tokens: Token[], { open, close }: Span, isSkipped: (token: Token) => boolean): boolean {
  const works = (index: number, outwards: 1 | -1): boolean => {
    const inner = neighbour(tokens, index, outwards === 1 ? -1 : 1, isSkipped);
    const outer = neighbour(tokens, index, outwards, isSkipped);
    return !MAYBE_PUNCTUATION.test(inner) || outer === ' ' || PUNCTUATION.test(outer);
  };
  return works(open, -1) && works(close, 1);
}

/** The character that will be written next to the token at `index`. The end of a line counts as a space. */
function neighbour(tokens: Token[], index: number, step: 1 | -1, isSkipped: (token: Token) => boolean): string {
  let at = index + step;
  while (tokens[at] !== undefined && isSkipped(tokens[at] as Token)) at += step;
  const token = tokens[at];
  if (token === undefined || token.kind === 'break') return ' ';
  return token.kind === 'code' ? '`' : (token.text.at(step === 1 ? 0 : -1) ?? ' ');
}
