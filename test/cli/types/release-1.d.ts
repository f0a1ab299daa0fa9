import type { CheerioAPI } from 'cheerio';

/** An HTML page that answered 2xx, as a handler sees it. */
export interface HandlerPage {
  url: string;
  /** Null for a page that only a sitemap leads to. */
  depth: number | null;
  /** Header names are in lower case. `body` is decompressed, and `text` is decoded from it. */
  response: { status: number; headers: Record<string, string>; body: Uint8Array; text: string };
  /** The page's tree, built on first use. */
  readonly $: CheerioAPI;
  /** The links that will be recorded, and followed if they are in scope. May be changed or replaced. */
  links: { url: string; text: string }[];
  addLink(url: string, text?: string): void;
  dropLink(urlOrTest: string | RegExp | ((url: string) => boolean)): void;
}

/** Returns the page's data, or a promise of it. */
export type Handler = (page: HandlerPage) => unknown;

type OneOrMore<T> = T | T[];

/** The command line's settings in camelCase, with the same defaults. A bare number for a time is seconds. */
export interface CrawlOptions {
  name?: string;
  dir?: string;
  redis?: string;
  fresh?: boolean;
  depth?: number | 'none';
  maxPages?: number | 'none';
  maxPagesPerSite?: number | 'none';
  maxTime?: number | string;
  maxFrontier?: number | 'none';
  scope?: 'site' | 'path' | 'domain' | 'all';
  include?: OneOrMore<string | RegExp>;
  exclude?: OneOrMore<string | RegExp>;
  dropParam?: OneOrMore<string>;
  ignoreRobots?: boolean;
  obeyNofollow?: boolean;
  sitemaps?: boolean;
  assets?: boolean;
  checkExternal?: boolean;
  private?: 'seeds' | 'allow' | 'deny';
  rate?: number | string;
  hostConcurrency?: number;
  concurrency?: number;
  /** All of them run in this process. */
  workers?: number;
  timeout?: number | string;
  retries?: number;
  maxBytes?: number | string;
  headers?: Record<string, string>;
  user?: string;
  /** The path of a cookie file in curl's format. */
  cookies?: string;
  userAgent?: string;
  proxy?: string;
  insecure?: boolean;
  resolve?: OneOrMore<string>;
  /** Names and their selectors. */
  extract?: Record<string, string>;
  markdown?: boolean;
  warc?: boolean;
  trimResults?: boolean;
  /** A function, or the path of a module that exports one. */
  handler?: Handler | string;
  /** Cancels the crawl. The report is still written, and the same call resumes it. */
  signal?: AbortSignal;
  /** Stands in for the network. It is asked for robots.txt too, and must not follow redirects. */
  fetch?: (url: string, init: RequestInit) => Response | Promise<Response>;
}

/** A line of pages.jsonl. Later releases may add keys and reasons. */
export interface Page {
  url: string;
  depth: number | null;
  from: string | null;
  outcome: 'ok' | 'redirect' | 'http-error' | 'throttled' | 'failed' | 'skipped';
  attempts: number;
  status?: number;
  reason?: string;
  contentType?: string;
  bytes?: number;
  ms?: number;
  fetchedAt?: string;
  location?: string;
  finalUrl?: string;
  external?: true;
  asset?: true;
  orphan?: true;
  title?: string;
  data?: Record<string, unknown>;
  handlerError?: string;
  links?: { url: string; text: string }[];
}

/** report.json. Later releases may add keys. */
export interface Report {
  version: number;
  name: string;
  state: 'running' | 'interrupted' | 'finished' | 'limited' | 'cancelled';
  stoppedBy: 'cancel' | 'max-time' | 'max-pages' | 'host-down' | 'max-frontier' | 'max-pages-per-site' | 'depth' | null;
  fetched: number;
  ok: number;
  redirects: number;
  errors: number;
  throttled: number;
  skipped: number;
  duplicates: number;
  remaining: number;
  byDepth: Record<string, number>;
  byStatus: Record<string, number>;
  run: { startedAt: string; seconds: number; retries: number; workers: number };
}

/** A crawl under way. Iterating gives every page from the first, earlier runs' too; leaving the loop early cancels it. */
export interface Crawl extends AsyncIterable<Page> {
  /** Settles when the run has ended and its files are written. */
  readonly report: Promise<Report>;
}
