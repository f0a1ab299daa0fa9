export type {
  Crawl,
  CrawlOptions,
  Diff,
  Explanation,
  Handler,
  HandlerPage,
  Page,
  Queued,
  Report,
  RetryOptions,
  StoreOptions,
} from './api.ts';
export { addSeeds, diff, retry, why } from './commands.ts';
export { crawl, resume } from './crawl.ts';
