import { appendFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  CrawlIndex,
  clickPathOf,
  inlinksOf,
  listFinding,
  listRelated,
  queryPages,
  urlMeantBy,
} from '../../packages/analysis/src/index.ts';
import { at, crawlFolder, error, redirect, seed, visit } from './crawl-folder.js';

/** More than is read or written at a time. */
const MANY = 9000;
const pageAt = (n, rest) => visit(`/p/${n}`, { ms: (n * 7919) % 1000, links: ['/', `/p/${n + 1}`], ...rest });
const PAGES = Array.from({ length: MANY }, (_, n) => pageAt(n));
const text = (visits) => visits.map((line) => `${JSON.stringify(line)}\n`).join('');

async function open(folder) {
  const index = await CrawlIndex.at(CrawlIndex.pathIn(folder));
  onTestFinished(() => index.close());
  await index.update(folder);
  await index.updateFindings(folder);
  return index;
}

test('two readers that build one index at once load each line once, and a third loads none', async () => {
  const folder = crawlFolder(PAGES, '{"url":"half a li');
  const [index] = await Promise.all([open(folder), open(folder)]);
  expect(index.count).toBe(MANY);
  for (const n of [0, MANY - 1]) expect(index.find(at(`/p/${n}`))).toEqual(PAGES[n]);
  expect(index.find(at('/'))).toBeUndefined();
  expect(inlinksOf(index, at('/'), 8191, 2)).toEqual({
    total: MANY,
    items: [8191, 8192].map((n) => ({ url: at(`/p/${n}`), via: 'link', text: '/' })),
  });
  expect(inlinksOf(index, at('/nowhere'))).toEqual({ total: 0, items: [] });
  const progress = [];
  await index.update(folder, (...step) => progress.push(step));
  expect(progress).toEqual([]);
});

test('inlinks and click paths say how each URL leads to the next', async () => {
  const odd = at('/q?a\\b');
  const index = await open(
    crawlFolder([
      seed([{ url: at('/old'), text: 'Old {"url":"é {' }], { data: { links: [{ url: odd }] } }),
      redirect('/old', '/new'),
      visit('/new', { from: at('/old'), assets: [odd], links: [{ url: odd, text: 'x'.repeat(3000), nofollow: true }] }),
      visit('/lone', { from: at('/sitemap.xml'), orphan: true, assets: [odd] }),
    ]),
  );
  expect(inlinksOf(index, odd)).toMatchObject({
    total: 2,
    items: [
      { url: at('/new'), via: 'link', nofollow: true },
      { url: at('/lone'), via: 'asset' },
    ],
  });
  expect(clickPathOf(index, at('/new'))).toEqual([
    { url: at('/'), via: 'seed' },
    { url: at('/old'), via: 'link', text: 'Old {"url":"é {' },
    { url: at('/new'), via: 'redirect' },
  ]);
  expect(clickPathOf(index, at('/lone')).map(({ via }) => via)).toEqual(['start', 'sitemap']);
});

test('a link is found whatever its length and spelling, and URLs that differ little keep apart', async () => {
  const tails = ['', 'a', 'ab', 'abc', 'abcd', 'abce', 'bacd', '{"u', 'é', 'abcdé', '日本語の', 'a\\', 'abcd\\e'];
  const urls = tails.flatMap((tail) => [at(`/${tail}`), at(`/x${tail}`)]);
  const sources = urls.map((url, n) => visit(`/source/${n}`, { links: ['/first', url] }));
  const index = await open(crawlFolder([...sources, ...urls.map((url) => error(url, 404))]));
  const { rows } = listFinding(index, 'broken-links');
  for (const [n, url] of urls.entries()) {
    expect(inlinksOf(index, url), url).toMatchObject({ total: 1, items: [{ url: at(`/source/${n}`), text: url }] });
    expect(rows.find((row) => row.url === url).related.kept).toEqual([[at(`/source/${n}`), `“${url}”`]]);
  }
});

test('an open index follows a file that grows, is cut back, is edited or is replaced', async () => {
  const folder = crawlFolder(PAGES.slice(0, 800));
  const path = join(folder, 'pages.jsonl');
  const index = await open(folder);
  appendFileSync(path, text(PAGES.slice(800, 900)));
  await Promise.all([index.update(folder), index.update(folder)]);
  expect(inlinksOf(index, at('/')).total).toBe(900);

  truncateSync(path, text(PAGES.slice(0, 500)).length);
  appendFileSync(path, text(PAGES.slice(600, 1000)));
  await index.update(folder);
  expect([index.lineOf(at('/p/550')), index.lineOf(at('/p/999'))]).toEqual([-1, 899]);

  const withStatusAt = (changed) => text(PAGES.slice(0, 900).with(changed, pageAt(changed, { status: 203 })));
  const found = () => queryPages(index, { status: '203' }).items.map(({ url }) => url);
  for (const changed of [850, 860]) {
    writeFileSync(path, withStatusAt(changed));
    await index.update(folder);
    expect(found()).toEqual([at(`/p/${changed}`)]);
  }
  writeFileSync(`${path}.new`, withStatusAt(100));
  renameSync(`${path}.new`, path);
  await index.update(folder);
  expect(found()).toEqual([at('/p/100')]);
});

test('an index of another version is built again', async () => {
  const folder = crawlFolder(PAGES.slice(0, 10));
  await CrawlIndex.read(folder, ({ database }) => {
    database.exec('DROP TABLE edges; CREATE TABLE edges (other)');
    database.setMark('format', 'older');
  });
  expect(inlinksOf(await open(folder), at('/')).total).toBe(10);
});

