import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { nameFor, type SeedList } from '@trawl/coordinator';
import {
  type Credentials,
  type Given,
  hasRoundEnded,
  type Plan,
  type Progress,
  type Requeue,
  type Store,
  type StoredCrawl,
  sleep,
  UsageError,
} from '@trawl/core';
import { FolderBusyError, FolderLock } from '@trawl/dataset';
import type { Ending } from '@trawl/reporter';
import { resetSession, sessionKeyOf, workOn } from '@trawl/worker';
import { credentialsOf } from './credentials.ts';
import { afterFault, afterRun, afterTimeLimit, keepReceiver } from './monitor/run-hooks.ts';
import { type Prepared, prepare, type RunCommand } from './prepare.ts';
import { checkSelectors } from './processing.ts';
import { checkBaseline } from './results/baseline.ts';
import { lostCrawl } from './results/effects.ts';
import { openReporter } from './results/report.ts';
import { markReported } from './steering.ts';
import { Storage, withStorage } from './storage.ts';
import { type Context, noSuchCrawl, withStore } from './stores.ts';
import { checkProxy, type Equipment, withWorker } from './worker.ts';

export interface Started {
  name: string;
  folder: string;
  label: string;
  /** The run goes on with a round that an earlier one began. */
  resumed: boolean;
  /** False if it only writes the reports of a round that has ended. */
  fetches: boolean;
  seeds: Plan['seeds'];
}

export interface RunRequest extends Context, Omit<Equipment, 'credentials'> {
  given: Given;
  /** Only for `crawl`. Without them, `settings.refresh` tells `refresh` from `resume`. */
  seeds?: SeedList;
  /** Only for `retry`: the lines that `retryCrawl` picked. */
  requeues?: Requeue[];
  /** Refuse a run that has nothing to fetch, instead of writing its reports again. */
  mustFetch?: boolean;
  /** The text of `--cookies`. */
  cookieFile?: string;
  /** `--notify` came from a caller who may not reach private addresses. */
  guardsNotify?: boolean;
  onStart?(started: Started): void;
  onProgress?(progress: Progress, bytes: number, store: Store): void | Promise<void>;
  /** Stops working and collecting here. Unlike `signal` it cancels nothing, so other workers go on. */
  leave?: AbortSignal;
  onCut?(bytes: number): void;
  /** A round's results have taken the last round's place, in this folder. */
  onMoved?(folder: string): void;
  /** Runs a worker in a process of its own. Without it, all workers run in this one. */
  launchWorker?(crawl: StoredCrawl, credentials: Credentials, signal: AbortSignal): Promise<void>;
}

export interface RunEnding extends Ending {
  /** An earlier run had left nothing for this one to do. */
  idle: boolean;
  /** False when workers finished the crawl after its first coordinator was killed. */
  reportedBefore: boolean;
}

/** Seeds a crawl for workers elsewhere, and gives its name. */
export async function detachCrawl(request: RunRequest): Promise<string> {
  if (request.settings.redis === null)
    throw new UsageError('--detach leaves the crawl to workers, which find it in Redis. Add --redis URL.');
  const command = await commandOf(request);
  const { name } = command;
  return withStore(request, async (store) => {
    await warn(store, request);
    const { dir, refresh, baseline } = request.settings;
    const folder = refresh || baseline !== null ? join(dir, name) : undefined;
    const lock = folder === undefined ? undefined : await lockFolder(folder);
    const prepared = await prepare(store, { ...command, folder }, request).finally(() => lock?.release());
    await start(prepared, request).finally(() => prepared.crawl.close());
    await keepReceiver(store, name, request);
    return name;
  });
}

/** `crawl`, `resume`, `refresh` and `retry`: seeds, works and reports until the run ends. The signal cancels the crawl. */
export async function runCrawl(request: RunRequest): Promise<RunEnding> {
  const { settings } = request;
  if (settings.workers === 0 && settings.redis === null) {
    throw new UsageError('--workers 0 leaves the crawl to workers elsewhere, which find it in Redis. Add --redis URL.');
  }
  const command = await commandOf(request);
  const { name } = command;
  const folder = join(settings.dir, name);
  return withStore(request, async (store) => {
    // Taking the lock makes the folder, which a mistyped name must not leave behind.
    const isKnown = (await store.list()).has(name) || (await store.recipes.keys(name)).length > 0;
    if (command.seeds === undefined && !isKnown) {
      throw (store.shared && lostCrawl(folder)) || noSuchCrawl(name, settings);
    }
    const lock = await lockFolder(folder);
    const storage = new Storage(request);
    try {
      const prepared = await prepare(store, { ...command, folder }, request);
      const { credentials } = command;
      const place = { lock, credentials, storage };
      const ending = await run(prepared, store, place, request).finally(() => prepared.crawl.close());
      await afterRun(store, name, ending, request);
      if (ending.progress.report.stoppedBy === 'max-time') await afterTimeLimit(store, name, request);
      return ending;
    } catch (error) {
      await afterFault(store, name, error, request);
      throw error;
    } finally {
      storage.close();
      lock.release();
    }
  });
}

