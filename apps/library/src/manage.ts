import { join } from 'node:path';
import { isLive } from '@trawl/coordinator';
import { type HostsView, NewerFormatError, type Progress, type Store, type StoredCrawl, UsageError } from '@trawl/core';
import { progressOf, readCursor, removeCursor } from '@trawl/reporter';
import { type Context, noSuchCrawl, withCrawl, withStore } from './stores.ts';

export interface Status extends Progress {
  hosts: HostsView;
  /** The id of the handler that workers need. */
  handler?: string;
}

async function progressNow({ name, frontier }: StoredCrawl): Promise<Progress> {
  return progressOf(name, await frontier.plan(), await frontier.snapshot());
}

export function statusOf(name: string, context: Context): Promise<Status> {
  return withCrawl(context, name, async (crawl) => {
    const { handler } = await crawl.frontier.plan();
    return { ...(await progressNow(crawl)), hosts: await crawl.frontier.hosts(), handler };
  });
}

/** Whether there was a run to cancel. */
export function cancelCrawl(name: string, context: Context): Promise<boolean> {
  return withCrawl(context, name, async ({ frontier }) => {
    const { ended } = await frontier.control();
    await frontier.cancel();
    return !ended;
  });
}

async function* crawlsIn(store: Store, { log }: Context): AsyncGenerator<StoredCrawl> {
  for (const name of [...(await store.list()).keys()].sort()) {
    const crawl = await store.open(name).catch((error: unknown) => {
      if (!(error instanceof NewerFormatError)) throw error;
      log('warn', error.message);
    });
    try {
      if (crawl) yield crawl;
    } finally {
      await crawl?.close();
    }
  }
}

export function listCrawls(context: Context): Promise<Progress[]> {
  return withStore(context, async (store) => {
    const all = [];
    for await (const crawl of crawlsIn(store, context)) all.push(await progressNow(crawl));
    return all;
  });
}

async function remove(store: Store, { name, id }: StoredCrawl, { settings }: Context): Promise<void> {
  await store.remove(name);
  // The cursor is the store's footprint in the folder; left there, it would mean that the store had lost the crawl.
  const folder = join(settings.dir, name);
  if (readCursor(folder)?.crawl === id) removeCursor(folder);
}

export function removeCrawl(name: string, context: Context): Promise<void> {
  return withStore(context, async (store) => {
    const crawl = await store.open(name);
    if (crawl === undefined) {
      // What a kill left of an earlier removal.
      if ((await store.list()).has(name)) return store.remove(name);
      throw noSuchCrawl(name, context.settings);
    }
    const running = isLive(await crawl.frontier.snapshot().finally(() => crawl.close()));
    if (running) throw new UsageError(`Crawl "${name}" is running. Stop it with "trawl cancel ${name}" first.`);
    await remove(store, crawl, context);
  });
}

/** Removes the crawls that are not running and have made no progress for that long, and names them. */
export function removeOlderThan(ageMs: number, context: Context): Promise<string[]> {
  return withStore(context, async (store) => {
    const old = [];
    for await (const crawl of crawlsIn(store, context)) {
      const snapshot = await crawl.frontier.snapshot();
      if (!isLive(snapshot) && snapshot.now - snapshot.progressAt >= ageMs) old.push(crawl);
    }
    for (const crawl of old) await remove(store, crawl, context);
    return old.map(({ name }) => name);
  });
}