test('a folder that cannot hold the index is read all the same', async () => {
  const folder = crawlFolder(PAGES.slice(0, 10));
  writeFileSync(join(folder, '.index'), '');
  expect(inlinksOf(await open(folder), at('/')).total).toBe(10);
});

test.each([
  ['-ms', (a, b) => b.ms - a.ms],
  ['url', (a, b) => (a.url < b.url ? -1 : 1)],
])('paging by %s gives each match once, in order', async (sort, order) => {
  const index = await open(crawlFolder(PAGES));
  const wanted = PAGES.filter(({ url }) => url.includes('77')).toReversed();
  const urls = [];
  let cursor;
  do {
    const list = queryPages(index, { search: '77', sort, limit: 50, cursor });
    expect(list.total).toBe(wanted.length);
    urls.push(...list.items.map(({ url }) => url));
    cursor = list.next;
  } while (cursor !== null);
  expect(urls).toEqual(wanted.sort(order).map(({ url }) => url));
});

test('filters pick lines by status, depth, host, finding, change and pasted text', async () => {
  const index = await open(
    crawlFolder([
      seed(['/moved', 'https://other.test:8443/']),
      redirect('/moved', '/end'),
      error('/end', 404),
      error('https://other.test:8443/', 403, { external: true }),
      visit('/caf%C3%A9', { title: 'Menü', change: 'added', depth: null }),
      visit('/b', { title: 'Menü', noindex: true }),
    ]),
  );
  const paths = (query) => queryPages(index, query).items.map(({ url }) => url.replace(at(''), ''));
  expect(paths({ status: '4xx', host: 'Shop.test' })).toEqual(['/end']);
  expect(paths({ host: 'other.test', finding: 'unverified' })).toHaveLength(1);
  expect(paths({ finding: 'broken-links' })).toEqual(['/moved']);
  expect(paths({ finding: 'duplicate-titles', sort: 'url' })).toEqual(['/b', '/caf%C3%A9']);
  expect(paths({ outcome: 'error' })).toHaveLength(2);
  expect(paths({ finding: 'noindex' })).toEqual(['/b']);
  for (const query of [{ depth: 'none' }, { change: 'added' }, { search: 'CAFÉ menü' }, { search: '/caf%c3%a9#x' }]) {
    expect(paths(query)).toEqual(['/caf%C3%A9']);
  }
  for (const query of [{ status: 'bad' }, { finding: 'constructor' }, { sort: 'x' }, { cursor: '!' }, { limit: 0 }]) {
    expect(() => queryPages(index, query)).toThrow(/Use |must be/);
  }
});

test('a path starts the path, a host may have a port, and a pasted URL finds its page', async () => {
  const docs = 'http://shop.test:8080/docs/';
  const urls = [docs, `${docs}a?id=1`, 'http://shop.test:8080/blog/docs/', at('/else')];
  const index = await open(crawlFolder(urls.map((url) => visit(url, { title: 'Page' }))));
  const found = (query) => queryPages(index, query).items.map(({ url }) => url);
  expect(found({ search: '/docs/' })).toEqual(urls.slice(0, 2));
  expect(found({ host: 'shop.test' })).toEqual(urls);
  expect(found({ host: 'shop.test:8080' })).toEqual(urls.slice(0, 3));
  expect(found({ host: 'shop.test:443' })).toEqual([at('/else')]);
  for (const typed of ['/docs/a?id=1', 'shop.test:8080/docs/a?id=1', `${docs}a?utm_source=mail&id=1#top`]) {
    expect([found({ search: typed }), urlMeantBy(index, typed)], typed).toEqual([[urls[1]], urls[1]]);
  }
  expect(found({ search: '/docs/?utm_source=mail' })).toEqual([docs]);
  expect(urlMeantBy(index, '/else')).toBe(at('/else'));
  expect(urlMeantBy(index, 'shop.test:8080/never')).toBe('http://shop.test:8080/never');
});

test('findings come the most linked first, or as they are sorted', async () => {
  const index = await open(
    crawlFolder([
      seed(['/a', '/b', '/c', '/x', '/y']),
      ...['/x', '/y'].map((path) => visit(path, { noindex: true, links: path === '/x' ? ['/b', '/c', '/y'] : ['/b'] })),
      ...[error('/c', 404), error('/a', 500), error('/b', 410)],
    ]),
  );
  const paths = (id, sort) => listFinding(index, id, { sort }).rows.map(({ url }) => url.replace(at(''), ''));
  expect(paths('broken-links')).toEqual(['/b', '/c', '/a']);
  expect(paths('noindex')).toEqual(['/y', '/x']);
  expect(paths('broken-links', 'url')).toEqual(['/a', '/b', '/c']);
  expect(paths('broken-links', 'Answer')).toEqual(['/c', '/b', '/a']);
  expect(paths('broken-links', 'inlinks')).toEqual(['/a', '/c', '/b']);
  expect(listFinding(index, 'broken-links', { urls: [at('/c'), at('/x')] })).toMatchObject({
    total: 1,
    rows: [{ url: at('/c') }],
  });
  expect(listRelated(index, 'broken-links', at('/b'), { offset: 1, limit: 1 })).toEqual({
    total: 3,
    items: [{ url: at('/x'), note: '“/b”' }],
  });
  expect(() => paths('broken-links', 'url; --')).toThrow('not a valid sort');
});
