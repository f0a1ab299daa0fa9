import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { LEAF, links, many, redirect, typed } from '../../support/site.js';

const text = (body) => typed('text/plain', body);
const xml = (body) => typed('application/xml', body);
const listing = (root, item, urls) =>
  `<${root}>${urls.map((url) => `<${item}><loc>${url}</loc></${item}>`).join('')}</${root}>`;
const urlset = (...urls) => listing('urlset', 'url', urls);
const index = (...urls) => listing('sitemapindex', 'sitemap', urls);
const hops = (count) =>
  Object.fromEntries(many(count, (n) => [n === 0 ? '/robots.txt' : `/r${n}`, redirect(`/r${n + 1}`)]));
const NO = text('User-agent: *\nDisallow: /no');

export default {
  'robots.txt is asked for once, and covers links and redirect targets': () => ({
    options: { workers: 3 },
    site: {
      '/robots.txt': text(
        '\uFEFFUser-agent: *\rDisallow: /\r\rUser-agent: Trawl\rDisallow: /admin\rAllow: /admin/help\r',
      ),
      '/': links('/admin', '/admin/help', '/door'),
      '/door': redirect('/admin/users'),
      '*': LEAF,
    },
    requests: ['/', '/admin/help', '/door'],
    pages: { '/admin': { outcome: 'skipped', reason: 'robots' }, '/admin/users': { reason: 'robots' } },
    also: ({ site }) => expect(site.log).toHaveLength(4),
  }),

  'robots.txt that answers 5xx forbids everything, and 4xx nothing': ({ a, b }) => ({
    seeds: [a, b],
    options: { retries: 1 },
    site: { '/robots.txt': { status: 500 }, '/': LEAF },
    other: { '/robots.txt': { status: 401, body: 'User-agent: *\nDisallow: /' }, '/': LEAF },
    requests: [],
    otherRequests: ['/'],
    pages: { '/': { outcome: 'skipped', reason: 'robots-unreachable' } },
    also: ({ site }) => expect(site.log).toHaveLength(2),
  }),

  'robots.txt is followed through five redirects': () => ({
    site: { ...hops(5), '/r5': NO, '/': links('/no'), '/no': LEAF },
    pages: { '/no': { reason: 'robots' } },
  }),

  'robots.txt that redirects in a circle forbids nothing': () => ({
    site: { '/robots.txt': redirect('/robots.txt'), '/': LEAF },
    pages: { '/': { outcome: 'ok' } },
  }),

  'ignoring robots.txt does not even ask for it': () => ({
    options: { ignoreRobots: true },
    site: { '/robots.txt': NO, '/': links('/no'), '/no': LEAF },
    also: ({ site }) => expect(site.log.map(({ path }) => path)).toEqual(['/', '/no']),
  }),

  'sitemaps of every form give orphans, after the linked pages and without changing their depth': ({ a }) => ({
    options: { sitemaps: true },
    site: {
      '/robots.txt': text(`Sitemap: ${a}/index\nSitemap: ${a}/missing\nUser-agent: *\nDisallow: /no`),
      '/index': xml(index(...['file', 'wire', 'twice', 'text', 'rss', 'index'].map((name) => `${a}/${name}`))),
      '/file': typed('application/octet-stream', gzipSync(urlset(`${a}/deep`, `${a}/o1`, `${a}/no`))),
      '/wire': typed('text/xml', gzipSync(urlset(`${a}/o2`)), { 'content-encoding': 'gzip' }),
      '/twice': typed('application/gzip', gzipSync(gzipSync(urlset(`${a}/o3`))), { 'content-encoding': 'gzip' }),
      '/text': text(`${a}/o4\r\n`),
      '/rss': xml(`<rss><channel><item><link>${a}/o5</link></item></channel></rss>`),
      '/missing': { status: 404 },
      '/': links('/mid'),
      '/mid': links('/deep'),
      '/o1': links('/behind', '/mid'),
      '*': LEAF,
    },
    pages: {
      '/deep': { depth: 2, orphan: undefined },
      ...Object.fromEntries(many(5, (n) => [`/o${n + 1}`, { outcome: 'ok', depth: null, orphan: true }])),
      '/behind': { depth: null, orphan: undefined },
      '/no': { reason: 'robots' },
      '/index': null,
    },
    report: { byDepth: { 0: 1, 1: 1, 2: 1, none: 6 }, sitemaps: { read: 6, failed: 1 } },
    also: ({ site }) => expect(site.paths().slice(0, 3)).toEqual(['/', '/mid', '/deep']),
  }),

  '/sitemap.xml is the fallback, and its entries out of scope are counted and left': ({ a, b }) => ({
    options: { sitemaps: true, private: 'allow' },
    site: { '/': LEAF, '/sitemap.xml': xml(urlset(`${b}/1`, `${b}/2`, `${a}/3`)), '/3': LEAF },
    requests: ['/', '/sitemap.xml', '/3'],
    report: { sitemaps: { outOfScope: 2 } },
  }),

  'a seed that is a sitemap index gives seeds': ({ a }) => ({
    seeds: `${a}/maps/all`,
    options: { depth: 1 },
    site: {
      '/maps/all': xml(index(`${a}/maps/moved`)),
      '/maps/moved': redirect('/maps/one'),
      '/maps/one': xml(urlset(`${a}/x`, `${a}/y`)),
      '/x': links('/y', '/z'),
      '*': LEAF,
    },
    requests: ['/maps/all', '/maps/moved', '/maps/one', '/x', '/y', '/z'],
    pages: { '/y': { depth: 0, orphan: undefined }, '/z': { depth: 1 } },
  }),

  'a seed that is a sitemap pays nothing of the page limit': ({ a }) => ({
    seeds: `${a}/sitemap.xml`,
    options: { maxPages: 2 },
    site: { '/sitemap.xml': xml(urlset(`${a}/1`, `${a}/2`, `${a}/3`)), '*': LEAF },
    requests: ['/sitemap.xml', '/1', '/2'],
    report: { fetched: 2, remaining: 1, stoppedBy: 'max-pages' },
  }),

  'indexes nest five deep and no more': ({ a }) => ({
    seeds: `${a}/0`,
    site: { '*': ({ url }) => xml(index(`${a}/${Number(url.slice(1)) + 1}`)) },
    requests: many(6, (n) => `/${n}`),
    report: { sitemaps: { cut: 1 } },
  }),

  'a sitemap that is both a seed and named by robots.txt is read once': ({ a }) => ({
    seeds: `${a}/map.xml`,
    options: { sitemaps: true },
    site: { '/robots.txt': text(`Sitemap: ${a}/map.xml`), '/map.xml': xml(urlset(`${a}/p`)), '/p': LEAF },
    requests: ['/map.xml', '/p'],
    report: { sitemaps: { read: 1 } },
  }),

  'the sitemaps are those of the site that the seed moved to': ({ b }) => ({
    options: { sitemaps: true, private: 'allow' },
    site: { '/': redirect(`${b}/home`) },
    other: { '/sitemap.xml': xml(urlset(`${b}/lone`)), '*': LEAF },
    requests: ['/'],
    otherRequests: ['/home', '/sitemap.xml', '/lone'],
  }),

  'pages that wait past the depth limit are no orphans, and hold back no orphan or asset': ({ a }) => ({
    options: { depth: 1, sitemaps: true, assets: true },
    site: {
      '/': links('/1'),
      '/1': `${links('/2')}<img src=/image>`,
      '/sitemap.xml': xml(urlset(`${a}/2`, `${a}/lone`)),
      '*': LEAF,
    },
    requests: ['/', '/1', '/image', '/sitemap.xml', '/lone'],
    report: { stoppedBy: 'depth', remaining: 1 },
  }),
};
