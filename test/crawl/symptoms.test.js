import { bindingLimit, LinkFilter, storedSettings } from '@trawl/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { progressPrinter } from '../../apps/cli/src/terminal/progress-line.ts';
import { commandsOf } from '../../apps/cli/src/terminal/summary.ts';
import { findSignIn } from '../../packages/analysis/src/symptoms/sign-in.ts';
import { findSwamp } from '../../packages/analysis/src/symptoms/swamp.ts';
import { many } from '../support/site.js';

const at = (path) => `http://site.test${path}`;
const plan = (exclude) => ({
  settings: storedSettings({ exclude }),
  addedExcludes: [],
  seeds: { first: [] },
  credentialFlags: [],
});

function swampOf(paths, { exclude = [], lines = [] } = {}) {
  const home = { url: at('/'), outcome: 'ok', links: paths.map((path) => ({ url: at(path) })) };
  return findSwamp([home, ...lines], new LinkFilter(plan(exclude)), { fetched: 1, remaining: paths.length });
}

const VIEWS = ['action=edit', 'action=history', 'oldid=1', 'diff=2&oldid=1', 'limit=50&days=7', 'printable=yes'];
const WIKI = many(300, (n) => `/index.php?title=T${n % 50}&${VIEWS[Math.floor(n / 50)]}`);
const FILTERS = many(8, (n) => `filter${'abcdefgh'[n]}`);

test.each([
  ['the views of a wiki', WIKI, '/index.php?title=T1'],
  ['filters in a query', many(512, (n) => `/shop?a=${n % 8}&b=${(n >> 3) % 8}&c=${n >> 6}`), '/shop?a=1'],
  [
    'filters in a path',
    many(512, (n) => `/shop/${FILTERS[n % 8]}/${FILTERS[(n >> 3) % 8]}/${FILTERS[n >> 6]}`),
    '/shop/filtera/',
  ],
])('%s are a swamp, which the given pattern ends', (_, paths, kept) => {
  const { pattern } = swampOf([...paths, kept]);
  expect([...paths, kept].filter((path) => !new RegExp(pattern).test(at(path)))).toEqual([kept]);
  expect(swampOf(paths, { exclude: [pattern] })).toBeUndefined();
});

test.each([
  ['a catalogue', (n) => `/item?id=${n}&lang=en&ref=home`],
  ['the pages of many lists', (n) => `/list?category=${n % 20}&page=${Math.floor(n / 20)}`],
  ['an archive', (n) => `/blog/${2000 + (n % 20)}/${(n % 12) + 1}/${(n % 28) + 1}`],
  ['a manual in many versions', (n) => `/docs/v${n % 10}/lang${Math.floor(n / 10) % 10}/topic${Math.floor(n / 100)}`],
])('%s is no swamp', (_, path) => {
  expect(swampOf(many(1000, path))).toBeUndefined();
});

test('URLs that robots.txt keeps out are no swamp', () => {
  expect(
    swampOf(WIKI, { lines: WIKI.slice(0, 9).map((path) => ({ url: at(path), outcome: 'skipped' })) }),
  ).toBeUndefined();
});

const page = (n) => ({ url: at(`/p${n}`), outcome: 'ok', status: 200 });
const moved = (to) => (n) => ({ url: at(`/old${n}`), outcome: 'redirect', location: at(to(n)) });

test.each([
  [
    'a session that ends late',
    [
      ...many(150, page),
      ...many(
        9,
        moved((n) => `/w?title=Special:UserLogin&returnto=${n}`),
      ),
    ],
    { url: at('/w?title=Special:UserLogin') },
  ],
  [
    'a seed that is sent to sign in',
    many(
      1,
      moved(() => '/sign-in'),
    ),
    { pages: 1 },
  ],
  ['pages that are refused', many(9, (n) => ({ ...page(n), outcome: 'http-error', status: 403 })), { pages: 9 }],
  [
    'a site that has moved',
    many(
      50,
      moved((n) => `/index.php?id=${n}`),
    ),
    undefined,
  ],
  [
    'one page for members',
    [
      ...many(20, page),
      ...many(
        1,
        moved(() => '/login'),
      ),
    ],
    undefined,
  ],
])('the sign-in warning for %s', (_, lines, wanted) => {
  expect(findSignIn(lines, { hasCredentials: true })).toEqual(wanted && expect.objectContaining(wanted));
});

test('the progress line names a slow page with --order fast, and a swamp with its --exclude, once', () => {
  const shown = [];
  const terminal = { isLive: true, showLive: (line) => shown.push(line), log: (_, message) => shown.push(message) };
  const print = progressPrinter(terminal, {}, commandsOf({ typed: { redis: 'redis://db' }, options: {} }));
  const progress = {
    report: { name: 'wiki', state: 'running', fetched: 9, remaining: 900, errors: 0 },
    workers: ['one'],
    faults: [],
    left: 900,
    limit: bindingLimit({ loads: [undefined], heldUp: { site: 'site.test', url: at('/slow'), pages: 1 } }),
    symptoms: { swamp: swampOf(WIKI) },
  };
  print(progress);
  print(progress);
  const line = expect.stringMatching(/swamped by .*limited by the slow page http:\/\/site.test\/slow \(--order fast/);
  expect(shown).toEqual([
    expect.stringContaining("trawl set wiki --redis redis://db --exclude '/index\\.php\\?.*&'"),
    line,
    line,
  ]);
});

test.each([
  [true, [0, 0, 0, 1]],
  [false, [0, 1, 1, 2]],
])('a missing worker is warned of only once it is overdue, where startsWorkers is %s', (startsWorkers, counts) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const warnings = [];
  const terminal = { isLive: true, showLive() {}, log: (_, message) => warnings.push(message) };
  const print = progressPrinter(terminal, { redis: null }, undefined, { startsWorkers });
  const report = { name: 'big', state: 'running', fetched: 0, remaining: 1, errors: 0 };
  const warnedAfter = (workers) => {
    vi.advanceTimersByTime(60_000);
    print({ report, workers, faults: [], declined: [], left: 1 });
    return warnings.length;
  };
  expect([[], [], ['one'], []].map(warnedAfter)).toEqual(counts);
});

test('a limit that has just been lifted binds nothing', () => {
  const waits = [{ kind: 'server-rate', host: 'a.test', pace: Number.POSITIVE_INFINITY }];
  const stored = JSON.parse(JSON.stringify({ cpu: 0, counts: { 'server-rate': 1 }, waits }));
  expect(bindingLimit({ loads: [stored] })).toBeUndefined();
});
