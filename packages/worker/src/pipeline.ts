import {
  type Attempt,
  type Clock,
  type Kept,
  type Lease,
  type Processor,
  type Sink,
  visitDepth,
  type WorkObserver,
} from '@trawl/core';
import type { Pool, Share } from './pool.ts';

/** After a stop, how long a response may still take to be processed and stored. Past it, its URL is fetched again. */
const STOP_GRACE_MS = 3000;

export interface PipelineOptions {
  processor: Processor;
  sink: Sink;
  pool: Pool;
  share: Share;
  clock: Clock;
  observer: WorkObserver | undefined;
}

export interface Finished {
  /** With what processing showed: the page and its size, or that the body cannot be decoded. */
  attempt: Attempt;
  kept?: Kept;
}

interface Job {
  startedAt: number;
  giveUp(): void;
}

/** Takes one crawl's responses through the processor and the sink, and counts them against the pool meanwhile. */
export class Pipeline {
  readonly #options: PipelineOptions;
  /** The oldest first. */
  readonly #jobs = new Set<Job>();
  #stoppedAt: number | undefined;
  #isAbandoned = false;

  constructor(options: PipelineOptions) {
    this.#options = options;
  }

  get isAbandoned(): boolean {
    return this.#isAbandoned;
  }

  /** Resolves once the content is stored. Gives nothing if the pipeline was abandoned first. */
  run(lease: Lease, attempt: Attempt): Promise<Finished | undefined> {
    if (this.#isAbandoned) return Promise.resolve(undefined);
    const { pool, share, clock } = this.#options;
    return new Promise((resolve, reject) => {
      const job: Job = { startedAt: clock.now(), giveUp: () => resolve(undefined) };
      this.#jobs.add(job);
      pool.changeBacklog(share, 1);
      this.#processAndStore(lease, attempt)
        .then(resolve, reject)
        .finally(() => {
          this.#jobs.delete(job);
          pool.changeBacklog(share, -1);
        });
    });
  }

  /** Called about once a second, so that no page, handler or disk can hold up a signal or a cancel. */
  watchForStop({ stopped }: { stopped: boolean }): void {
    const now = this.#options.clock.now();
    this.#stoppedAt = stopped ? (this.#stoppedAt ?? now) : undefined;
    const [oldest] = this.#jobs;
    if (this.#stoppedAt === undefined || oldest === undefined) return;
    if (now - Math.max(this.#stoppedAt, oldest.startedAt) < STOP_GRACE_MS) return;
    this.#isAbandoned = true;
    this.#options.processor.abandon();
    for (const job of this.#jobs) job.giveUp();
  }

  async close(): Promise<void> {
    const { processor, sink } = this.#options;
    await processor.close();
    const closing = sink.close();
    // A sink that was abandoned may never finish, and no line depends on what it still holds.
    if (this.#isAbandoned) closing.catch(() => {});
    else await closing;
  }

  async #processAndStore(lease: Lease, attempt: Attempt): Promise<Finished | undefined> {
    const { processor, sink, observer } = this.#options;
    const { outcome, fetchedAt } = attempt;
    if (!('bytes' in outcome) || outcome.raw === undefined || lease.sitemap) return { attempt };
    const processed = await processor.process({
      raw: outcome.raw,
      url: lease.url,
      depth: visitDepth(lease),
      fetchedAt,
    });
    if (processed === undefined || this.#isAbandoned) return undefined;
    if (processed.kind === 'failed') {
      observer?.bodyFailed(processed.reason);
      return { attempt: { ...attempt, outcome: processed } };
    }

    const { bytes = outcome.bytes, page, data, links, handlerError } = processed;
    observer?.bodyProcessed(bytes);
    const hasContent = processed.markdown !== undefined || processed.warc !== undefined;
    const stored = hasContent ? await sink.store(lease.url, processed) : undefined;
    return {
      attempt: { ...attempt, outcome: outcome.kind === 'answer' ? { ...outcome, bytes, page } : { ...outcome, bytes } },
      kept: { data, links, handlerError, ...stored },
    };
  }
}
