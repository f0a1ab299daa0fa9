import { availableParallelism } from 'node:os';
import {
  type Exchange,
  type ExchangeReply,
  type Refused,
  StoreFullError,
  TrawlError,
  type UnpackedBatch,
} from '@trawl/core';
import { Thread } from '@trawl/threads/thread';
import { type Database, storeFault } from './database.ts';
import { commitExchanges } from './exchange.ts';
import { ProcessMutex } from './process-mutex.ts';
import type { StoreReply, StoreRequest } from './store-thread.ts';

/** A thread costs 20 MB and 7% more CPU, which only workers that block each other win back. */
const THREAD_FROM_BLOCKED_MS_PER_SECOND = 200;

type StoreThread = Thread<StoreRequest, StoreReply>;

/**
 * Commits a crawl's exchanges: here at first, and on a thread once other workers block this one. A transaction holds the
 * write lock until its thread has been round the event loop twice, which takes long on a thread that scans pages.
 */
export class Committer {
  readonly #db: Database;
  readonly #threadEntry: URL | undefined;
  #second = { startedAt: 0, blockedMsBefore: 0 };
  #starting: Promise<void> | undefined;
  #thread: StoreThread | undefined;

  /** Without `threadEntry`, it starts no thread. */
  constructor(db: Database, threadEntry: URL | undefined) {
    this.#db = db;
    this.#threadEntry = availableParallelism() > 1 ? threadEntry : undefined;
  }

  commit(exchanges: Exchange[], batch: UnpackedBatch): Promise<ExchangeReply | Refused> {
    // While the main thread waited for the store's thread, other crawls' transactions could fill libuv's pool for good.
    if (ProcessMutex.count > 1) return commitExchanges(this.#db, exchanges, batch);
    if (this.#thread !== undefined) return this.#commitOn(this.#thread, exchanges, batch);
    if (this.#threadEntry !== undefined && this.#isOftenBlocked()) this.#starting ??= this.#start(this.#threadEntry);
    return commitExchanges(this.#db, exchanges, batch);
  }

  async close(): Promise<void> {
    await this.#starting;
    if (this.#thread !== undefined) await stop(this.#thread);
  }

  #isOftenBlocked(): boolean {
    const now = performance.now();
    const { blockedMs } = ProcessMutex;
    if (now - this.#second.startedAt > 1000) this.#second = { startedAt: now, blockedMsBefore: blockedMs };
    return blockedMs - this.#second.blockedMsBefore >= THREAD_FROM_BLOCKED_MS_PER_SECOND;
  }

  /** If the thread cannot start or open the file, the crawl goes on without it. */
  async #start(entry: URL): Promise<void> {
    const db = this.#db;
    let thread: StoreThread | undefined;
    try {
      thread = new Thread(entry, 'store');
      await thread.call({ kind: 'open', folder: db.folder, meta: db.get('meta') });
      this.#thread = thread;
    } catch {
      if (thread !== undefined) await stop(thread);
    }
  }

  async #commitOn(thread: StoreThread, whole: Exchange[], batch: UnpackedBatch): Promise<ExchangeReply | Refused> {
    // The batch has all that the store needs of the verdicts, and copying them would cost more than the thread saves.
    const exchanges = whole.map((exchange) => ({ ...exchange, settlements: [] }));
    const reply = await thread
      .call({ kind: 'exchange', exchanges, batch: { ...batch, learnt: new Map() } })
      .catch((error: unknown) => {
        throw storeFault(this.#db.folder, error);
      });
    if (reply !== undefined && 'fault' in reply) throw new (reply.isFull ? StoreFullError : TrawlError)(reply.fault);
    return reply as ExchangeReply | Refused;
  }
}

/** What was committed is in the file even if the thread cannot close it. */
async function stop(thread: StoreThread): Promise<void> {
  await thread.call({ kind: 'close' }).catch(() => {});
  thread.end('the store was closed');
}
