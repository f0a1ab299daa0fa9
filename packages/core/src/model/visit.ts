import type { RenderFacts } from '../seams/render.ts';
import type { FailReason, Link, SkipReason } from './outcome.ts';
import type { StepFields } from './steps.ts';
import type { Url } from './url.ts';

/** How a URL's line compares with the baseline's. A URL that is `removed` has no line. */
export type Change = 'added' | 'changed' | 'unchanged';

/** One WARC record, which is a gzip member of its own. */
export interface WarcLocation {
  file: string;
  offset: number;
  length: number;
  /** The record is a revisit, and the body is in the WARC files of the crawl that was the baseline. */
  revisit?: true;
}

export type VisitOutcome = 'ok' | 'redirect' | 'http-error' | 'throttled' | 'failed' | 'skipped';

/**
 * The lasting record of one URL: a line of pages.jsonl, whose format is versioned by `REPORT_VERSION`.
 * The fields that come from reading the content are declared in `STEPS`.
 * `url` is written first and `links` last, so that a reader can skip the links, which are most of a line.
 */
export interface Visit extends RenderFacts, StepFields {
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
  /** How often `trawl retry` queued the URL again. `attempts` counts from the last time. */
  retried?: number;
  contentType?: string;
  bytes?: number;
  ms?: number;
  fetchedAt?: string;
  location?: Url;
  /** With `--audit`: what follows the `#` of a `Location` that has one. */
  locationFragment?: string;
  finalUrl?: Url;
  external?: true;
  asset?: true;
  orphan?: true;
  title?: string;
  /** Equal for pages with equal bodies. */
  hash?: string;
  noindex?: true;
  /** The page answered 2xx, but says that it was not found. */
  soft404?: true;
  /** The page shows next to nothing until its scripts have run. */
  shell?: true;
  canonical?: Url;
  /** Why `--extract`, `--metadata`, `--markdown` or the handler gave nothing for this page. */
  handlerError?: string;
  /** The page's Markdown file, relative to `OUTPUT/NAME`, or else to the crawl's folder on the worker's machine. */
  markdown?: string;
  /** The page's picture, beside its Markdown. */
  screenshot?: string;
  /** With `--warc`: where the response's record is. */
  warc?: WarcLocation;
  /** In compared rounds: a hash of a file that is no page. */
  fileHash?: string;
  /** The validators, which the next round sends back. */
  etag?: string;
  lastModified?: string;
  /** With a baseline. */
  change?: Change;
  /** When this version of the page was first fetched, if later rounds fetched it whole and found only noise. */
  changedAt?: string;
  /** The start of the first round that could not read the page, or held its site. This is its last good line. */
  staleSince?: string;
  /** The server answered 304, and the rest of the line is the baseline's. */
  notModified?: true;
  /** A robots meta tag or header asks that none of the page's links be followed. */
  nofollow?: true;
  /** The page has more links than are read. */
  linksCut?: true;
  /** With `--assets`: the files that the page or style sheet uses. */
  assets?: Url[];
  links?: Link[];
}

const NEEDS_NO_ESCAPING = /^[ !#-[\]-\ud7ff]*$/;
const inQuotes = (text: string): string => (NEEDS_NO_ESCAPING.test(text) ? text : JSON.stringify(text).slice(1, -1));

/** A line of pages.jsonl. The links are written out here, since `JSON.stringify` takes twice as long over them. */
export function lineOf(visit: Visit): string {
  const { links } = visit;
  if (links === undefined) return `${JSON.stringify(visit)}\n`;
  return `${JSON.stringify({ ...visit, links: undefined }).slice(0, -1)},"links":[${linksText(links)}]}\n`;
}

function linksText(links: Link[]): string {
  let written = '';
  let opening = '{"url":"';
  for (const { url, text, nofollow } of links) {
    written += `${opening}${inQuotes(url)}","text":"${inQuotes(text)}${nofollow ? '","nofollow":true}' : '"}'}`;
    opening = ',{"url":"';
  }
  return written;
}
