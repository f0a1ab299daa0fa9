import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { links } from '../support/site.js';
import { everyPage, LOGIN, NOTICE, nightly, PATHS, page, shop, sitemap, WORDS } from './stub-shop.js';

describe('a site is held', () => {
  test.each([
    ['answers 503', 'outage', everyPage(() => 503)],
    ['forbids everything in robots.txt', 'outage', { ...shop(), '/robots.txt': 'User-agent: *\nDisallow: /' }],
    ['shows a notice', 'notice', everyPage(() => NOTICE)],
    [
      'shows a notice that names each page',
      'notice',
      everyPage((path) => `<nav>${links(...PATHS)}</nav><p>No ${path}</p>`),
    ],
    ['shows a login form', 'login', everyPage(() => LOGIN)],
    ['redirects to a login form', 'login', { ...everyPage(() => ({ location: '/in' })), '/in': LOGIN }],
    ['ends the session near the end of the round', 'login', { ...shop(), '/kale': LOGIN, '/lime': LOGIN }],
    ['answers 404', 'vanished', {}],
  ])('when it %s', async (_, cause, pages) => {
    const sites = { 'a.test': shop() };
    const { night, documents, folder } = nightly(sites);
    await night();
    const good = await documents();
    sites['a.test'] = pages;
    for (const round of [2, 3]) {
      expect(await night()).toMatchObject({ round, held: [{ site: 'a.test', cause, pages: 13, since: 2 }], stale: 13 });
    }
    expect(Object.values(await documents()).sort()).toEqual(
      Object.values(good)
        .map((word) => `${word} stale`)
        .sort(),
    );
    expect(readdirSync(join(folder, 'markdown/a-test'))).toHaveLength(13);
    sites['a.test'] = shop();
    expect(await night()).toMatchObject({ held: [], stale: 0, changes: { unchanged: 13, added: 0, changed: 0 } });
    expect(await documents()).toEqual(good);
  });

  const moved = Object.fromEntries(WORDS.map((word, n) => [`/new${PATHS[n]}`, page(word)]));
  test.each([
    ['every page was edited', { ...everyPage((path) => page(`New ${path}`)), '/': page('New', ...PATHS) }],
    ['its pages moved', { ...moved, '/': page('Home', ...Object.keys(moved)) }],
    [
      'every page gained a login box',
      Object.fromEntries(
        Object.entries(shop()).map(([path, html]) => [path, `${html}<aside><input type="password"></aside>`]),
      ),
    ],
    ['--exclude leaves out most of it', shop(), { exclude: '/[a-k]\\w+$' }],
    ['--strip empties its pages', shop(), { strip: 'p' }],
    ['--max-pages ends the round', shop(), { maxPages: 2 }],
  ])('but not when %s', async (_, pages, settings) => {
    const sites = { 'a.test': shop() };
    const { night } = nightly(sites);
    await night();
    sites['a.test'] = pages;
    expect((await night(settings)).held).toEqual([]);
  });

  test.each([
    ['shows', LOGIN],
    ['redirects to', { location: '/in' }],
  ])('when a crawl has credentials, and only its last page %s a login form', async (_, answer) => {
    const sites = { 'a.test': { ...shop(), '/lime': page('Lime', '/zest'), '/zest': page('Zest'), '/in': LOGIN } };
    const { night, documents } = nightly(sites, { headers: { Cookie: 'sid=1' } });
    await night();
    sites['a.test']['/lime'] = answer;
    expect(await night()).toMatchObject({ held: [{ cause: 'login', lost: 2 }] });
    expect(await documents()).toMatchObject({ '/lime': 'Lime stale', '/zest': 'Zest stale' });
  });

  test('when a crawl has credentials, and two pages redirect to one address outside it', async () => {
    const sites = { 'a.test': shop() };
    const { night, documents } = nightly(sites, { headers: { Cookie: 'sid=1' } });
    await night();
    for (const path of ['/kale', '/lime']) sites['a.test'][path] = { location: `https://id.test/?back=${path}` };
    expect(await night()).toMatchObject({ held: [{ cause: 'login', lost: 2 }] });
    expect(await documents()).toMatchObject({ '/kale': 'Kale stale', '/lime': 'Lime stale' });
  });

  test.each([
    ['and all that is left has changed', [], [{ cause: 'vanished', lost: 4 }], 5],
    ['but not if a page stays as it was', ['/apple'], [], 2],
    ['but not if other pages take their place', ['/kale', '/lime'], [], 3],
  ])('when most of a small one vanishes, %s', async (_, left, held, kept) => {
    const menu = `<nav>${links('/', '/help', '/about')}</nav>`;
    const sites = { 'a.test': { ...shop(), '/': menu + page('Home', ...PATHS.slice(0, 4)) } };
    const { night, documents } = nightly(sites);
    await night();
    sites['a.test']['/'] = menu + page('Denied', ...left);
    expect((await night()).held).toMatchObject(held);
    expect(Object.keys(await documents())).toHaveLength(kept);
  });

  test('for a notice, when that also hides its sitemap', async () => {
    const orphans = PATHS.slice(2);
    const sites = {
      'a.test': { ...shop(), '/': page('Home', ...PATHS.slice(0, 2)), '/sitemap.xml': sitemap(orphans) },
    };
    const { night } = nightly(sites, { sitemaps: true });
    await night();
    sites['a.test'] = { ...everyPage(() => NOTICE), '/sitemap.xml': NOTICE };
    expect((await night()).held).toMatchObject([{ cause: 'notice', lost: 13 }]);
  });

  test('but not when it is back, after a first round that found only a notice', async () => {
    const sites = { 'a.test': { '/': { location: '/pause' }, '/pause': NOTICE } };
    const { night, documents } = nightly(sites);
    await night();
    sites['a.test'] = shop();
    expect((await night()).held).toEqual([]);
    expect(Object.keys(await documents()).sort()).toEqual(['/', ...PATHS]);
  });
});
