// A Cluster with one master down from before a worker starts. Each master has its turn, so the list of crawls and the
// blocklist are away once each, and the crawl's first shard always.
import { shardOf } from '@trawl/core';
import slotOf from 'cluster-key-slot';
import { expect, test } from 'vitest';
import { behind, setting } from '../crawl/sites/sessions.js';
import { openStore, startCrawl } from '../stores/rig.js';
import { scratch } from '../support/processes.js';
import { ownCluster } from '../support/redis-groups.js';
import { LEAF, links, many, serveSite } from '../support/site.js';
import { project } from '../support/trawl.js';

const PAGES = 10;
const hosts = many(18, (n) => `site${n}.test`);
const masterOf = (tag) => [5460, 10_922, 16_383].findIndex((last) => slotOf(tag) <= last);
const nameOn = (master) => many(50, (n) => `crawl-${n}`).find((name) => masterOf(name) === master);
const newCluster = () => ownCluster(['--cluster-require-full-coverage', 'no', '--cluster-node-timeout', 1000]);

/** Gives the hosts whose shards are not on the master of the first. */
async function hostsAwayFromFirstShard(nodes, name) {
  const tags = [name, ...JSON.parse(await nodes[masterOf(name)].call('HGET', `trawl:{${name}}:meta`, 'tags'))];
  return hosts.filter((host) => masterOf(tags[shardOf(host, tags.length)]) !== masterOf(name));
}

test.each([0, 1, 2])('without master %i, the other sites are crawled to the page limit', async (down) => {
  const { nodes, url } = await newCluster();
  const routes = { '*': behind('visit=1', LEAF), '/shared': LEAF };
  const site = await serveSite(routes);
  const { port } = new URL(site.url);
  const homes = hosts.map((host) => `http://${host}:${port}/`);
  const crawl = project(['--redis', url], nameOn(down));
  const maxPages = 60;
  await crawl.crawl(...homes, '--resolve', `*:${port}:${site.host}`, '--max-pages', maxPages, '--detach');
  const [blocked, ...up] = await hostsAwayFromFirstShard(nodes, crawl.name);
  expect(up.length * PAGES).toBeGreaterThan(maxPages);
  // Only a worker that knows the seeds of the shards that are away finds their `/shared`.
  const own = many(PAGES - 2, (n) => `/p${n}`);
  const shared = homes.map((home) => `${home}shared`);
  routes['/'] = ({ headers }) =>
    setting('visit=1', links(...own, ...(up.includes(headers.host.split(':')[0]) ? shared : [])));
  await project(['--redis', url], blocked).run('block');
  await nodes[down].kill();

  const worker = crawl.startWorker();
  const fetched = () => site.log.filter(({ path }) => path !== '/robots.txt');
  await expect.poll(() => fetched().length, { timeout: 60_000 }).toBe(maxPages);
  await expect.poll(crawl.status, { timeout: 20_000 }).toMatchObject({
    state: 'running',
    ok: maxPages,
    run: { live: { awayShards: 4 } },
  });

  expect(await crawl.run('cancel')).toMatchObject({ code: 1, stderr: expect.stringContaining(`${nodes[down].port}`) });
  await nodes[down].start();
  await expect.poll(crawl.status, { timeout: 30_000 }).toMatchObject({ state: 'cancelled', fetched: maxPages });
  expect(fetched()).toHaveLength(maxPages);

  expect((await crawl.run('resume', '--max-pages', 'none', '--workers', 0)).code).toBe(0);
  const paths = ['/', '/shared', ...own];
  const expected = hosts
    .filter((host) => host !== blocked)
    .flatMap((host) => paths.map((path) => `${host}:${port}${path}`));
  expect(
    fetched()
      .map(({ headers, path }) => headers.host + path)
      .sort(),
  ).toEqual(expected.sort());
  worker.kill('SIGKILL');
});

test.each([
  ['a folder', () => []],
  ['an output', () => ['--output', scratch()]],
])("a coordinator with %s collects the other sites' lines while a master is down", async (_, flags) => {
  const { nodes, url } = await newCluster();
  let goOn;
  const isDown = new Promise((resolve) => {
    goOn = resolve;
  });
  const own = many(PAGES - 1, (n) => `/p${n}`);
  const site = await serveSite({ '/': links(...own), '*': () => isDown.then(() => LEAF) });
  const { port } = new URL(site.url);
  const crawl = project(['--redis', url], nameOn(0));
  const homes = hosts.map((host) => `http://${host}:${port}/`);
  const run = crawl.start(...homes, '--resolve', `*:${port}:${site.host}`, ...flags());
  const linesOf = (some) =>
    (crawl.read('pages.jsonl').match(/.*\n/g) ?? []).filter((line) =>
      some.includes(new URL(JSON.parse(line).url).hostname),
    );
  await expect.poll(() => linesOf(hosts).length, { timeout: 30_000 }).toBeGreaterThan(0);
  const up = await hostsAwayFromFirstShard(nodes, crawl.name);
  await nodes[0].kill();
  goOn();
  await expect.poll(() => linesOf(up).length, { timeout: 60_000 }).toBe(up.length * PAGES);

  await nodes[0].start();
  expect((await run.done).code).toBe(0);
  expect(new Set(crawl.pages().map((line) => line.url)).size).toBe(hosts.length * PAGES);
  expect(crawl.pages()).toHaveLength(hosts.length * PAGES);
});

test("a site's baseline is found while the masters of other sites are down", async () => {
  const { nodes, url } = await newCluster();
  const homes = hosts.map((host) => `http://${host}/`);
  const { crawl } = await startCrawl(await openStore('redis', { url }), homes, {}, nameOn(1));
  const pagesOf = (host) => many(PAGES, (n) => `http://${host}/${n}`);
  await crawl.baseline.load(hosts.flatMap(pagesOf).map((url) => ({ url, line: Buffer.from(JSON.stringify({ url })) })));
  const urls = (await hostsAwayFromFirstShard(nodes, crawl.name)).flatMap(pagesOf);
  await nodes[1].kill();
  expect(await Promise.all(urls.map((url) => crawl.baseline.find(url)))).toEqual(urls.map((url) => ({ url })));
});
