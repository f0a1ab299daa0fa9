// Collects a stored crawl's lines into its folder: for a run, for `trawl report`, and for a server that shows them.
import { join } from 'node:path';
import {
  hasRoundEnded,
  type Plan,
  type Progress,
  type Store,
  type StoredCrawl,
  sleep,
  systemClock,
  writesByShard,
} from '@trawl/core';
import {
  Collector,
  checkPlaces,
  claimCache,
  Dataset,
  FolderBusyError,
  FolderLock,
  holdsResults,
  isFirstRound,
  knowsCrawl,
  makeFolder,
  OPEN_FOLDER,
  type Places,
  readCursor,
  readResults,
  removeCollected,
  restoreLines,
  setResultsAside,
  showLines,
  storedAnswersOf,
} from '@trawl/dataset';
import { type Ending, Reporter, type ReporterParts } from '@trawl/reporter';
import { afterRun } from '../monitor/run-hooks.ts';
import { processId } from '../process-id.ts';
import { markReported } from '../steering.ts';
import { type Storage, withStorage } from '../storage.ts';
import { type Context, withCrawl } from '../stores.ts';
import { answersFolderOf, attach } from './attach.ts';
import { baselineFolderOf } from './baseline.ts';
import { hasCoordinator, hasOutputOf, otherOutput, placesOf } from './places.ts';

/** Longer than a killed coordinator stays on a crawl's list of members. */
const MAX_TAKEOVER_MS = 15_000;

type Hooks = Pick<ReporterParts, 'onProgress' | 'onCut' | 'onMoved'>;

/** With `keepsDataset` false, and where the dataset is not here, only the local folder is written. */
export async function openReporter(
  { crawl, plan, lock, storage }: { crawl: StoredCrawl; plan: Plan; lock: FolderLock; storage: Storage },
  context: Context,
  { keepsDataset = true, ...hooks }: Hooks & { keepsDataset?: boolean },
): Promise<Reporter> {
  const { settings, log, clock = systemClock } = context;
  const places = await placesOf(crawl.name, storage, context, plan.output !== undefined);
  const dataset = keepsDataset ? await attach(crawl, plan, places, context) : undefined;
  return Reporter.open(crawl, plan, dataset ? answersFolderOf(dataset) : await cacheFolder(crawl, plan, places), lock, {
    id: processId(),
    clock,
    log,
    whereabouts: settings,
    dataset,
    output: places.place.blobs,
    baseline: baselineFolderOf(places.local.folder, plan),
    archive: plan.settings.warc ? places.place.blobs : undefined,
    ...hooks,
  });
}

/** Makes a local folder ready for the crawl's lines, from the dataset's copy of them, without writing to the dataset. */
async function cacheFolder(crawl: StoredCrawl, plan: Plan, places: Places): Promise<string> {
  const { place, local } = places;
  await checkPlaces({ place: local, local });
  const results = await readResults(place);
  const isKnown = results !== undefined && knowsCrawl(results.manifest, crawl.id);
  const hasRounds =
    results !== undefined && (isKnown ? !isFirstRound(results.manifest) : plan.baseline?.staged === true);
  const folder = hasRounds ? join(local.folder, OPEN_FOLDER) : local.folder;
  if (isKnown && place.isRemote) await claimCache(new Dataset(place, results.manifest), local);
  if (readCursor(folder)?.crawl !== crawl.id) {
    if (hasRounds) removeCollected(folder);
    else if (!isKnown && holdsResults(folder)) setResultsAside(folder, local.log, { withWorkerFiles: false });
  }
  makeFolder(folder);
  const stored = isKnown ? storedAnswersOf(results.manifest, crawl.id) : undefined;
  if (stored !== undefined) await restoreLines(place.blobs, stored, folder);
  return folder;
}

export interface ReportRequest extends Context {
  follow: boolean;
  failOn?: Plan['settings']['failOn'];
  label?: string | null;
  onProgress?(progress: Progress, bytes: number, store: Store): void | Promise<void>;
}

/** Collects a crawl's results here and writes its reports. The signal stops only the collecting. */
export function reportCrawl(name: string, request: ReportRequest): Promise<Ending> {
  return withCrawl(request, name, (crawl, store) =>
    withStorage(request, async (storage) => {
      const plan = await crawl.frontier.plan();
      plan.settings.failOn = request.failOn ?? plan.settings.failOn;
      plan.settings.label = request.label ?? plan.settings.label;
      const lock = await FolderLock.take(join(request.settings.dir, name));
      try {
        const keepsDataset = await mayKeepDataset(crawl, plan, storage, request);
        const onProgress: Hooks['onProgress'] = (progress, bytes) => request.onProgress?.(progress, bytes, store);
        const reporter = await openReporter({ crawl, plan, lock, storage }, request, { keepsDataset, onProgress });
        try {
          if (request.follow) await reporter.follow(request.signal);
          const ending = await reporter.finish();
          if (ending.isKept && hasRoundEnded(ending.progress.report)) await markReported(crawl);
          if (ending.isKept) await afterRun(store, name, ending, request);
          return ending;
        } finally {
          reporter.close();
        }
      } finally {
        lock.release();
      }
    }),
  );
}

/** An output has one writer, and a live coordinator is that one. `follow` may be taking over from one that was killed. */
async function mayKeepDataset(
  crawl: StoredCrawl,
  plan: Plan,
  storage: Storage,
  request: ReportRequest,
): Promise<boolean> {
  if (plan.output === undefined) return true;
  const { clock = systemClock, follow, log, signal } = request;
  if (!(await hasOutputOf(crawl, storage))) {
    if (plan.settings.trimResults) throw otherOutput(crawl.name, plan);
    // The manifest of release 2 does not name a later round.
    return request.settings.output !== null && plan.baseline?.staged === true;
  }
  const giveUpAt = clock.now() + (follow ? MAX_TAKEOVER_MS : 0);
  while (await hasCoordinator(crawl)) {
    if (clock.now() >= giveUpAt || signal.aborted) {
      log('info', `A coordinator is writing the output of "${crawl.name}", so these reports go to --dir alone.`);
      return false;
    }
    await sleep(clock, 500, signal);
  }
  return true;
}

/** Brings the local folder up to date for a server, unless another process is writing it. A run waits for this to end. */
export async function collectUnlessBusy(crawl: StoredCrawl, context: Context): Promise<void> {
  const lock = await FolderLock.take(join(context.settings.dir, crawl.name), { isBrief: true }).catch(
    (error: unknown) => {
      if (!(error instanceof FolderBusyError)) throw error;
    },
  );
  if (!lock) return;
  await withStorage(context, async (storage) => {
    const plan = await crawl.frontier.plan();
    const places = await placesOf(crawl.name, storage, context, plan.output !== undefined);
    const manifest = (await readResults(places.place))?.manifest;
    if (manifest?.crawl === crawl.id && manifest.open === undefined && !isFirstRound(manifest)) {
      const dataset = new Dataset(places.place, manifest);
      if (places.place.isRemote) await claimCache(dataset, places.local);
      removeCollected(join(places.local.folder, OPEN_FOLDER));
      return showLines(dataset);
    }
    const folder = await cacheFolder(crawl, plan, places);
    // A coordinator that trims would free lines in the store while they are being read.
    if (plan.settings.trimResults && (await hasCoordinator(crawl))) return;
    const collector = await Collector.open(crawl, folder, lock);
    const waitsForWriters = writesByShard(plan) && !(await crawl.frontier.control()).ended;
    await collector.collect({ output: places.place.blobs, waitsForWriters }).finally(() => collector.close());
  }).finally(() => lock.release());
}
