import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seedCrawl, storesOnAClock } from '../politeness/stores.js';
import { TestClock } from '../politeness/test-clock.js';
import { search } from '../stores/model.js';
import { simulateFleet } from './simulated-fleet.js';

// A failure prints its seed, and SIMULATION_SEED plays its graph and faults again.
const RUNS = {
  numRuns: Number(process.env.SIMULATION_RUNS ?? 8),
  seed: Number(process.env.SIMULATION_SEED ?? 1),
  endOnFailure: true,
};
const HOSTS = ['a.example.com', 'b.example.com', 'example.com'];
const SITES = ['a.test', 'www.a.test', 'b.test', 'c.test', 'd.test', 'e.test'];
const stores = storesOnAClock();

const nodesOn = (hosts) =>
  fc.array(
    fc.record({
      host: fc.constantFrom(...hosts),
      kind: fc.constantFrom('page', 'page', 'page', 'page', 'page', 'redirect', 'flaky', 'missing', 'skipped'),
      links: fc.array(fc.nat(999), { minLength: 2, maxLength: 6 }),
      fetchMs: fc.integer({ min: 1, max: 400 }),
      processMs: fc.constantFrom(0, 0, 50, 700),
    }),
    { minLength: 8, maxLength: 20, size: 'max' },
  );
// At most six faults, so that no URL loses the ten leases that would make it worker-lost.
const faults = fc.array(
  fc.record({
    kind: fc.constantFrom('kill', 'freeze', 'stutter', 'loseReply', 'loseOffers', 'restart'),
    pick: fc.nat(2),
    afterMs: fc.integer({ min: 1, max: 700 }),
  }),
  { minLength: 3, maxLength: 6 },
);

function graphOf(list) {
  const urls = list.map(({ host }, index) => `http://${host}/${index}`);
  const linked = (links) => [...new Set(links.map((link) => urls[link % urls.length]))];
  return new Map(list.map((node, index) => [urls[index], { ...node, links: linked(node.links) }]));
}

const sorted = (visits) => visits.map(({ url, depth, outcome }) => `${url} ${depth} ${outcome}`).sort();

async function simulate(openStore, graph, seeds, options, script) {
  const clock = new TestClock();
  const store = await openStore(clock);
  const seeded = await seedCrawl(store, seeds, { scope: 'domain', ...options });
  return simulateFleet({ store, clock, seeded, graph, script });
}

describe.each(stores)('real workers on %s', (_, openStore) => {
  test('give the pages, depths and counters of a breadth-first search through kills, freezes and lost replies', async () => {
    const maxPages = fc.option(fc.integer({ min: 3, max: 20 }), { freq: 2 });
    const holds = fc.asyncProperty(nodesOn(HOSTS), maxPages, faults, async (list, maxPages, script) => {
      const graph = graphOf(list);
      const seeds = [...graph.keys()].slice(0, 2);
      const expected = search(graph, seeds, { maxPages });
      const { visits, report } = await simulate(openStore, graph, seeds, { maxPages }, script);
      expect(sorted(visits)).toEqual(sorted(expected.visits));
      expect(report).toMatchObject(expected.counters);
    });
    await fc.assert(holds, RUNS);
  }, 600_000);

  test('log a lost lease, both the worker that froze and the one that took it back', async () => {
    const graph = graphOf([{ host: HOSTS[0], kind: 'page', links: [], fetchMs: 1, processMs: 1000 }]);
    const script = [0, 1, 2].map((pick) => ({ kind: 'freeze', pick, afterMs: pick === 0 ? 500 : 0 }));
    // The restarted worker is awake, so it is the one that sweeps.
    script.push({ kind: 'restart', pick: 0, afterMs: 0 });
    const { visits, requests, warnings } = await simulate(openStore, graph, [...graph.keys()], {}, script);
    expect([visits.length, requests.length]).toEqual([1, 2]);
    expect(warnings).toEqual([
      expect.stringMatching(/A worker went silent and lost its lease on 1 URL/),
      expect.stringMatching(/This worker lost its lease on 1 URL of a.example.com/),
    ]);
  });
});

const [, [, openRedis]] = stores;

test('real workers on four shards record each page once, stop exactly at --max-pages and end, through faults', async () => {
  const maxPages = fc.option(fc.integer({ min: 3, max: 20 }), { freq: 2 });
  const holds = fc.asyncProperty(nodesOn(SITES), maxPages, faults, async (list, maxPages, script) => {
    const graph = graphOf(list);
    const seeds = [...graph.keys()].slice(0, 2);
    const { byDepth, ...counters } = search(graph, seeds, {}).counters;
    const { visits, report } = await simulate(openRedis, graph, seeds, { maxPages, scope: 'all', shards: 4 }, script);
    expect(new Set(visits.map(({ url }) => url)).size).toBe(visits.length);
    expect(report.fetched + report.skipped).toBe(visits.length);
    expect(report.fetched).toBe(Math.min(counters.fetched, maxPages ?? counters.fetched));
    if (maxPages === null) expect(report).toMatchObject({ state: 'finished', ...counters });
  });
  await fc.assert(holds, RUNS);
}, 600_000);
