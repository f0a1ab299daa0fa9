// Opens a crawl's dataset for writing. The caller holds the lock of the local folder.
import { createReadStream, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { BlobStore } from '@trawl/core';
import { forEachInBatches } from './batches.ts';
import { readCursor } from './collect/cursor.ts';
import { restoreLines } from './collect/mirror.ts';
import { commitFirstRound, storeAmendedUrls } from './commit-round.ts';
import { Dataset, type Place, removeOwnFiles } from './dataset.ts';
import { isOwnFile, MANIFEST, PAGE_FILE_FOLDERS, PAGES_FILE, PARTS_FOLDER } from './layout.ts';
import { readReport, removeDrafts, removeEmptyFolders, reportsIn } from './local-files.ts';
import { countLines, emptyManifest, isFirstRound, knowsCrawl, MANIFEST_VERSION, readManifest } from './manifest.ts';
import { migrateFromManifest1, removeManifest1Leftovers } from './migrations/from-manifest-1.ts';
import {
  deleteDataset,
  deleteView,
  holdsResults,
  readViewMark,
  refuseForeignFiles,
  setResultsAside,
  writeViewMark,
} from './ownership.ts';
import { fetchReports, publish } from './publish.ts';
import { fetchWithShardParts } from './shards/shard-lists.ts';
import { storeTable } from './tables.ts';

/** A crawl's place, and its local folder as a place of its own. Without an output they are the same. */
export interface Places {
  place: Place;
  local: Place;
  /** The command keeps nothing on this machine, so the local folder is neither locked nor touched. */
  skipsFolder?: boolean;
}

const MOVED_FOLDERS = [...PAGE_FILE_FOLDERS, PARTS_FOLDER, 'history'];

/**
 * Gives nothing if there are no results yet, and refuses a folder that holds someone else's files. `laterRound` is the
 * id of the stored crawl, if that is a round after the first.
 */
export async function openDataset(places: Places, laterRound?: string): Promise<Dataset | undefined> {
  const { place, local, skipsFolder } = places;
  const dataset = await openAt(place, laterRound);
  if (dataset === undefined) await checkPlaces(places);
  if (dataset === undefined || skipsFolder) return dataset;
  if (place.isRemote) await claimCache(dataset, local);
  removeDrafts(place.folder);
  dataset.clearScratch();
  return dataset;
}

/** Refuses an output or a folder that holds someone else's files. */
export async function checkPlaces({ place, local, skipsFolder }: Places): Promise<void> {
  if (place.isRemote && (await readManifest(place.blobs)) === undefined)
    await refuseForeignFiles(place.blobs, '--output');
  if (!skipsFolder) await checkFolder(local);
}

async function openAt(place: Place, laterRound: string | undefined): Promise<Dataset | undefined> {
  const manifest = await readManifest(place.blobs);
  if (manifest === undefined && (place.isRemote || !holdsResults(place.folder))) return undefined;
  const dataset =
    manifest?.version === MANIFEST_VERSION
      ? new Dataset(place, manifest)
      : await migrateFromManifest1(place, manifest, laterRound);
  await removeManifest1Leftovers(dataset);
  return dataset;
}

async function checkFolder({ blobs, folder }: Place): Promise<void> {
  if ((await readManifest(blobs)) === undefined && !holdsResults(folder)) await refuseForeignFiles(blobs, '--dir');
}

/** Makes the local folder a cache of the output, and keeps whatever other results it has. */
export async function claimCache({ manifest, place }: Dataset, local: Place): Promise<void> {
  const { folder, log } = place;
  if (readViewMark(folder)?.dataset === manifest.id && !existsSync(join(folder, MANIFEST))) return;
  await checkFolder(local);
  const localManifest = await readManifest(local.blobs);
  if (localManifest?.id === manifest.id) await removeMoved(local);
  else if (
    localManifest !== undefined ||
    (holdsResults(folder) && !knowsCrawl(manifest, readCursor(folder)?.crawl ?? 'none'))
  ) {
    setResultsAside(folder, log, { withWorkerFiles: localManifest !== undefined });
  }
  writeViewMark(folder, { dataset: manifest.id });
}

/** Starts an empty dataset for a stored crawl's first round. */
export async function createDataset(places: Places, crawlId: string): Promise<Dataset> {
  const dataset = await Dataset.create(places.place, emptyManifest(crawlId));
  if (places.place.isRemote && !places.skipsFolder) await claimCache(dataset, places.local);
  return dataset;
}

/** Moves results from the local folder into an output that has none, but for their WARC files. */
export async function moveToOutput(from: Dataset, { place, local }: Places): Promise<Dataset> {
  async function* keys(): AsyncGenerator<string> {
    for (const folder of MOVED_FOLDERS) for await (const key of from.blobs.list(folder)) if (isOwnFile(key)) yield key;
  }
  await forEachInBatches(keys(), (key) => copyBlob(from.blobs, place.blobs, key));
  const dataset = await Dataset.create(place, from.manifest);
  await storeReports(dataset);
  await claimCache(dataset, local);
  return dataset;
}

export async function copyBlob(from: BlobStore, to: BlobStore, key: string): Promise<void> {
  const bytes = await from.read(key);
  if (bytes !== undefined) await to.put(key, bytes);
}

async function removeMoved({ blobs, folder }: Place): Promise<void> {
  for (const name of MOVED_FOLDERS) {
    await removeOwnFiles(blobs, name);
    removeEmptyFolders(join(folder, name));
  }
  rmSync(join(folder, MANIFEST));
}

/** `--fresh`: deletes the results, in the output and in the local folder. */
export async function deleteResults(places: Places): Promise<void> {
  const { place, local, skipsFolder } = places;
  await checkPlaces(places);
  for (const one of new Set(skipsFolder ? [place].filter(({ isRemote }) => isRemote) : [local, place])) {
    // Opening leaves only the files of today's format. A cache has none of its own but the view.
    const isCache = one !== place && !existsSync(join(local.folder, MANIFEST));
    if (!isCache) await openAt(one, undefined);
    if (one === local) deleteView(local.folder);
    await deleteDataset(one.blobs);
  }
}

/** Lists the first round's reports in the manifest, and copies them to the output. */
export async function storeReports(dataset: Dataset): Promise<void> {
  const { blobs, manifest, place } = dataset;
  const reports = reportsIn(place.folder);
  for (const name of place.isRemote ? reports : []) {
    await blobs.put(name, () => createReadStream(join(place.folder, name)));
  }
  if (reports.join() === manifest.reports.join()) return;
  await dataset.commit({ reports });
  await blobs.remove(manifest.reports.filter((name) => !reports.includes(name) && isOwnFile(name)));
}

/** Makes the local folder show the current round, and finishes what a kill broke off. */
export async function updateView(dataset: Dataset): Promise<void> {
  if (!isFirstRound(dataset.manifest)) return publish(dataset);
  await restoreLines(dataset.blobs, dataset.manifest, dataset.place.folder);
  if (dataset.place.isRemote && dataset.manifest.reports.length > 0) await fetchReports(dataset);
}

/**
 * Makes the results as they stand the round that the next is compared with, and drops a round that was left open. Gives
 * false if there are no lines.
 */
export async function sealCurrentRound(dataset: Dataset): Promise<boolean> {
  const { blobs, place } = dataset;
  if (await fetchWithShardParts(blobs, dataset.manifest, dataset.scratch())) {
    await dataset.commit({ parts: (await storeTable(blobs, 'pages', dataset.scratch(PAGES_FILE))) ?? [], cursor: '' });
    dataset.clearScratch();
  }
  const { manifest } = dataset;
  await updateView(dataset);
  if (!isFirstRound(manifest)) {
    if (manifest.open !== undefined) await dataset.commit({ open: undefined });
    return true;
  }
  const path = join(place.folder, PAGES_FILE);
  if (manifest.cursor === undefined) {
    if (!statSync(path, { throwIfNoEntry: false })?.size) return false;
    // An empty cursor says that the lines are stored, and that no collector goes on from them.
    await dataset.commit({ parts: (await storeTable(blobs, 'pages', path)) ?? [], cursor: '' });
  }
  const lines = countLines(dataset.manifest.parts);
  const { current } = dataset;
  if (current === undefined) {
    const summary = { report: readReport(place.folder) };
    await commitFirstRound(
      dataset,
      { files: { pages: place.folder }, summary, isAccepted: false, isClean: true, gates: manifest.gates },
      lines,
    );
  } else if (lines !== current.firstLines) {
    const replaced = await storeAmendedUrls(dataset, current.firstLines ?? 0);
    await dataset.commit({ rounds: [{ ...current, tables: { ...current.tables, replaced } }] });
  }
  return true;
}
