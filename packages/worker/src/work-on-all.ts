import { setMaxListeners } from 'node:events';
import {
  CrawlGoneError,
  LoginError,
  messageOf,
  NewerFormatError,
  type Store,
  type StoredCrawl,
  StoreFullError,
  sleep,
  TrawlError,
} from '@trawl/core';
import { decline } from './decline.ts';
import { flushEnded, workOn } from './work-on.ts';
import type { Worker } from './worker.ts';

const POLL_MS = 250;
/** A Redis that lost its last writes can bring an ended run back without a new stamp. */
const RECHECK_MS = 5000;
/** After a fault a crawl is left alone for this long, doubling each time, since each try fetches some pages again. */
const FIRST_RETRY_MS = 30_000;
const MAX_RETRY_MS = 600_000;
/** A nightly job starts its workers before its coordinator, so what they find first is last night's round. */
const NEXT_ROUND_WAIT_MS = 60_000;

/** Works on every crawl in the store, or on `only`, until `signal` aborts or that one has nothing more to give. */
export async function workOnAll(
  store: Store,
  worker: Worker,
  only: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { clock, log } = worker;
  const leaving = new AbortController();
  const until = AbortSignal.any([signal, leaving.signal]);
  setMaxListeners(0, until);
  const working = new Map<string, Promise<void>>();
  /** Each crawl's stamp as the store last listed it, and as it was when this worker last looked at the crawl. */
  let listed = new Map<string, string>();
  const handled = new Map<string, string>();
  /** The ended crawls whose lines this worker has seen into their output. */
  const flushed = new Set<string>();
  const warned = new Map<string, string>();
  const faults: unknown[] = [];
  let hasAppeared = false;
  /** Until this time the worker waits for a named crawl's next round, even if the crawl has ended or is being replaced. */
  let waitsUntil = 0;

  function leaveNamedCrawl(): void {
    if (only !== undefined && clock.now() >= waitsUntil) leaving.abort();
  }

  async function lookAt(name: string): Promise<void> {
    const crawl = await store.open(name);
    if (crawl === undefined) {
      if (hasAppeared) leaveNamedCrawl();
      return;
    }
    const isFirstLook = !hasAppeared;
    hasAppeared = true;
    try {
      // A shard that is away must not keep this worker from the others.
      const reading = { partial: true };
      if (!(await crawl.frontier.control(reading)).ended) {
        if (!(await crawl.frontier.snapshot(reading)).sealed) return;
        flushed.delete(crawl.id);
        waitsUntil = 0;
        if (!warned.has(name)) log('info', `Working on crawl "${name}".`, { crawl: name });
        if (only === undefined) await workDespiteFaults(crawl, worker, () => listed.get(name), until);
        else await workOn(crawl, worker, until);
        warned.delete(name);
        handled.delete(name);
      } else if (!flushed.has(crawl.id)) {
        await flushEnded(crawl, worker, until);
        flushed.add(crawl.id);
      }
      if (only === undefined || !(await hasNothingMore(crawl))) return;
      if (isFirstLook && flushed.has(crawl.id)) {
        const hasRounds = (await crawl.frontier.plan()).hashesText === true;
        if (hasRounds) waitsUntil = clock.now() + NEXT_ROUND_WAIT_MS;
        const next = hasRounds ? 'Waiting a minute for the next round.' : 'There is nothing to fetch.';
        log('info', `Crawl "${name}" has already ended. ${next}`, { crawl: name });
      }
      leaveNamedCrawl();
    } finally {
      await crawl.close();
    }
  }

  function onFault(name: string, error: unknown): void {
    if (error instanceof CrawlGoneError) {
      if (clock.now() < waitsUntil) return;
      log('warn', `Crawl "${name}" is no longer in Redis: it was removed, or Redis came back empty.`, { crawl: name });
      leaveNamedCrawl();
    } else if (error instanceof StoreFullError || only === undefined) {
      // The crawl is looked at again in a moment. If the store itself is at fault, listing its crawls fails too.
      const known = error instanceof StoreFullError || error instanceof NewerFormatError;
      const message = known ? error.message : `Cannot work on crawl "${name}": ${messageOf(error)}`;
      if (warned.get(name) !== message) log('warn', message, { crawl: name });
      warned.set(name, message);
    } else {
      faults.push(error);
      leaving.abort();
    }
  }

  function start(name: string, stamp: string): void {
    if (working.has(name) || handled.get(name) === stamp) return;
    handled.set(name, stamp);
    const work = lookAt(name)
      .catch((error: unknown) => onFault(name, error))
      .finally(() => working.delete(name));
    working.set(name, work);
  }

  try {
    let recheckedAt = clock.now();
    while (!until.aborted) {
      if (clock.now() - recheckedAt > RECHECK_MS) {
        recheckedAt = clock.now();
        handled.clear();
      }
      listed = await store.list();
      if (only === undefined) for (const [name, stamp] of listed) start(name, stamp);
      else start(only, listed.get(only) ?? 'absent');
      await sleep(clock, POLL_MS, until);
    }
  } finally {
    leaving.abort();
    await Promise.all(working.values());
  }
  if (faults.length > 0) throw faults[0];
}

/** One crawl's fault must not cost the others their worker, so the worker leaves that crawl alone for a while. */
async function workDespiteFaults(
  crawl: StoredCrawl,
  worker: Worker,
  stampNow: () => string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { clock, log } = worker;
  for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(2 * retryMs, MAX_RETRY_MS)) {
    try {
      return await workOn(crawl, worker, signal);
    } catch (error) {
      if (error instanceof CrawlGoneError || error instanceof StoreFullError) throw error;
      const fault = messageOf(error);
      // No worker can go on, so the coordinator must not wait for one.
      if (error instanceof LoginError) await crawl.frontier.cancel();
      const stack = error instanceof TrawlError || !(error instanceof Error) ? undefined : error.stack;
      log('warn', `Leaving crawl "${crawl.name}" alone for ${retryMs / 1000} s. ${fault}`, {
        crawl: crawl.name,
        stack,
      });
      // A new run means that someone may have mended the cause.
      const stamp = stampNow();
      const retryAt = clock.now() + retryMs;
      await decline(crawl, worker, { fault, stillHolds: () => clock.now() < retryAt && stampNow() === stamp }, signal);
      if (signal.aborted || (await crawl.frontier.control()).ended) return;
    }
  }
}

async function hasNothingMore({ frontier }: StoredCrawl): Promise<boolean> {
  const { ended, stop, sealed, waiting, busy, parkedHosts } = await frontier.snapshot();
  // A cancel that came as the last URL was settled leaves nothing to wait for.
  return ended && (stop !== 'cancel' || (sealed && waiting + busy + parkedHosts === 0));
}
