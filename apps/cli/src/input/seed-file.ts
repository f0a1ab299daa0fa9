import { counted, MAX_URL_LENGTH, parseSeed, printable, type Seed, type UrlOptions, UsageError } from '@trawl/core';
import { MAX_ROW_LINES, rowsOf } from './csv-rows.ts';
import { hasHttpScheme, isUrlLike, unwrapped } from './seed-cell.ts';
import { isNote, type Layout, layoutOf } from './seed-table.ts';
import { isGarbled, nameOf, notUtf8, readLines } from './text-file.ts';

const SAMPLE_LINES = 200;
const MAX_LINE_LENGTH = 1024 * 1024;
const MAX_WARNINGS = 20;

/** The seeds in a list or a CSV, in batches. `-` is stdin. A bad line is reported, and the rest go on. */
export async function* readSeedFile(
  path: string,
  warn: (message: string) => void,
  urlOptions?: UrlOptions,
): AsyncIterable<Seed[]> {
  const name = nameOf(path);
  let reader: RowReader | undefined;
  let lines: string[] = [];
  let found = 0;
  let warnings = 0;

  function report(line: number, fault: string): void {
    if (++warnings <= MAX_WARNINGS) warn(`${name}, line ${line}: ${fault}`);
  }
  function read(last: boolean): Seed[] {
    if (reader === undefined) {
      const layout = layoutOf(lines.slice(0, 10 * SAMPLE_LINES).map((line) => line.slice(0, 2 * MAX_URL_LENGTH)));
      if (layout.warning !== undefined) warn(`${name}: ${layout.warning}`);
      reader = new RowReader(path, layout, report, urlOptions);
    }
    const seeds = reader.read(lines, last);
    found += seeds.length;
    return seeds;
  }

  for await (const batch of readLines(path, 'seed file')) {
    lines = lines.concat(batch.map((line) => line.slice(0, MAX_LINE_LENGTH)));
    const seeds = reader === undefined && lines.length < SAMPLE_LINES ? [] : read(false);
    if (seeds.length > 0) yield seeds;
  }
  const seeds = read(true);
  if (seeds.length > 0) yield seeds;
  if (warnings > MAX_WARNINGS)
    warn(`${name}: ${counted(warnings, 'line')} had faults; the first ${MAX_WARNINGS} are shown.`);
  if (found === 0) {
    throw new UsageError(
      `There is no URL in ${name}. Write one on each line, like https://example.com/, or in a CSV column.`,
    );
  }
}

class RowReader {
  readonly #path: string;
  readonly #layout: Layout;
  readonly #report: (line: number, fault: string) => void;
  readonly #urlOptions: UrlOptions | undefined;
  #linesRead = 0;

  constructor(path: string, layout: Layout, report: (line: number, fault: string) => void, urlOptions?: UrlOptions) {
    this.#path = path;
    this.#layout = layout;
    this.#report = report;
    this.#urlOptions = urlOptions;
  }

  /** Takes rows out of `lines`, and leaves those that may run on into the next batch. */
  read(lines: string[], last: boolean): Seed[] {
    const { delimiter } = this.#layout;
    const seeds: Seed[] = [];
    const taken =
      delimiter === undefined ? this.#readList(lines, seeds) : this.#readTable(lines, delimiter, last, seeds);
    this.#linesRead += taken;
    lines.splice(0, taken);
    return seeds;
  }

  #readList(lines: string[], seeds: Seed[]): number {
    for (const [at, line] of lines.entries()) {
      const number = this.#linesRead + at + 1;
      if (number <= this.#layout.skip || isNote(line)) continue;
      for (const text of listed(line)) this.#add(text, number, seeds);
    }
    return lines.length;
  }

  #readTable(lines: string[], delimiter: string, last: boolean, seeds: Seed[]): number {
    const { column, skip } = this.#layout;
    const count = last ? lines.length : lines.length - MAX_ROW_LINES;
    let at = 0;
    for (const { cells, length } of rowsOf(lines, delimiter, count)) {
      const line = lines[at] ?? '';
      const number = this.#linesRead + at + 1;
      at += length;
      // A row's first cell may be "#12".
      if (number <= skip || (isNote(line) && !(column > 0 && /^"?#\d/.test(line)))) continue;
      const text = unwrapped(cells[column] ?? (cells.length === 1 ? line : ''));
      if (text !== '') this.#add(text, number, seeds);
      else if (cells.some((cell) => cell.trim() !== ''))
        this.#report(number, `no URL in column ${column + 1}; skipped.`);
    }
    return at;
  }

  #add(text: string, line: number, seeds: Seed[]): void {
    if (text === '' || text === this.#layout.heading) return;
    // A garbled URL would be crawled as another URL than the one that was meant.
    if (isGarbled(text) && isUrlLike(unwrapped(text.replaceAll('\ufffd', ''))))
      throw notUtf8(this.#path, 'seed file', line);
    const seed = isUrlLike(text) && !text.includes('\0') ? seedOf(text, this.#urlOptions) : undefined;
    if (seed === undefined) {
      const fault =
        text.length > MAX_URL_LENGTH ? `is over ${MAX_URL_LENGTH} characters` : 'is not an http or https URL';
      this.#report(line, `${shown(text)} ${fault}; skipped.`);
      return;
    }
    seeds.push(seed);
    if (this.#layout.delimiter === undefined && /\s/.test(text)) {
      this.#report(line, 'the words after the space are taken as part of the URL. Put # before a comment.');
    }
  }
}

/** The URLs on a line of a list: one, unless each of several has its scheme. */
function listed(line: string): string[] {
  const text = unwrapped(line);
  if (!/[\s,;]/.test(text)) return [text];
  // In a query, a comma before `http` more likely parts the values of a parameter.
  const parts = text.split(text.includes('?') ? /[,;]?\s(?=https?:\/\/)/i : /[\s,;](?=https?:\/\/)/i);
  const urls = parts.map((part) => unwrapped(part.trimEnd().replace(/(?<![,;])[,;]+$/, '')));
  return urls.every(hasHttpScheme) || urls.length === 1 ? urls : [text];
}

function seedOf(text: string, urlOptions: UrlOptions | undefined): Seed | undefined {
  try {
    return parseSeed(text, urlOptions);
  } catch {
    return undefined;
  }
}

/** Text with an `@`, or a colon that is not a scheme's, may hold a password. */
function shown(text: string): string {
  return /@|:(?!\/\/)/.test(text) ? 'this' : `"${printable(text.slice(0, 80))}"`;
}
