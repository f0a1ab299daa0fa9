import { CrawlGoneError, messageOf, NewerFormatError, type Store, StoreFullError, sleep } from '@trawl/core';
import type { WorkerParts } from './crawl-view.ts';
import { workOn } from './work-on.ts';

const POLL_MS = 250;
/** A Redis that lost its last writes can bring an ended run back without a new stamp. */
const RECHECK_MS = 5000;

/** Works on every crawl in the store, or on `only`, until `signal` aborts or that one has nothing more to give. */
export async function roam(
  store: Store,
  parts: WorkerParts,
  only: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { clock, log } = parts;
  const leaving = new AbortController();
  const until = AbortSignal.any([signal, leaving.signal]);
  const working = new Map<string, Promise<void>>();
  const stamps = new Map<string, string>();
  const warned = new Map<string, string>();
  const faults: unknown[] = [];
  let appeared = false;

  async function visit(name: string): Promise<void> {
    const crawl = await store.open(name);
    if (crawl === undefined) {
      if (appeared && only !== undefined) leaving.abort();
      return;
    }
    appeared = true;
    try {
      if (!(await crawl.frontier.control()).ended) {
        if (!(await crawl.frontier.snapshot()).sealed) return;
        if (!warned.has(name)) log('info', `Working on crawl "${name}".`, { crawl: name });
        await workOn(crawl, parts, until);
        warned.delete(name);
        stamps.delete(name);
      }
      if (only === undefined) return;
      const { ended, stop, sealed, waiting, busy, parkedHosts } = await crawl.frontier.snapshot();
      // A cancel that came as the last URL was settled leaves nothing to wait for.
      if (ended && (stop !== 'cancel' || (sealed && waiting + busy + parkedHosts === 0))) leaving.abort();
    } finally {
      await crawl.close();
    }
  }

  function onFault(name: string, error: unknown): void {
    if (error instanceof CrawlGoneError) {
      log('warn', `Crawl "${name}" is no longer in Redis: it was removed, or Redis came back empty.`, { crawl: name });
      if (only !== undefined) leaving.abort();
    } else if (error instanceof StoreFullError || (error instanceof NewerFormatError && only === undefined)) {
      if (warned.get(name) !== error.message) log('warn', messageOf(error), { crawl: name });
      warned.set(name, error.message);
    } else {
      faults.push(error);
      leaving.abort();
    }
  }

  try {
    for (let checkedAt = clock.now(); !until.aborted; await sleep(clock, POLL_MS, until)) {
      if (clock.now() - checkedAt > RECHECK_MS) {
        checkedAt = clock.now();
        stamps.clear();
      }
      const listed = await store.list();
      for (const [name, stamp] of only === undefined ? listed : [[only, listed.get(only) ?? 'absent'] as const]) {
        if (working.has(name) || stamps.get(name) === stamp) continue;
        stamps.set(name, stamp);
        const work = visit(name).catch((error: unknown) => onFault(name, error));
        working.set(
          name,
          work.finally(() => working.delete(name)),
        );
      }
    }
  } finally {
    leaving.abort();
    await Promise.all(working.values());
  }
  if (faults.length > 0) throw faults[0];
}
