import { describe, expect, test } from 'vitest';
import { chain, fleetOnAClock, wide } from './fleet-on-a-clock.js';
import { storesOnAClock } from './stores.js';

const stores = storesOnAClock();
const FAILURES = {
  'refuses connections': { reason: 'connect' },
  'says 503': { status: 503 },
  hangs: { reason: 'timeout', delay: 5000 },
};

/** From the fifth request on, for `ms`. */
const outage =
  (failure, ms) =>
  ({ at }, log) =>
    log.length >= 5 && at < log[4].at + ms ? failure : undefined;

describe.each(Object.keys(FAILURES))('a host that %s for half a minute costs no page', (kind) => {
  test.each([
    ['with three workers', wide(30), { rate: 20 }, 3],
    ['with no retries', wide(30), { rate: 'unlimited', retries: 0 }, 3],
    ['on a chain', chain(30), { rate: 20, retries: 0 }, 1],
    ['with robots.txt ignored', chain(30), { rate: 20, retries: 0, ignoreRobots: true }, 1],
    ['at a slow rate', wide(30), { rate: 0.3, retries: 0, maxPages: 8 }, 1],
  ])('%s', async (_, links, options, workers) => {
    for (const [, store] of stores) {
      const fleet = await fleetOnAClock(store, { links, answer: outage(FAILURES[kind], 30_000), workers });
      expect(await fleet.crawl(options)).toMatchObject({ ok: options.maxPages ?? 30, errors: 0 });
      expect(fleet.log.filter(({ status }) => status !== 200).length, 'requests in vain').toBeLessThan(50);
    }
  });
});

describe.each(stores)('outages on %s', (_, store) => {
  test.each([
    ['failures', { reason: 'connect' }],
    ['429s', { status: 429 }],
  ])('ten minutes of %s park a host, and the next run completes the crawl', async (_, failure) => {
    const fleet = await fleetOnAClock(store, { links: wide(20), answer: outage(failure, 900_000) });
    const crawl = await fleet.seed();
    expect(await fleet.run(crawl)).toMatchObject([{ stoppedBy: 'host-down', fetched: 3, ok: 3, remaining: 17 }]);
    expect(Math.floor(fleet.log.at(-1).at / 60_000)).toBe(10);
    fleet.skip(300_000);
    expect(await fleet.run(crawl)).toMatchObject([{ state: 'finished', ok: 20, remaining: 0 }]);
  });

  test('a host that never answered just fails', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(1), answer: () => ({ reason: 'connect' }) });
    expect(await fleet.crawl()).toMatchObject({ state: 'finished', errors: 1, byReason: { connect: 1 } });
    expect(fleet.log).toHaveLength(3);
  });

  test.each([0, 2])('broken pages on a live host stand after %i retries, with no pause', async (retries) => {
    const answer = ({ path }) => (path.startsWith('/p') ? { status: 500 } : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(41), answer });
    expect(await fleet.crawl({ rate: 20, retries })).toMatchObject({ ok: 1, errors: 40 });
    expect(fleet.pages()).toHaveLength(1 + 40 * (retries + 1));
    expect(fleet.log.length - fleet.pages().length, 'probes').toBeLessThanOrEqual(fleet.pages().length / 2 + 1);
    expect(fleet.log.at(-1).at).toBeLessThan(fleet.log.length * 51 + 3000);
  });

  test('broken pages stand when the ignored robots.txt is broken too', async () => {
    const answer = ({ path }) => (path === '/' ? undefined : { status: 503 });
    const fleet = await fleetOnAClock(store, { links: wide(9), answer });
    expect(await fleet.crawl({ ignoreRobots: true })).toMatchObject({ state: 'finished', ok: 1, errors: 8 });
    expect(fleet.log.at(-1).at).toBeLessThan(15_000);
  });

  test('a page that is still broken after an outage stands', async () => {
    const down = outage({ reason: 'connect' }, 10_000);
    const answer = (request, log) => down(request, log) ?? (request.path === '/p3' ? { status: 500 } : undefined);
    const fleet = await fleetOnAClock(store, { links: chain(9), answer });
    expect(await fleet.crawl()).toMatchObject({ state: 'finished', ok: 3, byStatus: { 500: 1 } });
  });
});
