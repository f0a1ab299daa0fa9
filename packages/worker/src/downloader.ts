import type { Attempt, Outcome, Overload, Url, WebRequest, WorkObserver } from '@trawl/core';
import type { CrawlView } from './crawl-view.ts';
import type { Worker } from './worker.ts';

/** A request, less what the crawl's scope decides. */
export interface Request extends Omit<WebRequest, 'trusted' | 'allowPrivate'> {
  /** The page whose scripts ask. It gets no credentials or private address that it would not get itself. */
  initiator?: Url;
}

export interface Download extends Attempt {
  /** On the worker's clock. */
  sentAt: number;
  /** Gives the body's share of the memory budget back. Whoever gets a download must call it. */
  release(): void;
}

/** Sends one crawl's requests, once they are admitted, and times, counts and logs them. */
export class Downloader {
  readonly #view: CrawlView;
  readonly #worker: Pick<Worker, 'clock' | 'log' | 'verbose' | 'warnOfOverload'>;
  readonly #observer: WorkObserver | undefined;

  constructor(view: CrawlView, worker: Worker, observer: WorkObserver | undefined) {
    this.#view = view;
    this.#worker = worker;
    this.#observer = observer;
  }

  /** `waitedMs` is the time that the request waited for its host's limits. */
  async send(request: Request, waitedMs: number): Promise<Download | Overload> {
    const { clock, log, verbose, warnOfOverload } = this.#worker;
    const { scope, web } = this.#view;
    const { url, initiator } = request;
    const trusted = scope.trusts(url) && (initiator === undefined || scope.trusts(initiator));
    const allowPrivate = scope.allowsPrivate(url) && (initiator === undefined || scope.allowsPrivate(initiator));
    const sentAt = clock.now();
    const fetchedAt = new Date().toISOString();
    this.#observer?.requestStarted(waitedMs);
    const outcome = await web.fetch({ ...request, trusted, allowPrivate });
    const exactMs = clock.now() - sentAt;
    this.#observer?.requestEnded(outcome, exactMs);
    if (outcome.kind === 'overload') {
      warnOfOverload(outcome.detail);
      return outcome;
    }
    const ms = Math.round(exactMs);
    if (verbose) log('debug', `${describe(outcome)} ${url}`, { url, ms });
    return { outcome, ms, fetchedAt, sentAt, release: () => 'release' in outcome && outcome.release?.() };
  }
}

function describe(outcome: Outcome): string {
  if (outcome.kind === 'failed') return `failed (${outcome.reason})`;
  return outcome.kind === 'private-address' ? 'skipped (private-address)' : String(outcome.status);
}
