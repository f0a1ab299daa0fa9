import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { sharedRedis } from '../support/redis.js';
import { openStore, startCrawl } from './rig.js';

const redis = sharedRedis();
const offer = (host, passes = 0) => ({ host, passes, isSmall: false });

/** A store of its own, as another process has, with the `Turns` of each named crawl. */
async function worker(names) {
  const { store } = await openStore('redis', redis);
  const turns = [];
  for (const name of names) {
    const crawl = await store.open(name);
    onTestFinished(() => crawl.close());
    turns.push(await crawl.turns());
  }
  return turns;
}

function serve(turns, begin) {
  const stopper = new AbortController();
  const serving = turns.serve((host) => begin(host, stopper.signal), stopper.signal);
  onTestFinished(() => {
    stopper.abort();
    return serving;
  });
}

async function newCrawls(count) {
  const opened = await openStore('redis', redis);
  const names = [];
  while (names.length < count) names.push((await startCrawl(opened, ['http://a.test/'])).crawl.name);
  return names;
}

const connectionCount = async () => (await redis.call('CLIENT', 'LIST')).trim().split('\n').length;

test('a worker serves many crawls on five connections, past a busy one, and leaves the turns of others', async () => {
  const names = await newCrawls(40);
  const offerers = await worker(names);
  const [busy, ...served] = await worker(names.slice(0, -1));
  const before = await connectionCount();
  const begun = [];
  serve(busy, (_, signal) => once(signal, 'abort'));
  for (const [index, turns] of served.entries()) serve(turns, async (host) => begun.push([index + 1, host]) > 0);

  await offerers[0].offer(
    Array.from({ length: 20 }, (_, n) => offer(`busy${n}.test`)),
    0,
  );
  for (const [index, turns] of offerers.entries()) await turns.offer([offer(`${index}.test`)], 0);
  await expect.poll(() => begun.length).toBe(served.length);
  expect(begun.filter(([index, host]) => host !== `${index}.test`)).toEqual([]);
  expect(await offerers.at(-1).backlog(0)).toBeGreaterThan(0);
  expect((await connectionCount()) - before).toBeLessThanOrEqual(5);
});

test('a turn that one worker passes on reaches another, also when both have many crawls', async () => {
  const names = await newCrawls(12);
  const [first, second] = [await worker(names), await worker(names)];
  const begun = new Set();
  for (const turns of first) serve(turns, async () => false);
  for (const [index, turns] of second.entries()) serve(turns, async () => Boolean(begun.add(index)));
  for (const turns of first) await turns.offer([offer('a.test', 4)], 0);
  await expect.poll(() => begun.size).toBe(names.length);
});

test('small hosts share a job, and each gets its turn', async () => {
  const [name] = await newCrawls(1);
  const [turns] = await worker([name]);
  const hosts = Array.from({ length: 20 }, (_, n) => `small${n}.test`);
  await turns.offer([offer('large.test'), ...hosts.map((host) => ({ host, passes: 0, isSmall: true }))], 0);
  const [waiting] = await redis.call('KEYS', `trawl:{${name}}:*:wait`);
  expect(await redis.call('LLEN', waiting)).toBe(3);
  const begun = [];
  serve(turns, async (host) => begun.push(host) > 0);
  await expect.poll(() => begun.toSorted()).toEqual(['large.test', ...hosts].sort());
});

test('large hosts share jobs only when there are many of them', async () => {
  const [name] = await newCrawls(1);
  const [turns] = await worker([name]);
  const hosts = Array.from({ length: 47 }, (_, n) => `large${n}.test`);
  const jobs = async () => redis.call('LLEN', ...(await redis.call('KEYS', `trawl:{${name}}:*:wait`)));
  await turns.offer(
    hosts.slice(0, 15).map((host) => offer(host)),
    0,
  );
  expect(await jobs()).toBe(15);
  await turns.offer(
    hosts.slice(15).map((host) => offer(host)),
    0,
  );
  expect(await jobs()).toBe(15 + 8);
  const begun = [];
  serve(turns, async (host) => begun.push(host) > 0);
  await expect.poll(() => begun.toSorted()).toEqual(hosts.toSorted());
});
