// Everything that a crawl's transitions ask of its results. No other file of the state machine knows how they are kept.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  keepsFiles,
  type Plan,
  type Store,
  type StoredCrawl,
  TrawlError,
  UsageError,
  type Visit,
  writesByShard,
} from '@trawl/core';
import {
  checkPlaces,
  type Dataset,
  deleteDataset,
  deleteResults,
  knowsCrawl,
  moveToOutput,
  OPEN_FOLDER,
  openDataset,
  type Places,
  positionsOf,
  type Round,
  readCursor,
  readManifest,
  readResults,
  removeCursor,
  sealCurrentRound,
  setResultsAside,
  summaryOf,
} from '@trawl/dataset';
import { PagesFile } from '@trawl/dataset/pages-file';
import type { Stored } from '../found.ts';
import { wasRejected } from '../migrations/rounds.ts';
import { withStorage } from '../storage.ts';
import type { Context } from '../stores.ts';
import { attach, takenOutput } from './attach.ts';
import { missingBaseline, shareBaseline, writeBaselineOfOtherCrawl, writeBaselineOfRound } from './baseline.ts';
import { otherOutput, outputName, placesOf } from './places.ts';
import { withAnswers } from './rounds.ts';

/** `folder` is missing for a detached crawl that keeps nothing on this machine. */
interface Target {
  name: string;
  folder: string | undefined;
}

function withPlaces<T>({ name, folder }: Target, context: Context, use: (places: Places) => Promise<T>): Promise<T> {
  return withStorage(context, async (storage) =>
    use({ ...(await placesOf(name, storage, context)), skipsFolder: folder === undefined }),
  );
}

/** Whether a round that has ended is in the dataset and in the view. One whose dataset is lost cannot be reported. */
export function isReported({ crawl, plan, report }: Stored, context: Context): Promise<boolean> {
  return withStorage(context, async (storage) => {
    const { place } = await placesOf(crawl.name, storage, context, plan.output !== undefined);
    const results = await readResults(place);
    const isLater = plan.baseline?.staged === true;
    if (results === undefined) return isLater;
    const { manifest, isPlain } = results;
    if (isPlain && isLater) return wasRejected(plan) || manifest.crawl === crawl.id;
    if (isPlain) return manifest.rounds.length > 0 && results.report?.run.startedAt === report.run.startedAt;
    if (isLater && !knowsCrawl(manifest, crawl.id)) return true;
    return manifest.crawl === crawl.id && manifest.rounds.length > 0 && manifest.unpublished === undefined;
  });
}

/** Refuses a folder or output that is not trawl's, before anything is changed. */
export function checkResults(target: Target, context: Context): Promise<void> {
  return withPlaces(target, context, checkPlaces);
}

/** The effect `delete-results`. */
export function deleteAllResults(target: Target, context: Context): Promise<void> {
  return withPlaces(target, context, deleteResults);
}

/** The results' share of `begin-round`: makes room for the round, and gives its plan with the output and baseline. */
export function openRound(target: Target & { store: Store }, wanted: Plan, context: Context): Promise<Plan> {
  const { settings } = context;
  // Only a round from the stored plan comes with an output.
  if (wanted.output !== undefined && settings.output === null) throw otherOutput(target.name, wanted);
  const refreshes = settings.refresh && !settings.fresh;
  const plan: Plan = { ...wanted, output: outputName(settings), baseline: undefined, round: undefined };
  if (settings.refresh || settings.baseline !== null) plan.hashesText = true;
  return withPlaces(target, context, async (places) => {
    const dataset = refreshes ? await earlierRoundsIn(places) : undefined;
    if (dataset !== undefined) return planLaterRound(dataset, plan, target.store, context);
    if (!settings.fresh) await makeRoom(places, { refreshes });
    if (settings.baseline === null) return plan;
    plan.baseline = { id: randomUUID(), staged: false, stagesFiles: false };
    await writeBaselineOfOtherCrawl(places.place, plan, context);
    return plan;
  });
}

async function earlierRoundsIn(places: Places): Promise<Dataset | undefined> {
  const { place, local } = places;
  let dataset = await openDataset(places);
  const inFolder = dataset === undefined && place.isRemote ? await openDataset({ place: local, local }) : undefined;
  if (inFolder !== undefined) dataset = await moveToOutput(inFolder, places);
  if (dataset?.manifest.unpublished !== undefined) await sayWhatWasNotReported(dataset);
  return dataset && (await sealCurrentRound(dataset)) ? dataset : undefined;
}

async function sayWhatWasNotReported(dataset: Dataset): Promise<void> {
  const { name, round = 1, changes } = (await summaryOf(dataset, dataset.current)).report ?? {};
  dataset.place.log(
    'warn',
    `Round ${round} was kept, but its run was killed before it said so. It had ${changes?.added} added, ${changes?.changed} changed and ${changes?.removed} removed: "trawl diff ${name}@${round - 1} ${name}@${round}" lists them.`,
  );
}

