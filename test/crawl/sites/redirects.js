import { expect } from 'vitest';
import { LEAF, links, many, redirect } from '../../support/site.js';

const chain = (name, hops) =>
  Object.fromEntries([...many(hops, (n) => [`/${name}${n}`, redirect(`/${name}${n + 1}`)]), [`/${name}${hops}`, LEAF]]);
const needs = (cookie, page, otherwise) => (request) => (request.headers.cookie?.includes(cookie) ? page : otherwise);
const SECRETS = { headers: { 'X-Token': 'secret' }, user: 'ann:secret' };
const hasSecrets = ({ headers }) => headers['x-token'] === 'secret' && headers.authorization !== undefined;
const hasAny = ({ headers }) => Boolean(headers['x-token'] ?? headers.authorization ?? headers.cookie);

export default {
  'a redirect costs no depth, and links resolve against its end': ({ a, b }) => ({
    site: {
      '/': links('/was/here', '/utf8', '/away', '/loop1', '/self', '/again'),
      '/was/here': redirect('../is/here', 307),
      '/is/here': redirect('here/'),
      '/is/here/': links('child'),
      '/utf8': redirect('/stra\xC3\x9Fe#top', 303),
      '/away': redirect(`${b}/`),
      '/loop1': redirect('/loop2'),
      '/loop2': redirect('/loop1'),
      '/self': redirect('/self'),
      '/again': redirect('/'),
      '*': LEAF,
    },
    requests: [
      ...['/', '/was/here', '/is/here', '/is/here/', '/is/here/child', '/utf8', '/stra%C3%9Fe'],
      ...['/away', '/loop1', '/loop2', '/self', '/again'],
    ],
    pages: {
      '/was/here': { outcome: 'redirect', status: 307, location: `${a}/is/here` },
      '/is/here/': { depth: 1 },
      '/is/here/child': { depth: 2 },
      '/away': { location: `${b}/` },
      [`${b}/`]: null,
    },
  }),

  'twenty redirects are followed, and the twenty-first is not': () => ({
    site: { '/': links('/a0', '/b0'), ...chain('a', 20), ...chain('b', 21) },
    pages: { '/a20': { outcome: 'ok', depth: 1 }, '/b21': { outcome: 'skipped', reason: 'redirect-limit' } },
  }),

  'a seed that moves to www keeps its credentials': ({ host, port }) => ({
    seeds: `http://shop.test:${port}/`,
    options: { ...SECRETS, resolve: ['shop.test', 'www.shop.test'].map((name) => `${name}:${port}:${host}`) },
    site: {
      '/': ({ headers }) => (headers.host.startsWith('www.') ? links('/p') : redirect(`http://www.shop.test:${port}/`)),
      '/p': LEAF,
    },
    requests: ['/', '/', '/p'],
    also: ({ site }) => expect(site.log.every(hasSecrets)).toBe(true),
  }),

  'a seed that moves to another site brings it into scope, without credentials': ({ b }) => ({
    options: { ...SECRETS, private: 'allow' },
    site: { '/': redirect(`${b}/start`, 302, { 'set-cookie': 'id=secret' }) },
    other: { '/start': links('/next'), '/next': LEAF },
    otherRequests: ['/start', '/next'],
    pages: { [`${b}/start`]: { depth: 0, external: undefined } },
    also({ site, other }) {
      expect(site.log.every(hasSecrets)).toBe(true);
      // Cookies go by host, whatever the port.
      expect(other.log.filter(other.host === site.host ? hasSecrets : hasAny)).toEqual([]);
    },
  }),

  'credentials reach no other site by link, asset, redirect or sitemap': ({ a, b }) => ({
    seeds: a.replace('//', '//ann:secret@'),
    options: { headers: SECRETS.headers, private: 'allow', checkExternal: true, assets: true, sitemaps: true },
    site: {
      '/robots.txt': `Sitemap: ${b}/map.txt`,
      '/': `${links(`${b}/link`, '/go')}<img src="${b}/image">`,
      '/go': redirect(`${b}/target`),
      '/listed': LEAF,
    },
    other: { '/map.txt': `${a}/listed\n`, '*': LEAF },
    requests: ['/', '/go', '/listed'],
    otherRequests: ['/link', '/image', '/target', '/map.txt'],
    also({ site, other, read }) {
      expect(site.log.every(hasSecrets)).toBe(true);
      expect(other.log.filter(hasAny)).toEqual([]);
      expect(read('pages.jsonl') + read('report.json') + read('report.html')).not.toContain('secret');
    },
  }),

  'a redirect that sets a cookie and comes back is followed once': ({ a }) => ({
    site: {
      '/': links('/members', '/direct', '/never'),
      '/members': needs('seen=1', links('/m1'), redirect('/welcome', 302)),
      '/welcome': redirect('/members', 302, { 'set-cookie': 'seen=1; Path=/' }),
      '/direct': needs('ok=1', links('/m2'), redirect('/direct', 302, { 'set-cookie': 'ok=1' })),
      '/never': (_, nth) => redirect('/never', 302, { 'set-cookie': `n=${nth}` }),
      '*': LEAF,
    },
    requests: ['/', '/members', '/welcome', '/members', '/m1', '/direct', '/direct', '/m2', '/never', '/never'],
    pages: { '/welcome': { outcome: 'ok', finalUrl: `${a}/members` }, '/never': { outcome: 'redirect' } },
  }),

  'a seed behind a cookie bounce through a login path is crawled': () => ({
    site: {
      '/': needs('sid=7', links('/inner'), redirect('/login', 302)),
      '/login': redirect('/login/done', 302, { 'set-cookie': 'sid=7; Path=/' }),
      '/login/done': redirect('/', 302),
      '/inner': LEAF,
    },
    pages: { '/inner': { outcome: 'ok', depth: 1 } },
  }),

  'a redirect that leads nowhere is broken, unless it is for another program, and an error page gives no links':
    () => ({
      site: {
        '/': links('/none', '/mail', '/bad', '/404'),
        '/none': { status: 302 },
        '/mail': redirect('mailto:a@b.test'),
        '/bad': redirect('http://[x'),
        '/404': { status: 404, body: links('/never') },
      },
      requests: ['/', '/none', '/mail', '/bad', '/404'],
      pages: { '/none': { outcome: 'http-error', status: 302 }, '/mail': { outcome: 'redirect' } },
      report: { redirects: 1, errors: 3 },
      also: ({ read }) => expect(read('broken-links.csv').match(/\/\w+(?=,\d)/g)).toEqual(['/404', '/bad', '/none']),
    }),
};
