import { expect, test } from 'vitest';
import { shardOf } from '../../packages/core/src/index.ts';
import { ownCluster } from '../support/redis-groups.js';
import { project } from '../support/trawl.js';
import { expectCalm, freeze, lineCount, until } from './checks.js';
import { addMaster, masterOf, moveSlot, replicate } from './cluster.js';
import { linkedSites } from './linked-sites.js';

const BROAD = ['--scope', 'all', '--private', 'allow'];

async function metaKeysOn(node) {
  return (await node.call('KEYS', 'trawl:{*}:meta')).sort();
}

test('every master holds as many shards, and status, set, cancel, resume and rm cover them all', async () => {
  const [{ nodes, url }, web] = [await ownCluster(), await linkedSites({ sites: 24, pages: 12, stopAfter: 100 })];
  const crawl = project(['--redis', url]);
  const run = crawl.start(web.seed, ...BROAD);
  await web.held();
  const perNode = await Promise.all(nodes.map(async (node) => (await metaKeysOn(node)).length));
  expect(new Set(perNode).size).toBe(1);
  const { live } = JSON.parse((await crawl.run('status', '--json')).stdout).run;
  expect(live.shards).toHaveLength(3 * perNode[0]);

  expectCalm(await crawl.run('set', '--rate', 500));
  const cancelling = crawl.run('cancel');
  await until(async () => (await crawl.run('status', '--json')).stdout.includes('"stoppedBy": "cancel"'));
  web.goOn();
  expectCalm(await cancelling);
  await run.done;
  expect(crawl.report()).toMatchObject({ state: 'cancelled', fetched: crawl.pages().length });

  expectCalm(await crawl.run('resume', '--max-pages', 250));
  expect(crawl.report()).toMatchObject({ stoppedBy: 'max-pages', fetched: 250 });
  expect(web.requests).toHaveLength(250);
  expectCalm(await crawl.run('resume', '--max-pages', 'none'));
  web.expectWhole(crawl);
  expect(crawl.report().duplicates).toBe(web.duplicates);
  expectCalm(await crawl.run('rm'));
  for (const node of nodes) expect(await node.call('KEYS', `*${crawl.name}*`)).toEqual([]);
});

test('commands on a healthy Cluster never say that Redis was lost', async () => {
  const [{ url }, web] = [await ownCluster(), await linkedSites({ sites: 1, pages: 1 })];
  const crawl = project(['--redis', url]);
  expectCalm(await crawl.crawl(web.seed, '--detach'));
  for (const args of [['status'], ['set', '--rate', 1], ['status'], ['cancel'], ['rm']]) {
    const { code, stderr } = await crawl.run(...args);
    expect(stderr).not.toContain('Lost Redis');
    expect(code, stderr).toBe(0);
  }
});

test('slots that are moved slowly, to a node that is added in mid-crawl, only delay it', async () => {
  const [{ nodes, url }, web] = [await ownCluster(), await linkedSites({ sites: 24, pages: 12, stopAfter: 60 })];
  const crawl = project(['--redis', url]);
  const run = crawl.start(web.seed, ...BROAD, '--shards', 3);
  const added = await addMaster(nodes);
  await web.held();
  const moves = nodes.map(async (node) => {
    const [key] = await metaKeysOn(node);
    // The meta key goes last, so that a script that asked only for that one would start, and miss the others.
    await moveSlot(key, { from: node, to: added, nodes, halfWay: () => web.goOn(), msAKey: 60 });
  });
  await Promise.all(moves);
  expect(await metaKeysOn(added)).toHaveLength(3);
  expectCalm(await run.done);
  web.expectWhole(crawl);
  expect(crawl.report().duplicates).toBe(web.duplicates);
});

test.each([
  ['gives every page once', [], 24 * 30],
  ['stops exactly at --max-pages', ['--max-pages', 500], 500],
])('a replica that takes over without the last writes of its master %s', async (_, limit, pages) => {
  const { nodes, url } = await ownCluster(['--cluster-node-timeout', 1500]);
  const web = await linkedSites({ sites: 24, pages: 30, stopAfter: 120 });
  const crawl = project(['--redis', url]);
  const master = await masterOf(nodes, `trawl:{${crawl.name}}:meta`);
  const replica = await replicate(master, nodes, ['--cluster-node-timeout', 1500]);
  const run = crawl.start(web.seed, ...BROAD, '--trim-results', '--workers', 2, ...limit);
  await web.held();
  await until(() => lineCount(crawl) === 120);
  await replica.cutOff();
  web.goOn(250);
  await until(() => lineCount(crawl) >= 200);
  await master.kill();
  web.goOn();

  expectCalm(await run.done);
  expect(new Set(web.requests).size).toBeLessThan(web.requests.length);
  expect(crawl.report()).toMatchObject({ fetched: pages, ok: pages });
  expect(crawl.pages()).toHaveLength(pages);
  expect(new Set(crawl.pages().map((page) => page.url)).size).toBe(pages);
});

/** Those of `origins` that have neither their shard nor their pace on `node`. */
async function sitesApartFrom(node, nodes, name, origins) {
  const meta = `trawl:{${name}}:meta`;
  const tags = [name, ...JSON.parse(await (await masterOf(nodes, meta)).call('HGET', meta, 'tags'))];
  const apart = [];
  for (const origin of origins) {
    const host = new URL(origin).hostname;
    const keys = [tags[shardOf(host, tags.length)], `@${host}`];
    if (!(await Promise.all(keys.map((key) => masterOf(nodes, key)))).includes(node)) apart.push(origin);
  }
  return apart;
}

test.each([0, 1, 2])('while node %i hangs, the sites of the others are crawled', async (index) => {
  const { nodes, url } = await ownCluster(['--cluster-node-timeout', 120_000]);
  const web = await linkedSites({ sites: 24, pages: 40, stopAfter: 30 });
  const crawl = project(['--redis', url]);
  const run = crawl.start(...web.origins.map((origin) => `${origin}/0`), ...BROAD);
  await web.held();
  const apart = await sitesApartFrom(nodes[index], nodes, crawl.name, web.origins);
  expect(apart.length).toBeGreaterThan(0);
  const thaw = freeze(nodes[index].process);
  web.goOn();
  // The deepest page that a site's own links lead to.
  await until(() => apart.every((origin) => web.requests.includes(`${origin}/19`)));
  thaw();
  expectCalm(await run.done);
  web.expectWhole(crawl);
});
