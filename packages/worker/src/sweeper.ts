import { counted, type Frontier, type Log, type Member, type Turns, type Wakeup, type WorkObserver } from '@trawl/core';

export const SWEEP_MS = 1000;
/** While more hosts are due than can be offered. */
const BUSY_SWEEP_MS = 50;
const OFFERS_PER_SWEEP = 256;
/** No hosts are offered while this many offers wait for a worker. */
const MAX_WAITING_OFFERS = 32;

export interface SweeperOptions {
  crawl: string;
  frontier: Frontier;
  turns: Turns;
  member: Member;
  /** Brings the next sweep forward. */
  wakeup: Wakeup;
  log: Log;
  observer: WorkObserver | undefined;
  hasRoom(): boolean;
  isDone(): boolean;
}

/** Expires dead workers' leases and offers the hosts that are due to the fleet, until the run ends or `isDone`. */
export async function runSweeper(options: SweeperOptions): Promise<void> {
  const { crawl, frontier, turns, member, wakeup, log, observer, hasRoom, isDone } = options;
  let waitingOffers = 0;
  while (!isDone()) {
    const room = waitingOffers < MAX_WAITING_OFFERS ? OFFERS_PER_SWEEP : 0;
    const { offers, nextInMs, expired, ended } = await frontier.sweep(member, room);
    if (expired > 0) {
      observer?.leasesLost(expired);
      log(
        'warn',
        `A worker went silent and lost its lease on ${counted(expired, 'URL')}, which will be fetched again.`,
        {
          crawl,
          leases: expired,
        },
      );
    }
    if (ended) return;
    await turns.offer(offers);
    await wakeup.wait(nextInMs < 0 ? SWEEP_MS : Math.min(SWEEP_MS, nextInMs || BUSY_SWEEP_MS));
    // Counting costs a call, which is saved while this worker has room and would have taken what was offered.
    const mayBeWaiting = offers.length >= MAX_WAITING_OFFERS || room === 0 || !hasRoom();
    waitingOffers = mayBeWaiting ? await turns.backlog() : 0;
  }
}
