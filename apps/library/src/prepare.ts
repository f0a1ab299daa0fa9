import { type CrawlRequest, isLive, laterPlan, newPlan, seed } from '@trawl/coordinator';
import { type Plan, type Store, type StoredCrawl, TrawlError, UsageError } from '@trawl/core';
import { deleteResults, readCursor, setResultsAside } from '@trawl/reporter';
import { makeRoomInOutput, outputName, tieToOutput } from './output.ts';
import { checkRendering } from './rendering.ts';
import { type Context, noSuchCrawl } from './stores.ts';

export interface Prepared {
  crawl: StoredCrawl;
  plan: Plan;
  /** How many URLs earlier runs settled; missing for a new crawl. */
  settledBefore?: number;
}

/**
 * Finds or makes the crawl and seeds it, ready for `start`. `folder` is missing for a detached crawl, and otherwise
 * locked by the caller.
 */
export async function prepare(
  store: Store,
  name: string,
  folder: string | undefined,
  request: CrawlRequest,
  context: Context,
): Promise<Prepared> {
  const { settings, log } = context;
  const { seeds } = request;
  const isNew = seeds !== undefined && (settings.fresh || !(await store.list()).has(name));
  if (isNew) await checkRendering(settings, settings);
  if (settings.fresh && seeds !== undefined) await startOver(store, name, folder);
  let crawl = await store.open(name);
  if (crawl === undefined) {
    if (seeds === undefined) throw noSuchCrawl(name, settings);
    if (folder !== undefined && readCursor(folder) !== undefined) throw unknownResults(folder);
    await makeRoomInOutput(name, context);
    if (folder !== undefined) setResultsAside(folder, true, log);
    crawl = await store.create(name, { ...newPlan(request, seeds, store.shared), output: outputName(settings) });
  }
  try {
    const wanted = laterPlan(name, await crawl.frontier.plan(), request, store.shared);
    const plan = await tieToOutput(crawl, wanted, store, context);
    if (plan.handler !== undefined && request.handler === undefined && settings.workers > 0 && !settings.detach) {
      throw new UsageError(
        `Crawl "${name}" was started with the handler ${plan.handler.split('@')[0]}. Give --handler again.`,
      );
    }
    if (!isNew) await checkRendering(plan.settings, settings);
    const { sealed, counts } = await crawl.frontier.snapshot();
    if (sealed) return { crawl, plan, settledBefore: settledIn(counts) };
    if (seeds === undefined)
      throw new UsageError(
        `Crawl "${name}" was stopped while its seeds were being stored. Run its "trawl crawl" command again.`,
      );
    await seed(crawl.frontier, seeds, plan);
    return { crawl, plan };
  } catch (error) {
    await crawl.close();
    throw error;
  }
}

export function unknownResults(folder: string): TrawlError {
  return new TrawlError(
    `${folder} holds the results of a crawl that this store does not know: it ran on another store, or Redis came back empty. ` +
      'Check --redis, choose another --name, or delete the results with --fresh.',
  );
}

function settledIn(counts: Record<string, number>): number {
  return ['ok', 'redirect', 'http-error', 'throttled', 'failed', 'skipped'].reduce(
    (sum, name) => sum + (counts[name] ?? 0),
    0,
  );
}

async function startOver(store: Store, name: string, folder: string | undefined): Promise<void> {
  const crawl = await store.open(name);
  const running = crawl !== undefined && store.shared && isLive(await crawl.frontier.snapshot());
  await crawl?.close();
  if (running)
    throw new UsageError(`Crawl "${name}" is running. Stop it with "trawl cancel ${name}" before you start it over.`);
  if (crawl !== undefined) await store.remove(name);
  if (folder !== undefined) deleteResults(folder);
}
