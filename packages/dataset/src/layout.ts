// The name of every file that trawl writes for a crawl. Only what has such a name is ever deleted.
import { EXTRA_ENTRIES, isFindingId } from '@trawl/core';

export const MANIFEST = 'manifest.json';
export const PAGES_FILE = 'pages.jsonl';
export const REPORT_FILE = 'report.json';
export const CHANGES_FILE = 'changes.csv';
export const UNREACHED_FILE = 'unreached.jsonl';
export const WARC_INDEX = 'index.cdxj';

/** The current round's lines, gzipped. */
export const PARTS_FOLDER = 'pages';
/** All else that the manifest names. */
export const TABLES_FOLDER = 'history/tables';
/** Texts by their hash: those of earlier rounds, and those of a round that has not ended. */
export const TEXTS_FOLDER = 'history/texts';
/** The screenshots and reports of a round, until they take their place in the view. */
export const STAGED_FOLDER = 'history/staged';
/** For each shard, the parts that its writers have added since the manifest was written. */
export const SHARD_LISTS_FOLDER = 'history/shards';

const shardText = (shard: number): string => String(shard).padStart(3, '0');
export const shardListFile = (shard: number): string => `${SHARD_LISTS_FOLDER}/${shardText(shard)}.json`;
export const shardOfListFile = (file: string): number => Number.parseInt(file.slice(SHARD_LISTS_FOLDER.length + 1), 10);

/** A collector numbers its parts. A shard's writer names the shard, and how many of its batches the part completes. */
export const partNumber = (index: number): string => String(index).padStart(6, '0');
export const shardPartNumber = (shard: number, batches: number): string =>
  `s${shardText(shard)}-${String(batches).padStart(12, '0')}`;

export function shardPartEndOf(file: string): { shard: number; batches: number } | undefined {
  const [, shard, batches] = /-s(\d{3})-(\d{12})-/.exec(file) ?? [];
  return shard === undefined ? undefined : { shard: Number(shard), batches: Number(batches) };
}

// These are only ever on this machine's disk, and can be made again from the dataset.
export const CURSOR_FILE = '.cursor';
export const INDEX_FOLDER = '.index';
/** In `INDEX_FOLDER`: the SQLite index of the pages.jsonl beside that folder. */
export const INDEX_FILE = 'pages.sqlite';
/** In `INDEX_FOLDER`: that of a round which the folder does not show. */
export const roundIndexFile = (round: number): string => `round-${round}.sqlite`;
/** Says which dataset and which round the folder shows. */
export const VIEW_FILE = '.view';
/** Where a round after the first is collected, until it has ended. */
export const OPEN_FOLDER = 'next';
/** What was answered in a round that has a held site. */
export const ANSWERS_FOLDER = '.answers';
export const BASELINE_FOLDER = '.baseline';
export const SCRATCH_FOLDER = '.scratch';

const FIXED_REPORTS = [REPORT_FILE, 'report.html', CHANGES_FILE, UNREACHED_FILE, WARC_INDEX];

/** Whether this is one of the files that are written when a run ends. */
export function isReport(name: string): boolean {
  const [, finding] = /^report-(.+)\.csv$/.exec(name) ?? /^(broken-.+)\.csv$/.exec(name) ?? [];
  return finding === undefined ? FIXED_REPORTS.includes(name) : isFindingId(finding);
}

export const PAGE_FILE_FOLDERS = ['markdown', 'screenshots'];

/** The folders that hold only files of one form. */
export const FILE_FORMS: Record<string, RegExp> = {
  markdown: /^[a-z\d-]+\/[a-z\d-]+-[\da-f]{20}\.md$/,
  screenshots: /^[a-z\d-]+\/[a-z\d-]+-[\da-f]{20}\.png$/,
  warc: /^[a-z\d-]+-\d{5,}\.warc\.gz$/,
  [EXTRA_ENTRIES]: /^[\da-f-]{36}\.v1\.jsonl$/,
  [PARTS_FOLDER]: /^part-(\d{6}|s\d{3}-\d{12})-[\da-f]{8}\.jsonl\.gz$/,
  [TABLES_FOLDER]: /^[a-z]+-(\d{6}|s\d{3}-\d{12})-[\da-f]{8}\.jsonl\.gz$/,
  [SHARD_LISTS_FOLDER]: /^\d{3}\.json$/,
  [TEXTS_FOLDER]: /^[\da-f]{32}\.md$/,
};

/** Whether trawl would have given a file this path, which is relative to the crawl's folder. */
export function isOwnFile(key: string): boolean {
  if (key === MANIFEST || key === PAGES_FILE || isReport(key)) return true;
  if (key.startsWith(`${STAGED_FOLDER}/`)) return isOwnFile(key.slice(STAGED_FOLDER.length + 1));
  return Object.entries(FILE_FORMS).some(
    ([folder, form]) => key.startsWith(`${folder}/`) && form.test(key.slice(folder.length + 1)),
  );
}

/** Whether a file or folder of this name, at the top of a crawl's folder, is kept for trawl. */
export function isReservedName(name: string): boolean {
  const folders = [...Object.keys(FILE_FORMS), OPEN_FOLDER].map((folder) => folder.split('/')[0]);
  return isOwnFile(name) || folders.includes(name) || /^\.[^.]/.test(name);
}
