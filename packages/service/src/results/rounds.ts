// Opens a crawl's rounds for reading. It takes no lock, and whatever it copies goes to a temporary folder.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type BlobStore,
  CrawlGoneError,
  cannotWrite,
  checkName,
  codeOf,
  type Plan,
  type Report,
  type StoredCrawl,
  splitRound,
  UsageError,
} from '@trawl/core';
import {
  answersOf,
  emptyManifest,
  fetchWithShardParts,
  MANIFEST,
  type Manifest,
  MissingPartError,
  PAGES_FILE,
  type Place,
  type Results,
  type RoundFiles,
  readResults,
  readViewMark,
  Snapshot,
  summaryOf,
  UNREACHED_FILE,
} from '@trawl/dataset';
import { progressOf } from '@trawl/reporter';
import { type Storage, withStorage } from '../storage.ts';
import { type Context, noSuchCrawl, withStore } from '../stores.ts';
import { hasCoordinator, localPlace, otherOutput, placeToRead } from './places.ts';

/** A reader that a writer has overtaken starts again. */
const MAX_TRIES = 10;

/** A crawl by its name, or a results folder. */
export type RoundsRef = ({ name: string } | { folder: string }) & {
  /** If missing, the current one, or the last that is kept `before` a given one. */
  round?: number;
  before?: number;
  /** An earlier round that is to be read too. */
  since?: number;
  /** Use the crawl's own pages.jsonl, with its index, though the next round may replace it between two reads. */
  readsView?: boolean;
};

export interface OpenRounds {
  /** Tells two readings of one dataset from those of two. */
  id: string;
  number: number;
  report: Report | undefined;
  snapshot: Snapshot;
  /** Where the texts are. */
  blobs: BlobStore;
  /** The crawl's folder on this machine. */
  folder: string;
  scratch: string;
}

export function refOf(typed: string): { name: string; round?: number } {
  const { name, round } = splitRound(typed);
  return { name: checkName(name), round };
}

export function isResultsFolder(path: string): boolean {
  return [PAGES_FILE, MANIFEST].some((file) => existsSync(join(path, file)));
}

async function withScratch<T>(use: (scratch: string) => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), 'trawl-')).catch((error: unknown) => {
    throw cannotWrite(tmpdir(), error);
  });
  return use(scratch).finally(() => rm(scratch, { recursive: true, force: true }));
}

async function untilSteady<T>(read: (tries: number) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await read(tries);
    } catch (error) {
      const wasOvertaken =
        error instanceof MissingPartError || error instanceof CrawlGoneError || codeOf(error) === 'ENOENT';
      if (!wasOvertaken || tries === MAX_TRIES) throw error;
    }
  }
}

async function collectedAnswers(
  crawl: StoredCrawl,
  plan: Plan,
  results: Results | { place: Place },
  scratch: string,
): Promise<string> {
  const { trimResults } = plan.settings;
  const lacksOutput =
    plan.output !== undefined && !('manifest' in results && !results.isPlain) && !results.place.isRemote;
  if (lacksOutput && trimResults) throw otherOutput(crawl.name, plan);
  // A coordinator that trims would free lines in the store while they are being read.
  const isTrimmed = trimResults && (await hasCoordinator(crawl));
  return answersOf(crawl, results, { scratch, isLaterRound: plan.baseline?.staged === true, isTrimmed });
}

/** Lends `use` a folder whose pages.jsonl has what was answered in the stored round, ended or not. */
export function withAnswers<T>(crawl: StoredCrawl, context: Context, use: (folder: string) => Promise<T>): Promise<T> {
  return withStorage(context, (storage) =>
    withScratch(async (scratch) => {
      const folder = await untilSteady(async (tries) => {
        const plan = await crawl.frontier.plan();
        const place = await placeToRead(crawl.name, plan, storage, context);
        return collectedAnswers(crawl, plan, (await readResults(place)) ?? { place }, join(scratch, String(tries)));
      });
      return use(folder);
    }),
  );
}

/** The results, and what this machine already has of their current round. */
interface Located extends Results {
  local: Partial<RoundFiles>;
}

async function locate(ref: RoundsRef, storage: Storage, scratch: string, context: Context): Promise<Located> {
  if ('folder' in ref) {
    const results = await readResults(await localPlace(ref.folder, storage, context));
    if (results === undefined) throw new UsageError(`${ref.folder} holds no results. Give a crawl's results folder.`);
    return withoutStore(results, ref, scratch);
  }
  return withStore(context, async (store) => {
    // The store is asked first: a later round's crawl is made only once the round before it is in the dataset.
    const crawl = await store.open(ref.name);
    try {
      const plan = await crawl?.frontier.plan();
      const place = await placeToRead(ref.name, plan, storage, context);
      const results = await readResults(place);
      if (crawl && plan && isAheadInStore(crawl, plan, results)) {
        const own = results?.manifest.crawl === crawl.id ? results : undefined;
        const pages = await collectedAnswers(crawl, plan, own ?? { place }, scratch);
        const { report } = progressOf(crawl.name, plan, await crawl.frontier.snapshot());
        return { place, manifest: own?.manifest ?? emptyManifest(crawl.id), isPlain: false, report, local: { pages } };
      }
      if (results === undefined)
        throw plan?.output ? otherOutput(ref.name, plan) : noSuchCrawl(ref.name, context.settings);
      // Without the output there is only a cache, which another machine's round may have outdated.
      if (results.isPlain && !place.isRemote && plan?.output !== undefined && plan.round !== undefined) {
        if (results.manifest.crawl !== crawl?.id || wantsEarlierRound(ref, results)) throw otherOutput(ref.name, plan);
      }
      return await withoutStore(results, ref, scratch);
    } finally {
      await crawl?.close();
    }
  });
}

