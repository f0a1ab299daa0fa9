// `trawl diff`: any two rounds, of one crawl or of two.
import { join } from 'node:path';
import type { ChangeCounts, Report, Visit } from '@trawl/core';
import { PAGES_FILE, type RoundFiles, writePieces } from '@trawl/dataset';
import { PagesFile } from '@trawl/dataset/pages-file';
import { LineTable } from '../line-table/line-table.ts';
import { baselineLinesOf } from './baseline-folder.ts';
import { type ChangeRow, Comparison, Fate } from './compare.ts';
import { statusChange } from './status-change.ts';

export interface DiffCounts extends ChangeCounts {
  /** URLs of the older round of which the newer shows nothing, since it was cut short or met errors. */
  unreached: number;
}

export interface DiffInput {
  before: RoundFiles;
  after: RoundFiles;
  /** The newer round's. */
  report: Report | undefined;
  /** The newer round came after the older in one crawl, so it keeps a stale line of all that it could not decide. */
  isLaterRound: boolean;
  scratch: string;
}

/** Takes the differences. `statusOf` words a row's new status, such as `200 to 404`. */
export type UseChanges = (rows: Iterable<ChangeRow>, statusOf: (row: ChangeRow) => string | undefined) => Promise<void>;

/** Hands `use` the differences, and gives their counts. */
export async function diffRounds(input: DiffInput, use: UseChanges): Promise<DiffCounts> {
  const baseline = join(input.scratch, 'baseline');
  await writePieces(join(baseline, PAGES_FILE), baselineLinesOf(input.before));
  return LineTable.read(baseline, (before) =>
    LineTable.read(input.after.pages, async (after) => {
      const comparison = await Comparison.of(before, after, { report: input.report });
      await markStale(comparison, input);
      const counts = { added: 0, changed: 0, unchanged: after.count, removed: 0 };
      function* rows(): Generator<ChangeRow> {
        for (const row of comparison.rows({ isMarked: false })) {
          counts[row.change]++;
          if (row.change !== 'removed') counts.unchanged--;
          yield row;
        }
      }
      await use(rows(), ({ url, what }) => (what.includes('status') ? statusChange(before, after, url) : undefined));
      return { ...counts, unreached: comparison.fates.filter((fate) => fate >= Fate.unreached).length };
    }),
  );
}

async function markStale({ before, fates }: Comparison, { after: { stale }, isLaterRound }: DiffInput): Promise<void> {
  for (const line of isLaterRound ? fates.indexesOf((fate) => fate >= Fate.unreached) : [])
    fates.set(line, Fate.removed);
  if (stale === undefined) return;
  await LineTable.read(stale, (index) => {
    for (let line = 0; line < index.count; line++) {
      const earlier = before.lineOfKey(index.keyOfLine(line));
      if (fates.get(earlier) === Fate.removed) fates.set(earlier, Fate.unreached);
    }
  });
}

/** What a round has of one URL: its answer, and its last good line, which may be that answer. */
export async function findPage(
  { pages, stale }: RoundFiles,
  url: string,
): Promise<{ answer?: Visit; lastGood?: Visit }> {
  const answer = await findLine(pages, url);
  return { answer, lastGood: (await findLine(stale, url)) ?? answer };
}

/** A URL's line in a folder's pages.jsonl. Only that line is parsed. */
export async function findLine(folder: string | undefined, url: string): Promise<Visit | undefined> {
  if (folder === undefined) return undefined;
  const start = Buffer.from(`{"url":${JSON.stringify(url)},`);
  let visit: Visit | undefined;
  await PagesFile.read(folder, (pages) =>
    pages.forEachLine((line, offset) => {
      if (start.equals(line.subarray(0, start.length))) visit = pages.whole(line, offset);
    }),
  );
  return visit;
}
