import { type AllSettings, type Clock, type Log, type Store, type StoredCrawl, UsageError } from '@trawl/core';
import { THREAD_ENTRY } from './thread-entry.ts';

/** What every command needs from whoever runs it. */
export interface Context {
  settings: AllSettings;
  log: Log;
  /** Asks the command to stop. */
  signal: AbortSignal;
  /** Stands in for real time, in the worker and in the store. */
  clock?: Clock;
}

/** Each store is loaded only when it is used: BullMQ and ioredis alone cost 0.4 s and 30 MB. */
export async function withStore<T>(
  { settings, log, signal, clock }: Context,
  use: (store: Store) => Promise<T>,
): Promise<T> {
  const store =
    settings.redis === null
      ? (await import('@trawl/embedded')).openEmbeddedStore(settings.dir, clock, THREAD_ENTRY)
      : await (await import('@trawl/redis')).openRedisStore(settings.redis, { log, hurry: signal, clock });
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}

export function noSuchCrawl(name: string, { redis, dir }: AllSettings): UsageError {
  const where = redis === null ? `${dir} (is it in Redis, or under another --dir?)` : 'this Redis';
  return new UsageError(`There is no crawl named "${name}" in ${where}. "trawl list" shows the ones that there are.`, {
    code: 'no-such-crawl',
  });
}

export function withCrawl<T>(
  context: Context,
  name: string,
  use: (crawl: StoredCrawl, store: Store) => Promise<T>,
): Promise<T> {
  return withStore(context, async (store) => {
    const crawl = await store.open(name);
    if (crawl === undefined) throw noSuchCrawl(name, context.settings);
    try {
      return await use(crawl, store);
    } finally {
      await crawl.close();
    }
  });
}