async function planLaterRound(dataset: Dataset, wanted: Plan, { shared }: Store, context: Context): Promise<Plan> {
  const current = dataset.current as Round;
  const baseline = { id: randomUUID(), staged: true, stagesFiles: true };
  const plan = { ...wanted, baseline, round: current.number + 1 };
  if (context.settings.baseline !== null) {
    context.log(
      'warn',
      'This crawl has rounds of its own, so it is compared with the last one and not with --baseline.',
    );
  }
  const missing = await writeBaselineOfRound(dataset, current, plan);
  if (missing === 0 || !shared || plan.output !== undefined) return plan;
  context.log(
    'warn',
    "The last round's Markdown is not all in this --dir, so those pages are fetched whole, and each worker replaces its " +
      'files as it goes. Give every process --output to keep the last round until the new one has ended.',
  );
  return { ...plan, baseline: { ...baseline, stagesFiles: false } };
}

/** Keeps a new crawl from mixing its results with another's. With `refreshes`, the dataset is known to have no lines. */
async function makeRoom({ place, local, skipsFolder }: Places, { refreshes }: { refreshes: boolean }): Promise<void> {
  if (!skipsFolder && !refreshes && readCursor(local.folder) !== undefined) throw unknownResults(local.folder);
  if (place.isRemote && (await readManifest(place.blobs)) !== undefined) {
    if (!refreshes) throw takenOutput(place.blobs.location);
    await deleteDataset(place.blobs);
  }
  if (!skipsFolder) setResultsAside(local.folder, local.log, { withWorkerFiles: true });
}

/** Before every run: ties the crawl to this command's output and baseline, or refuses. Gives the plan for the run. */
export async function attachResults(
  { crawl, store, folder }: { crawl: StoredCrawl; store: Store; folder: string | undefined },
  wanted: Plan,
  context: Context,
): Promise<Plan> {
  const { settings, log } = context;
  if (settings.baseline !== null && wanted.baseline === undefined) {
    throw new UsageError(
      `Crawl "${crawl.name}" was started without --baseline. Choose another --name, or add --refresh.`,
      { code: 'different-crawl', field: 'baseline' },
    );
  }
  if (wanted.output !== undefined && settings.output === null) throw otherOutput(crawl.name, wanted);
  if (folder !== undefined || settings.output !== null) {
    const dataset = await withPlaces({ name: crawl.name, folder }, context, (places) =>
      attach(crawl, wanted, places, context),
    );
    if (dataset === undefined) throw missingBaseline(crawl.name, context);
    if (writesByShard({ ...wanted, output: outputName(settings) })) await trimCollected(crawl, dataset);
  }
  const plan = { ...wanted, output: outputName(settings) };
  if (keepsFiles(plan.settings) && plan.output === undefined && store.shared) {
    // With workers here, there may be no others, so it is then no warning.
    log(
      settings.workers === 0 || settings.detach ? 'warn' : 'info',
      'Each worker keeps Markdown, WARC and screenshots under its own --dir. To have them in one place, give every process --output DIR or s3://BUCKET/PREFIX.',
    );
  } else if (keepsFiles(plan.settings) && plan.output !== undefined && wanted.output === undefined) {
    log('warn', `WARC files, and the files of workers elsewhere, stay in each --dir. Copy them to ${plan.output}.`);
  }
  await shareBaseline(crawl, plan, context);
  return plan;
}

/** Frees what the dataset has already, so that no shard's writer makes a part that begins among those lines. */
async function trimCollected({ shards }: StoredCrawl, { manifest, blobs }: Dataset): Promise<void> {
  for (const [shard, { batches, lastId }] of positionsOf((manifest.open ?? manifest).cursor))
    await shards[shard]?.visits.trim(batches, lastId, blobs.location);
}

/** After `rm`. The cursor is the store's footprint in the folder; left there, it would mean that the store lost the crawl. */
export function releaseResults({ name, id }: StoredCrawl, { settings }: Context): void {
  const folder = join(settings.dir, name);
  if ([folder, join(folder, OPEN_FOLDER)].some((one) => readCursor(one)?.crawl === id)) removeCursor(folder);
}

/** The error for a folder whose crawl the store should have and has not, if it is one. */
export function lostCrawl(folder: string): TrawlError | undefined {
  return existsSync(folder) && readCursor(folder) !== undefined ? unknownResults(folder) : undefined;
}

function unknownResults(folder: string): TrawlError {
  return new TrawlError(
    `${folder} holds the results of a crawl that this store does not know: it ran on another store, or Redis came back empty. ` +
      'Check --redis, choose another --name, go on from them with --refresh, or delete the results with --fresh.',
  );
}

/** Gives each answer of the stored round, perhaps without its links. */
export function eachLine({ crawl }: Stored, context: Context, take: (line: Visit) => void): Promise<void> {
  return withAnswers(crawl, context, (folder) =>
    PagesFile.read(folder, (pages) => pages.forEachLine((line, offset) => take(pages.head(line, offset).visit))),
  );
}