function lockFolder(folder: string): Promise<FolderLock> {
  return FolderLock.take(folder).catch((error: unknown) => {
    throw error instanceof FolderBusyError ? new UsageError(error.message, { code: 'running', field: 'name' }) : error;
  });
}

/** The effect `start-run`. A command that only reports leaves the frontier ended, and keeps just its new settings. */
async function start({ crawl, plan, effects, session, unchanged }: Prepared, { log }: Context): Promise<void> {
  if (unchanged) log('warn', unchanged.message, { code: unchanged.code, field: unchanged.field });
  const { login, scope } = plan.settings;
  if (effects.includes('start-run') && login !== null) {
    await resetSession(crawl.cookies, await sessionKeyOf(login, scope), session);
  }
  if (effects.includes('start-run')) return crawl.frontier.start(plan);
  const { settings, output, paceBeforeSet } = plan;
  await crawl.frontier.revise((stored) => ({ ...stored, settings, output, paceBeforeSet }));
}

async function commandOf(request: RunRequest): Promise<Omit<RunCommand, 'folder'>> {
  const { settings, given, seeds, requeues, mustFetch } = request;
  await checkSelectors(settings);
  checkBaseline(request);
  await checkProxy(request, request.fetch);
  await withStorage(request, (storage) => storage.checkOutput());
  const credentials = await credentialsOf(request);
  const name = settings.name ?? nameFor(seeds as SeedList);
  return { name, given, seeds, requeues, mustFetch, credentials, fetch: request.fetch, handler: request.handler?.id };
}

async function warn(store: Store, { log }: Context): Promise<void> {
  for (const warning of await store.warnings()) log('warn', warning);
}

interface Place {
  lock: FolderLock;
  storage: Storage;
  credentials: Credentials;
}

async function run(prepared: Prepared, store: Store, place: Place, request: RunRequest): Promise<RunEnding> {
  const { log, signal } = request;
  const { crawl, plan, settledBefore } = prepared;
  const fetches = prepared.effects.includes('start-run');
  const { name, frontier } = crawl;
  const reporter = await openReporter({ crawl, plan, ...place }, request, {
    onMoved: request.onMoved,
    onCut: request.onCut,
    onProgress: (progress, bytes) => request.onProgress?.(progress, bytes, store),
  });
  const { folder } = reporter;
  const stopWorkers = new AbortController();
  const stopFollowing = new AbortController();
  const faults: unknown[] = [];
  const leave = (): void => {
    stopWorkers.abort();
    stopFollowing.abort();
  };
  const fail = (error: unknown): void => {
    faults.push(error);
    leave();
  };
  let cancelling: Promise<void> | undefined;
  const cancel = (): void => {
    stopWorkers.abort();
    cancelling = frontier.cancel().catch(fail);
  };

  try {
    await warn(store, request);
    await keepReceiver(store, name, request);
    await crawl.takeOver();
    await start(prepared, request);
    request.onStart?.({
      name,
      folder,
      label: plan.settings.label ?? name,
      resumed: settledBefore !== undefined,
      fetches,
      seeds: plan.seeds,
    });
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    if (request.leave?.aborted) leave();
    request.leave?.addEventListener('abort', leave);
    const workers = Array.from({ length: fetches ? request.settings.workers : 0 }, (_, index) =>
      work(crawl, index, place.credentials, stopWorkers.signal, request, () => reporter.lookNow()).catch(fail),
    );
    await reporter.follow(stopFollowing.signal, true).catch(fail);
    signal.removeEventListener('abort', cancel);
    stopWorkers.abort();
    await Promise.all([...workers, cancelling]);

    if (faults.length > 0) {
      // What can still be done is done; the first fault is the one to tell.
      await reporter.finish().catch(() => {});
      throw faults[0];
    }
    const reportedBefore = plan.isReported === true || existsSync(join(folder, 'report.json'));
    const ending = await reporter.finish();
    const { fetched, skipped, stoppedBy } = ending.progress.report;
    if (hasRoundEnded(ending.progress.report)) await markReported(crawl);
    const idle = fetched + skipped === settledBefore && stoppedBy !== 'cancel' && stoppedBy !== 'host-down';
    if (idle && fetches) log('warn', 'Nothing was left to do, so nothing was checked.');
    return { ...ending, reportedBefore, idle };
  } finally {
    reporter.close();
  }
}

async function work(
  crawl: StoredCrawl,
  index: number,
  credentials: Credentials,
  signal: AbortSignal,
  request: RunRequest,
  onEnd: () => void,
): Promise<void> {
  if (index > 0 && request.launchWorker) return request.launchWorker(crawl, credentials, signal);
  await withWorker(request, { ...request, credentials }, async (worker) => {
    // A Redis that lost its last writes can bring an ended run back, so only the reporter says when to stop.
    while (!signal.aborted) {
      await workOn(crawl, worker, signal);
      onEnd();
      await sleep(worker.clock, 1000, signal);
    }
  });
}
