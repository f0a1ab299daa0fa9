// `trawl rounds` and `trawl accept`.
import { join } from 'node:path';
import { type Acceptance, type Report, type RoundInfo, UsageError } from '@trawl/core';
import {
  type Dataset,
  FolderLock,
  isFirstRound,
  Mirror,
  makeFolder,
  openDataset,
  type Round,
  readValue,
  summaryOf,
  uncollectedSegments,
  updateView,
} from '@trawl/dataset';
import { concludeRound, type RoundSettings } from '@trawl/reporter';
import { withFound } from '../found.ts';
import * as life from '../life.ts';
import { laterRoundOf } from '../migrations/rounds.ts';
import { accepted } from '../refusals.ts';
import { withStorage } from '../storage.ts';
import { type Context, withCrawl } from '../stores.ts';
import { answersFolderOf, openLaterRound } from './attach.ts';
import { baselineFolderOf, restoreBaseline } from './baseline.ts';
import { otherOutput, placesOf, placeToRead } from './places.ts';
import { refOf, withResults, withRounds } from './rounds.ts';

/** The kept rounds that have ended, the oldest first. */
export async function listRounds(name: string, context: Context, { needsAll = false } = {}): Promise<RoundInfo[]> {
  const rounds = await withResults(name, context, async (results) => {
    const { manifest, isPlain } = results;
    if (needsAll && isPlain && (manifest.rounds.at(-1)?.number ?? 1) > 1) await refuseCache(name, context);
    const kept = manifest.rounds.filter(({ isHidden }) => !isHidden);
    return Promise.all(
      kept.map(async (round): Promise<RoundInfo> => {
        const { report, findings = {}, newFindings = {} } = await summaryOf(results, round);
        const { state, stoppedBy, fetched, ok, errors, skipped, changes, stale = 0, held = [], run } = report ?? {};
        return {
          round: round.number,
          startedAt: run?.startedAt,
          endedAt: run?.lastProgressAt,
          state,
          stoppedBy,
          fetched,
          ok,
          errors,
          skipped,
          changes,
          stale,
          held,
          findings,
          newFindings,
          current: round === kept.at(-1),
          accepted: isPlain || round.number === manifest.accepted,
        };
      }),
    );
  });
  // A crawl that is stored and has no results yet has no rounds, and any other name is refused.
  return rounds ?? withCrawl(context, name, async () => []);
}

/** The local folder of a crawl with an output has only its last round, which must not pass for all of them. */
function refuseCache(name: string, context: Context): Promise<void> {
  return withFound(context, name, async ({ plan }) => {
    if (plan?.output !== undefined) throw otherOutput(name, plan);
  });
}

/** The report.json that a kept round had. `typed` is `NAME@N`. */
export function reportOfRound(typed: string, context: Context): Promise<Report> {
  return withRounds({ ...refOf(typed), readsView: true }, context, async ({ report }) => {
    if (report === undefined) throw new UsageError(`${typed} was taken over without its report.json.`);
    return report;
  });
}

/** Takes the latest round as it is. It needs only the dataset, so the crawl may have left the store. */
export async function acceptRound(name: string, context: Context): Promise<Acceptance> {
  const { settings } = context;
  const stored = await withFound(context, name, async ({ state, plan, stored }) => {
    const hasRounds = (await withResults(name, context, async ({ manifest }) => manifest.rounds.length > 0)) === true;
    if (!hasRounds && plan?.output !== undefined && settings.output === null) throw otherOutput(name, plan);
    accepted(life.accept(state, { hasRounds }), name, settings);
    return { plan, laterRound: stored && laterRoundOf(stored.crawl, stored.plan) };
  });
  if (stored.plan?.output !== undefined && settings.output === null) throw otherOutput(name, stored.plan);
  const lock = await FolderLock.take(join(settings.dir, name));
  return withStorage(context, async (storage) => {
    const place = await placeToRead(name, stored.plan, storage, context);
    const dataset = (await openDataset(
      { ...(await placesOf(name, storage, context)), place },
      stored.laterRound,
    )) as Dataset;
    if ((await uncollectedSegments(place.blobs, dataset.manifest)).length > 0) {
      const message = `Workers have added to the latest round of "${name}". Run "trawl report ${name}" first.`;
      throw new UsageError(message, { code: 'not-reported' });
    }
    const { open, cursor } = dataset.manifest;
    if (open !== undefined && open.cursor !== cursor) accepted({ refused: 'round-not-ended' }, name, settings);
    return acceptCurrent(dataset, context);
  }).finally(() => lock.release());
}

async function acceptCurrent(dataset: Dataset, context: Context): Promise<Acceptance> {
  const { blobs, place } = dataset;
  const current = dataset.current as Round;
  const { report, newFindings: { errors, ...newFindings } = {} } = await summaryOf(dataset, current);
  const sites = report?.held?.map(({ site }) => site) ?? [];
  const findings = Object.values(newFindings).reduce((sum, count) => sum + count, 0);
  const acceptance = { round: current.number, sites, findings, changes: report?.changes };
  const settings = await readValue<RoundSettings>(blobs, current.tables.settings);
  const hasNews = sites.length > 0 || findings > 0 || errors !== undefined || current.tables.pending !== undefined;
  if (!hasNews || settings === undefined || report === undefined) return acceptance;

  if (isFirstRound(dataset.manifest)) await updateView(dataset);
  else await openLaterRound(dataset, dataset.manifest.crawl);
  const answers = answersFolderOf(dataset);
  makeFolder(answers);
  await Mirror.open(dataset, answers);
  const { plan } = settings;
  await restoreBaseline(dataset, plan, context);
  const baseline = baselineFolderOf(place.folder, plan);
  if (baseline === undefined)
    throw new UsageError(`${blobs.location} lacks the round that this one was compared with.`);
  const options = {
    baseline,
    archive: plan.settings.warc ? blobs : undefined,
    whereabouts: context.settings,
    accepts: true,
  };
  const concluded = await concludeRound(dataset, { answers, counted: report, settings }, options);
  return { ...acceptance, changes: concluded.report.changes };
}
