import { codeSpan, escapeLineStart, escapeLinkDefinition, escapeText } from './escape.ts';
import { type Token, withMarks } from './marks.ts';
import type { Run } from './runs.ts';

interface Line {
  markdown: string;
  startsWithText: boolean;
}

/** A paragraph, whose lines end in hard breaks. */
export function paragraphOf(runs: Run[]): string {
  const lines = linesOf(runs);
  let paragraph = '';
  for (const line of lines) paragraph += `${line === lines[0] ? '' : '  \n'}${escapeLineStart(line.markdown, line)}`;
  return escapeLinkDefinition(paragraph, lines[0] as Line);
}

export function headingOf(runs: Run[], level: number): string {
  // Hashes at the end would be read as the heading's closing mark.
  return `${'#'.repeat(level)} ${singleLine(runs, ' ').replace(/(?<=^| )#+$/, '\\$&')}`;
}

/** GFM splits a row at pipes before it reads anything else, so they are escaped in code too. */
export function cellOf(runs: Run[]): string {
  // Marks stop at a break, since `<br>` beside them would change how they are read.
  const lines: Run[][] = [[]];
  for (const run of runs) {
    if (run.kind === 'break') lines.push([]);
    else lines.at(-1)?.push(run);
  }
  const escapesTildes = lines.length > 1;
  const written = lines.map((line) => linesOf(line, { escapesTildes })[0]?.markdown);
  return written.join('<br>').replaceAll('|', '\\|');
}

function singleLine(runs: Run[], separator: string): string {
  return linesOf(runs)
    .map((line) => line.markdown)
    .join(separator);
}

function linesOf(runs: Run[], options = { escapesTildes: false }): Line[] {
  const tokens = joined(withMarks(runs));
  const escapesTildes = options.escapesTildes || hasSeveralTildes(tokens);
  const lines: Line[] = [];
  let line: Line | undefined;
  for (let index = 0; index < tokens.length; index++) {
    const { kind, text, inLink } = tokens[index] as Token;
    if (kind === 'break') {
      line = undefined;
      continue;
    }
    if (line === undefined) {
      line = { markdown: '', startsWithText: kind === 'text' };
      lines.push(line);
    }
    if (kind === 'text') {
      const following = index + 1 < tokens.length ? tokens[index + 1] : undefined;
      const next = following?.kind === 'markup' ? following.text : '';
      line.markdown += escapeText(text, { inLink, next, escapesTildes });
    } else {
      line.markdown += kind === 'code' ? codeSpan(text) : text;
    }
  }
  return lines;
}

/** Joins text to text, so that it is escaped as it will be read, and code to code, whose backticks would run together. */
function joined(tokens: Token[]): Token[] {
  const result: Token[] = [];
  let last: Token | undefined;
  for (const token of tokens) {
    if (token.kind === 'stars' && token.text === '') continue;
    if (last?.kind === token.kind && (token.kind === 'text' || token.kind === 'code')) {
      last.text += token.text;
    } else {
      result.push(token);
      last = token;
    }
  }
  return result;
}

function hasSeveralTildes(tokens: Token[]): boolean {
  let hasOne = false;
  for (const { text } of tokens) {
    const first = text.indexOf('~');
    if (first < 0) continue;
    if (hasOne || text.includes('~', first + 1)) return true;
    hasOne = true;
  }
  return false;
}
