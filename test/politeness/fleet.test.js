import { expect, test } from 'vitest';
import { sharedRedis } from '../support/redis.js';
import { busiest, LEAF, serveSite, wide } from '../support/site.js';
import { project } from '../support/trawl.js';

const redis = sharedRedis();
const onRedis = () => project(['--redis', redis.url]);
const robotsReads = (site) => site.log.length - site.paths().length;

/**
 * The server's log is stamped by this process, which a loaded machine can stall, and a stall bunches the stamps.
 * A count since the first request cannot be raised that way; single seconds are checked on the test clock.
 */
function expectNeverAhead(log, rate, since) {
  const ahead = log.map(({ at }, index) => index - (rate * (at - since)) / 1000);
  expect(Math.max(...ahead)).toBeLessThanOrEqual(1);
}

test('three worker processes and two crawls share one rate, one concurrency and one robots.txt each', async () => {
  let releasedAt;
  const asked = [];
  // Both crawls wait for robots.txt until the other has asked, so that they start together.
  const robots = () =>
    new Promise((resolve) => {
      if (asked.push(resolve) < 2) return;
      releasedAt = performance.now();
      for (const answer of asked) answer({ status: 404 });
    });
  const site = await serveSite({ ...wide(40, { body: LEAF, delay: 20 }), '/robots.txt': robots });
  const crawls = [onRedis(), onRedis()];
  const flags = [site.url, '--rate', 20, '--host-concurrency', 2];
  await Promise.all(crawls.map((crawl, index) => crawl.crawl(...flags, '--workers', index + 1)));
  for (const crawl of crawls) expect(crawl.report()).toMatchObject({ state: 'finished', ok: 40 });
  expectNeverAhead(site.log.slice(2), 20, releasedAt);
  expect(site.peakOpen).toBeLessThanOrEqual(2);
  expect(robotsReads(site)).toBe(2);
});

test('an outage costs no page, even with no retries', async () => {
  const site = await serveSite(
    wide(20, (request) => {
      const isDown = site.log.length > 5 && robotsReads(site) < 3;
      return isDown ? void request.socket.destroy() : LEAF;
    }),
  );
  site.routes['/robots.txt'] = (request, nth) => (nth === 2 ? void request.socket.destroy() : { status: 404 });
  const crawl = project();
  await crawl.crawl(site.url, '--rate', 50, '--retries', 0);
  expect(crawl.report()).toMatchObject({ state: 'finished', ok: 20, errors: 0 });
});

test('a Retry-After date is waited out', async () => {
  let until;
  let cameBackAt;
  const busy = (_, nth) => {
    cameBackAt = Date.now();
    until ??= new Date(Date.now() + 2500).toUTCString();
    return nth === 1 ? { status: 503, headers: { 'retry-after': until } } : LEAF;
  };
  const crawl = onRedis();
  await crawl.crawl((await serveSite({ '/': busy })).url, '--retries', 0);
  expect(crawl.report()).toMatchObject({ ok: 1 });
  expect(cameBackAt).toBeGreaterThanOrEqual(Date.parse(until));
});

test("trawl set lifts one host's rate in mid-crawl", async () => {
  const site = await serveSite(wide(200));
  const crawl = onRedis();
  const run = crawl.start(site.url, '--rate', 0.5);
  await expect.poll(() => site.log.length).toBeGreaterThan(0);
  expect(await crawl.run('set', '--host', site.host, '--rate', 'unlimited')).toMatchObject({ code: 0 });
  await run.done;
  expect(crawl.report()).toMatchObject({ state: 'finished', ok: 200 });
  expect(busiest(site.log)).toBeGreaterThan(2);
});
