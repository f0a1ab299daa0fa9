import { describe, expect, test } from 'vitest';
import { many } from '../support/site.js';
import { fleetOnAClock, HOME } from './fleet-on-a-clock.js';
import { storesOnAClock } from './stores.js';

const OUTSIDE = many(40, (n) => `http://other.test/${n}`);
const SEEDS = many(30, (n) => `${HOME}p${n}`);

describe.each(storesOnAClock())('patience on %s', (_, store) => {
  test.each([
    ['always says 429', { status: 429 }, 15],
    ['lets every request hang', { reason: 'timeout', delay: 30_000 }, 100],
    ['is down but for its first answer', { status: 503 }, 30],
  ])('links to another site that %s hold a crawl only briefly', async (_, failure, seconds) => {
    const isFirstRobots = (path, log) =>
      path === '/robots.txt' && log.filter(({ host }) => host === 'other.test').length === 1;
    const answer = ({ host, path }, log) => (host === 'other.test' && !isFirstRobots(path, log) ? failure : undefined);
    const fleet = await fleetOnAClock(store, { links: () => OUTSIDE, answer });
    const report = await fleet.crawl({ checkExternal: true });
    expect(report).toMatchObject({ state: 'finished', ok: 1, fetched: 41 });
    expect(report.throttled).toBeGreaterThanOrEqual(25);
    expect(fleet.elapsedMs()).toBeLessThan(seconds * 1000);
  });

  test('one link that hangs does not cost the others on its host their check', async () => {
    const answer = ({ path }) => (path === '/0' ? { reason: 'timeout', delay: 60_000 } : undefined);
    const fleet = await fleetOnAClock(store, { links: () => OUTSIDE.slice(0, 6), answer });
    const report = await fleet.crawl({ checkExternal: true, hostConcurrency: 1, timeout: 60 });
    expect(report).toMatchObject({ ok: 6, errors: 1, throttled: 0 });
  });

  test.each([
    ['many URLs outlast', SEEDS, 20_000, { ok: 30 }],
    ['many URLs do not wait for ever on', SEEDS, 600_000, { skipped: 30 }],
    ['one URL outlasts a short spell of', [HOME], 8000, { ok: 1 }],
    ['one URL does not wait long for', [HOME], 20_000, { skipped: 1 }],
  ])('%s a robots.txt that answers 503', async (_, seeds, downMs, report) => {
    const answer = ({ path, at }) => (path === '/robots.txt' && at < downMs ? { status: 503 } : undefined);
    const fleet = await fleetOnAClock(store, { links: () => [], answer });
    expect(await fleet.crawl({}, seeds)).toMatchObject(report);
    expect(fleet.elapsedMs()).toBeLessThan(40_000);
  });
});
