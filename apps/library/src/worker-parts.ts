import { join } from 'node:path';
import type { Handler } from '@trawl/content';
import {
  type Credentials,
  type Keep,
  NO_CREDENTIALS,
  type Observer,
  type Plan,
  systemClock,
  withDefaults,
} from '@trawl/core';
import { createWeb, type Fetch } from '@trawl/web';
import { Pool, type WorkerParts } from '@trawl/worker';
import { processId } from './process-id.ts';
import type { Context } from './stores.ts';

export interface NamedHandler {
  handler: Handler;
  id: string;
}

/** What a worker gets from its own process rather than from the store. */
export interface Equipment {
  handler?: NamedHandler;
  credentials?: Credentials;
  observer?: Observer;
  fetch?: Fetch;
}

export async function handlerAt(path: string | null): Promise<NamedHandler | undefined> {
  return path === null ? undefined : (await import('@trawl/content')).loadHandler(path);
}

/** A proxy that cannot be used is refused before anything is stored or claimed. */
export async function checkProxy({ settings }: Context, fetch?: Fetch): Promise<void> {
  const proxy = settings.proxy ?? undefined;
  await createWeb({ ...withDefaults({}), proxy, credentials: NO_CREDENTIALS, capture: 'none' }, fetch).close();
}

/** The one place that picks what stands behind a worker's seams. */
export function workerParts({ settings, log, clock = systemClock }: Context, equipment: Equipment): WorkerParts {
  const { concurrency, verbose, dir } = settings;
  const { credentials, observer, fetch } = equipment;
  const id = processId();
  return {
    ...{ id, clock, log, verbose, observer, credentials },
    pool: new Pool(concurrency),
    handler: equipment.handler?.id,
    createWeb: (stored) => createWeb({ ...stored, concurrency, proxy: settings.proxy ?? undefined }, fetch),
    async createKeep(crawl: string, plan: Plan): Promise<Keep | undefined> {
      const { extract, markdown, warc, userAgent } = plan.settings;
      const handler = plan.handler === undefined ? undefined : equipment.handler?.handler;
      if (extract.length === 0 && !markdown && !warc && handler === undefined) return undefined;
      const { createKeep } = await import('@trawl/content');
      return createKeep({ extract, markdown, warc, handler, userAgent, crawl, workerId: id, folder: join(dir, crawl) });
    },
  };
}
