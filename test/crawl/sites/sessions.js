import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratch } from '../../support/processes.js';
import { LEAF, links, many, redirect } from '../../support/site.js';

export const has = ({ headers }, cookie) => (headers.cookie ?? '').split('; ').includes(cookie);
export const setting = (cookie, body) => ({ headers: { 'set-cookie': cookie }, body });
export const behind = (cookie, body) => (request) => (has(request, cookie) ? body : { status: 403 });

export function cookieFile(host, name, value, { secure = false } = {}) {
  const path = join(scratch(), 'cookies.txt');
  writeFileSync(path, `${[host, 'FALSE', '/', secure ? 'TRUE' : 'FALSE', 0, name, value].join('\t')}\n`);
  return path;
}

/** Each answer replaces the session, and only the latest is accepted. */
export function renewing(pages) {
  let session = 0;
  return (request) => {
    if (!has(request, `session=secret${session}`)) return { status: 403 };
    return setting(
      `session=secret${++session}; Path=/`,
      request.url === '/' ? links(...many(pages, (n) => `/p${n}`)) : LEAF,
    );
  };
}

const LOGOUTS = ['/account/logout/', '/users/sign_out', '/?do=logout&t=1', '/wiki/Special:UserLogout', '/Logoff.aspx'];
const NO_LOGOUTS = ['/blog/how-to-log-out', '/search?q=logout', '/catalog-outlet', '/dialogout'];
const ACCOUNT = {
  '/': `${links(...LOGOUTS, ...NO_LOGOUTS, '/go')}<a href="/exit">Sign out</a>`,
  '/go': redirect('/logout'),
  '*': LEAF,
};

export default {
  'a cookie from one page opens the next ones, for every worker': () => ({
    options: { workers: 3 },
    site: {
      '/': links('/accept', '/list'),
      '/accept': setting('visit=secret; Path=/; HttpOnly', LEAF),
      '/list': links(...many(12, (n) => `/item${n}`)),
      '*': behind('visit=secret', LEAF),
    },
    report: { ok: 15, errors: 0 },
    also: ({ read }) => expect(read('pages.jsonl') + read('report.html')).not.toContain('secret'),
  }),

  'without the jar, only a redirect chain keeps its cookies': () => ({
    options: { cookieJar: false },
    site: {
      '/': setting('a=1', links('/next', '/hop')),
      '/next': behind('a=1', LEAF),
      '/hop': redirect('/end', 302, { 'set-cookie': 'b=2' }),
      '/end': behind('b=2', LEAF),
    },
    pages: { '/next': { status: 403 }, '/end': { status: 200 } },
  }),

  'a session that every answer renews goes on': ({ host }) => ({
    options: { cookies: cookieFile(host, 'session', 'secret0'), hostConcurrency: 1, workers: 2 },
    site: { '*': renewing(10) },
    report: { ok: 11, errors: 0 },
  }),

  "a site's cookies go to no other site, and an expired one to nobody": ({ a, b }) => ({
    seeds: [a],
    options: { scope: 'all', private: 'allow' },
    site: {
      '/': setting(['kept=1', 'brief=1'], links('/drop')),
      '/drop': setting('brief=; Max-Age=0', links('/last', `${b}/`)),
      '/last': LEAF,
    },
    other: { '/': LEAF },
    otherRequests: ['/'],
    also({ site, other }) {
      expect(site.log.at(-1).headers.cookie).toBe('kept=1');
      expect(other.log.map(({ headers }) => headers.cookie)).toEqual([undefined, undefined]);
    },
  }),

  "a sign-on host's cookie for the whole domain lasts beyond the redirect": ({ host, port }) => ({
    seeds: `http://sso.shop.test:${port}/start`,
    options: { resolve: ['shop.test', 'sso.shop.test'].map((name) => `${name}:${port}:${host}`) },
    site: {
      '/start': redirect(`http://shop.test:${port}/`, 302, { 'set-cookie': 'id=1; Domain=shop.test; Path=/' }),
      '/': behind('id=1', links('/inner')),
      '/inner': behind('id=1', LEAF),
    },
    report: { ok: 2, errors: 0 },
  }),

  'a new cookie on every page neither fills the header nor pushes the session out': () => ({
    site: {
      '/': setting('session=1', links('/1')),
      '*': (request) => {
        const n = Number(request.url.slice(1));
        return behind(
          'session=1',
          setting(`seen_${n}=${'x'.repeat(1000)}`, n < 20 ? links(`/${n + 1}`) : LEAF),
        )(request);
      },
    },
    report: { ok: 21 },
    also: ({ site }) =>
      expect(Math.max(...site.log.map(({ headers }) => headers.cookie?.length ?? 0))).toBeLessThan(7000),
  }),

  'a session id that a cookie carries stays out of URLs, and any other is kept': ({ a }) => ({
    site: {
      '/': (request) =>
        has(request, 'SID=secret123')
          ? links(
              '/a;jsessionid=secret123?x=1',
              '/b?PHPSESSID=secret123&y=2',
              '/c?z=3&sid=secret123',
              '/d?sid=other123',
            )
          : redirect(`${a}/;jsessionid=secret123`, 302, { 'set-cookie': 'SID=secret123' }),
      '*': LEAF,
    },
    requests: ['/', '/', '/a?x=1', '/b?y=2', '/c?z=3', '/d?sid=other123'],
    also: ({ read }) => expect(read('pages.jsonl')).not.toContain('secret'),
  }),

  'a Secure cookie goes to loopback over plain HTTP': ({ host }) => ({
    options: { cookies: cookieFile(host, 'key', '1', { secure: true }) },
    site: { '/': behind('key=1', LEAF) },
    report: { ok: 1 },
  }),

  'with credentials, logout links are skipped, by their URL or their text': () => ({
    options: { user: 'ann:secret' },
    site: ACCOUNT,
    requests: ['/', '/go', ...NO_LOGOUTS],
    report: { byReason: { logout: LOGOUTS.length + 2 } },
  }),

  'without credentials, logout links are pages': () => ({ site: ACCOUNT, report: { skipped: 0 } }),

  'without the trap rules, logout links are pages': () => ({
    options: { user: 'ann:secret', noTrapRules: true },
    site: ACCOUNT,
    report: { skipped: 0 },
  }),
};
