// Reading takes no lock and writes nothing into the dataset or the crawl's folder.
import { copyFileSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hasRoundEnded, type Report, type StoredCrawl } from '@trawl/core';
import { Collector } from './collect/collector.ts';
import { readCursor } from './collect/cursor.ts';
import { restoreLines } from './collect/mirror.ts';
import type { Place } from './dataset.ts';
import { FolderLock } from './folder-lock.ts';
import { CURSOR_FILE, OPEN_FOLDER, PAGES_FILE, REPORT_FILE } from './layout.ts';
import { makeFolder, readReport } from './local-files.ts';
import {
  type Collected,
  emptyManifest,
  MANIFEST_VERSION,
  type Manifest,
  type Round,
  type RoundSummary,
  readManifest,
} from './manifest.ts';
import { asManifest2 } from './migrations/from-manifest-1.ts';
import { holdsResults } from './ownership.ts';
import { readValue } from './tables.ts';

/** A dataset as one reading of its manifest shows it. */
export interface Results {
  place: Place;
  manifest: Manifest;
  /** There is no history: the results are plain files, such as a copy of a crawl's folder, and `report` describes them. */
  isPlain: boolean;
  report?: Report;
}

export async function readResults(place: Place): Promise<Results | undefined> {
  const stored = await readManifest(place.blobs);
  if (stored?.version === MANIFEST_VERSION) return { place, manifest: stored, isPlain: false };
  if (stored === undefined && (place.isRemote || !holdsResults(place.folder))) return undefined;

  const manifest = stored ? asManifest2(stored) : emptyManifest(readCursor(place.folder)?.crawl ?? '');
  const report: Report | undefined = stored
    ? (JSON.parse((await place.blobs.read(REPORT_FILE))?.toString() ?? 'null') ?? undefined)
    : readReport(place.folder);
  if (report && hasRoundEnded(report)) manifest.rounds = [{ number: report.round ?? 1, revision: '', tables: {} }];
  return { place, manifest, isPlain: true, report };
}

export async function summaryOf(
  { place, report }: Pick<Results, 'place' | 'report'>,
  round: Round | undefined,
): Promise<RoundSummary> {
  return (await readValue<RoundSummary>(place.blobs, round?.tables.summary)) ?? { report };
}

/** What the dataset has of the answers in a stored crawl's logs. */
export function storedAnswersOf(manifest: Manifest, crawlId: string): Collected | undefined {
  if (manifest.open?.crawl === crawlId) return manifest.open;
  if (manifest.crawl !== crawlId) return undefined;
  return { crawl: crawlId, parts: manifest.rounds.at(-1)?.tables.answers ?? manifest.parts, cursor: manifest.cursor };
}

const NO_LOCK = { check(): void {} };

/**
 * A folder whose pages.jsonl has a stored crawl's answers so far. That is the crawl's own if it is up to date or a
 * process is keeping it so, and otherwise a copy in `scratch`. With `isTrimmed`, the store is not asked for more lines.
 */
export async function answersOf(
  crawl: StoredCrawl,
  results: Pick<Results, 'place'> & Partial<Results>,
  { scratch, isLaterRound, isTrimmed }: { scratch: string; isLaterRound: boolean; isTrimmed: boolean },
): Promise<string> {
  const { blobs, folder } = results.place;
  const local = isLaterRound ? join(folder, OPEN_FOLDER) : folder;
  const isHere = readCursor(local)?.crawl === crawl.id && existsSync(join(local, PAGES_FILE));
  // A later round's folder moves when the round ends, so it is always copied.
  if (isHere && !isLaterRound && ((await isUpToDate(crawl, local)) || (await FolderLock.isHeld(folder)))) return local;

  const copy = join(scratch, 'answers');
  makeFolder(copy);
  const stored = results.manifest && storedAnswersOf(results.manifest, crawl.id);
  if (stored?.cursor) await restoreLines(blobs, stored, copy);
  // The cursor comes first, so that the lines reach at least as far.
  else if (isHere) for (const name of [CURSOR_FILE, PAGES_FILE]) copyFileSync(join(local, name), join(copy, name));
  if (isTrimmed && existsSync(join(copy, PAGES_FILE))) return copy;
  const collector = await Collector.open(crawl, copy, NO_LOCK);
  await collector.collect({ output: blobs }).finally(() => collector.close());
  return copy;
}

async function isUpToDate({ shards }: StoredCrawl, folder: string): Promise<boolean> {
  const { checkpoints = [], spliceAt } = readCursor(folder) ?? {};
  if (spliceAt !== undefined || statSync(join(folder, PAGES_FILE)).size !== (checkpoints.at(-1)?.bytes ?? 0))
    return false;
  const answers = shards.map(async ({ visits }, shard) => {
    const { batches = 0, lastId = '' } = checkpoints.findLast((one) => (one.shard ?? 0) === shard) ?? {};
    const { length, previousId } = await visits.read(batches, 0);
    return length === batches && previousId === lastId;
  });
  return (await Promise.all(answers)).every(Boolean);
}