/** The results as their place alone shows them. */
async function withoutStore(results: Results, ref: RoundsRef, scratch: string): Promise<Located> {
  const pages = join(scratch, 'written');
  const isAhead = await fetchWithShardParts(results.place.blobs, results.manifest, pages);
  return { ...results, local: isAhead ? { pages } : await localFilesOf(results, ref, scratch) };
}

function wantsEarlierRound({ round, since, before }: RoundsRef, { manifest }: Results): boolean {
  const current = manifest.rounds.at(-1)?.number ?? 1;
  return [round, since, before && before - 1].some((number) => number !== undefined && number > 0 && number < current);
}

/** A first round is its own results while it runs. So is a later one on a machine that has none of the rounds before. */
function isAheadInStore({ id }: StoredCrawl, plan: Plan, results: Results | undefined): boolean {
  if (plan.baseline?.staged) return results === undefined && plan.output === undefined;
  const { crawl, open, rounds = [] } = results?.manifest ?? {};
  return crawl !== id || (open === undefined && rounds.length <= 1);
}

async function localFilesOf(
  { place, manifest, isPlain }: Results,
  ref: RoundsRef,
  scratch: string,
): Promise<Located['local']> {
  const { folder, isRemote } = place;
  const mark = readViewMark(folder);
  const showsCurrent = mark?.dataset === manifest.id && mark.revision === manifest.rounds.at(-1)?.revision;
  const isInFolder = (manifest.cursor === undefined && !isRemote) || (ref.readsView && showsCurrent);
  const local = { pages: isInFolder ? folder : undefined };
  if (!isPlain || isRemote || !existsSync(join(folder, UNREACHED_FILE))) return local;
  const stale = join(scratch, 'unreached');
  await mkdir(stale, { recursive: true });
  await copyFile(join(folder, UNREACHED_FILE), join(stale, PAGES_FILE));
  return { ...local, stale };
}

/** The numbers of the rounds that can be read. While the first one runs, that is it. */
function keptNumbers({ rounds }: Manifest): number[] {
  return rounds.length === 0 ? [1] : rounds.filter(({ isHidden }) => !isHidden).map(({ number }) => number);
}

function checkKept(label: string, number: number, kept: number[], wayOut: string): void {
  if (kept.includes(number)) return;
  const why = number > (kept.at(-1) as number) ? 'has no round' : 'no longer keeps round';
  throw new UsageError(
    `"${label}" ${why} ${number}. It has ${kept.length > 1 ? 'rounds' : 'round'} ${kept.join(', ')}. ${wayOut}`,
    {
      code: 'no-such-round',
      field: 'round',
    },
  );
}

function numberOf(ref: RoundsRef, manifest: Manifest): number {
  const kept = keptNumbers(manifest);
  const label = 'name' in ref ? ref.name : ref.folder;
  const { round, before = Number.POSITIVE_INFINITY, since } = ref;
  const number = round ?? kept.findLast((one) => one < before);
  if (number === undefined) {
    throw new UsageError(
      `"${label}" keeps no round before round ${before}, so there is nothing to compare. Name two crawls, or run "trawl refresh" first.`,
      {
        code: 'no-such-round',
      },
    );
  }
  checkKept(label, number, kept, '--keep-rounds sets how many stay.');
  if (since === undefined || since === 0) return number;
  checkKept(
    label,
    since,
    kept,
    'Export without --since to replace your copy, and raise --keep-rounds if this happens often.',
  );
  if (since > number)
    throw new UsageError(`--since ${since} is after round ${number}. Give an earlier round.`, { field: 'since' });
  return number;
}

export function withRounds<T>(ref: RoundsRef, context: Context, use: (rounds: OpenRounds) => Promise<T>): Promise<T> {
  return withStorage(context, (storage) =>
    withScratch(async (top) => {
      const rounds = await untilSteady(async (tries): Promise<OpenRounds> => {
        const scratch = join(top, String(tries));
        const located = await locate(ref, storage, scratch, context);
        const { place, manifest, local } = located;
        const number = numberOf(ref, manifest);
        const from = Math.min(number, ref.since || number);
        const snapshot = await Snapshot.take(place.blobs, manifest, { root: scratch, from, local });
        const summary = await summaryOf(
          located,
          manifest.rounds.find((round) => round.number === number),
        );
        const report = (number === snapshot.currentNumber && located.report) || summary.report;
        return { id: manifest.id, number, report, snapshot, blobs: place.blobs, folder: place.folder, scratch };
      });
      return use(rounds);
    }),
  );
}

/** Lends `use` the manifest of a crawl that has results, and reads it again if a writer overtakes `use`. */
export function withResults<T>(
  name: string,
  context: Context,
  use: (results: Results) => Promise<T>,
): Promise<T | undefined> {
  return withStorage(context, (storage) =>
    untilSteady(async () => {
      const results = await readResults(await placeToRead(name, undefined, storage, context));
      return results && use(results);
    }),
  );
}
