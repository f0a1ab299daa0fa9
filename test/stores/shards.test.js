// Each guard between shards, by the shortest order of events that needs it.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import slotOf from 'cluster-key-slot';
import { expect, onTestFinished, test } from 'vitest';
import { OUTBOX_KEPT_MS, seedBatch } from '../../packages/core/src/index.ts';
import { Collector } from '../../packages/dataset/src/collect/collector.ts';
import { FolderLock } from '../../packages/dataset/src/index.ts';
import { RETURNED_PAGES_HELD_MS } from '../../packages/redis/src/balance-policy.ts';
import { chooseTags } from '../../packages/redis/src/shard-layout.ts';
import { sharedRedis } from '../support/redis.js';
import { page, redirectTo, startCrawl } from './rig.js';
import { SITES, shardedRuns } from './sharded-run.js';

const redis = sharedRedis();
const [A, B, C] = SITES;
const on = (site, ...paths) => paths.map((path) => `http://${site}/${path}`);
const leaf = () => page();

async function start(seeds, given) {
  const run = await (await shardedRuns(redis))(seeds, given);
  return {
    ...run,
    /** One turn, until the host has nothing more to give. */
    async crawlHost(host, web = leaf) {
      const turn = await run.freshTurn(host, web);
      while (!(await turn.call()).closed);
    },
    urls: async () => (await run.visits()).map(({ url }) => url).sort(),
    isEnded: async () => (await run.frontier.control()).ended,
    claimed: async () => (await run.frontier.snapshot()).shards.map(({ claimed }) => claimed),
  };
}

test('a crawl does not end while a link is on its way between idle shards', async () => {
  const run = await start(on(A, ''));
  await run.sweep(10);
  await run.crawlHost(A, () => page(...on(B, '')));
  await run.balance();
  expect(await run.isEnded()).toBe(false);
  await run.drain(leaf);
  expect(await run.urls()).toEqual([...on(A, ''), ...on(B, '')].sort());
});

test('two relays that read the same batch deliver it once', async () => {
  const run = await start(on(A, ''));
  await run.crawlHost(A, () => page(...on(B, '')));
  const slow = await run.slowly('relay');
  for (const _ of SITES) await slow.step();
  await run.relay();
  await slow.finish();
  expect(await run.report()).toMatchObject({ remaining: 1, duplicates: 0 });
});

test('a receiver that loses a delivery gets it again, and the sender frees it only later', async () => {
  const run = await start(on(A, ''));
  const outboxLength = async () => redis.call('LLEN', `trawl:{${run.crawl.name}}:${run.crawl.id}:outbox`);
  await run.crawlHost(A, () => page(...on(B, '')));
  await run.replicate(1);
  for (let relays = 0; relays < 4; relays++) {
    await run.relay();
    run.clock.ms += relays === 0 ? OUTBOX_KEPT_MS : 100;
  }
  await run.failOver(1);
  await run.relay();
  expect(await run.report()).toMatchObject({ remaining: 1 });
  run.clock.ms += OUTBOX_KEPT_MS;
  await run.relay();
  expect(await outboxLength()).toBe(0);
});

test('a sender that loses a delivered batch, and puts another in its place, still gets that delivered', async () => {
  const run = await start(on(A, '1', '2'));
  const web = ({ url }) => page(url.replace(A, B));
  const [first, second] = [await run.freshTurn(A, web), await run.freshTurn(A, web)];
  await first.call({ want: 1 });
  await second.call({ want: 1 });
  await run.replicate(0);
  await first.call();
  await run.relay();
  await run.failOver(0);
  await second.call();
  await run.drain(({ url }) => (url.includes(A) ? web({ url }) : page()));
  expect(await run.urls()).toEqual([...on(A, '1', '2'), ...on(B, '1', '2')].sort());
});

test('shards that had ended go on when another gets its work back in a failover', async () => {
  const run = await start(on(A, ''));
  await run.replicate(0);
  await run.drain(leaf);
  await run.failOver(0);
  await run.drain(({ url }) => (url.includes(A) ? page(...on(B, '')) : page()));
  expect(await run.report()).toMatchObject({ state: 'finished', fetched: 2 });
});

