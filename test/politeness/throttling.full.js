import { describe, expect, test } from 'vitest';
import { chain, fleetOnAClock, gaps, meanRate, wide } from './fleet-on-a-clock.js';
import { storesOnAClock } from './stores.js';

const stores = storesOnAClock();
const refusals = (log) => log.filter(({ status }) => status === 429);

describe.each(stores)('throttling on %s', (_, store) => {
  test.each([
    [429, 7000, 7000],
    [503, 7000, 7000],
    [429, undefined, 1000],
  ])('a %i with a Retry-After of %s pauses every worker for %i ms', async (status, retryAfterMs, pauseMs) => {
    const answer = (_, log) => (log.length === 20 ? { status, retryAfterMs } : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(40), answer, workers: 3 });
    expect(await fleet.crawl({ rate: 10, retries: 0 })).toMatchObject({ ok: 40 });
    const [pause, next] = gaps(fleet.log).slice(19);
    expect(pause).toBeGreaterThanOrEqual(pauseMs);
    expect(pause).toBeLessThan(pauseMs + 200);
    expect(next, 'half the pace').toBeGreaterThan(180);
  });

  test('a Retry-After of a day is waited out for ten minutes', async () => {
    const answer = (_, log) => (log.length === 2 ? { status: 429, retryAfterMs: 86_400_000 } : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(2), answer });
    expect(await fleet.crawl()).toMatchObject({ ok: 2 });
    expect(Math.floor(gaps(fleet.log)[1] / 1000)).toBe(600);
  });

  test('without Retry-After the pause doubles up to a minute', async () => {
    const answer = (_, log) => (log.length > 1 && log.length < 10 ? { status: 429 } : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(1), answer });
    expect(await fleet.crawl()).toMatchObject({ ok: 1 });
    expect(gaps(fleet.pages()).map((ms) => Math.floor(ms / 1000))).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
  });

  test('a URL that always says 429 is throttled after ten tries, and the rest go on between them', async () => {
    const answer = ({ path }) => (path === '/p1' ? { status: 429 } : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(60), answer });
    expect(await fleet.crawl({ rate: 10 })).toMatchObject({ state: 'finished', ok: 59, throttled: 1 });
    expect(refusals(fleet.log)).toHaveLength(10);
    expect(fleet.log.at(-1).at).toBeLessThan(25_000);
  });

  test('a host that refuses everything for a while costs no page, even with one URL to try', async () => {
    const answer = ({ at }) => (at > 500 && at < 40_000 ? { status: 429, retryAfterMs: 1000 } : undefined);
    const fleet = await fleetOnAClock(store, { links: chain(6), answer });
    expect(await fleet.crawl()).toMatchObject({ ok: 6, throttled: 0 });
  });
});

// Each says whether a request at that time is within 10 a second.
const LIMITERS = {
  'fixed window': (log, at) => accepted(log, at - (at % 1000)) < 10,
  'sliding window': (log, at) => accepted(log, at - 999) < 10,
  'token bucket'(log, at) {
    let fullAt = 0;
    for (const earlier of log) if (earlier.status < 429) fullAt = Math.max(fullAt, earlier.at) + 100;
    return fullAt - at <= 900;
  },
};
const accepted = (log, from) => log.filter(({ at, status }) => at >= from && status < 429).length;

describe('the pace that 429s teach', () => {
  const [, store] = stores[1];
  const cases = Object.keys(LIMITERS).flatMap((kind) => [
    [kind, 50, 1000],
    [kind, 'unlimited', undefined],
  ]);

  test.each(cases)('a %s of 10 a second, asked at %s, is crawled near 10', async (kind, rate, retryAfterMs) => {
    const answer = ({ at }, log) => (LIMITERS[kind](log, at) ? { delay: 10 } : { status: 429, retryAfterMs });
    const fleet = await fleetOnAClock(store, { links: wide(300), answer, workers: 3 });
    expect(await fleet.crawl({ rate })).toMatchObject({ ok: 300 });
    expect(meanRate(fleet.log.filter(({ status }) => status === 200))).toBeGreaterThan(8);
    expect(refusals(fleet.log).length).toBeLessThanOrEqual(15);
  });

  test.each([50, 'unlimited'])('one stray 429 costs a crawl at %s only seconds', async (rate) => {
    const lasted = [];
    for (const stray of [0, 3]) {
      const answer = (_, log) => (log.length === stray ? { status: 429, delay: 50 } : { delay: 50 });
      const fleet = await fleetOnAClock(store, { links: wide(400), answer });
      await fleet.crawl({ rate });
      lasted.push(fleet.log.at(-1).at);
    }
    expect(lasted[1] - lasted[0]).toBeLessThan(4000);
  });
});
