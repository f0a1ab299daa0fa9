import { createRequire } from 'node:module';
import type { Options } from 'csv-parse/sync';

export interface Row {
  cells: string[];
  /** How many lines it takes: more than one if a quoted cell has line breaks. */
  length: number;
}

/** A quote that stays open for longer is a stray one, not a cell with line breaks. */
export const MAX_ROW_LINES = 50;
/** Parsing starts over after a stray quote, so this bounds what one costs. */
const LINES_PER_PARSE = 4 * MAX_ROW_LINES;

let csv: typeof import('csv-parse/sync') | undefined;

/** The rows that start in the first `count` lines. A stray quote spoils no line but its own. */
export function* rowsOf(lines: string[], delimiter: string, count = lines.length): Generator<Row> {
  /** The records from line `at` on, as far as they have been parsed. */
  let parsed: string[][] = [];
  let at = 0;
  while (at < count) {
    const line = lines[at] ?? '';
    if (parsed.length === 0 && line.includes('"'))
      parsed = parse(lines.slice(at, at + LINES_PER_PARSE), { delimiter, relax_quotes: true });
    const cells = parsed.shift();
    const length = cells === undefined ? 1 : 1 + lineBreaksIn(cells);
    if (cells !== undefined && (length === 1 || isOneRow(lines.slice(at, at + length), cells, delimiter))) {
      yield { cells, length };
      at += length;
    } else {
      yield { cells: line.replaceAll('"', '').split(delimiter), length: 1 };
      parsed = [];
      at++;
    }
  }
}

/** A last record whose quote is still open is left out. */
function parse(lines: string[], options: Options): string[][] {
  // Loaded late, because most seed files have no quotes.
  csv ??= createRequire(import.meta.url)('csv-parse/sync') as typeof import('csv-parse/sync');
  return csv.parse(`${lines.join('\n')}\n`, {
    ...options,
    record_delimiter: '\n',
    ltrim: true,
    relax_column_count: true,
    skip_records_with_error: true,
  });
}

function lineBreaksIn(cells: string[]): number {
  return cells.reduce((sum, cell) => (cell.includes('\n') ? sum + cell.split('\n').length - 1 : sum), 0);
}

/** False if the lines were joined by a stray quote: one in a comment, or one that nothing near it closes. */
function isOneRow(lines: string[], cells: string[], delimiter: string): boolean {
  if (lines.length > MAX_ROW_LINES || /^\s*#(?!\d)/.test(lines[0] ?? '')) return false;
  // `relax_quotes` leaves the opening quote on a cell that was not closed properly. A strict parse tells if it was.
  const isSuspect = cells.some((cell) => cell.startsWith('"') && cell.includes('\n'));
  return !isSuspect || parse(lines, { delimiter, rtrim: true })[0]?.some((cell) => cell.includes('\n')) === true;
}
