// Crawlee as fast as it goes: state in memory, no sessions, no logs, and a fixed concurrency.
import { CheerioCrawler, Configuration, log } from '@crawlee/cheerio';

log.setLevel(log.LEVELS.OFF);
const crawler = new CheerioCrawler(
  {
    minConcurrency: 32,
    maxConcurrency: 32,
    useSessionPool: false,
    persistCookiesPerSession: false,
    requestHandler: ({ enqueueLinks }) => enqueueLinks(),
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([process.argv[2]]);
