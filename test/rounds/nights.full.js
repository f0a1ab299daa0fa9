import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accept, diff, diffPage, rounds, why } from '../../apps/library/src/index.ts';
import { scratch } from '../support/processes.js';
import { bothStores } from '../support/redis.js';
import { links, many, serveSite } from '../support/site.js';
import { project, trawl } from '../support/trawl.js';
import { NOTICE, nightly, PATHS, page, shop, sitemap } from './stub-shop.js';

const STORES = bothStores();

// holds.full.js has each cause of a hold.
test('a site is held alone, until it is accepted', async () => {
  const sites = { 'a.test': shop(), 'b.test': { '/': page('Other', '/x', '/y'), '/x': page('X'), '/y': page('Y') } };
  const { night, documents, place } = nightly(sites);
  await night();
  sites['a.test']['/apple'] = page('Apricot');
  sites['b.test'] = { '/': NOTICE };
  expect(await night()).toMatchObject({ held: [{ site: 'b.test' }], changes: { changed: 1, removed: 0 } });
  expect(await documents()).toMatchObject({ '/apple': 'Apricot', '/x': 'X stale' });
  expect((await why('n', 'https://b.test/x', place)).message).toContain('Its site is held');

  expect(await accept('n', place)).toMatchObject({
    round: 2,
    sites: ['b.test'],
    changes: { changed: 2, removed: 2 },
  });
  expect(await documents({ since: 2 })).toEqual({ '/': 'Wir', '/x': 'deleted', '/y': 'deleted' });
  expect(await night()).toMatchObject({ round: 3, held: [] });
});

test('a document is deleted on evidence, and otherwise kept as stale', async () => {
  const pages = { ...shop(), '/apple': page('Apple', '/core'), '/core': page('Core') };
  const { night, documents } = nightly({ 'a.test': pages });
  await night();
  Object.assign(pages, {
    '/apple': 503,
    '/bread': 410,
    '/cheese': { location: '/date' },
    '/': page('Home', ...PATHS.slice(0, -1)),
  });
  pages['/egg'] = '<title>Page not found</title><h1>Page not found</h1><p>There is nothing at this address.</p>';
  expect(await night()).toMatchObject({ held: [], stale: 2 });
  const deleted = { '/bread': 'deleted', '/cheese': 'deleted', '/egg': 'deleted', '/lime': 'deleted' };
  expect(await documents({ since: 1 })).toEqual({
    '/': 'Home',
    '/apple': 'Apple stale',
    '/core': 'Core stale',
    ...deleted,
  });
  await night();
  expect(await documents({ since: 2 })).toEqual({});
  expect(await documents()).toMatchObject({ '/core': 'Core stale' });
});

test('--max-pages-per-site leaves pages stale on the site that reached it, and deletes on the others', async () => {
  const small = { '/': page('Small', '/x', '/y'), '/x': page('X'), '/y': page('Y') };
  const { night, documents } = nightly({ 'a.test': shop(), 'b.test': small });
  await night();
  small['/'] = page('Small', '/x');
  expect(await night({ maxPagesPerSite: 5 })).toMatchObject({ held: [], stale: 8, changes: { removed: 1 } });
  expect(await documents({ since: 1 })).toMatchObject({ '/y': 'deleted', '/lime': 'Lime stale' });
});

test("a site without a sitemap is no failure, and does not keep another's deleted orphans", async () => {
  const pages = { ...shop(), '/': page('Home', ...PATHS.slice(2)), '/sitemap.xml': sitemap(['/apple', '/bread']) };
  const { night, documents } = nightly({ 'a.test': pages, 'b.test': { '/': page('Home') } }, { sitemaps: true });
  expect((await night()).sitemaps).toMatchObject({ read: 1, failed: 0, absent: 1 });
  pages['/sitemap.xml'] = sitemap(['/apple']);
  await night();
  expect(await documents()).not.toHaveProperty('/bread');
  delete pages['/sitemap.xml'];
  await night();
  expect((await documents())['/apple']).toBe('Apple stale');
});

test("a page's diff shows a change that its Markdown does not hold", async () => {
  const form = (text) => `<main><p>Edit this page.</p><textarea>${text}</textarea></main>`;
  const pages = { '/': form('Old') };
  const { night, place } = nightly({ 'a.test': pages });
  await night();
  pages['/'] = form('New');
  expect((await night()).changes.changed).toBe(1);
  expect(await diffPage('n@1', 'n', 'a.test/', place)).toMatch(/^-contentHash: .*\n\+contentHash: /m);
});

test('a named worker that starts before the next round waits for it', async () => {
  const site = await serveSite(shop());
  const shopCrawl = project(Object.fromEntries(STORES).redis());
  await shopCrawl.crawl(site.url, '--refresh');
  const worker = shopCrawl.startWorker('--name', shopCrawl.name);
  await expect.poll(() => worker.stderr).toContain('Waiting a minute for the next');
  expect((await shopCrawl.run('refresh', '--workers', 0)).code).toBe(0);
  expect(shopCrawl.report()).toMatchObject({ round: 2, ok: 13 });
  expect((await worker.done).code).toBe(0);
});

