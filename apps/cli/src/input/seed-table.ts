import { rowsOf } from './csv-rows.ts';
import { hasHttpScheme, isUrlLike, unwrapped } from './seed-cell.ts';

/** How a seed file is laid out, as judged from its first lines. */
export interface Layout {
  /** Missing for a plain list, in which a comma or a semicolon is part of the URL. */
  delimiter?: string;
  column: number;
  /** How many lines are titles and the header. */
  skip: number;
  /** The header of the URL column, which files that were joined together repeat. */
  heading?: string;
  /** What was guessed, for the user. */
  warning?: string;
}

const DELIMITERS = new Map([
  ['\t', 'tab'],
  [';', 'semicolon'],
  [',', 'comma'],
  ['|', 'bar'],
]);
const BEST_HEADING = /^(?:(?:page|seed|start)[ _-]?)?(?:urls?|uris?)$/i;
const HEADING =
  /^(?:.{0,30}[ _-])?(?:urls?|uris?|links?|address|adresse|(?:web ?)?sites?|(?:home|web)?pages?|loc|domains?|hosts?|seeds?):?$/i;
const OTHER_HEADING = /file|e-?mail|image|logo|referr?er/i;

export function isNote(line: string): boolean {
  return /^\s*(?:$|```|"?#|\/\/(?:\s|$))/.test(line);
}

export function layoutOf(lines: string[]): Layout {
  const declared = /^"?sep=(.)"?\s*$/i.exec(lines[0] ?? '')?.[1];
  const tables = (declared ? [declared] : [...DELIMITERS.keys()]).flatMap((d) => asTable(lines, d, !!declared) ?? []);
  const [best] = tables.sort((a, b) => b.score - a.score);
  if (best !== undefined) return best.layout;
  const first = lines.findIndex((line) => !isNote(line) && isUrlLike(unwrapped(line)));
  const header = lines.slice(0, Math.max(first, 0)).findLastIndex((line) => HEADING.test(unwrapped(line)));
  return { column: 0, skip: header + 1, heading: header < 0 ? undefined : unwrapped(lines[header] ?? '') };
}

function asTable(lines: string[], delimiter: string, declared: boolean): { layout: Layout; score: number } | undefined {
  // Indexed by line: a row's further lines are empty.
  const rows: string[][] = [];
  for (const { cells, length } of rowsOf(lines, delimiter)) {
    rows.push(cells.map(unwrapped));
    for (let line = 1; line < length; line++) rows.push([]);
  }
  const holdsUrl = rows.map((cells, i) => !isNote(lines[i] ?? '') && cells.some(isUrlLike));
  const data = rows.filter((_, i) => holdsUrl[i]);
  const split = data.filter((cells) => cells.length > 1);
  // The header is the last row of several cells that names a URL column, or failing that the last of the right width.
  const above = rows.slice(
    0,
    Math.max(
      holdsUrl.findIndex((holds, i) => holds && (rows[i]?.length ?? 0) > 1),
      0,
    ),
  );
  const named = above.findLastIndex((cells) => cells.length > 1 && cells.some((cell) => HEADING.test(cell)));
  const fits = (cells: string[], i: number): boolean =>
    !holdsUrl[i] && !isNote(lines[i] ?? '') && cells.length === split[0]?.length && cells.some(Boolean);
  const header = named >= 0 ? named : above.findLastIndex(fits);
  const headings = rows[header] ?? [];
  // A title with a comma in it does not make a table of a list in which a few URLs have one too.
  const isAnnounced = declared || headings.some((cell) => BEST_HEADING.test(cell));
  if (split.length === 0 || (!isAnnounced && split.length * 2 <= data.length)) return undefined;

  const [column = 0, rival] = urlColumns(split, headings);
  const layout: Layout = {
    delimiter,
    column,
    skip: declared ? Math.max(header + 1, 1) : header + 1,
    heading: headings[column],
  };
  if (header < 0 && split.every((cells) => cells.length > 1 && cells.every(hasHttpScheme))) return undefined;
  if (rival !== undefined && !BEST_HEADING.test(layout.heading ?? '')) {
    layout.warning = `several columns hold URLs, and column ${column + 1} is used. To choose, give one the header "url".`;
  }
  const marks = [`${delimiter} `, `"${delimiter}`, `${delimiter}"`];
  const isMarked = (line: string, i: number): boolean =>
    holdsUrl[i] === true &&
    (line.trimEnd().endsWith(delimiter) || marks.some((mark) => line.includes(mark)) || /\S \S/.test(line));
  const isSure = declared || header >= 0 || delimiter === '\t' || column > 0 || lines.some(isMarked);
  if (!isSure) {
    // Each line could as well be one URL. In a query, or before `name=value`, it most likely is.
    const isRegular = data.length > 1 && data.every((cells) => cells.length === data[0]?.length);
    const endsHost = split.every(([cell = '']) => !cell.replace('//', '').includes('/'));
    if (!endsHost && (!isRegular || split.every(([cell, next]) => cell?.includes('?') || next?.includes('='))))
      return undefined;
    const name = DELIMITERS.get(delimiter);
    if (!endsHost)
      layout.warning = `a ${name} on every line is taken to end the URL. If it is part of it, put the URLs in quotes.`;
  }
  const isWhole = (cells: string[]): boolean => isUrlLike(cells[column] ?? '');
  return { layout, score: split.filter(isWhole).length + (named >= 0 ? lines.length : 0) + (isSure ? 0.5 : 0) };
}

/** The columns that hold URLs, the likeliest first. */
function urlColumns(rows: string[][], headings: string[]): number[] {
  const width = Math.min(Math.max(...rows.map((cells) => cells.length)), 200);
  const columns = Array.from({ length: width }, (_, index) => {
    const share = (test: (cell: string) => boolean): number =>
      rows.filter((cells) => test(cells[index] ?? '')).length / rows.length;
    const heading = headings[index] ?? '';
    const byName = BEST_HEADING.test(heading) ? 6 : OTHER_HEADING.test(heading) ? -2 : HEADING.test(heading) ? 0.9 : 0;
    const urls = share(isUrlLike);
    return { index, urls, score: byName + urls + share(hasHttpScheme) };
  });
  return columns
    .filter(({ urls }) => urls > 0)
    .sort((a, b) => b.score - a.score)
    .filter(({ urls, score }, rank) => rank === 0 || (urls >= 0.5 && score > 0))
    .map(({ index }) => index);
}
