import { availableParallelism } from 'node:os';
import { codeOf, type Failure, messageOf, type Processed, TrawlError } from '@trawl/core';
import { ThreadPool } from '@trawl/threads/pool';
import { NO_REPLY } from '@trawl/threads/protocol';
import { isShortage, waitOutShortage } from '@trawl/threads/shortage';
import { type Thread, ThreadEnded } from '@trawl/threads/thread';
import { watchThread } from '@trawl/threads/watch';
import { LargeTurn } from './large-turn.ts';
import { unpackLinks } from './packed-links.ts';
import { type LargePage, type PageTask, PHASES, type ThreadReply } from './page-task.ts';
import { ResultBatch } from './result-batch.ts';

/** Reading takes linear time and gives the page's links, so a short `--process-timeout` does not cut it. */
const MIN_READ_LIMIT_MS = 30_000;
/** More would take a worker past its memory budget. */
const MAX_DEFAULT_THREADS = 4;

type Result = Processed | Failure;
type Reply = Result | LargePage;

/** One page on its way through the pool. It may need several tries. */
interface Page {
  crawl: AbortSignal;
  turn: LargeTurn;
}

/** One worker's threads for pages. */
export class PagePool {
  readonly #pool: ThreadPool<PageTask, ThreadReply>;
  readonly #limitMs: number;
  /** Each crawl has its own, since one crawl's page must not hold up another's. */
  readonly #crawls = new WeakMap<AbortSignal, { turn: LargeTurn; batch: ResultBatch }>();

  /** Without `threads`, it has one for each core. The last is seldom needed, as the main thread takes a core too. */
  constructor(entry: URL, threads: number | null, limitMs: number) {
    const cores = availableParallelism();
    const size = threads ?? Math.min(cores, MAX_DEFAULT_THREADS);
    const eagerSize = threads ?? Math.max(1, Math.min(cores - 1, size));
    this.#pool = new ThreadPool({ entry, role: 'pages', size, eagerSize, growAfterMs: 0 });
    this.#limitMs = limitMs;
  }

  /** Starts a thread before a page needs one. A fault shows when one does. */
  warm(): void {
    this.#pool.run(this, async () => {}).catch(() => {});
  }

  /** `crawl` aborts with `cancel`. */
  async process(crawl: AbortSignal, task: PageTask): Promise<Result> {
    const shared = this.#crawls.get(crawl) ?? { turn: new LargeTurn(), batch: new ResultBatch() };
    this.#crawls.set(crawl, shared);
    const { turn, batch } = shared;
    const page: Page = { crawl, turn };
    try {
      let reply = await this.#run(page, task);
      while (reply.kind === 'large') {
        await turn.take(page);
        crawl.throwIfAborted();
        reply = await this.#run(page, task);
      }
      await batch.join(this.#pool.waitingOf(crawl));
      return reply;
    } finally {
      turn.release(page);
    }
  }

  /** A page whose phase ends its thread is processed again without that phase. */
  async #run(page: Page, task: PageTask): Promise<Reply> {
    const { crawl } = page;
    try {
      return await waitOutShortage(() => this.#pool.run(crawl, (thread) => this.#runOn(thread, page, task)), crawl);
    } catch (error) {
      crawl.throwIfAborted();
      const phase = error instanceof ThreadEnded && !isShortage(error) ? PHASES[error.activity - 1] : undefined;
      const reason = messageOf(error);
      const isPagesFault = codeOf(error) === NO_REPLY || codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY';
      if (phase === undefined && isPagesFault) return this.#runWithoutSteps(page, task, reason);
      if (phase === undefined) {
        const advice = isShortage(error) ? 'Raise "ulimit -n", free some memory or lower --threads' : 'Mend that';
        throw new TrawlError(`Cannot process pages on a thread (${reason}). ${advice}, then run the command again.`, {
          cause: error,
        });
      }
      if (phase === 'read') return { kind: 'processed', handlerError: `reading the page: ${reason}` };
      return this.#run(page, { ...task, failedPhases: { ...task.failedPhases, [phase]: reason } });
    }
  }

  /** No phase is known to be at fault, so the page gets only its links and its WARC records. */
  async #runWithoutSteps(page: Page, task: PageTask, reason: string): Promise<Reply> {
    const handlerError = `processing the page: ${reason}`;
    if (task.steps.length === 0) return { kind: 'processed', handlerError };
    const reply = await this.#run(page, { ...task, steps: [] });
    return reply.kind === 'processed' ? { ...reply, handlerError } : reply;
  }

  cancel(crawl: AbortSignal): void {
    this.#pool.cancel(crawl);
  }

  close(): void {
    this.#pool.close();
  }

  async #runOn(thread: Thread<PageTask, ThreadReply>, page: Page, task: PageTask): Promise<Reply> {
    let spentMs = 0;
    let readingMs = 0;
    let otherMs = 0;
    const stopWatching = watchThread(thread, ({ busyMs, idleMs }) => {
      const phase = PHASES[thread.activity - 1];
      // A thread that waits for ever, or hangs between phases, must end too.
      otherMs += phase === undefined ? busyMs + idleMs : idleMs;
      const replyLimitMs = Math.max(this.#limitMs, MIN_READ_LIMIT_MS);
      if (otherMs >= replyLimitMs) thread.end(`no reply after ${replyLimitMs / 1000} s`, NO_REPLY);
      if (phase === undefined) return;
      if (phase === 'read') readingMs += busyMs;
      else spentMs += busyMs;
      const limitMs = phase === 'read' ? Math.max(this.#limitMs, MIN_READ_LIMIT_MS) : this.#limitMs;
      if ((phase === 'read' ? readingMs : spentMs) >= limitMs) thread.end(`still busy after ${limitMs / 1000} s`);
    });
    try {
      const { pageLinks, ...reply } = await thread.call({ ...task, isAlone: page.turn.tryTake(page) });
      // Before the thread gets its next page, which may need the turn.
      page.turn.release(page);
      if (reply.kind === 'processed' && reply.endsThread) thread.end('a file left it with too much memory');
      if (reply.kind === 'processed' && reply.page && pageLinks) reply.page.links = unpackLinks(pageLinks);
      return reply;
    } catch (error) {
      // A thread remembers an import that failed, so the next try needs a new one.
      thread.end('the thread failed');
      throw error;
    } finally {
      stopWatching();
    }
  }
}
