import { afterOutage, HORIZON_MS, PERMIT_MS, STARVING_MS } from '@trawl/core';
import { describe, expect, test } from 'vitest';
import { many } from '../support/site.js';
import { seedCrawl, storesOnAClock } from './stores.js';
import { TestClock } from './test-clock.js';

const stores = storesOnAClock();
const HOST = 'site.test';

async function open(store) {
  const clock = new TestClock();
  const { pacer } = (await seedCrawl(await store(clock), [`http://${HOST}/`])).crawl;
  const hold = async (holder, want, rest) =>
    (await pacer.hold(HOST, { holder, crawl: 'a', limit: 4, held: 0, want, ...rest })).permits;
  return { clock, pacer, hold };
}

describe.each(stores)('the pacer on %s', (_, store) => {
  test('slots are an interval apart, and booked only a short way ahead', async () => {
    const { pacer } = await open(store);
    const bookings = await Promise.all(many(4, () => pacer.book(HOST, 'a', HORIZON_MS / 2)));
    expect(bookings.map(({ result }) => result)).toEqual(['booked', 'booked', 'booked', 'early']);
    expect(bookings.slice(0, 3).map(({ waitMs }) => waitMs)).toEqual([0, HORIZON_MS / 2, HORIZON_MS]);
  });

  test('an early caller that waits as told gets the next slot', async () => {
    const { pacer, clock } = await open(store);
    await pacer.book(HOST, 'a', 1000);
    const early = await pacer.book(HOST, 'a', 1000);
    clock.skip(early.waitMs);
    expect(await pacer.book(HOST, 'a', 1000)).toEqual({ result: 'booked', waitMs: 1000 - early.waitMs });
  });

  test('idle time earns no burst, and hosts do not wait for each other', async () => {
    const { pacer, clock } = await open(store);
    await pacer.book(HOST, 'a', 200);
    clock.skip(60_000);
    expect(await pacer.book(HOST, 'a', 200)).toEqual({ result: 'booked', waitMs: 0 });
    expect(await pacer.book(HOST, 'a', 200)).toMatchObject({ result: 'early' });
    expect(await pacer.book('other.test', 'a', 200)).toEqual({ result: 'booked', waitMs: 0 });
  });

  test('a paused host gives no slot until the pause ends', async () => {
    const { pacer, clock } = await open(store);
    await pacer.update(HOST, (health, now) => afterOutage(health, now, 0));
    expect(await pacer.book(HOST, 'a', 200)).toEqual({ result: 'paused', waitMs: 1000 });
    clock.skip(1000);
    expect(await pacer.book(HOST, 'a', 200)).toMatchObject({ result: 'booked' });
  });

  test('changes made at once to the health of a host are all kept', async () => {
    const { pacer } = await open(store);
    await Promise.all(many(5, (n) => pacer.update(HOST, (old) => ({ ...old, refused: [...old.refused, `${n}`] }))));
    expect((await pacer.update(HOST, (health) => health)).health.refused).toHaveLength(5);
  });

  test('permits never pass the limit, and a repeated call takes no more', async () => {
    const { hold } = await open(store);
    expect([await hold('x', 3), await hold('x', 3), await hold('y', 3), await hold('z', 3)]).toEqual([3, 3, 1, 0]);
  });

  test('a holder comes down to its share, and its permits move only once they are unused', async () => {
    const { hold } = await open(store);
    await hold('x', 4);
    expect(await hold('y', 4)).toBe(0);
    expect(await hold('x', 4, { held: 4 })).toBe(2);
    expect(await hold('y', 4)).toBe(0);
    await hold('x', 4, { held: 2 });
    expect(await hold('y', 4)).toBe(2);
  });

  test('a single permit goes to a holder that has long had none', async () => {
    const { hold, clock } = await open(store);
    const ask = (holder) => hold(holder, 1, { limit: 1 });
    expect([await ask('x'), await ask('y')]).toEqual([1, 0]);
    clock.skip(STARVING_MS);
    expect([await ask('x'), await ask('y')]).toEqual([0, 1]);
  });

  test("a dead holder's permits expire", async () => {
    const { hold, clock } = await open(store);
    await hold('x', 4);
    clock.skip(PERMIT_MS - 1);
    expect(await hold('y', 4)).toBe(0);
    clock.skip(1);
    expect(await hold('y', 4)).toBe(4);
  });
});

test('crawls in one Redis each keep their own concurrency, and together the highest', async () => {
  const { hold } = await open(stores[1][1]);
  expect(await hold('x', 9, { crawl: 'a', limit: 2 })).toBe(2);
  expect(await hold('y', 9, { crawl: 'b', limit: 6 })).toBe(4);
});
