// Results from before there was a history: a folder without a manifest, or an output with manifest 1. Beside the current
// round they may have baseline/, with the lines that it was compared with, and next/, with a round that has not ended.
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import {
  type BlobStore,
  bucketOf,
  hasRoundEnded,
  isUnverified,
  lineOf,
  markdownHashOf,
  type Part,
  type Report,
  textOfMarkdownFile,
  type Visit,
} from '@trawl/core';
import { forEachInBatches } from '../batches.ts';
import { readCursor } from '../collect/cursor.ts';
import { Dataset, type Place } from '../dataset.ts';
import { headOf } from '../history/records.ts';
import {
  BASELINE_FOLDER,
  CHANGES_FILE,
  isOwnFile,
  MANIFEST,
  OPEN_FOLDER,
  PAGES_FILE,
  REPORT_FILE,
  SCRATCH_FOLDER,
  STAGED_FOLDER,
  UNREACHED_FILE,
} from '../layout.ts';
import { linesIn, readReport, removeCollected, removeEmptyFolders, reportsIn, writePieces } from '../local-files.ts';
import { type Collected, emptyManifest, type Manifest, type Round, type Table, textOf } from '../manifest.ts';
import { fetchTable, storePart, storeTable, storeValue } from '../tables.ts';
import { textKeyOf } from '../texts.ts';

const OLD_BASELINE = 'baseline';

/** It stays set until the old files are gone, so that a kill leaves none for good. */
type Migrated = Manifest & { hasLeftovers?: true };

/** For a reader, which changes nothing: the same files, as a first round that has not been committed. */
export function asManifest2({ crawl, parts, reports, cursor }: Manifest): Manifest {
  return { ...emptyManifest(crawl), parts, reports, cursor };
}

/** `laterRound` is the id of the stored crawl, if that writes to next/. Only the last step changes anything that is read. */
export async function migrateFromManifest1(
  place: Place,
  old: Manifest | undefined,
  laterRound?: string,
): Promise<Dataset> {
  const { blobs, folder } = place;
  const manifest: Migrated = old
    ? asManifest2(old)
    : { ...emptyManifest(readCursor(folder)?.crawl ?? ''), reports: reportsIn(folder) };
  const scratch = join(folder, SCRATCH_FOLDER);
  const pages = join(old ? scratch : folder, PAGES_FILE);
  if (old) await fetchTable(blobs, old.parts, pages);

  if (laterRound === undefined) {
    manifest.baseline = old
      ? (await copyLines(blobs, OLD_BASELINE, 'baseline'))?.parts
      : await storeTable(blobs, 'baseline', join(folder, OLD_BASELINE, PAGES_FILE));
  }
  const report: Report | undefined = old ? await readJsonBlob(blobs, REPORT_FILE) : readReport(folder);
  if (laterRound !== undefined || (report !== undefined && hasRoundEnded(report))) {
    manifest.rounds = [await firstRoundOf(blobs, manifest, { report, pages, scratch })];
    manifest.accepted = 1;
  }
  if (laterRound !== undefined) {
    if (!old) Object.assign(manifest, { parts: (await storeTable(blobs, 'pages', pages)) ?? [], cursor: '' });
    const open = await copyLines(blobs, OPEN_FOLDER, 'answers');
    manifest.open = open?.crawl === laterRound ? open : { crawl: laterRound, parts: [] };
    await stagePageFiles(blobs);
  }
  manifest.hasLeftovers = true;
  return Dataset.create(place, JSON.parse(textOf(manifest)));
}

async function readJsonBlob<T>(blobs: BlobStore, key: string): Promise<T | undefined> {
  const stored = await blobs.read(key);
  return stored && JSON.parse(stored.toString());
}

/** Copies the lines of a subfolder that has a manifest of its own. */
async function copyLines(blobs: BlobStore, subfolder: string, table: string): Promise<Collected | undefined> {
  const manifest = await readJsonBlob<Manifest>(blobs, `${subfolder}/${MANIFEST}`);
  if (manifest === undefined) return undefined;
  const parts: Part[] = [];
  for (const { file } of manifest.parts) {
    const stored = await blobs.read(`${subfolder}/${file}`);
    // What is missing of an open round is collected from the store again.
    if (stored === undefined) return undefined;
    parts.push(await storePart(blobs, table, gunzipSync(stored), parts.length));
  }
  return { crawl: manifest.crawl, parts, cursor: manifest.cursor };
}

