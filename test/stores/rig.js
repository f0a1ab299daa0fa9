import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { newPlan, SeedList, seed } from '../../packages/coordinator/src/index.ts';
import {
  judge,
  judgeRetry,
  judgeUnasked,
  LinkFilter,
  NO_CREDENTIALS,
  Scope,
  siteRule,
  unpackVisits,
} from '../../packages/core/src/index.ts';
import { openEmbeddedStore } from '../../packages/embedded/src/index.ts';
import { openRedisStore } from '../../packages/redis/src/index.ts';
import { progressOf } from '../../packages/reporter/src/progress.ts';
import { scratch } from '../support/processes.js';

export const WORKER = { id: 'worker', role: 'worker' };

/** A real store, on a clock that moves only when the test moves it. */
export async function openStore(kind, redis) {
  const clock = { ms: 1_000_000, now: () => clock.ms };
  const dir = scratch();
  const store =
    kind === 'embedded'
      ? openEmbeddedStore(dir, clock)
      : await openRedisStore(redis.url, { log() {}, hurry: AbortSignal.abort(), clock });
  onTestFinished(() => store.close());
  return { store, clock, dir };
}

export const page = (...urls) => ({
  kind: 'answer',
  status: 200,
  bytes: 1,
  page: { title: '', hash: '', assets: [], links: urls.map((url) => ({ url, text: '' })) },
});
export const redirectTo = (to) => ({ kind: 'redirect', status: 301, bytes: 0, to });
export const status = (code) => ({ kind: 'answer', status: code, bytes: 0 });
export const SKIPPED = { kind: 'private-address' };

export async function startCrawl({ store, clock }, urls, given = {}, name = randomUUID()) {
  const seeds = new SeedList();
  for (const url of urls) seeds.add({ url });
  const plan = newPlan({ given, credentials: NO_CREDENTIALS }, seeds, false);
  const crawl = await store.create(name, plan);
  await seed(crawl.frontier, seeds, plan);
  await crawl.frontier.start(plan);
  return playOn(crawl, clock);
}

/** What a test needs to play a crawl's workers. */
export async function playOn(crawl, clock) {
  const { frontier } = crawl;
  const plan = await frontier.plan();
  const siteOf = await siteRule(plan.settings.scope);
  const scope = new Scope(plan.settings, siteOf);
  for (const root of await frontier.roots(0)) scope.addRoot(root);
  const rules = { settings: plan.settings, scope, filter: new LinkFilter(plan) };
  const settlement = (lease, outcome) => ({
    lease,
    verdict:
      judgeUnasked(lease, rules) ??
      judgeRetry(lease, outcome, rules) ??
      judge(lease, { outcome, ms: 1, fetchedAt: '' }, undefined, rules),
  });

  /** `call` settles the first `settle` leases that the turn holds with what `web` answers, and claims `want` more. */
  function turn(host, web, through = frontier) {
    const self = { token: randomUUID(), sequence: 0, held: [] };
    self.call = async ({ settle = Number.POSITIVE_INFINITY, want = 100, ...rest } = {}) => {
      const settlements = self.held.splice(0, settle).map((lease) => settlement(lease, web(lease)));
      const { token } = self;
      const exchange = { token, sequence: ++self.sequence, host, site: siteOf(host), siteOf, settlements, want };
      self.repeat = () => through.exchange({ ...exchange, ...rest });
      const claim = await self.repeat();
      self.held.push(...claim.leases);
      return { ...claim, urls: claim.leases.map(({ url }) => url) };
    };
    return self;
  }

  /** Plays one faultless worker until the run ends. */
  async function drain(web) {
    for (let sweeps = 0; sweeps < 500; sweeps++) {
      const { offers, ended } = await frontier.sweep(WORKER, 100);
      if (ended) return;
      if (offers.length === 0) clock.ms += 2000;
      for (const { host } of offers) for (const one = turn(host, web); !(await one.call()).closed; );
    }
    throw new Error('The crawl does not end.');
  }

  return {
    crawl,
    frontier,
    plan,
    turn,
    drain,
    resume: (changes) => frontier.start({ ...plan, settings: Object.assign(plan.settings, changes) }),
    report: async () => progressOf(crawl.name, plan, await frontier.snapshot()).report,
    async visits() {
      const { batches } = await crawl.visits.read(0, 100_000);
      return batches.flatMap((batch) => unpackVisits(batch).toString().trim().split('\n')).map((l) => JSON.parse(l));
    },
  };
}
