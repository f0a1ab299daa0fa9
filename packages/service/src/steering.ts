// The commands that change a stored crawl from outside its run: add, retry, set and cancel.
import { setTimeout as delay } from 'node:timers/promises';
import { type Adjustment, addSeeds as addToFrontier, adjust, hasSite, type SeedList } from '@trawl/coordinator';
import {
  hostOf,
  matchesRetry,
  type Plan,
  type Requeue,
  type RetryFilter,
  requeueOf,
  type StoredCrawl,
  siteRule,
  UsageError,
  type Visit,
} from '@trawl/core';
import { type Found, readStored, type Stored, stateOf, withFound } from './found.ts';
import * as life from './life.ts';
import { migrateAddedSeeds } from './migrations/seeds.ts';
import { accepted } from './refusals.ts';
import { eachLine, isReported } from './results/effects.ts';
import { type Context, withCrawl } from './stores.ts';

const REQUEUES_AT_ONCE = 2000;
const MAX_STATE_WAIT_MS = 1000;

export interface Steered {
  /** How many URLs were queued. */
  queued: number;
  /** A coordinator is on the crawl now, and will see them fetched. Otherwise they wait for `resume`. */
  isRunning: boolean;
}

/** Throws the transition's refusal. A crawl that may be steered has a frontier. */
function steerable(found: Found, transition: life.Transition, { settings }: Context): Stored {
  accepted(transition, found.name, settings);
  return found.stored as Stored;
}

/** How seeds are read depends on the plan, and a crawl that cannot take them is refused before a long file is read. */
export function planToAddTo(name: string, context: Context): Promise<Plan> {
  return withFound(context, name, async (found) => steerable(found, life.add(found.state), context).plan);
}

/** Adds seeds to a running or ended crawl. One that was only checked, as an external link or an asset, is crawled anew. */
export async function addSeeds(name: string, seeds: SeedList, context: Context): Promise<Steered> {
  if (seeds.summary.count === 0)
    throw new UsageError('Say what to add, with a URL or --seeds FILE.', { field: 'urls' });
  if (Object.keys(seeds.users).length > 0) {
    throw new UsageError('An added seed gets no credentials. Leave the name and password out of its URL.', {
      field: 'urls',
    });
  }
  return withFound(context, name, async (found) => {
    const stored = steerable(found, life.add(found.state), context);
    const { crawl, plan } = stored;
    await migrateAddedSeeds(found);
    await markIfReported(found, context);
    await found.recipe.keepAdded(seeds);
    let queued = await addToFrontier(crawl.frontier, seeds, plan);
    const mayHaveChecks = plan.settings.checkExternal || plan.settings.assets;
    if (mayHaveChecks && queued < seeds.summary.count) {
      const wasOnlyChecked = (visit: Visit): boolean => Boolean(visit.external || visit.asset) && seeds.has(visit.url);
      queued += await requeue(crawl, await requeuesOf(stored, context, wasOnlyChecked, { asSeed: true }));
    }
    return { queued, isRunning: await hasCoordinatorNow(found) };
  });
}

/**
 * Queues the URLs of the lines that `filter` picks again, and takes those lines out of the results. If no run is under
 * way and `run` is given, the queueing is left to it: a run that is refused must find the lines as they were.
 */
export async function retryCrawl(
  name: string,
  filter: RetryFilter,
  context: Context,
  run?: (requeues: Requeue[]) => Promise<void>,
): Promise<Steered> {
  const { requeues, steered } = await withFound(context, name, async (found) => {
    const stored = steerable(found, life.retry(found.state, 0), context);
    const requeues = await requeuesOf(stored, context, (visit) => matchesRetry(visit, filter));
    // A coordinator may have ended while the lines were read. The run itself checks its credentials.
    const state = { ...found.state, hasCoordinator: await hasCoordinatorNow(found) };
    const transition = life.retry(state, requeues.length, run && { lacksCredentials: false });
    const { effects } = accepted(transition, name, context.settings);
    if (effects.includes('start-run')) return { requeues };
    if (effects.includes('requeue-failures')) await markIfReported(found, context);
    const queued = await requeue(stored.crawl, requeues);
    return { requeues, steered: { queued, isRunning: await hasCoordinatorNow(found) } };
  });
  if (steered !== undefined) return steered;
  await run?.(requeues);
  return { queued: requeues.length, isRunning: false };
}

