import { type Offer, sleep, systemClock, type Turns, Wakeup } from '@trawl/core';
import { createRedisBackend, type Job, Queue, Worker } from 'bullmq';
import type { CrawlKeys } from './crawl-keys.ts';
import type { QueueConnections } from './queue-connections.ts';

const QUEUE = 'turns';
/** Jobs taken at once. A job ends as soon as its turn has begun; from then on the frontier's lease stands for it. */
const TAKERS = 8;
/** Long enough for this worker to be last in Redis's line of waiting workers again. */
const PASS_AFTER_MS = 10;
const MIN_POLL_MS = 10;
const MAX_POLL_MS = 500;

// A lost job only delays the crawl, and the frontier's connection reports whatever is wrong with Redis.
const ignore = (): void => {};

/** A BullMQ backend that opens no connection of its own, and calls `wait` when its queue is empty. */
function backendThatWaits(wait: (markerKey: string) => Promise<void>): typeof createRedisBackend {
  return (name, options) => {
    const backend = createRedisBackend(name, options, { withBlockingConnection: false });
    backend.waitForJob = async (): Promise<null> => {
      await wait(backend.toKey('marker'));
      // As after a timeout: the worker then asks for the next job.
      return null;
    };
    return backend;
  };
}

/**
 * A BullMQ job is a host's turn. Jobs have no ids: a second job for a host is harmless, and a refused one is not.
 * Each crawl has its own queue, so a worker takes only the turns of crawls that it serves. An empty queue waits on a
 * shared blocking connection if one is free, and is otherwise polled, less often the longer it stays empty.
 */
export function bullTurns(keys: CrawlKeys, connections: QueueConnections): Turns & { close(): Promise<void> } {
  const options = { prefix: keys.key('bull'), skipVersionCheck: true };
  const queue = new Queue<Offer>(QUEUE, {
    ...options,
    connection: keys.connection.client,
    skipWaitingForReady: true,
    streams: { events: { maxLen: 10 } },
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
  }).on('error', ignore);
  const pollers = new Set<Wakeup>();

  async function add(offers: Offer[]): Promise<void> {
    await Promise.all(offers.map((data) => queue.add('turn', data))).catch(ignore);
  }

  async function serve(begin: (host: string) => Promise<boolean>, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const poller = new Wakeup(systemClock);
    let pollMs = MIN_POLL_MS;
    let passedAt = Number.NEGATIVE_INFINITY;

    async function wait(markerKey: string): Promise<void> {
      if (!(await connections.waitForMarker(markerKey, signal)) && !signal.aborted) {
        await poller.wait(pollMs);
        pollMs = Math.min(2 * pollMs, MAX_POLL_MS);
      }
      // The other workers are likely to be polling too, and need time to find a job that was passed on.
      if (connections.isCrowded && !signal.aborted) await poller.wait(passedAt + MAX_POLL_MS - systemClock.now());
    }

    async function passOn({ host, passes }: Offer): Promise<void> {
      await sleep(systemClock, PASS_AFTER_MS, signal);
      passedAt = systemClock.now();
      if (!signal.aborted) await add([{ host, passes: passes - 1 }]);
    }

    async function take({ data }: Job<Offer>): Promise<void> {
      pollMs = MIN_POLL_MS;
      // Not awaited: BullMQ fetches the next job as it ends this one, and would get the same offer back.
      if (!(await begin(data.host)) && data.passes > 0) void passOn(data);
    }

    const workerOptions = { ...options, connection: connections.acquire(), concurrency: TAKERS, runRetryDelay: 250 };
    const worker = new Worker<Offer>(QUEUE, take, workerOptions, backendThatWaits(wait)).on('error', ignore);
    pollers.add(poller);
    await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
    pollers.delete(poller);
    const closed = worker.close(true).catch(ignore);
    poller.wake();
    await closed;
    connections.release();
  }

  return {
    serve,
    async offer(offers: Offer[]): Promise<void> {
      if (offers.length === 0) return;
      await add(offers);
      for (const poller of pollers) poller.wake();
    },
    backlog: (): Promise<number> => queue.getWaitingCount().catch(() => 0),
    close: (): Promise<void> => queue.close().catch(ignore),
  };
}
