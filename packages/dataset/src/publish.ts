// The view: the files that the docs name, which show the current round. It is derived, so any step here may be repeated.
import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type BlobStore, cannotWrite, markdownFileOf, renameOver, type Visit } from '@trawl/core';
import { forEachInBatches } from './batches.ts';
import { restoreCursor } from './collect/cursor.ts';
import type { Dataset } from './dataset.ts';
import { headOf, joinByUrl, lastGoodOf, type PageRecord, type RoundFiles } from './history/records.ts';
import {
  ANSWERS_FOLDER,
  BASELINE_FOLDER,
  INDEX_FOLDER,
  isOwnFile,
  isReport,
  OPEN_FOLDER,
  PAGE_FILE_FOLDERS,
  PAGES_FILE,
  STAGED_FOLDER,
  TEXTS_FOLDER,
} from './layout.ts';
import { linesIn, makeFolder, removeCollected, replaceFile, reportsIn, writePieces } from './local-files.ts';
import { bytesIn, type Table } from './manifest.ts';
import { readViewMark, writeViewMark } from './ownership.ts';
import { TextSet } from './scratch/key-table.ts';
import { PageCache } from './scratch/paged-array.ts';
import { Workspace } from './scratch/workspace.ts';
import { readTable, storeTable, valuesOf } from './tables.ts';
import { readText, type TextOwner, textHashOf, textKeyOf } from './texts.ts';

type Page = TextOwner & Pick<Visit, 'title' | 'noindex'>;

/** Write a page's Markdown file, copy a staged file into its place, or delete a file. */
type ViewStep = { write: Page } | { copy: string } | { remove: string };

function pageOf(line: Visit | undefined): Page | undefined {
  if (line?.markdown === undefined) return undefined;
  const { url, hash, markdown, markdownHash, title, noindex } = line;
  return { url, hash: markdownHash === undefined ? hash : undefined, markdown, markdownHash, title, noindex };
}

/** The keys of the texts that there are, in the view and in the history. */
export async function listTexts(blobs: BlobStore, cache: PageCache): Promise<TextSet> {
  const keys = new TextSet(cache);
  for (const folder of ['markdown', TEXTS_FOLDER]) for await (const key of blobs.list(folder)) keys.add(key);
  return keys;
}

/** The Markdown files and screenshots that trawl wrote, and that are not among `named`. */
async function* unnamedPageFiles(blobs: BlobStore, named: TextSet): AsyncGenerator<string> {
  for (const folder of PAGE_FILE_FOLDERS) {
    for await (const key of blobs.list(folder)) if (isOwnFile(key) && !named.has(key)) yield key;
  }
}

/** For a first round, which is written in place. */
export async function removeUnnamedPageFiles(blobs: BlobStore, { pages, stale }: RoundFiles): Promise<void> {
  const cache = new PageCache(pages);
  try {
    const named = new TextSet(cache);
    for (const folder of stale === undefined ? [pages] : [pages, stale]) {
      for (const line of linesIn(join(folder, PAGES_FILE))) {
        const { markdown = '', screenshot = '' } = headOf(line);
        for (const key of [markdown, screenshot]) named.add(key);
      }
    }
    await blobs.remove(unnamedPageFiles(blobs, named));
  } finally {
    cache.close();
  }
}

/**
 * Stores the steps that turn the view of the round `before` into that of the round `after`. Each text that they will
 * overwrite or delete is first copied into the history.
 */
export async function planView(
  dataset: Dataset,
  before: Iterable<PageRecord>,
  after: Iterable<PageRecord>,
  reports: string[],
): Promise<Table> {
  const { blobs } = dataset;
  const workspace = new Workspace(dataset.scratch());
  const named = new TextSet(workspace.cache);
  const steps = workspace.draft('view');
  const add = (step: ViewStep): void => steps.write(`${JSON.stringify(step)}\n`);

  function* displaced(present: TextSet): Generator<Page> {
    for (const [, oldRecord, record] of joinByUrl(before, after)) {
      const line = record && lastGoodOf(record);
      const [old, page] = [pageOf(oldRecord && lastGoodOf(oldRecord)), pageOf(line)];
      for (const key of [line?.markdown, line?.screenshot]) if (key !== undefined) named.add(key);
      if (line?.screenshot !== undefined && line.staleSince === undefined) add({ copy: line.screenshot });
      const isSame = JSON.stringify(old) === JSON.stringify(page);
      if (page !== undefined && (!isSame || !present.has(page.markdown as string))) add({ write: page });
      if (old !== undefined && !isSame) yield old;
    }
  }
  try {
    await forEachInBatches(displaced(await listTexts(blobs, workspace.cache)), async (page) => {
      const text = await readText(blobs, page);
      if (text !== undefined) await blobs.put(textKeyOf(textHashOf(page)), text);
    });
    for await (const key of unnamedPageFiles(blobs, named)) add({ remove: key });
    for (const name of reports) add({ copy: name });
    for (const name of dataset.manifest.reports) if (!reports.includes(name)) add({ remove: name });
    steps.publish();
    return (await storeTable(blobs, 'view', dataset.scratch('view'))) ?? [];
  } finally {
    workspace.close();
  }
}

