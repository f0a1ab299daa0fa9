import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LEASE_MS, MAX_LOSSES } from '../../packages/core/src/index.ts';
import { sharedRedis } from '../support/redis.js';
import { graphOf, limit, nodes, RUNS, webOf, weighted } from './graphs.js';
import { search } from './model.js';
import { SHARDS, SITES, shardedRuns } from './sharded-run.js';

const redis = sharedRedis();
/** What a replica may lack. */
const LOST_MS = 1000;

const eventsOf = (weights) =>
  fc.array(fc.record({ kind: weighted(weights), pick: fc.nat(999), want: fc.integer({ min: 1, max: 4 }) }), {
    minLength: 60,
    maxLength: 140,
    size: 'max',
  });
const CALM = { sweep: 6, work: 8, relay: 3, balance: 4, slowRelay: 1, slowBalance: 2, step: 8, tick: 1, crash: 1 };

/** Workers, relays and balancers take their steps in the order of `script`. Then a faultless worker ends the crawl. */
async function simulate(run, web, script) {
  const { clock } = run;
  const latest = clock.ms + (MAX_LOSSES - 2) * LEASE_MS;
  const turns = new Set();
  const passes = [];
  const replicatedAt = new Map();

  async function work(turn, want) {
    if ((await turn.call({ want })).closed) turns.delete(turn);
  }
  const anyTurn = (pick) => [...turns][pick % turns.size];
  const actions = {
    async sweep({ want }) {
      for (const { host } of (await run.sweep(10)).offers) {
        const turn = await run.freshTurn(host, web);
        turns.add(turn);
        await work(turn, want);
      }
    },
    work: ({ pick, want }) => turns.size > 0 && work(anyTurn(pick), want),
    crash: ({ pick }) => turns.delete(anyTurn(pick)),
    tick({ pick }) {
      clock.ms = Math.min(latest, clock.ms + (pick % 2 ? LEASE_MS + 1 : 3 * LOST_MS));
    },
    relay: run.relay,
    balance: run.balance,
    slowRelay: async () => passes.push(await run.slowly('relay')),
    slowBalance: async () => passes.push(await run.slowly('balance')),
    async step({ pick, want }) {
      const open = passes.filter(({ calls }) => calls.length > 0);
      for (let steps = 0; steps < want; steps++) await open[pick % open.length]?.step(pick + steps);
    },
    async replicate({ pick }) {
      await run.replicate(pick % SHARDS);
      replicatedAt.set(pick % SHARDS, clock.ms);
    },
    async failOver({ pick }) {
      const recent = [...replicatedAt].filter(([, at]) => clock.ms - at <= LOST_MS);
      if (recent.length === 0) return;
      const [shard] = recent[pick % recent.length];
      await run.failOver(shard);
      replicatedAt.delete(shard);
    },
  };

  for (const event of script) await actions[event.kind](event);
  for (const pass of passes) await pass.finish();
  await run.drain(web);
  expect(await run.frontier.snapshot()).toMatchObject({ ended: true, leased: 0, busy: 0 });
  expect(run.errors).toEqual([]);
}

test.each([
  ['crashes, and relays and balancers that overtake each other', CALM],
  ['those, and shards that lose their last second', { ...CALM, replicate: 3, failOver: 2 }],
])(
  'three shards record each page once, stop exactly at --max-pages and end, through %s',
  async (_, weights) => {
    const start = await shardedRuns(redis);
    const holds = fc.asyncProperty(nodes, limit(12), eventsOf(weights), async (list, maxPages, script) => {
      const graph = graphOf(list, SITES);
      const seeds = [...graph.keys()].slice(0, 3);
      const { byDepth, duplicates, ...counters } = search(graph, seeds, {}).counters;
      const run = await start(seeds, { maxPages });
      await simulate(run, webOf(graph), script);

      const [visits, report] = [await run.visits(), await run.report()];
      expect(new Set(visits.map(({ url }) => url)).size).toBe(visits.length);
      expect(report.fetched + report.skipped).toBe(visits.length);
      expect(report.fetched).toBe(Math.min(counters.fetched, maxPages ?? counters.fetched));
      if (maxPages === null) expect(report).toMatchObject({ state: 'finished', ...counters });
      // A page that is fetched again after a failover may have its links counted twice.
      if (maxPages === null && weights === CALM) expect(report.duplicates).toBe(duplicates);
    });
    await fc.assert(holds, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 2) });
  },
  600_000,
);
