import { crc32 } from 'node:zlib';
import type { Counts } from '../model/lease.ts';

/** A sender keeps delivered links for at least this long, for a receiver that loses its last writes. */
export const OUTBOX_KEPT_MS = 30_000;

/** A site lives in one shard, so its order, its depths and its part of the seen set need no other. Part of the format. */
export function shardOf(site: string, shardCount: number): number {
  return shardCount === 1 ? 0 : crc32(site) % shardCount;
}

export interface Relayed {
  /** Shards in which a host became due. */
  woken: number[];
  /** What the deliveries added to the crawl's counters. */
  counts: Counts;
  /** An outbox holds more than one call moves. */
  more: boolean;
}

/**
 * The work between the shards of one crawl. Any number of processes may do it at once, and be killed at any point.
 * A shard that does not answer is left for the next call.
 */
export interface CrossShard {
  /** Delivers the links in these shards' outboxes. A caller that comes again soon may let it skip empty ones. */
  relay(senders: number[], options?: { maySkip: boolean }): Promise<Relayed>;
  /** Spreads the plan and a stop, lends the page budget, and decides the end. Gives the shards that it changed. */
  balance(): Promise<number[]>;
  /** A copy of the roots of a shard that does not answer. Gives nothing if it does, or if there is no copy. */
  rootsIfAway(shard: number): Promise<string[] | undefined>;
}
