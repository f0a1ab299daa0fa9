import type { FailReason, Link, SkipReason } from './outcome.ts';
import type { Url } from './url.ts';

export type VisitOutcome = 'ok' | 'redirect' | 'http-error' | 'throttled' | 'failed' | 'skipped';

/**
 * The lasting record of one URL: a line of pages.jsonl, whose format is versioned by `REPORT_VERSION`.
 * `url` is written first and `links` last, so that a reader can skip the links, which are most of a line.
 */
export interface Visit {
  url: Url;
  /** Null for an orphan, and for what is reached only through one. */
  depth: number | null;
  /** A page or redirect on a shortest way here, or the sitemap that named it. Null for a seed. */
  from: Url | null;
  outcome: VisitOutcome;
  status?: number;
  reason?: FailReason | SkipReason;
  /** What went wrong, in the system's words. */
  detail?: string;
  attempts: number;
  contentType?: string;
  bytes?: number;
  ms?: number;
  fetchedAt?: string;
  location?: Url;
  finalUrl?: Url;
  external?: true;
  asset?: true;
  orphan?: true;
  title?: string;
  /** Equal for pages with equal bodies. */
  hash?: string;
  noindex?: true;
  canonical?: Url;
  data?: Record<string, unknown>;
  /** Why `--extract`, `--markdown` or the handler gave nothing for this page. */
  handlerError?: string;
  /** The page's Markdown file, relative to the crawl's folder on the worker's machine. */
  markdown?: string;
  /** The page has more links than are read. */
  linksCut?: true;
  /** With `--assets`: the images, scripts and styles that the page uses. */
  assets?: Url[];
  links?: Link[];
}
