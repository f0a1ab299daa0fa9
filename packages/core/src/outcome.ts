import type { RobotsRules } from './robots.ts';
import type { Url } from './url.ts';

export type FailReason =
  'dns' | 'connect' | 'tls' | 'timeout' | 'truncated' | 'protocol' | 'decode' | 'too-large' | 'worker-lost';

export type SkipReason = 'robots' | 'robots-unreachable' | 'private-address' | 'trap' | 'redirect-limit';

export interface Link {
  url: Url;
  text: string;
  /** Every link to this URL on the page has `rel=nofollow`. */
  nofollow?: true;
}

/** What the scanner reads from an HTML page. */
export interface Page {
  /** Empty when the page has none. */
  title: string;
  /** Distinct, in document order. */
  links: Link[];
  /** Distinct; empty unless assets were asked for. */
  assets: Url[];
  /** What relative URLs resolve against. */
  base: string;
  canonical?: Url;
  /** From a robots meta tag or `X-Robots-Tag`. */
  noindex: boolean;
  nofollow: boolean;
  linksCut: boolean;
  hash: string;
}

export interface Sitemap {
  pages: Url[];
  /** The children of an index. */
  sitemaps: Url[];
  /** The file went past the protocol's limits, and the rest was not read. */
  cut: boolean;
}

export type Header = [name: string, value: string];

/** An exchange as it went over the wire. It is plain data, so that it can be sent to a thread. */
export interface RawResponse {
  url: Url;
  /** As sent, less every credential and cookie. Empty unless something is being kept. */
  requestHeaders: Header[];
  status: number;
  statusText: string;
  /** As received, in Latin-1. */
  responseHeaders: Header[];
  body: Uint8Array;
  /** The content codings that `body` still has, in the order in which they were applied. */
  codings: string[];
  /** A 2xx HTML page whose links are wanted. */
  isPage: boolean;
}

interface Response {
  status: number;
  /** The media type alone, in lower case. */
  contentType?: string;
  /** The body's size after decompression; for a body that was not read, its declared length or 0. */
  bytes: number;
  /** For the `Processor`: set for every page, and with `--warc` for other responses too. */
  raw?: RawResponse;
  /** Gives `raw`'s or a sitemap's share of the memory budget back. Whoever gets the outcome must call it; more calls do no harm. */
  release?(): void;
}

/** Any whole answer but a redirect. At most one of `page`, `sitemap` and `robots` is set, and only for 2xx. */
export interface Answer extends Response {
  kind: 'answer';
  /** From a usable `Retry-After`, not yet capped. */
  retryAfterMs?: number;
  /** Filled in from `raw` by the `Processor`. */
  page?: Page;
  sitemap?: Sitemap;
  robots?: RobotsRules;
}

export interface Redirect extends Response {
  kind: 'redirect';
  /** Missing when `Location` is absent or is no http(s) URL. */
  to?: Url;
  /** The chain's cookies after this hop. Equal to the request's when this hop changed none. */
  cookies?: string;
}

export interface Failure {
  kind: 'failed';
  reason: FailReason;
  detail?: string;
  /** Set when the head of the answer did arrive. */
  status?: number;
  /** The strict parser refused the answer, and the same request with `lenient` may succeed. */
  tryLenient?: true;
}

/** This machine lacked descriptors, memory or ports for the request, which says nothing about the URL or its host. */
export interface Overload {
  kind: 'overload';
  detail: string;
}

/** What a fetch gave. What the web does is a value: only our own faults throw. */
export type Outcome = Answer | Redirect | Failure | { kind: 'private-address' };