test('a seed that is added between the halves of the last pass keeps the crawl going', async () => {
  const run = await start(on(A, ''));
  await run.sweep(10);
  await run.crawlHost(A);
  const slow = await run.slowly('balance');
  for (const _ of SITES) await slow.step();
  await run.frontier.add(seedBatch(on(B, ''), [], run.siteOf));
  await slow.finish();
  await run.drain(leaf);
  expect(await run.report()).toMatchObject({ state: 'finished', fetched: 2 });
});

test('the root of a seed that redirects to another shard arrives with its target', async () => {
  const run = await start(on(A, ''), { scope: 'site' });
  await run.crawlHost(A, () => redirectTo(...on(B, '')));
  await run.relay();
  expect(await run.crawl.shards[1].queues.roots(0)).toEqual([`>http://${B}/`]);
  expect(await run.report()).toMatchObject({ redirects: 1, remaining: 1 });
});

test('a balancer that was overtaken does not lend the last page a second time', async () => {
  const run = await start([...on(A, ''), ...on(B, '')], { maxPages: 1 });
  await run.crawlHost(B);
  const slow = await run.slowly('balance');
  for (const _ of SITES) await slow.step();
  await run.crawlHost(A);
  await run.balance();
  await slow.finish();
  for (const host of [A, B]) await run.crawlHost(host);
  expect(await run.claimed()).toEqual([1, 0, 0]);
});

test('while a shard is away, the others are lent all that it cannot have', async () => {
  const paths = [...'0123456789'];
  const run = await start([...on(A, ...paths), ...on(B, ...paths)], { maxPages: 12 });
  for (const host of [A, B]) await run.crawlHost(host);
  await run.balance();
  for (let pass = 0; pass < 6; pass++) {
    await run.crawlHost(B);
    await run.balanceWithout(0);
  }
  await run.crawlHost(A);
  expect(await run.claimed()).toEqual([3, 9, 0]);
});

test('two balancers that reach different shards do not lend the same page', async () => {
  const run = await start([...on(A, ''), ...on(B, '')], { maxPages: 1 });
  for (const host of [A, B]) await run.crawlHost(host);
  await run.balanceWithout(1, 2);
  await run.balanceWithout(0);
  await run.balanceWithout(1);
  for (const host of [A, B]) await run.crawlHost(host);
  expect(await run.claimed()).toEqual([0, 1, 0]);
});

/** B has had the second of two pages lent to it, and no use for it, and C waits for that page. */
async function withPageToReturn() {
  const run = await start([...on(A, ''), ...on(B, ''), ...on(C, '')], { maxPages: 2 });
  for (const host of [A, B]) await run.crawlHost(host);
  await run.balance();
  await run.crawlHost(A, () => page(...on(B, 'late')));
  await run.frontier.drop(({ url }) => url.includes(B));
  await run.sweep(10);
  await run.crawlHost(C);
  await run.replicate(1);
  await run.balance();
  return run;
}

test('a page that a shard gave back is not lent on while a failover could undo the return', async () => {
  const run = await withPageToReturn();
  await run.balance();
  await run.crawlHost(C);
  await run.failOver(1);
  await run.relay();
  await run.crawlHost(B);
  await run.drain(leaf);
  expect(await run.report()).toMatchObject({ stoppedBy: 'max-pages', fetched: 2 });
});

test('a page that comes back in a later failover is taken away again', async () => {
  const run = await withPageToReturn();
  run.clock.ms += RETURNED_PAGES_HELD_MS;
  await run.balance();
  await (await run.freshTurn(C, leaf)).call();
  await run.failOver(1);
  await run.relay();
  await run.balance();
  await run.crawlHost(B);
  expect(await run.claimed()).toEqual([1, 0, 1]);
});

test('a shard that lost a cancel, a change of the plan or the start of a run gets it from the others', async () => {
  const run = await start([...on(A, ''), ...on(B, '')]);
  const { queues } = run.crawl.shards[1];
  async function loseOnB(change) {
    await run.replicate(1);
    await change();
    await run.failOver(1);
    await run.balance();
  }
  await loseOnB(() => run.frontier.revise((plan) => ({ ...plan, addedExcludes: ['x'] })));
  expect((await queues.plan()).addedExcludes).toEqual(['x']);
  await loseOnB(() => run.frontier.cancel());
  expect((await queues.control()).stopped).toBe(true);
  await loseOnB(() => run.resume());
  expect((await queues.control()).stopped).toBe(false);
});

