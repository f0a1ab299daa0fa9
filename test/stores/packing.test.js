// Redis packs the frontier, and the embedded store does not. So the second says what the first must do.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addSeeds, SeedList } from '../../packages/coordinator/src/index.ts';
import { sharedRedis } from '../support/redis.js';
import { limit, RUNS } from './graphs.js';
import { openStore, page, redirectTo, startCrawl } from './rig.js';

const redis = sharedRedis();

async function waitingIn({ frontier }) {
  const entries = [];
  for await (const entry of frontier.waiting()) entries.push(JSON.stringify(entry));
  return entries.sort();
}

/** Pages with up to 45 links, so that blocks overlap, and redirects and a second site, which move waiting URLs up. */
function tangle(seed, hostCount) {
  const urlOf = (n) => `http://h${n % hostCount}.${n % 5 ? 'a' : 'b'}.test/${'deep/'.repeat(n % 7 ? n % 3 : 70)}${n}`;
  const web = ({ url }) => {
    const n = Number(/\d+$/.exec(url)[0]);
    const link = (index) => urlOf((n * 31 + seed + index * index * (n + 3)) % 400);
    return n % 4 === 3
      ? redirectTo(link(1))
      : page(...new Set(Array.from({ length: 45 - (n % 45) }, (_, i) => link(i))));
  };
  return { web, seeds: [urlOf(0), urlOf(1)] };
}

async function historyOf(opened, { seed, hostCount, want, given }) {
  const { web, seeds } = tangle(seed, hostCount);
  const run = await startCrawl(opened, seeds, { ...given, scope: 'domain' });
  const history = [];
  for (let sweeps = 0; sweeps < 8; sweeps++) {
    opened.clock.ms += 2000;
    for (const { host } of (await run.sweep(6)).offers) {
      const turn = run.turn(host, web);
      history.push((await turn.call({ want })).leases, (await turn.call({ want })).leases);
      await turn.call({ want: 0 });
    }
    if (sweeps === 3) history.push(await run.frontier.drop(({ url }) => url.endsWith('6')));
    if (sweeps === 5) await run.resume({ depth: 1 + (seed % 3), maxPagesPerSite: 90 });
    const { heldUp, ...snapshot } = await run.frontier.snapshot();
    history.push(snapshot, await waitingIn(run));
  }
  await run.crawl.close();
  return history;
}

test('packed URLs are claimed, moved up, dropped, counted and listed as unpacked ones are', async () => {
  const stores = [await openStore('embedded'), await openStore('redis', redis)];
  const cases = fc.record({
    seed: fc.nat(399),
    hostCount: fc.constantFrom(1, 3, 40),
    want: fc.integer({ min: 1, max: 12 }),
    given: fc.record({
      depth: limit(3),
      maxPagesPerSite: limit(80),
      maxFrontier: limit(300),
      order: fc.constantFrom('strict', 'fast'),
    }),
  });
  const holds = fc.asyncProperty(cases, async (one) => {
    const [embedded, inRedis] = await Promise.all(stores.map((opened) => historyOf(opened, one)));
    expect(inRedis).toEqual(embedded);
  });
  await fc.assert(holds, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 5) });
}, 600_000);

test('a packed URL moves up once from a depth of thousands, and not after it was claimed', async () => {
  const urls = Array.from({ length: 2600 }, (_, n) => `http://a.test/${(n * 7919) % 2600}`);
  const histories = [];
  for (const opened of [await openStore('embedded'), await openStore('redis', redis)]) {
    const run = await startCrawl(opened, ['http://a.test/', 'http://a.test/hub']);
    const turn = run.turn('a.test', ({ url }) => page(...(url.endsWith('hub') ? urls : urls.slice(0, 1500))));
    for (const want of [1, 1, 30]) await turn.call({ want });
    const add = async (picked) => {
      const seeds = new SeedList();
      for (const url of picked) seeds.add({ url });
      await addSeeds(run.frontier, seeds, run.plan);
      return (await waitingIn(run)).filter((entry) => entry.includes('"rank":0,')).length;
    };
    const claimed = turn.held.map(({ url }) => url);
    const others = urls.filter((url, index) => index % 13 === 0 && !claimed.includes(url));
    expect([await add(claimed), await add(others), await add(others)]).toEqual([0, others.length, others.length]);
    histories.push(await waitingIn(run));
    await run.drain(() => page());
    expect(await run.report()).toMatchObject({ state: 'finished', ok: 2602 });
    const keys = await redis.call('KEYS', `*:${run.crawl.id}:*`);
    expect(keys.filter((key) => /:(marks|taken-out):/.test(key))).toEqual([]);
    await run.crawl.close();
  }
  expect(histories[1]).toEqual(histories[0]);
}, 60_000);
