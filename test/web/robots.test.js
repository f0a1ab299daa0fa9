import { parseRobots, robotsAllow } from '@trawl/core';
import { expect, test } from 'vitest';
import { openWeb, serveEndless } from './loopback.js';

const allows = (text, path) => robotsAllow(parseRobots(text, 'Trawl/1.0 (x)'), `http://a.test${path}`);

test.each([
  ['Disallow: /a\nAllow: /a/b', '/a/b/c', true],
  ['Disallow: /a\nAllow: /a', '/a', true],
  ['Disallow: /a # note', '/ab', false],
  ['Disallow: /a', '/A', true],
  ['Disallow:', '/', true],
  ['Disallow: /', '/robots.txt', true],
  ['Disallow: /*.php$', '/a.php.php', false],
  ['Disallow: /*.php$', '/a.php?x', true],
  ['Disallow: /a*a$', '/a', true],
  ['Disallow: /é', '/%c3%a9', false],
  ['Disallow: /%7Ea', '/~a', false],
  ['Disallow: /a%2Fb', '/a/b', true],
  ['Disallow: /a%2A', '/a*', false],
  [`Disallow: /${'*a'.repeat(100)}b`, `/${'a'.repeat(8000)}`, true],
])('rules, case %#', (rules, path, allowed) => {
  expect(allows(`\uFEFFUser-agent: *\r${rules}`, path)).toBe(allowed);
});

test("the agent's own groups are joined, and replace the one for everybody", () => {
  const text = `Disallow: /0\nUser-agent: *\nDisallow: /1\nUser-agent: TRAWL/2\nSitemap: /s\nUser-agent: x\nDisallow: /2
    User-agent: trawler\nDisallow: /3\nUser-agent: trawl\nDisallow: /4`;
  expect([0, 1, 2, 3, 4].filter((n) => !allows(text, `/${n}`))).toEqual([2, 4]);
});

test('a Crawl-delay belongs to the agents just above it', () => {
  expect(parseRobots('User-agent: *\nCrawl-delay: 0.5\nUser-agent: x\nCrawl-delay: 9', 'trawl').crawlDelayMs).toBe(500);
});

test('an endless robots.txt is cut at 500 KiB', async () => {
  const { url } = await serveEndless({}, 'User-agent: *\nSitemap: /s\nDisallow: /a\n#'.padEnd(300 * 1024).concat('\n'));
  const { robots } = await openWeb({ maxBytes: 10 }).get(url, { purpose: 'robots' });
  expect(robots).toEqual({ rules: Array(2).fill([false, '/a']), sitemaps: [`${url}s`] });
});

test('33,000 wildcard rules give the exact answer for a long URL', () => {
  const rules = `User-agent: *\n${'Disallow: /*ab\n'.repeat(33_000)}Disallow: /*z`;
  expect(['', 'b', 'z'].map((end) => allows(rules, `/${'a'.repeat(8000)}${end}`))).toEqual([true, false, false]);
});

test('a URL that the rules cannot decide within the limit is not allowed', () => {
  const rules = `User-agent: *\n${'Disallow: /*aaaab\n'.repeat(20_000)}`;
  expect([2, 2000].map((times) => allows(rules, `/${'aaab'.repeat(times)}`))).toEqual([true, false]);
});
