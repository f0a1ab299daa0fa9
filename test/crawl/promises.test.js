import { describe, expect, test } from 'vitest';
import { freePort } from '../support/processes.js';
import { LEAF, links, many, redirect, serveSite, tree, wide } from '../support/site.js';
import { withoutRun } from '../support/trawl.js';
import { bothStoreOptions, crawled } from './in-process.js';

const STORES = bothStoreOptions();

/** 300 pages with cycles, redirects, dead links and uneven delays, of which some cannot be reached. */
const targetsOf = (n) => [(n * 7 + 2) % 300, (n * 13 + 4) % 300, (n * n) % 300].filter((to) => to % 10 !== 9);
const pathOf = (n) => (n === 0 ? '/' : `/${n}`);
const isRedirect = (n) => n % 17 === 5;
const isDead = (n) => n % 23 === 7;
function tangle({ url }) {
  const n = Number(url.slice(1));
  if (isRedirect(n)) return redirect(pathOf(n + 1));
  return isDead(n) ? { status: 404 } : { body: links(...targetsOf(n).map(pathOf)), delay: n % 11 === 0 ? 25 : 0 };
}

function shortestWays() {
  const depths = new Map([[0, 0]]);
  for (const queue = [0]; queue.length > 0; ) {
    const n = queue.shift();
    const depth = depths.get(n) + (isRedirect(n) ? 0 : 1);
    for (const to of isRedirect(n) ? [n + 1] : isDead(n) ? [] : targetsOf(n)) {
      if (depths.get(to) <= depth) continue;
      depths.set(to, depth);
      queue.push(to);
    }
  }
  return Object.fromEntries([...depths].map(([n, depth]) => [pathOf(n), depth]));
}

test.each([{}, { maxPages: 60 }, { depth: 6 }])(
  'one site gives one report, on either store, with one worker or three: %j',
  async (limit) => {
    const site = await serveSite({ '*': tangle });
    const ways = Object.entries(shortestWays()).filter(([, depth]) => depth <= (limit.depth ?? depth));
    const results = [];
    for (const [, store] of STORES) {
      for (const workers of [1, 3]) {
        site.log.length = 0;
        const { report, pages } = await crawled(site.url, { ...store(), ...limit, workers, hostConcurrency: 16 });
        const depths = Object.fromEntries(pages.map(({ url, depth }) => [new URL(url).pathname, depth]));
        expect(site.paths().sort()).toEqual(Object.keys(depths).sort());
        if (limit.maxPages) expect(site.paths()).toHaveLength(limit.maxPages);
        else expect(depths).toEqual(Object.fromEntries(ways));
        results.push({ report: withoutRun(report), depths });
      }
    }
    expect(results[0].report.fetched).toBeGreaterThan(30);
    for (const result of results) expect(result).toEqual(results[0]);
  },
);