test('a shard that lost its seeds is not sealed', async () => {
  const run = await start(on(A, ''));
  const seeds = [...on(A, ''), ...on(B, '')];
  const { plan } = await startCrawl(run, seeds, { shards: SITES.length });
  const unseeded = await run.store.create('unseeded', plan);
  await expect(unseeded.frontier.start(plan)).rejects.toThrow('without the start of crawl "unseeded"');
});

test('a cancel ends a crawl that is sealed on only some shards, and the next run is whole', async () => {
  const run = await start([...on(A, ''), ...on(B, ''), ...on(C, '')]);
  await run.crawlHost(C, () => page(...on(A, 'linked'), ...on(B, 'linked')));
  await run.unseal(1);
  await run.frontier.cancel();
  expect(await run.isEnded()).toBe(true);
  await run.resume();
  await run.drain(leaf);
  expect(await run.report()).toMatchObject({ state: 'finished', fetched: 5 });
});

test('--max-frontier counts what waits in all shards', async () => {
  const run = await start([...on(A, ''), ...on(B, '')], { maxFrontier: 4 });
  for (const host of [A, B]) {
    const turn = await run.freshTurn(host, () => page(...on(host, '1', '2', '3')));
    await turn.call();
    await turn.call({ want: 0 });
    await run.balance();
  }
  expect(await run.report()).toMatchObject({ remaining: 4, dropped: 2 });
});

test('hash tags give each master as many shards, however its slots are scattered', () => {
  const masters = Array.from({ length: 16_384 }, (_, slot) => `node${Math.floor(slot / 1365) % 4}`);
  const slots = ['shop', ...chooseTags('shop', 'abcdef', 12, masters)].map((tag) => slotOf(tag));
  const counts = [0, 1, 2, 3].map((node) => slots.filter((slot) => masters[slot] === `node${node}`).length);
  expect(counts).toEqual([3, 3, 3, 3]);
});

async function collecting(run) {
  const folder = join(run.dir, 'results');
  const lock = await FolderLock.take(folder);
  onTestFinished(() => lock.release());
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  return {
    folder,
    read,
    urls: () => (read('pages.jsonl').match(/.+/g) ?? []).map((line) => JSON.parse(line).url),
    async collect() {
      const collector = await Collector.open(run.crawl, folder, lock);
      await collector.collect({ trim: true }).finally(() => collector.close());
    },
  };
}

test("with --trim-results, the lines that one shard lost leave pages.jsonl, and other shards' later lines stay", async () => {
  const run = await start(SITES.flatMap((site) => on(site, '')));
  const results = await collecting(run);
  await run.replicate(1);
  for (const host of [A, B, C]) {
    await run.crawlHost(host);
    await results.collect();
  }
  await run.failOver(1);
  await results.collect();
  expect(results.urls()).toEqual([...on(A, ''), ...on(C, '')]);
  await run.drain(leaf);
  await results.collect();
  expect(results.urls()).toEqual([...on(A, ''), ...on(C, ''), ...on(B, '')]);
});

test('a collector that was killed while it moved lines finishes that when it starts again', async () => {
  const run = await start([...on(A, ''), ...on(C, '')]);
  const results = await collecting(run);
  for (const host of [A, C]) {
    await run.crawlHost(host);
    await results.collect();
  }
  const [first, second] = results.read('pages.jsonl').match(/.*\n/g);
  writeFileSync(join(results.folder, '.pages-tail'), second);
  writeFileSync(join(results.folder, 'pages.jsonl'), first + second.slice(0, 10));
  writeFileSync(join(results.folder, '.cursor'), results.read('.cursor').replace('{', `{"spliceAt":${first.length},`));
  await results.collect();
  expect(results.read('pages.jsonl')).toBe(first + second);
  expect(existsSync(join(results.folder, '.pages-tail'))).toBe(false);
});
