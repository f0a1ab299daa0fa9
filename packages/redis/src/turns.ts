import { type Offer, sleep, systemClock, type Turns } from '@trawl/core';
import { type Job, Queue, Worker } from 'bullmq';
import { newClient } from './client.ts';
import type { CrawlKeys } from './crawl-keys.ts';

const QUEUE = 'turns';
/** Jobs taken at once. A job ends as soon as its turn has begun; from then on the frontier's lease stands for it. */
const TAKERS = 8;
/** Long enough for this worker to be last in Redis's line of waiting workers again. */
const PASS_AFTER_MS = 10;

// A lost job only delays the crawl, and the frontier's connection reports whatever is wrong with Redis.
const ignore = (): void => {};

/** A BullMQ job is a host's turn. Jobs have no ids: a second job for a host is harmless, and a refused one is not. */
export function bullTurns(keys: CrawlKeys): Turns & { close(): Promise<void> } {
  const options = { prefix: keys.key('bull'), skipVersionCheck: true };
  const queue = new Queue<Offer>(QUEUE, {
    ...options,
    connection: keys.connection.client,
    skipWaitingForReady: true,
    streams: { events: { maxLen: 10 } },
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
  }).on('error', ignore);

  async function offer(offers: Offer[]): Promise<void> {
    await Promise.all(offers.map((data) => queue.add('turn', data))).catch(ignore);
  }

  return {
    offer,
    backlog: (): Promise<number> => queue.getWaitingCount().catch(() => 0),

    async serve(begin: (host: string) => Promise<boolean>, signal: AbortSignal): Promise<void> {
      if (signal.aborted) return;
      const connection = newClient(keys.connection.address, true).on('error', ignore);
      const take = async ({ data }: Job<Offer>): Promise<void> => {
        if ((await begin(data.host)) || data.passes === 0) return;
        await sleep(systemClock, PASS_AFTER_MS, signal);
        if (!signal.aborted) await offer([{ ...data, passes: data.passes - 1 }]);
      };
      const worker = new Worker<Offer>(QUEUE, take, {
        ...options,
        connection,
        concurrency: TAKERS,
        runRetryDelay: 250,
        drainDelay: 1,
      });
      worker.on('error', ignore);
      await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
      await worker.close(true).catch(ignore);
      connection.disconnect();
    },

    close: (): Promise<void> => queue.close().catch(ignore),
  };
}
