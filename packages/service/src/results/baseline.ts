// Makes the baseline that workers look URLs up in: from the round before, or from `--baseline`.

import { join, resolve } from 'node:path';
import { baselineLinesOf, isBaselineOf, withBaselineLines, writeBaseline } from '@trawl/analysis';
import {
  type BaselineLine,
  type BlobStore,
  fingerprintOf,
  type Plan,
  type Report,
  type StoredCrawl,
  UsageError,
} from '@trawl/core';
import {
  BASELINE_FOLDER,
  copyBlob,
  type Dataset,
  forEachInBatches,
  isOwnFile,
  listTexts,
  PAGES_FILE,
  type Round,
  type RoundFiles,
  readTable,
  Snapshot,
  storeTable,
  summaryOf,
  textHashOf,
  textKeyOf,
} from '@trawl/dataset';
import type { TextSet } from '@trawl/dataset/scratch/key-table';
import { PageCache } from '@trawl/dataset/scratch/paged-array';
import { roundsAround } from '@trawl/reporter';
import type { Context } from '../stores.ts';
import { isResultsFolder, withRounds } from './rounds.ts';

/** Refuses a `--baseline` or `--refresh` that cannot work, before anything is changed. */
export function checkBaseline({ settings }: Context): void {
  const { baseline, refresh, name, dir } = settings;
  if (refresh && name === null) {
    throw new UsageError('--refresh crawls a named crawl again. Add --name NAME.', { field: 'name' });
  }
  if (baseline === null) return;
  if (!isResultsFolder(baseline)) {
    throw new UsageError(
      `--baseline ${baseline} has no pages.jsonl. Give a crawl's results folder, such as ./crawls/NAME.`,
      { field: 'baseline' },
    );
  }
  if (name !== null && resolve(baseline) === resolve(dir, name)) {
    throw new UsageError(`--baseline ${baseline} is this crawl's own folder. Use --refresh in its place.`, {
      field: 'baseline',
    });
  }
}

/** The folder of a crawl's baseline, if it has one and this machine holds it. */
export function baselineFolderOf(folder: string, { baseline }: Plan): string | undefined {
  const path = join(folder, BASELINE_FOLDER);
  return baseline && isBaselineOf(path, baseline.id) ? path : undefined;
}

interface Source {
  files: RoundFiles;
  report: Report | undefined;
  /** Where its texts are. */
  blobs: BlobStore;
  isOtherCrawl: boolean;
}

/** Gives the number of pages whose Markdown is not there. */
async function writeFrom({ files, report, blobs, isOtherCrawl }: Source, folder: string, plan: Plan): Promise<number> {
  // A handler that is a function is known only by its name, so it may have changed.
  const isReusable = report?.fingerprint === fingerprintOf(plan) && !plan.handler?.endsWith('@library');
  const cache = new PageCache(folder);
  let missing = 0;
  function adapt(line: BaselineLine, texts: TextSet | undefined): BaselineLine {
    const keys = line.markdown === undefined ? [] : [line.markdown, textKeyOf(textHashOf(line))];
    if (texts !== undefined && keys.length > 0 && keys.every((key) => !texts.has(key))) {
      line.lacksText = true;
      missing++;
    }
    // Without its validators a page is fetched whole.
    if (!isReusable || line.lacksText) Object.assign(line, { etag: undefined, lastModified: undefined });
    if (isOtherCrawl) line.warc = undefined;
    return line;
  }
  try {
    const texts = plan.settings.markdown ? await listTexts(blobs, cache) : undefined;
    const lines = baselineLinesOf(files, (line) => adapt(line, texts));
    await writeBaseline(join(folder, BASELINE_FOLDER), plan.baseline?.id ?? '', lines);
  } finally {
    cache.close();
  }
  return missing;
}

/** Gives the number of pages whose Markdown is not in the dataset. */
export async function writeBaselineOfRound(dataset: Dataset, round: Round, plan: Plan): Promise<number> {
  const { blobs, manifest, place } = dataset;
  try {
    const snapshot = await Snapshot.take(blobs, manifest, { root: dataset.scratch(), from: round.number });
    const { report } = await summaryOf(dataset, round);
    const files = await snapshot.filesOf(round.number);
    return await writeFrom({ files, report, blobs, isOtherCrawl: false }, place.folder, plan);
  } finally {
    dataset.clearScratch();
  }
}

/** `--baseline`. A page that answers 304 keeps its Markdown, so the other crawl's files are copied into `blobs`. */
export function writeBaselineOfOtherCrawl(
  { blobs, folder }: Dataset['place'],
  plan: Plan,
  context: Context,
): Promise<void> {
  return withRounds({ folder: context.settings.baseline as string }, context, async (other) => {
    async function* markdown(): AsyncGenerator<string> {
      for await (const key of other.blobs.list('markdown')) if (isOwnFile(key)) yield key;
    }
    if (plan.settings.markdown) await forEachInBatches(markdown(), (key) => copyBlob(other.blobs, blobs, key));
    const files = await other.snapshot.filesOf(other.number);
    await writeFrom({ files, report: other.report, blobs: other.blobs, isOtherCrawl: true }, folder, plan);
  });
}

/** Makes a stored crawl's baseline again if this machine lacks it, and keeps that of `--baseline` in the dataset. */
export async function restoreBaseline(dataset: Dataset, plan: Plan, context: Context): Promise<void> {
  const { blobs, manifest, place } = dataset;
  if (plan.baseline === undefined) return;
  const folder = join(place.folder, BASELINE_FOLDER);
  const { previous } = roundsAround(dataset);
  if (!isBaselineOf(folder, plan.baseline.id)) {
    if (previous !== undefined) await writeBaselineOfRound(dataset, previous, plan);
    else if (manifest.baseline) await writeBaseline(folder, plan.baseline.id, readTable(blobs, manifest.baseline));
    else if (context.settings.baseline !== null) await writeBaselineOfOtherCrawl(place, plan, context);
    else return;
  }
  if (previous !== undefined || manifest.baseline !== undefined) return;
  await dataset.commit({ baseline: (await storeTable(blobs, 'baseline', join(folder, PAGES_FILE))) ?? [] });
}

/** Makes sure that the crawl's workers can look its baseline up, wherever they are. */
export async function shareBaseline(crawl: StoredCrawl, plan: Plan, context: Context): Promise<void> {
  if (plan.baseline === undefined || (await crawl.baseline?.isLoaded())) return;
  const folder = baselineFolderOf(join(context.settings.dir, crawl.name), plan);
  if (folder === undefined) throw missingBaseline(crawl.name, context);
  const table = crawl.baseline;
  if (table !== undefined) await withBaselineLines(folder, (lines) => table.load(lines));
}

export function missingBaseline(name: string, { settings }: Context): UsageError {
  return new UsageError(
    `Crawl "${name}" has a baseline, which ${join(settings.dir, name)} lacks. Run this where the crawl began, or start it over with --fresh.`,
    { field: 'dir' },
  );
}
