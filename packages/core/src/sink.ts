import type { Processed } from './processor.ts';
import type { Url } from './url.ts';

/** Where a page's content went, as its line gives it. */
export interface Stored {
  markdown?: string;
}

/** Stores one crawl's Markdown and WARC records. */
export interface Sink {
  /** Resolves once the content would survive a power cut. Rejects with a `TrawlError` if it cannot be written. */
  store(url: Url, content: Pick<Processed, 'markdown' | 'warc'>): Promise<Stored>;
  close(): Promise<void>;
}
