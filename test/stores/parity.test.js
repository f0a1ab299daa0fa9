import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LEASE_MS } from '../../packages/core/src/index.ts';
import { sharedRedis } from '../support/redis.js';
import { graphOf, limit, nodes, RUNS, webOf, weighted } from './graphs.js';
import { openStore, startCrawl } from './rig.js';

const redis = sharedRedis();
const HOSTS = ['a.test', 'www.a.test', 'b.test'];
const RULES = { kind: 'rules', rules: { rules: [], sitemaps: [] } };

const settings = fc.record({
  depth: limit(3),
  maxPages: limit(15),
  maxPagesPerSite: limit(8),
  maxFrontier: limit(6),
  order: fc.constantFrom('strict', 'fast'),
});
const operations = fc.array(
  fc.record({
    kind: weighted({ exchange: 14, repeat: 1, sweep: 4, tick: 2, renew: 1, robots: 1, drop: 1, cancel: 1, resume: 1 }),
    pick: fc.nat(999),
    settle: fc.nat(3),
    want: fc.nat(4),
    news: weighted({ none: 12, answered: 2, hasCookies: 1, release: 1, park: 1 }),
    limits: settings,
  }),
  { minLength: 20, maxLength: 50, size: 'max' },
);

const inOrder = (list) => list.map((item) => JSON.stringify(item)).sort();

/** Plays `script`, and gives every reply, each with the store's account of itself after it. */
async function repliesOf(opened, graph, given, script) {
  const { clock } = opened;
  const run = await startCrawl(opened, [...graph.keys()].slice(0, 3), { ...given, scope: 'all' });
  const { frontier, queues, robots } = run;
  const turns = new Map();
  let [lastSent, serial] = [[], 0];

  function turnOn(host) {
    if (!turns.has(host)) turns.set(host, Object.assign(run.turn(host, webOf(graph)), { token: `turn-${serial++}` }));
    return turns.get(host);
  }
  const actions = {
    async exchange({ pick, settle, want, news }) {
      const hosts = HOSTS.filter((_, index) => ((pick % 7) + 1) & (1 << index));
      const more = { wantsRobots: pick % 2 === 0, restMs: pick % 3, throttledMs: pick % 11 === 0 ? 2000 : undefined };
      const fetchedRobots = pick % 5 === 0 ? [{ origin: `http://${hosts[0]}`, record: RULES, freshMs: 4000 }] : [];
      lastSent = hosts.map((host) => turnOn(host).next({ settle, want, fetchedRobots, [news]: true, ...more }));
      // A retry's wait has a random part.
      for (const { verdict } of lastSent.flatMap(({ settlements }) => settlements)) verdict.afterMs &&= 1000;
      const reply = await queues.exchange(lastSent, run.siteOf);
      for (const [index, { leases, closed }] of reply.claims.entries()) {
        turnOn(hosts[index]).held.push(...leases);
        if (closed) turns.delete(hosts[index]);
      }
      return reply;
    },
    repeat: () => lastSent.length > 0 && queues.exchange(lastSent, run.siteOf),
    sweep: ({ pick, want }) => queues.sweep({ member: { id: `w${pick % 2}`, role: 'worker' }, room: want }),
    tick({ pick }) {
      clock.ms += pick % 2 ? 1500 : LEASE_MS + 1;
    },
    renew: () => queues.renew([...turns.values()].map(({ token }) => token)),
    robots: ({ pick }) => robots.lookUp(`http://${HOSTS[pick % 3]}`, 'other'),
    drop: ({ pick }) => frontier.drop(({ url }) => url.endsWith(String(pick % 10))),
    cancel: () => frontier.cancel(),
    resume: ({ limits }) => run.resume(limits),
  };

  const replies = [];
  for (const operation of script) {
    const reply = await actions[operation.kind](operation);
    // Which slow page is named, and the order of these lists, is left to the store.
    const { members, heldUp, ...snapshot } = await frontier.snapshot();
    const hosts = Object.values(await frontier.hosts()).map(inOrder);
    replies.push({ kind: operation.kind, reply, snapshot, members: inOrder(members), isHeldUp: !!heldUp, hosts });
  }
  replies.push(await run.visits());
  await run.crawl.close();
  return replies;
}

test('both stores give the same reply to every operation of one sequence', async () => {
  const stores = [await openStore('embedded'), await openStore('redis', redis)];
  const holds = fc.asyncProperty(nodes, settings, operations, async (list, given, script) => {
    const graph = graphOf(list, HOSTS);
    const [embedded, inRedis] = await Promise.all(stores.map((opened) => repliesOf(opened, graph, given, script)));
    for (const [index, reply] of embedded.entries()) expect(inRedis[index], `operation ${index}`).toEqual(reply);
  });
  await fc.assert(holds, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 2) });
}, 600_000);
