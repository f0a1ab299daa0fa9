import { expect } from 'vitest';
import { LEAF, links, redirect, typed } from '../../support/site.js';

const NAMES = ['shop.test', 'www.shop.test', 'blog.shop.test', 'myshop.test'];

/** One server under four names, whose front pages all link to each other. */
const named =
  (scope, reached) =>
  ({ host, port }) => ({
    seeds: `http://www.shop.test:${port}/`,
    options: { scope, resolve: NAMES.map((name) => `${name}:${port}:${host}`) },
    site: { '/': links(...NAMES.map((name) => `http://${name}:${port}/`)) },
    also: ({ pages }) => expect(pages.map(({ url }) => new URL(url).hostname).sort()).toEqual(reached.toSorted()),
  });

export default {
  'scope site is the host, with or without www': named('site', NAMES.slice(0, 2)),
  'scope domain adds the subdomains': named('domain', NAMES.slice(0, 3)),
  'scope all has no bounds': named('all', NAMES),

  "scope path is the seed's folder": ({ a }) => ({
    seeds: `${a}/docs/index.html?from=/x/`,
    options: { scope: 'path' },
    site: { '*': links('/docs/', '/docs/api/a', '/docs-old/', '/docs', '/', '/x?/docs/') },
    requests: ['/docs/index.html?from=/x/', '/docs/', '/docs/api/a'],
  }),

  'include and exclude apply to links and redirect targets, but not to seeds': ({ a }) => ({
    seeds: [`${a}/`, `${a}/shop/old/seed`],
    options: { include: ['/shop/', /\.pdf$/], exclude: '/old/' },
    site: {
      '/': links('/shop/1', '/shop/old/2', '/about', '/list.pdf', '/shop/to-old', '/shop/to-about'),
      '/shop/to-old': redirect('/shop/old/3'),
      '/shop/to-about': redirect('/about'),
      '*': LEAF,
    },
    requests: ['/', '/shop/old/seed', '/shop/1', '/list.pdf', '/shop/to-old', '/shop/to-about'],
    report: { state: 'finished', skipped: 0, remaining: 0 },
  }),

  'dropped parameters leave the rest of a query as it was': () => ({
    options: { dropParam: ['utm_*', 'sid'] },
    site: { '/': links('/p?utm_a=1', '/p?sid=2&utm_b', '/p', '/q?z=a+b&sid=1&side=%7e&a'), '*': LEAF },
    requests: ['/', '/p', '/q?z=a+b&side=%7e&a'],
  }),

  'a server that adds a dropped parameter back by redirect is still crawled': () => ({
    options: { dropParam: 'lang' },
    site: { '/': links('/p?lang=de'), '/p': redirect('/p?lang=en', 302), '/p?lang=en': links('/q'), '/q': LEAF },
    requests: ['/', '/p', '/p?lang=en', '/q'],
  }),

  ...Object.fromEntries(
    [true, false].map((obeyNofollow) => [
      `nofollow is ${obeyNofollow ? 'obeyed when asked' : 'ignored by default'}`,
      () => ({
        options: { obeyNofollow },
        site: {
          '/': `<a rel="ugc NoFollow" href=/n1></a><a rel=nofollow href=/both></a>${links('/both', '/meta', '/header')}`,
          '/meta': `<meta name=robots content="index, nofollow">${links('/n2')}`,
          '/header': typed('text/html', links('/n3'), { 'x-robots-tag': 'nofollow' }),
          '*': LEAF,
        },
        requests: ['/', '/both', '/meta', '/header', ...(obeyNofollow ? [] : ['/n1', '/n2', '/n3'])],
      }),
    ]),
  ),

  'assets are requested once, at any depth limit, and never crawled': ({ b }) => ({
    options: { assets: true, depth: 1, exclude: 'tracker', private: 'allow' },
    site: {
      '/': `<img srcset="/c_fit,w_1/a.jpg 1x,/c_fit,w_2/a.jpg 2x"><script src=/tracker.js></script>
        <img src=/page><link rel=stylesheet href="${b}/site.css">${links('/page')}`,
      '/page': '<img src=/c_fit,w_1/a.jpg><img src=/html-image><img src=/moved>',
      '/moved': redirect('/moved.png'),
      '/html-image': links('/never'),
      '*': typed('image/png', 'x'),
    },
    other: { '*': typed('text/css', 'a{}') },
    requests: ['/', '/page', '/c_fit,w_1/a.jpg', '/c_fit,w_2/a.jpg', '/html-image', '/moved', '/moved.png'],
    otherRequests: ['/site.css'],
    pages: { '/page': { asset: undefined, depth: 1 }, '/moved.png': { asset: true } },
  }),

  "external links are requested once, and another site's refusal is not a broken link": ({ a, b }) => ({
    options: { checkExternal: true, assets: true, private: 'allow', exclude: '/skip' },
    site: {
      '/': `${links(...['ok', 'gone', '403', '999', 'skip', 'back'].map((path) => `${b}/${path}`), '/p', '/out')}
        <img src="${b}/401"><img src="${b}/gone.png"><img src=/403.png>`,
      '/p': links(`${b}/ok`),
      '/out': redirect(`${b}/403`),
      '/403.png': { status: 403 },
      '/hidden': links('/deeper'),
      '/deeper': LEAF,
    },
    other: {
      '/ok': links('/never'),
      '/back': redirect(`${a}/hidden`),
      ...Object.fromEntries([401, 403, 999].map((status) => [`/${status}`, { status }])),
    },
    otherRequests: ['/ok', '/gone', '/403', '/999', '/401', '/gone.png', '/back'],
    pages: { [`${b}/ok`]: { outcome: 'ok', external: true }, '/deeper': { outcome: 'ok', external: undefined } },
    also({ read }) {
      const broken = read('broken-links.csv').match(/^http[^,]*/gm);
      expect(broken.sort()).toEqual([`${a}/403.png`, `${b}/gone`, `${b}/gone.png`].sort());
    },
  }),

  'a private address that the user did not name is never asked, by link, asset, redirect or sitemap': ({ b }) => {
    const unnamed = b.replace(/\/\/127\.0\.0\.1:/, '//localhost:');
    return {
      options: { scope: 'all', assets: true, sitemaps: true },
      site: {
        '/robots.txt': `Sitemap: ${unnamed}/sitemap.xml`,
        '/': `${links(`${unnamed}/`, '/go')}<img src="${unnamed}/image">`,
        '/go': redirect(`${unnamed}/inner`),
      },
      report: { fetched: 2, byReason: { 'private-address': 3 } },
      also: ({ other }) => expect(other.log).toEqual([]),
    };
  },

  'private deny refuses even a seed': () => ({
    options: { private: 'deny' },
    site: { '/': LEAF },
    pages: { '/': { outcome: 'skipped', reason: 'private-address' } },
    also: ({ site }) => expect(site.log).toEqual([]),
  }),

  'an international host name is one site however it is spelled': ({ host, port }) => ({
    seeds: `http://bücher.test:${port}`,
    options: { resolve: `bücher.test:${port}:${host}` },
    site: { '/': links(`//BÜCHER.test:${port}/ä`, `//xn--bcher-kva.test:${port}/%C3%A4`), '*': LEAF },
    requests: ['/', '/%C3%A4'],
  }),
};
