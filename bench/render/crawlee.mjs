// Crawlee's PlaywrightCrawler with state in memory, no logs, no fingerprints, and as many pages at once as trawl opens.
import { Configuration, log, PlaywrightCrawler } from '@crawlee/playwright';

const [seed, executablePath] = process.argv.slice(2);
log.setLevel(log.LEVELS.OFF);
const crawler = new PlaywrightCrawler(
  {
    minConcurrency: 3,
    maxConcurrency: 3,
    useSessionPool: false,
    persistCookiesPerSession: false,
    browserPoolOptions: { useFingerprints: false },
    launchContext: {
      launchOptions: { executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] },
    },
    async requestHandler({ page, enqueueLinks }) {
      await page.waitForSelector('h1');
      await page.content();
      await enqueueLinks();
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([seed]);
