import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SeedList } from '@trawl/coordinator';
import { givenFrom, parseSeed, withDefaults } from '@trawl/core';
import { describe, expect, test } from 'vitest';
import { crawl } from '../../apps/library/src/index.ts';
import { exportResults } from '../../packages/service/src/results/export.ts';
import { addSeeds, retryCrawl } from '../../packages/service/src/steering.ts';
import { withCrawl } from '../../packages/service/src/stores.ts';
import { scratch } from '../support/processes.js';
import { sharedRedis } from '../support/redis.js';
import { LEAF, links, many, serveSite, wide } from '../support/site.js';
import { crawled } from './in-process.js';

const redis = sharedRedis();
const STORES = [
  ['embedded', () => ({})],
  ['redis', () => ({ redis: redis.url })],
  ['three trimmed shards', () => ({ redis: redis.url, shards: 3, trimResults: true })],
];

function seedsOf(...urls) {
  const seeds = new SeedList();
  for (const url of urls) seeds.add(parseSeed(url));
  return seeds;
}

describe.each(STORES)('steering on %s', (_, store) => {
  let crawls = 0;
  function setUp(more) {
    const options = { ...store(), name: `steered-${store().shards}-${crawls++}`, dir: scratch(), retries: 0, ...more };
    const settings = withDefaults(givenFrom({ dir: options.dir, redis: options.redis }, 'the test'));
    return { options, name: options.name, context: { settings, log() {}, signal: new AbortController().signal } };
  }

  test('retry replaces the lines of failures, follows their links, and leaves the counters of a clean crawl', async () => {
    const routes = () => ({ '/': links('/a', '/b', '/gone'), '/a': { status: 500 }, '/b': LEAF, '/deep': LEAF });
    const sites = await Promise.all(many(3, () => serveSite(routes())));
    const { options, name, context } = setUp({ maxPages: 15 });
    const first = await crawled(
      sites.map(({ url }) => url),
      options,
    );
    for (const site of sites) site.routes['/a'] = links('/deep');

    expect(await retryCrawl(name, {}, context)).toEqual({ queued: 3, isRunning: false });
    const second = await first.again();
    expect(second.report).toMatchObject({ state: 'finished', fetched: 15, ok: 12, errors: 3 });
    expect(second.report.byStatus).toEqual({ 200: 12, 404: 3 });
    expect(second.page(`${sites[0].origin}/a`)).toMatchObject({ outcome: 'ok', depth: 1, retried: 1 });
    expect(sites[0].paths().sort()).toEqual(['/', '/a', '/a', '/b', '/deep', '/gone']);
  });

  test('a line is taken back once, however many ask at once', async () => {
    const site = await serveSite(wide(4, { status: 403 }));
    const { options, name, context } = setUp();
    const first = await crawled(site.url, options);
    const filter = { statuses: [403] };
    const results = await Promise.all([retryCrawl(name, filter, context), retryCrawl(name, filter, context)]);
    expect(results[0].queued + results[1].queued).toBe(3);
    expect((await first.again()).report).toMatchObject({ fetched: 4, errors: 3, remaining: 0 });
    expect((await retryCrawl(name, filter, context)).queued).toBe(3);
    expect((await first.again()).pages.filter(({ retried }) => retried === 2)).toHaveLength(3);
  });

  test('retry asks again for a robots.txt that could not be read', async () => {
    const site = await serveSite({ ...wide(3), '/robots.txt': { status: 503 } });
    const { options, name, context } = setUp();
    const first = await crawled(site.url, options);
    expect(first.report.byReason).toEqual({ 'robots-unreachable': 1 });
    site.routes['/robots.txt'] = { status: 404 };
    await retryCrawl(name, {}, context);
    expect((await first.again()).report).toMatchObject({ ok: 3, skipped: 0 });
  });

  test('added seeds widen the scope, get no credentials, and wait for the next run', async () => {
    const other = await serveSite(wide(3));
    const site = await serveSite({ '/': links(other.url) });
    const { options, name, context } = setUp({ headers: { 'x-key': 'secret' }, checkExternal: true, private: 'allow' });
    const first = await crawled(site.url, options);
    expect(first.page(other.url)).toMatchObject({ external: true });

    expect((await addSeeds(name, seedsOf(site.url, other.url, `${other.origin}/p2`), context)).queued).toBe(2);
    const file = join(scratch(), 'waiting.txt');
    await exportResults(name, { format: 'waiting' }, { file }, context);
    expect(readFileSync(file, 'utf8')).toBe(`${other.url}\n${other.origin}/p2\n`);
    const second = await first.again();
    expect(second.report).toMatchObject({ state: 'finished', ok: 4, byDepth: { 0: 3, 1: 1 } });
    expect(other.log.filter(({ headers }) => 'x-key' in headers)).toEqual([]);
  });

  test('a running crawl takes added seeds and retried URLs', async () => {
    const { options, name, context } = setUp({ order: 'fast' });
    const other = await serveSite(wide(2));
    let letGo;
    const held = new Promise((resolve) => {
      letGo = () => resolve(LEAF);
    });
    const site = await serveSite({
      '/': links('/bad', '/held'),
      '/held': () => held,
      '/bad': (_, nth) => (nth === 1 ? { status: 403 } : LEAF),
    });
    const { report } = crawl(site.url, { ...options, rate: 'unlimited' });
    const retried = () => retryCrawl(name, { statuses: [403] }, context);
    await expect.poll(() => site.paths()).toContain('/held');
    await expect.poll(async () => (await retried()).queued).toBe(1);
    expect(await addSeeds(name, seedsOf(other.url), context)).toEqual({ queued: 1, isRunning: true });
    await expect
      .poll(() => withCrawl(context, name, async ({ frontier }) => (await frontier.snapshot()).counts.ok))
      .toBe(4);
    letGo();
    expect(await report).toMatchObject({ state: 'finished', ok: 5, errors: 0 });
    expect(readFileSync(join(options.dir, name, 'pages.jsonl'), 'utf8').match(/"outcome":"[^"]+"/g)).toEqual(
      Array(5).fill('"outcome":"ok"'),
    );
  });
});
