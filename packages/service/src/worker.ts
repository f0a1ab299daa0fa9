import { join } from 'node:path';
import { type Credentials, type Observer, systemClock } from '@trawl/core';
import { BASELINE_FOLDER } from '@trawl/dataset/layout';
import { createNetwork, type Fetch } from '@trawl/web';
import { createWorker, type Worker } from '@trawl/worker';
import { processId } from './process-id.ts';
import { createProcessing, type NamedHandler, type ProcessingOptions } from './processing.ts';
import { createRendering } from './rendering.ts';
import { Storage } from './storage.ts';
import type { Context } from './stores.ts';

export { handlerAt } from './processing.ts';
export { checkBrowser } from './rendering.ts';

/** What a worker gets from its own process rather than from the store. */
export interface Equipment extends Pick<ProcessingOptions, 'sink' | 'isUrgent'> {
  handler?: NamedHandler;
  credentials?: Credentials;
  observer?: Observer;
  fetch?: Fetch;
}

/** A proxy that cannot be used is refused before anything is stored or claimed. */
export async function checkProxy({ settings }: Context, fetch?: Fetch): Promise<void> {
  await createNetwork({ concurrency: 1, proxy: settings.proxy ?? undefined, fetch }).close();
}

function gaugeCpu(): () => number {
  let last = performance.eventLoopUtilization();
  return () => {
    const before = last;
    last = performance.eventLoopUtilization();
    return performance.eventLoopUtilization(last, before).utilization;
  };
}

/** Lends `use` a worker. This is the one place that picks what stands behind a worker's seams. */
export async function withWorker(
  context: Context,
  { credentials, observer, fetch, handler, sink, isUrgent }: Equipment,
  use: (worker: Worker) => Promise<void>,
): Promise<void> {
  const { settings, log, clock = systemClock } = context;
  const { concurrency, verbose } = settings;
  const id = processId();
  const network = createNetwork({ concurrency, proxy: settings.proxy ?? undefined, fetch });
  const storage = new Storage(context);
  const processing = createProcessing({ settings, workerId: id, handler, log, storage, sink, isUrgent });
  const rendering = createRendering(settings);
  const worker = createWorker({
    id,
    concurrency,
    clock,
    log,
    verbose,
    observer,
    credentials,
    handler: handler?.id,
    hasOutput: async (crawl) => (await import('./results/places.ts')).hasOutputOf(crawl, storage),
    async openLogWriting(crawl, plan, tends) {
      const { flushLogs, writeLogs } = await import('@trawl/dataset/shards/write-logs');
      const blobs = await storage.open(crawl.name, plan);
      const options = { id, clock, blobs, isLaterRound: plan.baseline?.staged === true };
      return {
        run: (signal) => writeLogs(crawl, options, tends, signal),
        flush: (signal) => flushLogs(crawl, options, tends, signal),
      };
    },
    openBaseline: async (crawl) =>
      (await import('@trawl/analysis')).openBaseline(join(settings.dir, crawl, BASELINE_FOLDER)),
    gaugeCpu,
    openLogin:
      settings.user === null
        ? undefined
        : async (plan) =>
            (await import('./login/log-in.ts')).createLogin({
              ...plan,
              own: settings,
              credentials: plan.credentials ?? credentials,
              fetch,
            }),
    openWeb: network.web,
    openProcessing: processing.open,
    openRenderer: rendering.open,
  });
  try {
    await use(worker);
  } finally {
    await Promise.all([network.close(), processing.close(), rendering.close()]);
    storage.close();
  }
}
