import { type CrawlFacts, CrawlIndex, explainUrl, findLine, urlMeantBy, type Why } from '@trawl/analysis';
import { describeHold, judgedSiteOf, type Report, Scope, type StoredCrawl, siteRule, type Visit } from '@trawl/core';
import { limitOf, progressOf } from '@trawl/reporter';
import { withStore } from '../stores.ts';
import type { IndexContext } from './round-index.ts';
import { refOf, withAnswers, withResults, withRounds } from './rounds.ts';

/** The frontier can only be walked, so a larger one would make the answer slow. */
const MAX_SEARCHED = 20_000;

export async function crawlFactsOf({ name, frontier, shards }: StoredCrawl): Promise<CrawlFacts> {
  const plan = await frontier.plan();
  const scope = new Scope(plan.settings, siteRule(plan.settings.scope));
  for (const { queues } of shards) {
    for (let from = 0; ; ) {
      const roots = await queues.roots(from);
      if (roots.length === 0) break;
      for (const root of roots) scope.addRoot(root);
      from += roots.length;
    }
  }
  const snapshot = await frontier.snapshot();
  const { report } = progressOf(name, plan, snapshot);
  return { plan, scope, report, hosts: await frontier.hosts(), limitOf: (host) => limitOf(snapshot, host) };
}

async function isWaiting({ frontier }: StoredCrawl, url: string): Promise<boolean> {
  for await (const entry of frontier.waiting()) if (entry.url === url) return true;
  return false;
}

/** What became of a URL, typed as a seed would be or as a path. Works from the results alone when the crawl is no longer stored. */
export async function whyOf(typedName: string, typedUrl: string, context: IndexContext): Promise<Why> {
  const { name, round } = refOf(typedName);
  async function explain(folder: string, facts?: CrawlFacts, crawl?: StoredCrawl): Promise<Why> {
    async function explainIn(index: CrawlIndex): Promise<Why> {
      // A parameter may be the very thing that keeps a URL out.
      const url = urlMeantBy(index, typedUrl, { keepsTokens: true });
      if (facts === undefined || crawl === undefined) return explainUrl(index, url, facts);
      const mayWait = facts.report.remaining <= MAX_SEARCHED;
      return explainUrl(index, url, { ...facts, isWaiting: mayWait && (await isWaiting(crawl, url)) });
    }
    return CrawlIndex.read(folder, explainIn, context.onProgress);
  }
  const explainKept = (facts?: CrawlFacts, crawl?: StoredCrawl): Promise<Why> =>
    withRounds({ name, round, readsView: true }, context, async ({ snapshot, number, report }) => {
      const files = await snapshot.filesOf(number);
      const why = await explain(files.pages, facts, crawl);
      return withStaleness(why, (await findLine(files.stale, why.url)) ?? why.page, report);
    });

  return withStore(context, async (store) => {
    const crawl = await store.open(name);
    if (crawl === undefined) return explainKept();
    try {
      // The counters come first, so that the file has every line that they count.
      const facts = await crawlFactsOf(crawl);
      if (round !== undefined && round !== facts.report.round) return await explainKept();
      const isCommitted = await withResults(
        name,
        context,
        async ({ manifest }) => manifest.crawl === crawl.id && !manifest.open,
      );
      // The counters are those of the round that is under way, so the lines must be too.
      if (isCommitted && facts.plan.baseline?.staged) return await explainKept(facts, crawl);
      return await withAnswers(crawl, context, (folder) => explain(folder, facts, crawl));
    } finally {
      await crawl.close();
    }
  });
}

function withStaleness(why: Why, lastGood: Visit | undefined, report: Report | undefined): Why {
  if (lastGood?.staleSince === undefined) return why;
  const held = report?.held?.find(({ site }) => site === judgedSiteOf(lastGood.url));
  const cause = held ? `Its site is held (${describeHold(held)}), so` : 'This round could not read it, so';
  return {
    ...why,
    message: `${why.message} ${cause} it keeps its last good version, stale since ${lastGood.staleSince}.`,
  };
}
