import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LEASE_MS, MAX_LOSSES } from '../../packages/core/src/index.ts';
import { sharedRedis } from '../support/redis.js';
import { graphOf, limit, nodes, RUNS, webOf, weighted } from './graphs.js';
import { search, targetsOf } from './model.js';
import { openStore, startCrawl } from './rig.js';

const redis = sharedRedis();

const orders = fc.constantFrom('strict', 'fast');
const events = fc.array(
  fc.record({
    kind: weighted({
      sweep: 5,
      work: 14,
      repeat: 2,
      loseReply: 2,
      loseOffers: 1,
      crash: 1,
      stall: 2,
      tick: 2,
      cancel: 1,
    }),
    pick: fc.nat(999),
    settle: fc.nat(3),
    want: fc.integer({ min: 1, max: 4 }),
  }),
  { maxLength: 120, size: 'max' },
);

/** Three workers, each with its own cache of known links, suffer `script`. Then a faultless one ends the crawl. */
async function simulate(opened, graph, seeds, given, script) {
  const { store, clock } = opened;
  const run = await startCrawl(opened, seeds, given);
  const workers = [run.crawl, await store.open(run.crawl.name), await store.open(run.crawl.name)];
  const web = webOf(graph);
  const turns = new Set();
  // Each loss of a lease takes LEASE_MS, so no URL can be given up as worker-lost by then.
  const latest = clock.ms + (MAX_LOSSES - 2) * LEASE_MS;
  const pass = (ms) => {
    clock.ms = Math.min(latest, clock.ms + ms);
  };
  async function work(turn, settle, want) {
    const claim = await turn.call({ settle, want, release: turn.unsure && turn.held.length <= settle });
    if (claim.closed) turns.delete(turn);
    return claim;
  }

  try {
    for (const { kind, pick, settle, want } of script) {
      const turn = [...turns][pick % turns.size];
      if (kind === 'tick' || kind === 'stall') pass(kind === 'tick' ? 1500 : LEASE_MS + 1);
      if (kind === 'cancel') await run.frontier.cancel().then(() => run.resume());
      else if (turn === undefined || ['sweep', 'stall', 'tick', 'loseOffers'].includes(kind)) {
        const worker = workers[pick % 3];
        const { offers } = await run.sweep(10, { id: `w${pick % 3}`, role: 'worker' }, worker);
        for (const { host } of kind === 'loseOffers' ? [] : offers) {
          const begun = run.turn(host, web, worker);
          await work([...turns.add(begun)].at(-1), 0, want);
        }
      } else if (kind === 'crash') turns.delete(turn);
      else if (kind === 'repeat') await turn.repeat();
      else if (kind === 'work') await work(turn, settle, want);
      else {
        const { leases } = await work(turn, settle, want);
        turn.held = turn.held.filter((lease) => !leases.includes(lease));
        turn.unsure = true;
        await turn.repeat();
      }
    }
    await run.drain(web);
    // Those that slept through the end of the crawl wake, too.
    for (const turn of turns) await turn.call();
    expect(await run.frontier.snapshot()).toMatchObject({ ended: true, leased: 0, busy: 0 });
    return { visits: await run.visits(), report: await run.report() };
  } finally {
    for (const worker of workers) await worker.close();
  }
}

const sorted = (visits, ...keys) => visits.map((visit) => keys.map((key) => visit[key]).join(' ')).sort();

describe.each(['embedded', 'redis'])('through crashes, stalls and repeated settles, the %s store', (kind) => {
  test('gives one site the pages, depths and counters of a breadth-first search', async () => {
    const opened = await openStore(kind, redis);
    const limits = fc.record({ depth: limit(4), maxPages: limit(20), maxPagesPerSite: limit(30) });
    const holds = fc.asyncProperty(nodes, limits, events, async (list, given, script) => {
      const graph = graphOf(list, ['a.example.com', 'b.example.com', 'example.com']);
      const seeds = [...graph.keys()].slice(0, 2);
      const expected = search(graph, seeds, given);
      const { visits, report } = await simulate(opened, graph, seeds, { ...given, scope: 'domain' }, script);
      expect(sorted(visits, 'url', 'depth', 'outcome')).toEqual(sorted(expected.visits, 'url', 'depth', 'outcome'));
      expect(report).toMatchObject(expected.counters);
      for (const { url, from, depth } of visits.filter((visit) => !seeds.includes(visit.url))) {
        const parent = visits.find((visit) => visit.url === from);
        expect(targetsOf(graph.get(from))).toContain(url);
        expect(depth).toBe(parent.depth + (parent.outcome === 'redirect' ? 0 : 1));
      }
    });
    await fc.assert(holds, RUNS);
  }, 600_000);

  test('records each page of several sites once, and stops exactly at --max-pages', async () => {
    const opened = await openStore(kind, redis);
    const holds = fc.asyncProperty(nodes, limit(15), orders, events, async (list, maxPages, order, script) => {
      const graph = graphOf(list, ['a.test', 'www.a.test', 'b.test']);
      const seeds = [...graph.keys()].slice(0, 2);
      const { byDepth, ...counters } = search(graph, seeds, {}).counters;
      const { visits, report } = await simulate(opened, graph, seeds, { maxPages, order, scope: 'all' }, script);
      expect(new Set(sorted(visits, 'url')).size).toBe(visits.length);
      expect(report.fetched + report.skipped).toBe(visits.length);
      expect(report.fetched).toBe(Math.min(counters.fetched, maxPages ?? counters.fetched));
      if (maxPages === null) expect(report).toMatchObject(counters);
    });
    await fc.assert(holds, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 2) });
  }, 600_000);
});
