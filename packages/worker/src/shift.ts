import type { Clock, RobotsRecord, Url, WorkObserver } from '@trawl/core';
import type { CrawlView, WorkerParts } from './crawl-view.ts';
import type { Seat } from './pool.ts';

/** What a worker remembers of a host from turn to turn. The store has the lasting copy of what matters. */
export interface HostMemory {
  robots: Map<string, { record: RobotsRecord; freshUntil: number }>;
  crawlDelayMs: number;
  /** One Crawl-delay after robots.txt was read. */
  notBefore: number;
  /** The URLs that have failed since the host last answered. */
  failing: Set<string>;
  answered: boolean;
  /** The last page that it answered. */
  witness?: Url;
}

/** One worker's time on one crawl: what all of its turns share. */
export interface Shift {
  view: CrawlView;
  parts: WorkerParts;
  clock: Clock;
  observer: WorkObserver | undefined;
  share: Seat['crawl'];
  /** Aborts when the worker is to begin nothing more. */
  signal: AbortSignal;
  /** Whether another host is waiting for a turn here. */
  isCrowded(): boolean;
  memoryOf(host: string): HostMemory;
  sweepSoon(): void;
  /** Ends the shift with one of our own faults. */
  fail(error: unknown): void;
}

const HOSTS_REMEMBERED = 2048;

export function hostMemories(): (host: string) => HostMemory {
  const memories = new Map<string, HostMemory>();
  return (host) => {
    const memory = memories.get(host) ?? {
      robots: new Map(),
      crawlDelayMs: 0,
      notBefore: 0,
      failing: new Set(),
      answered: false,
    };
    memories.delete(host);
    memories.set(host, memory);
    if (memories.size > HOSTS_REMEMBERED) memories.delete(memories.keys().next().value as string);
    return memory;
  };
}
