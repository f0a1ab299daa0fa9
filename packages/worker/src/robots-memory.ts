import type { RobotsRecord } from '@trawl/core';
import { LRUCache } from 'lru-cache';

/** Times are on the worker's clock. */
export interface KnownRobots {
  record: RobotsRecord;
  fetchedAt: number;
  freshUntil: number;
}

const MAX_ORIGINS = 4096;
const MAX_BYTES = 32 * 1024 * 1024;
/** What a rule takes on the heap beside its pattern. */
const RULE_BYTES = 100;

function bytesOf({ record }: KnownRobots): number {
  let bytes = RULE_BYTES;
  if (record.kind !== 'rules') return bytes;
  for (const [, pattern] of record.rules.rules) bytes += RULE_BYTES + pattern.length;
  for (const sitemap of record.rules.sitemaps) bytes += RULE_BYTES + sitemap.length;
  return bytes;
}

/** A worker's copies of robots.txt files. One that is dropped is read from the store again, not from its host. */
export class RobotsMemory {
  readonly #known = new LRUCache<string, KnownRobots>({
    max: MAX_ORIGINS,
    maxSize: MAX_BYTES,
    sizeCalculation: bytesOf,
  });

  get(runId: string, origin: string): KnownRobots | undefined {
    return this.#known.get(`${runId} ${origin}`);
  }

  set(runId: string, origin: string, known: KnownRobots): void {
    this.#known.set(`${runId} ${origin}`, known);
  }
}