/** Stale are the unreached lines, and the baseline's good lines of URLs that failed. Their files were kept. */
async function firstRoundOf(
  blobs: BlobStore,
  { baseline }: Manifest,
  { report, pages, scratch }: { report: Report | undefined; pages: string; scratch: string },
): Promise<Round> {
  const failed = new Set<string>();
  let firstLines = 0;
  for (const line of linesIn(pages)) {
    firstLines++;
    if (baseline !== undefined && isUnverified(headOf(line))) failed.add(headOf(line).url);
  }
  await fetchTable(blobs, failed.size > 0 ? baseline : [], join(scratch, 'baseline'));
  await writePieces(join(scratch, 'unreached'), [(await blobs.read(UNREACHED_FILE)) ?? '']);
  const staleSince = report?.run.startedAt ?? new Date().toISOString();
  const urls: string[] = [];
  function* staleLines(): Generator<string> {
    for (const source of ['unreached', 'baseline']) {
      for (const line of linesIn(join(scratch, source))) {
        const visit: Visit = JSON.parse(line);
        if (source === 'baseline' && !(failed.has(visit.url) && visit.outcome === 'ok')) continue;
        urls.push(JSON.stringify(visit.url));
        // Without validators the page is fetched whole, whatever settings its line was made with.
        yield lineOf({ ...visit, etag: undefined, lastModified: undefined, staleSince });
      }
    }
  }
  async function store(table: string, lines: Iterable<string | Buffer>): Promise<Table | undefined> {
    await writePieces(join(scratch, table), lines);
    return storeTable(blobs, table, join(scratch, table));
  }
  const tables = {
    summary: await storeValue(blobs, 'summary', { report: report && { ...report, round: 1 } }),
    changes: await store('changes', [(await blobs.read(CHANGES_FILE)) ?? '']),
    stale: await store('stale', staleLines()),
    // An export from before this migration lacks the stale pages, so `--since` must give them.
    replaced: await store(
      'replaced',
      urls.sort().map((url) => `{"url":${url}}\n`),
    ),
  };
  return { number: 1, revision: 'migrated', firstLines, tables };
}

function stagePageFiles(blobs: BlobStore): Promise<void> {
  return forEachInBatches(blobs.list(OPEN_FOLDER), async (key) => {
    const path = key.slice(OPEN_FOLDER.length + 1);
    const bytes = isOwnFile(path) && /\.(md|png)$/.test(path) ? await blobs.read(key) : undefined;
    if (bytes === undefined) return;
    if (path.endsWith('.png')) return blobs.put(`${STAGED_FOLDER}/${path}`, bytes);
    const text = textOfMarkdownFile(bytes.toString());
    return blobs.put(textKeyOf(markdownHashOf(text)), text);
  });
}

export async function removeManifest1Leftovers(dataset: Dataset): Promise<void> {
  if (!(dataset.manifest as Migrated).hasLeftovers) return;
  const { blobs, folder } = dataset.place;
  const oldBaseline = join(folder, OLD_BASELINE);
  // The mark shows that trawl made the folder. Its lines lack the validators that no longer hold, so workers go on with it.
  if (existsSync(join(oldBaseline, '.id')) && readFileSync(join(oldBaseline, '.id')).length > 0) {
    const isFirstRound = dataset.manifest.open === undefined && !existsSync(join(folder, BASELINE_FOLDER));
    if (isFirstRound) renameSync(oldBaseline, join(folder, BASELINE_FOLDER));
    else rmSync(oldBaseline, { recursive: true });
  }
  for (const subfolder of [OLD_BASELINE, OPEN_FOLDER]) {
    async function* leftovers(): AsyncGenerator<string> {
      for await (const key of blobs.list(subfolder)) {
        const path = key.slice(subfolder.length + 1);
        // In a local folder, next/pages.jsonl is where the round goes on.
        if (isOwnFile(path) && path !== PAGES_FILE) yield key;
      }
    }
    await blobs.remove(leftovers());
    if (!bucketOf(blobs.location)) removeEmptyFolders(join(blobs.location, subfolder));
  }
  if (dataset.manifest.open === undefined) removeCollected(join(folder, OPEN_FOLDER));
  await dataset.commit({ hasLeftovers: undefined } as Partial<Migrated>);
}