export interface Adjusted {
  /** How many waiting URLs the new exclusions dropped. */
  dropped: number;
  /** The hosts whose own pace gave way to the one for every host. */
  resetHosts: string[];
}

/** `trawl set`. It holds for later rounds too. */
export function adjustCrawl(name: string, adjustment: Adjustment, context: Context): Promise<Adjusted> {
  return withFound(context, name, async (found) => {
    const stored = steerable(found, life.set(found.state), context);
    const { host } = adjustment;
    if (host !== undefined && !(await hasHost(stored, host, context))) {
      throw new UsageError(`Crawl "${name}" has no URL on ${host}. Check how the host is spelled.`, {
        code: 'unknown-host',
        field: 'host',
      });
    }
    return adjust(stored.crawl.frontier, adjustment);
  });
}

/** `stopping`: no request is begun any more, and the run ends when those under way have. */
export type Cancelled = 'cancelled' | 'stopping' | 'not-running';

export function cancelCrawl(name: string, context: Context): Promise<Cancelled> {
  return withCrawl(context, name, async (crawl) => {
    // A shard that is away must not keep the cancel from the others, whose sites are still being crawled. So the
    // cancel is sent whatever the state: the store ignores it once the run has ended.
    const before = readStored(crawl);
    await Promise.race([before, delay(MAX_STATE_WAIT_MS, undefined, { ref: false })]);
    const [stored] = await Promise.all([before, crawl.frontier.cancel()]);
    if (accepted(life.cancel(stateOf(stored)), name, context.settings).unchanged) return 'not-running';
    return life.isLive(stateOf(await readStored(crawl))) ? 'stopping' : 'cancelled';
  });
}

/** The effect `requeue-failures`. Gives the number of lines that were taken back. */
export async function requeue({ frontier }: StoredCrawl, requeues: Requeue[]): Promise<number> {
  let queued = 0;
  for (let from = 0; from < requeues.length; from += REQUEUES_AT_ONCE) {
    queued += await frontier.requeue(requeues.slice(from, from + REQUEUES_AT_ONCE));
  }
  return queued;
}

/** Notes in the plan that the round is done with, which queued URLs would otherwise hide from the next `refresh`. */
export async function markReported({ frontier }: StoredCrawl): Promise<void> {
  await frontier.revise((plan) => ({ ...plan, isReported: true }));
}

/** A run marks its own round. This is for one that `trawl report` has collected. */
async function markIfReported({ state, stored }: Found, context: Context): Promise<void> {
  if (stored === undefined || state.isReported || !life.isOver(state)) return;
  if (await isReported(stored, context)) await markReported(stored.crawl);
}

/** All are read before any is queued, since a coordinator rewrites the lines as soon as one is. */
async function requeuesOf(
  stored: Stored,
  context: Context,
  isWanted: (visit: Visit) => boolean,
  how = { asSeed: false },
): Promise<Requeue[]> {
  const siteOf = siteRule(stored.plan.settings.scope);
  const requeues: Requeue[] = [];
  await eachLine(stored, context, (visit) => {
    if (isWanted(visit)) requeues.push(requeueOf(visit, siteOf, how));
  });
  return requeues;
}

async function hasHost(stored: Stored, host: string, context: Context): Promise<boolean> {
  const { crawl, plan } = stored;
  if (await hasSite(crawl, plan, host)) return true;
  const { scope, checkExternal, assets } = plan.settings;
  if (scope !== 'all' && !checkExternal && !assets) return false;
  for await (const { url } of crawl.frontier.waiting()) if (hostOf(url) === host) return true;
  let hasLine = false;
  await eachLine(stored, context, ({ url }) => {
    hasLine ||= hostOf(url) === host;
  });
  return hasLine;
}

async function hasCoordinatorNow({ stored }: Found): Promise<boolean> {
  return stored !== undefined && stateOf(await readStored(stored.crawl)).hasCoordinator;
}