test('earlier rounds can be exported and compared, until --keep-rounds drops them', async () => {
  const pages = shop();
  const { night, documents, place, folder } = nightly({ 'a.test': pages }, { keepRounds: 3 });
  for (const word of ['One', 'Two', 'Three', 'Four']) {
    pages['/apple'] = page(word);
    await night();
  }
  expect((await rounds('n', place)).map(({ round, accepted }) => [round, accepted])).toEqual([
    [2, false],
    [3, false],
    [4, true],
  ]);
  expect((await documents({}, 'n@2'))['/apple']).toBe('Two');
  expect(readdirSync(join(folder, 'history/texts'))).toHaveLength(2);
  expect((await diff('n', undefined, place)).changes).toEqual([
    { url: 'https://a.test/apple', change: 'changed', what: ['content'] },
  ]);
  expect(await diffPage('n@2', 'n', 'a.test/apple', place)).toMatch(
    /^--- n@2 .*\n-title: Two\n\+title: Four\n.*\n-Two\. .*\n\+Four\. /s,
  );
  await expect(documents({ since: 1 })).rejects.toThrow(
    /no longer keeps round 1. It has rounds 2, 3, 4. Export without --since/,
  );
  await expect(documents({}, 'n@5')).rejects.toMatchObject({ code: 'no-such-round' });
});

test('a quiet night adds at most 100 bytes a page, and nothing once --keep-rounds is reached', async () => {
  const paths = many(150, (n) => `/page-${n}`);
  const pages = {};
  const { night, folder, documents } = nightly({ 'a.test': pages }, { keepRounds: 2 });
  const sizes = [];
  for (const hours of [1, 2, 3, 4]) {
    const noise = () =>
      `<p><time datetime="2026-01-01">${hours} hours ago</time></p><footer>${links(`/?csrf_token=${crypto.randomUUID()}`)}</footer>`;
    for (const path of ['/', ...paths])
      pages[path] = page(path, ...(path === '/' ? paths : paths.slice(0, 20))).replace('</main>', `${noise()}</main>`);
    await night({ exclude: 'csrf' });
    sizes.push(
      readdirSync(folder, { recursive: true })
        .map((name) => statSync(join(folder, name)))
        .reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0),
    );
  }
  // On the second night the lines gain `change` and `changedAt`, and the report a list of changes.
  expect(sizes[1] - sizes[0]).toBeLessThan(200 * 151);
  expect(Math.abs(sizes[3] - sizes[2])).toBeLessThan(20 * 151);
  expect(
    statSync(join(folder, JSON.parse(readFileSync(join(folder, 'manifest.json'))).rounds[0].tables.patch[0].file)).size,
  ).toBeLessThan(90 * 151);
  expect(await documents({ since: 3 })).toEqual({});
});

test.each(STORES)(
  'on the %s store, a new broken link fails each night until it is mended or accepted',
  async (_, store) => {
    const site = await serveSite({ ...shop(), '/': page('Home', ...PATHS, '/old') });
    const shopCrawl = project(store());
    const night = async (...flags) => (await shopCrawl.crawl(site.url, '--refresh', '--retries', 0, ...flags)).code;
    const gated = () => night('--fail-on', 'new-broken-links');
    await gated();
    site.routes['/apple'] = { status: 503 };
    expect(await gated()).toBe(0);
    expect(await gated()).toBe(3);
    await night();
    expect(await gated()).toBe(3);
    expect((await shopCrawl.run('accept')).stderr).toContain('with 1 new finding');
    expect(await gated()).toBe(0);
  },
);

test.each([[[]], [['--fresh']], [['--refresh']]])(
  "a folder of the user's is refused with %j, and left as it was",
  async (flags) => {
    const dir = scratch();
    const files = ['docs/markdown/guide.md', 'docs/screenshots/a.png', 'docs/next/plan.txt'].map((file) =>
      join(dir, file),
    );
    for (const file of files) {
      mkdirSync(join(file, '..'), { recursive: true });
      writeFileSync(file, 'mine');
    }
    const { code, stderr } = await trawl(['http://127.0.0.1:9/', '--dir', dir, '--name', 'docs', ...flags]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('holds files that trawl did not write')]);
    expect(readdirSync(join(dir, 'docs')).sort()).toEqual(['markdown', 'next', 'screenshots']);
    expect(files.filter(existsSync)).toEqual(files);
  },
);

test("--fresh and later rounds leave the files that a user put into a crawl's folder", async () => {
  const { night, folder } = nightly({ 'a.test': shop() });
  await night();
  mkdirSync(join(folder, 'next'));
  const files = ['markdown/a-test/mine.md', 'report-mine.csv', 'next/mine.txt', 'pages/mine.txt'].map((file) =>
    join(folder, file),
  );
  for (const file of files) writeFileSync(file, 'mine');
  await night();
  expect(await night({ fresh: true, markdown: false })).toMatchObject({ round: 1 });
  expect(files.filter(existsSync)).toEqual(files);
  expect(readdirSync(join(folder, 'markdown/a-test'))).toEqual(['mine.md']);
});