async function applyStep(blobs: BlobStore, step: ViewStep): Promise<void> {
  if ('remove' in step) return blobs.remove([step.remove].filter(isOwnFile));
  if ('copy' in step) {
    const bytes = isOwnFile(step.copy) ? await blobs.read(`${STAGED_FOLDER}/${step.copy}`) : undefined;
    if (bytes !== undefined) await blobs.put(step.copy, bytes);
    return;
  }
  const { markdown: key = '' } = step.write;
  // Without an output, a fleet's texts are on the workers' own disks.
  const text = isOwnFile(key) ? await readText(blobs, step.write) : undefined;
  if (text !== undefined) await blobs.put(key, markdownFileOf(step.write, text));
}

/**
 * Makes the view show the current round, which is a later one than the first. `source` is the local folder in which that
 * round was just made, whose pages.jsonl and index are then taken over. `onMoved` learns where the answers went.
 */
export async function publish(dataset: Dataset, source?: string, onMoved?: (folder: string) => void): Promise<void> {
  const { blobs, manifest, place } = dataset;
  await forEachInBatches(valuesOf<ViewStep>(blobs, manifest.unpublished), (step) => applyStep(blobs, step));
  await showLines(dataset, source, onMoved);
  if (manifest.unpublished === undefined) return;
  removeCollected(join(place.folder, OPEN_FOLDER));
  rmSync(join(place.folder, BASELINE_FOLDER), { recursive: true, force: true });
  await dataset.commit({ unpublished: undefined });
  await dataset.collectGarbage();
}

/** Makes the local pages.jsonl, and in a cache the reports too, those of the current round. */
export async function showLines(dataset: Dataset, source?: string, onMoved?: (folder: string) => void): Promise<void> {
  const { blobs, manifest, current } = dataset;
  const { folder, isRemote } = dataset.place;
  const path = join(folder, PAGES_FILE);
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (readViewMark(folder)?.revision === current?.revision && size === bytesIn(manifest.parts)) return;

  try {
    for (const name of [INDEX_FOLDER, ANSWERS_FOLDER]) rmSync(join(folder, name), { recursive: true, force: true });
    if (source === undefined) {
      await writePieces(path, readTable(blobs, manifest.parts), { flush: true });
    } else {
      moveLines(source, folder);
      const hasAnswers = current?.tables.answers !== undefined;
      if (hasAnswers) moveLines(join(folder, OPEN_FOLDER), join(folder, ANSWERS_FOLDER));
      onMoved?.(hasAnswers ? join(folder, ANSWERS_FOLDER) : folder);
    }
  } catch (error) {
    throw cannotWrite(folder, error);
  }
  restoreCursor(manifest, folder);
  if (isRemote) await fetchReports(dataset);
  writeViewMark(folder, { dataset: manifest.id, revision: current?.revision });
}

function moveLines(from: string, to: string): void {
  makeFolder(to);
  for (const name of [PAGES_FILE, INDEX_FOLDER])
    if (existsSync(join(from, name))) renameOver(join(from, name), join(to, name));
}

/** Makes the local reports those of the output. */
export async function fetchReports({ blobs, manifest, place: { folder } }: Dataset): Promise<void> {
  for (const name of manifest.reports.filter(isReport)) {
    const report = await blobs.read(name);
    if (report !== undefined) replaceFile(join(folder, name), report);
  }
  for (const name of reportsIn(folder)) if (!manifest.reports.includes(name)) rmSync(join(folder, name));
}
