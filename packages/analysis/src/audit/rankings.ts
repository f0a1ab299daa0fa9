import { Flag, OUTCOMES } from '../line-table/columns.ts';
import type { LineTable } from '../line-table/line-table.ts';
import { type Section, SectionBuilder } from './listing.ts';

const RANKED_ROWS = 50;
const OK = OUTCOMES.indexOf('ok');

/** The slowest and the largest of the crawl's own URLs. */
export function rankPages(index: LineTable): Section[] {
  return (['slowest', 'largest'] as const).map((id) => {
    const builder = new SectionBuilder(id);
    for (const line of topLines(index, id === 'slowest' ? 'ms' : 'bytes')) {
      const { url, ms = 0, bytes = 0 } = index.head(line);
      const cells = id === 'slowest' ? [ms, bytes] : [bytes, ms];
      builder.add({ url, weight: cells[0] as number, cells });
    }
    return builder.finish();
  });
}

function topLines(index: LineTable, column: 'ms' | 'bytes'): number[] {
  const values = index.column(column);
  const outcomes = index.column('outcome');
  const flags = index.column('flags');
  // Ties go by the URL's key, so that the list does not depend on the order of the lines.
  const compare = (a: number, b: number): number =>
    values.get(b) - values.get(a) || index.keyOfLine(a) - index.keyOfLine(b);
  let top: number[] = [];
  let cutoff: number | undefined;
  for (let line = 0; line < index.count; line++) {
    if (outcomes.get(line) !== OK || flags.get(line) & Flag.external) continue;
    if ((cutoff !== undefined && compare(line, cutoff) > 0) || top.push(line) < 4 * RANKED_ROWS) continue;
    top = top.sort(compare).slice(0, RANKED_ROWS);
    cutoff = top.at(-1);
  }
  return top.sort(compare).slice(0, RANKED_ROWS);
}
