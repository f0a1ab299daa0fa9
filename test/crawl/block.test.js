import { matchesHost, parseHostPattern } from '@trawl/core';
import { describe, expect, test } from 'vitest';
import { bothStores } from '../support/redis.js';
import { serveSite, wide } from '../support/site.js';
import { project, trawl } from '../support/trawl.js';

test.each([
  ['Example.COM', 'example.com', true],
  ['https://example.com:8080/path', 'example.com.', true],
  ['example.com', 'www.example.com', false],
  ['*.example.com', 'a.b.example.com', true],
  ['*.example.com', 'example.com', false],
  ['*.example.com', 'badexample.com', false],
  ['bücher.example', 'xn--bcher-kva.example', true],
])('blocking %s and requesting %s: %s', (typed, host, blocked) => {
  expect(matchesHost(new Set([parseHostPattern(typed)]), host)).toBe(blocked);
});

test.each(['*', 'a*.example.com', 'two words'])('"%s" is refused as a host to block', (typed) => {
  expect(() => parseHostPattern(typed)).toThrow('is not a host');
});

describe.each(bothStores())('on %s', (_, flags) => {
  test('a host that is blocked in mid-crawl gets no more requests, and each of its URLs gets a line', async () => {
    const site = await serveSite(wide(200));
    const crawl = project(flags());
    const run = crawl.start(site.url, '--rate', 10);
    await expect.poll(() => site.paths().length).toBeGreaterThan(1);
    expect(await trawl(['block', site.host, ...crawl.where])).toMatchObject({ code: 0 });
    const before = site.paths().length;
    expect(await run.done).toMatchObject({ code: 0 });

    // A second's worth at this rate.
    expect(site.paths().length - before).toBeLessThanOrEqual(11);
    expect(crawl.report()).toMatchObject({ ok: site.paths().length, byReason: { blocked: 200 - site.paths().length } });
    expect((await trawl(['block', ...crawl.where])).stdout).toBe(`${site.host}\n`);
  });
});
