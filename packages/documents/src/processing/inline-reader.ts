import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Failure, Processed, ProcessJob } from '@trawl/core';
import { exchangeRecords, isCheapToRecord } from '@trawl/warc/records';
import { type Read, type ReadOptions, unreadable } from './page-task.ts';

const MAX_INLINE_BYTES = 8 * 1024 * 1024;
/** After this much reading, the event loop gets a turn. */
const SLICE_MS = 20;
/** After a page that took this long, a number of pages go to the threads, since more of its kind may follow. */
const SLOW_PAGE_MS = 150;
const PAGES_AFTER_SLOW = 64;

/** Scans small pages on the calling thread, which saves starting a thread and copying bodies to it and links back. */
export class InlineReader {
  readonly #read: Read;
  #sliceMs = 0;
  #pause: Promise<void> | undefined;
  #pagesToDecline = 0;

  constructor(read: Read) {
    this.#read = read;
  }

  /** Gives nothing for a response that a thread should read. */
  async read(
    crawl: AbortSignal,
    job: ProcessJob,
    options: ReadOptions,
    { warc }: { warc: boolean },
  ): Promise<Processed | Failure | undefined> {
    const { raw } = job;
    if (raw.body.length > MAX_INLINE_BYTES || (warc && !isCheapToRecord(raw))) return undefined;
    while (this.#pause) await this.#pause;
    crawl.throwIfAborted();
    if (this.#pagesToDecline > 0) {
      this.#pagesToDecline--;
      return undefined;
    }
    const maxBytes = Math.min(options.maxBytes, MAX_INLINE_BYTES);
    const startedAt = performance.now();
    const response = this.#read(raw, { ...options, maxBytes });
    const records = warc && response.kind === 'read' ? exchangeRecords(job, response.body) : undefined;
    this.#spend(performance.now() - startedAt);
    if (response.kind === 'read') {
      const bytes = response.body.length;
      response.release();
      return { kind: 'processed', bytes, page: response.page, warc: records };
    }
    return response.reason === 'too-large' && maxBytes < options.maxBytes ? undefined : unreadable(raw, response);
  }

  #spend(ms: number): void {
    if (ms > SLOW_PAGE_MS) this.#pagesToDecline = PAGES_AFTER_SLOW;
    this.#sliceMs += ms;
    if (this.#sliceMs < SLICE_MS) return;
    this.#sliceMs = 0;
    this.#pause = nextTurn().then(() => {
      this.#pause = undefined;
    });
  }
}
