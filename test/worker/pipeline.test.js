import { LEASE_MS, sleep } from '@trawl/core';
import { describe, expect, test } from 'vitest';
import { fleetOnAClock, HOME, wide } from '../politeness/fleet-on-a-clock.js';
import { storesOnAClock } from '../politeness/stores.js';
import { many } from '../support/site.js';

const NEVER = 1e9;
const hosts = (count, name = 'host') => many(count, (n) => `http://${name}${n}.test/`);

describe.each(storesOnAClock())('a worker on %s', (_, store) => {
  test.each(['processMs', 'storeMs'])('keeps its leases when %s is longer than a lease', async (step) => {
    const fleet = await fleetOnAClock(store, { links: wide(3), workers: 2, [step]: () => 1.5 * LEASE_MS });
    expect(await fleet.crawl({})).toMatchObject({ state: 'finished', ok: 3 });
    expect(fleet.pages().length).toBe(3);
    expect(fleet.warnings).toEqual([]);
    expect(fleet.held).toBe(0);
  });

  test('keeps its leases while a turn waits for a changed plan', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(1), processMs: () => 2 * LEASE_MS });
    const seeded = await fleet.seed({});
    const { frontier } = seeded.crawl;
    fleet.clock.after(500, () => fleet.clock.instant(frontier).revise((plan) => plan));
    const slowPlan = async (real) => {
      if (fleet.elapsedMs() > 0 && fleet.elapsedMs() < LEASE_MS) await sleep(fleet.clock, 1.5 * LEASE_MS);
      return real.plan();
    };
    const through = (real) =>
      new Proxy(real, { get: (_, name) => (name === 'plan' ? () => slowPlan(real) : real[name]) });
    expect(await fleet.run({ ...seeded, through })).toMatchObject([{ ok: 1 }]);
    expect(fleet.pages().length).toBe(1);
    expect(fleet.warnings).toEqual([]);
  });

  test('stops fetching while responses pile up', async () => {
    const fleet = await fleetOnAClock(store, { links: wide(1), concurrency: 8, storeMs: () => 500 });
    expect(await fleet.crawl({ rate: 'unlimited', ignoreRobots: true }, hosts(150))).toMatchObject({ ok: 150 });
    expect(fleet.pages().length).toBe(150);
    expect(fleet.peakHeld).toBeGreaterThanOrEqual(64);
    expect(fleet.peakHeld).toBeLessThanOrEqual(64 + 8);
  });

  test("lets a crawl go at its pace while another's disk hangs", async () => {
    const storeMs = (url) => (url.includes('stuck') ? NEVER : 0);
    const fleet = await fleetOnAClock(store, { links: wide(10), concurrency: 8, storeMs });
    const stuck = await fleet.seed({ ignoreRobots: true, maxTime: '2s' }, hosts(80, 'stuck'));
    expect(await fleet.run(stuck, await fleet.seed({}))).toMatchObject([{ ok: 0, remaining: 80 }, { ok: 10 }]);
    expect(fleet.log.findLast(({ host }) => host === 'site.test').at).toBeLessThan(2200);
  });

  test.each([
    ['a signal', 'processMs'],
    ['a cancel', 'storeMs'],
  ])('ends within 5 s of %s though %s never ends, and loses no page', async (how, step) => {
    let isStuck = true;
    const fleet = await fleetOnAClock(store, {
      links: wide(3),
      [step]: (url) => (isStuck && url !== HOME ? NEVER : 0),
    });
    const seeded = await fleet.seed({});
    const stopper = new AbortController();
    const cancel = () => fleet.clock.instant(seeded.crawl.frontier).cancel();
    fleet.clock.after(1500, how === 'a signal' ? () => stopper.abort() : cancel);
    expect(await fleet.run({ ...seeded, signal: stopper.signal })).toMatchObject([{ ok: 1, remaining: 2 }]);
    expect(fleet.elapsedMs()).toBeLessThanOrEqual(1500 + 5000);
    isStuck = false;
    expect(await fleet.run(seeded)).toMatchObject([{ state: 'finished', ok: 3 }]);
  });

  test('records nothing against a URL when the machine has no descriptors, and says so once', async () => {
    const answer = ({ at }) => (at < 3000 ? { overload: 'EMFILE' } : undefined);
    const fleet = await fleetOnAClock(store, { links: wide(2), answer });
    expect(await fleet.crawl({ retries: 0 })).toMatchObject({ ok: 2, errors: 0, run: { retries: 0 } });
    expect(fleet.warnings).toEqual([expect.stringMatching(/EMFILE.*ulimit -n/)]);
  });
});
