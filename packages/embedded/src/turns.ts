import { type Offer, sleep, systemClock, type Turns, Wakeup } from '@trawl/core';
import { type Database, padded } from './database.ts';

/** How soon a worker sees what another process has offered. */
const POLL_MS = 25;
const TAKEN_AT_ONCE = 16;

export function embeddedTurns(db: Database): Turns {
  const wakeups = new Set<Wakeup>();

  async function offer(offers: Offer[]): Promise<void> {
    if (offers.length === 0) return;
    await db.write(() => {
      let serial = Number(db.get('offers') ?? 0);
      for (const one of offers) db.put(`offer ${padded(serial++)}`, JSON.stringify(one));
      db.put('offers', String(serial));
    });
    for (const wakeup of wakeups) wakeup.wake();
  }

  async function take(): Promise<Offer[]> {
    if ((await db.read(() => db.rows('offer ', 1))).length === 0) return [];
    return db.write(() => {
      const rows = db.rows('offer ', TAKEN_AT_ONCE);
      for (const { key } of rows) db.remove(`offer ${key}`);
      return rows.map(({ value }) => JSON.parse(value));
    });
  }

  return {
    offer,
    backlog: (): Promise<number> => db.read(() => db.count('offer ')),

    async serve(begin: (host: string) => Promise<boolean>, signal: AbortSignal): Promise<void> {
      const wakeup = new Wakeup(systemClock);
      wakeups.add(wakeup);
      signal.addEventListener('abort', () => wakeup.wake(), { once: true });
      while (!signal.aborted) {
        const offers = await take();
        const passed: Offer[] = [];
        for (const { host, passes } of offers)
          if (!(await begin(host)) && passes > 0) passed.push({ host, passes: passes - 1, isSmall: false });
        await offer(passed);
        // What was passed on is left for long enough that another worker takes it.
        if (passed.length > 0) await sleep(systemClock, 2 * POLL_MS, signal);
        else if (offers.length === 0) await wakeup.wait(POLL_MS);
      }
      wakeups.delete(wakeup);
    },
  };
}
