import { describe, expect, test } from 'vitest';
import { busiest, many } from '../support/site.js';
import { fleetOnAClock, gaps, meanRate, wide } from './fleet-on-a-clock.js';
import { storesOnAClock } from './stores.js';

const stores = storesOnAClock();
const crawlDelay =
  (crawlDelayMs) =>
  ({ path }) =>
    path === '/robots.txt' ? { robots: { rules: [], sitemaps: [], crawlDelayMs } } : undefined;

describe.each(stores)('pace on %s', (_, store) => {
  test('eight pages at 2 a second take half as long as at 1 a second', async () => {
    const lasted = {};
    for (const rate of [1, 2]) {
      const fleet = await fleetOnAClock(store, { links: wide(8) });
      expect(await fleet.crawl({ rate })).toMatchObject({ state: 'finished', ok: 8 });
      lasted[rate] = fleet.log.at(-1).at - fleet.log[0].at;
    }
    expect(lasted[1]).toBeGreaterThanOrEqual(8000);
    expect(lasted[2] / lasted[1]).toBeCloseTo(0.5, 2);
  });

  test.each([
    [0.2, 6],
    [0.5, 10],
    [5, 30],
    [20, 80],
    [200, 300],
  ])('three workers keep to %s a second, and reach 95% of it', async (rate, pages) => {
    const fleet = await fleetOnAClock(store, { links: wide(pages), workers: 3 });
    expect(await fleet.crawl({ rate })).toMatchObject({ ok: pages });
    expect(busiest(fleet.log)).toBeLessThanOrEqual(rate + 1);
    expect(meanRate(fleet.log)).toBeGreaterThanOrEqual(0.95 * rate);
    expect(meanRate(fleet.log)).toBeLessThanOrEqual(rate);
    expect(fleet.log.length - fleet.pages().length).toBe(1);
  });

  test.each([1, 5])('three workers fill a host concurrency of %i, and never pass it', async (hostConcurrency) => {
    const fleet = await fleetOnAClock(store, { links: wide(60), answer: () => ({ delay: 100 }), workers: 3 });
    await fleet.crawl({ rate: 'unlimited', hostConcurrency });
    expect(fleet.peakOpen).toBe(hostConcurrency);
    expect(meanRate(fleet.log.slice(2))).toBeGreaterThan(0.8 * 10 * hostConcurrency);
  });

  test.each([
    ['unlimited', 2000, 2000],
    [5, 2000, 2000],
    [1, 100, 1000],
  ])('at a rate of %s, a Crawl-delay of %i ms gives gaps of %i from robots.txt on', async (rate, delayMs, gapMs) => {
    const fleet = await fleetOnAClock(store, { links: wide(5), answer: crawlDelay(delayMs), workers: 3 });
    await fleet.crawl({ rate });
    expect(Math.min(...gaps(fleet.log))).toBeGreaterThanOrEqual(gapMs - 1);
    expect(Math.max(...gaps(fleet.log))).toBeLessThan(1.05 * gapMs);
  });

  test('a worker that has a host to itself asks the pacer about once a second', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(50) });
    const seeded = await fleet.seed({});
    const { pacer } = seeded.crawl;
    let calls = 0;
    const counting = {
      update: (...args) => pacer.update(...args),
      grant: (...args) => ++calls && pacer.grant(...args),
    };
    await fleet.run({ ...seeded, crawl: Object.assign(Object.create(seeded.crawl), { pacer: counting }) });
    expect(meanRate(fleet.log)).toBeGreaterThanOrEqual(0.95 * 5);
    expect(calls).toBeLessThanOrEqual(13);
  });

  test('robots.txt is read again after 24 hours, and not before', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(100), workers: 3 });
    const crawl = await fleet.seed({ maxTime: '1s' });
    const reads = [];
    for (const hours of [23, 2, 0]) {
      await fleet.run(crawl);
      reads.push(fleet.log.length - fleet.pages().length);
      fleet.skip(hours * 3_600_000);
    }
    expect(reads).toEqual([1, 1, 2]);
  });

  test('no request starts after --max-time', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(100), workers: 3 });
    expect(await fleet.crawl({ maxTime: '3s' })).toMatchObject({ stoppedBy: 'max-time', ok: fleet.pages().length });
    expect(fleet.log.at(-1).at).toBeGreaterThan(2700);
    expect(fleet.log.at(-1).at).toBeLessThanOrEqual(3250);
  });

  test.each([
    ['hang', { reason: 'timeout', delay: 8000 }, 4],
    ['hang, each with 16 requests open', { reason: 'timeout', delay: 8000 }, 16],
    ['say 429', { status: 429 }, 4],
  ])('ten hosts keep their rate while fifty %s', async (_, trouble, hostConcurrency) => {
    const isGood = ({ host }) => host.startsWith('well');
    const answer = (request) => (!isGood(request) && request.path.startsWith('/p') ? trouble : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(40), answer });
    const seeds = many(60, (n) => `http://${n < 50 ? 'bad' : 'well'}${n}.test/`);
    await fleet.crawl({ rate: 5, hostConcurrency, maxTime: '5s' }, seeds);
    for (let n = 50; n < 60; n++) {
      expect(fleet.log.filter(({ host }) => host === `well${n}.test`).length).toBeGreaterThanOrEqual(24);
    }
  });

  test('a crawl of one host gets as much of a small worker as a crawl of ten', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(200), answer: () => ({ delay: 100 }), concurrency: 8 });
    const options = { rate: 'unlimited', hostConcurrency: 16, maxTime: '3s' };
    const tenHosts = many(10, (n) => `http://host${n}.test/`);
    await fleet.run(await fleet.seed(options, tenHosts), await fleet.seed(options));
    // Only while both have work: the small crawl starts with one URL, and either may hear of the deadline first.
    const contested = fleet.log.filter(({ at }) => at >= 1000 && at < 3000);
    const small = contested.filter(({ host }) => host === 'site.test');
    expect(contested.length).toBe(160);
    expect(small.length / contested.length).toBeCloseTo(0.5, 1);
    expect(fleet.peakOpen).toBe(8);
  });
});

test.each([
  [20, 20, 9],
  [20, 5, 4.5],
])('crawls at %i and %i a second on one host each keep their rate, and together the higher', async (a, b, least) => {
  const fleet = await fleetOnAClock(stores[1][1], { links: wide(200), workers: 3 });
  const seed = (userAgent, rate) => fleet.seed({ userAgent, rate, maxTime: '6s' });
  await fleet.run(await seed('a', a), await seed('b', b));
  const second = fleet.log.filter(({ agent }) => agent === 'b');
  expect(busiest(fleet.log)).toBeLessThanOrEqual(a + 1);
  expect(meanRate(fleet.log)).toBeGreaterThanOrEqual(0.95 * a);
  expect(busiest(second)).toBeLessThanOrEqual(b + 1);
  expect(meanRate(second)).toBeGreaterThanOrEqual(least);
});
