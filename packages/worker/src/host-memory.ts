import type { Url } from '@trawl/core';
import { LRUCache } from 'lru-cache';
import type { CheckWatch } from './check-watch.ts';

/** What a worker remembers of a host from turn to turn. The store has the lasting copy of what matters. */
export interface HostMemory {
  /** The host has answered in this crawl. */
  answered: boolean;
  /** The URLs that have failed since it last answered. */
  failedUrls: Set<string>;
  lastGoodUrl?: Url;
  /** An origin whose robots.txt was read. One port of a host may be dead for good, so probes go to this one. */
  robotsOrigin?: string;
  /** Made for the host's first asset or external link. */
  checks?: CheckWatch;
  /** Whether asking for the seed again gave cookies. */
  reopenedSession?: Promise<boolean>;
}

const MAX_HOSTS = 4096;

export class HostMemories {
  readonly #memories = new LRUCache<string, HostMemory>({ max: MAX_HOSTS });

  /** `runId` keeps crawls, and the runs of one crawl, apart. */
  of(runId: string, host: string): HostMemory {
    const key = `${runId} ${host}`;
    const memory = this.#memories.get(key) ?? { answered: false, failedUrls: new Set() };
    this.#memories.set(key, memory);
    return memory;
  }
}
