import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SeedList } from '@trawl/coordinator';
import { fileFault, givenFrom, parseSeed, UsageError, withDefaults } from '@trawl/core';
import type { Crawl, CrawlOptions, Page, Report } from './api.ts';
import { COMMAND_LINE_ONLY } from './options.ts';
import { PageFeed } from './page-feed.ts';
import { runCrawl } from './run.ts';
import { handlerAt } from './worker.ts';

export type { Crawl, CrawlOptions, Handler, HandlerPage, Page, Report } from './api.ts';

/** Starts a crawl, or resumes the one that `options.name` names. Wrong input rejects `report`, and throws in the loop. */
export function crawl(seeds: string | URL | Iterable<string | URL>, options: CrawlOptions = {}): Crawl {
  const feed = new PageFeed();
  const left = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
  const report = run(typeof seeds === 'string' || seeds instanceof URL ? [seeds] : seeds, { ...options, signal }, feed);
  const end = (): void => feed.end();
  report.then(end, end);
  return {
    report,
    async *[Symbol.asyncIterator](): AsyncGenerator<Page> {
      try {
        yield* feed.pages();
      } finally {
        left.abort();
        await report;
      }
    },
  };
}

async function run(
  typed: Iterable<string | URL>,
  options: CrawlOptions & { signal: AbortSignal },
  feed: PageFeed,
): Promise<Report> {
  const { signal, fetch, handler, ...rest } = options;
  const given = givenFrom(rest, 'the options');
  const unusable = COMMAND_LINE_ONLY.find((key) => key in given);
  if (unusable) throw new UsageError(`"${unusable}" in the options is only for the command line. Leave it out.`);
  const settings = withDefaults(given);
  const seeds = new SeedList();
  for (const seed of typed ?? []) seeds.add(parseSeed(String(seed), { routes: settings.render !== 'off' }));
  if (seeds.summary.count === 0) throw new UsageError('A crawl needs at least one URL to start from.');
  const { cookies } = settings;
  const cannotRead = (error: unknown): never => {
    throw new UsageError(`Cannot read the cookie file ${cookies} (${fileFault(error)}). Check its path.`);
  };
  const cookieFile = cookies === null ? undefined : await readFile(cookies, 'utf8').catch(cannotRead);
  const named =
    typeof handler === 'function'
      ? { handler, id: `${handler.name || 'function'}@library` }
      : await handlerAt(handler ?? null);
  try {
    const { progress } = await runCrawl({
      given,
      settings,
      seeds,
      signal,
      cookieFile,
      handler: named,
      fetch: fetch && (async (url, init) => fetch(url, init)),
      log: (level, message) => level === 'warn' && process.emitWarning(message, 'TrawlWarning'),
      onStart({ folder }): void {
        feed.path = join(folder, 'pages.jsonl');
      },
      onMoved(folder): void {
        feed.path = join(folder, 'pages.jsonl');
      },
      onProgress: (_, bytes) => feed.grewTo(bytes),
      onCut: (bytes) => feed.cutTo(bytes),
    });
    return progress.report;
  } finally {
    // A handler file has a thread of its own, which a crawl that is refused would leave behind.
    if (named && typeof named.handler !== 'function') await named.handler.close();
  }
}
