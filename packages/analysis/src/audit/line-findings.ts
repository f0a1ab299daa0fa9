import { inWords, isHtmlPage, type LineCheck } from '@trawl/core';
import { repeat } from '@trawl/dataset/scratch/repeat';
import { Sorter } from '@trawl/dataset/scratch/sorter';
import type { Workspace } from '@trawl/dataset/scratch/workspace';
import type { LineTable } from '../line-table/line-table.ts';
import { LINE_CHECKS } from './checks.ts';
import type { OpenListing } from './listing.ts';

/** The CSV file keeps a reason's code, and the report words it. */
function shownText({ column }: Pick<LineCheck, 'column'>, text: string): string {
  return column === 'reason' || column === 'answer' ? inWords(text) : text;
}

/** Lists the findings that one line is enough for. Only the lines that have one are read. */
export async function findLineFindings(index: LineTable, open: OpenListing, workspace: Workspace): Promise<void> {
  const checks = LINE_CHECKS.map((check) => ({ ...check, found: new Sorter<[url: string, text: string]>(workspace) }));
  const findings = index.column('findings');
  await repeat(index.count, (line) => {
    if (findings.get(line) === 0) return;
    const visit = index.head(line);
    for (const { test, found } of checks) {
      const text = test(visit, isHtmlPage(visit));
      if (typeof text === 'string') found.add([visit.url, text]);
    }
  });

  for (const { id, column, found } of checks) {
    const listing = open(id, ['url', column]);
    const seenByReason = new Map<string, number>();
    await found.drain(([url, text]) => {
      listing.record([url, text]);
      // Reasons take turns, so that a common one does not push a rare one off the top of the list.
      const turn = column === 'reason' ? (seenByReason.get(text) ?? 0) + 1 : 0;
      if (turn > 0) seenByReason.set(text, turn);
      listing.add({ url, weight: -turn, cells: [shownText({ column }, text)] });
    });
  }
}
