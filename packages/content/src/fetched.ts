import type { Link, Page, RawResponse, Url } from '@trawl/core';

/** An answer or redirect that is about to be recorded. */
export interface Fetched {
  /** The URL whose line this will be. */
  url: Url;
  /** The URL that answered: `url`, except after a cookie bounce. */
  finalUrl: Url;
  depth: number | null;
  status: number;
  fetchedAt: string;
  capture: Pick<RawResponse, 'requestHeaders' | 'statusText' | 'responseHeaders'> & { body: Buffer; html?: string };
  /** Set for 2xx HTML pages that are crawled. */
  page?: Page;
}

export interface Kept {
  data?: Record<string, unknown>;
  /** The page's links, when a handler changed them. */
  links?: Link[];
  handlerError?: string;
  markdown?: string;
}

/** What is kept of a page beyond its visit. Only a failing disk rejects, with a `TrawlError`. */
export interface Keep {
  keep(fetched: Fetched): Promise<Kept>;
  /** Resolves when all that was kept is on disk. Called before each settle. */
  flush(): Promise<void>;
  close(): Promise<void>;
}