describe.each(STORES)('on the %s store', (_, store) => {
  test('a ring of eight pages is fetched once each, and its repeats are counted', async () => {
    const ring = many(8, (n) => [pathOf(n), links('/', pathOf((n % 7) + 1))]);
    const site = await serveSite(Object.fromEntries(ring));
    const { report } = await crawled(site.url, store());
    expect(site.paths()).toEqual(many(8, pathOf));
    expect(report).toMatchObject({ state: 'finished', stoppedBy: null, ok: 8, duplicates: 9, remaining: 0 });
  });

  test('depth is the shortest way when that way answers last, and a later run goes deeper', async () => {
    const site = await serveSite({
      '/': links('/slow', '/a'),
      '/slow': { delay: 300, body: links('/meet') },
      ...{ '/a': links('/b'), '/b': links('/meet'), '/meet': links('/edge'), '/edge': links('/past'), '/past': LEAF },
    });
    const first = await crawled(site.url, { ...store(), depth: 3, workers: 2 });
    expect(first.page(`${site.origin}/meet`)).toMatchObject({ depth: 2, from: `${site.origin}/slow` });
    expect(first.report).toMatchObject({ state: 'limited', stoppedBy: 'depth', fetched: 6, remaining: 1 });
    expect((await first.again({ depth: 'none' })).report).toMatchObject({ state: 'finished', fetched: 7 });
    expect(site.repeats()).toBe(0);
  });

  test('the page limit takes the first by depth and URL, counts errors but not skips, and is a total', async () => {
    const site = await serveSite({
      '/robots.txt': 'User-agent: *\nDisallow: /p11',
      '/': links(...many(40, (n) => `/p${49 - n}`)),
      '/p12': { status: 404 },
      '*': { delay: 20, body: LEAF },
    });
    const first = await crawled(site.url, { ...store(), maxPages: 4, workers: 3, hostConcurrency: 16 });
    expect(site.paths().sort()).toEqual(['/', '/p10', '/p12', '/p13']);
    expect(first.report).toMatchObject({ stoppedBy: 'max-pages', fetched: 4, skipped: 1, remaining: 36 });
    await first.again({ maxPages: 6 });
    expect(site.paths().slice(4).sort()).toEqual(['/p14', '/p15']);
  });

  test('what may pass is tried three times, what will not only once, and each try has a deadline', async () => {
    const site = await serveSite({
      '/': links('/flaky', '/reset', '/dead', '/gone', '/silent', '/busy', '/fine'),
      '/flaky': (_, nth) => (nth < 3 ? { status: 502 } : LEAF),
      '/reset': (request, nth) => (nth < 2 ? void request.socket.destroy() : LEAF),
      '/dead': { status: 500 },
      '/silent': (_, nth) => (nth < 2 ? undefined : LEAF),
      '/busy': (_, nth) => (nth < 2 ? { status: 429, headers: { 'retry-after': '1' } } : LEAF),
      '/fine': LEAF,
    });
    const { page, report } = await crawled(site.url, { ...store(), timeout: '1s' });
    const tries = (path) => site.paths().filter((asked) => asked === path).length;
    expect(['/flaky', '/dead', '/gone', '/silent', '/busy'].map(tries)).toEqual([3, 3, 1, 2, 2]);
    expect(page(`${site.origin}/flaky`)).toMatchObject({ outcome: 'ok', attempts: 3 });
    expect(page(`${site.origin}/dead`)).toMatchObject({ outcome: 'http-error', status: 500, attempts: 3 });
    expect(report).toMatchObject({ state: 'finished', ok: 6, errors: 2 });
  });

  test('each site gets its own page limit, and one that is down fails with the true reason', async () => {
    const sites = await Promise.all([serveSite({ '*': tree(30) }), serveSite({ '*': tree(30) })]);
    const down = `http://127.0.0.1:${await freePort()}/`;
    const seeds = sites.map(({ port }, n) => `http://site${n}.test:${port}/`);
    const resolve = sites.map(({ host, port }, n) => `site${n}.test:${port}:${host}`);
    const first = await crawled([...seeds, down], { ...store(), resolve, maxPagesPerSite: 5, retries: 0, workers: 2 });
    for (const site of sites) expect(site.paths().sort()).toEqual(['/', '/p1', '/p2', '/p3', '/p4']);
    expect(first.page(down)).toMatchObject({ outcome: 'failed', reason: 'connect' });
    expect(first.report).toMatchObject({ state: 'limited', stoppedBy: 'max-pages-per-site' });
    expect((await first.again({ maxPagesPerSite: 'none' })).report).toMatchObject({ state: 'finished', ok: 60 });
  });

  test('links past the frontier limit are dropped, counted, and do not come back', async () => {
    const site = await serveSite(wide(51));
    const first = await crawled(site.url, { ...store(), maxFrontier: 10 });
    expect(first.report).toMatchObject({ state: 'limited', stoppedBy: 'max-frontier', fetched: 11, dropped: 40 });
    await first.again({ maxFrontier: 'none' });
    expect(site.paths()).toHaveLength(11);
  });

  test('the time limit stops a run, and the next run has its own', async () => {
    const site = await serveSite(wide(200));
    const first = await crawled(site.url, { ...store(), maxTime: '300ms', rate: 10 });
    expect(first.report).toMatchObject({ state: 'limited', stoppedBy: 'max-time', fetched: site.paths().length });
    const second = await first.again({ maxTime: '1h', rate: 'unlimited' });
    expect(second.report).toMatchObject({ state: 'finished', fetched: 200 });
    expect(site.repeats()).toBe(0);
  });
});
