import { hash } from 'node:crypto';
import {
  type Batch,
  batchOf,
  type Claim,
  type Control,
  type Exchange,
  type KnownLinks,
  LEASE_MS,
  LOSSES_UNTIL_ALONE,
  leaseId,
  leaseOf,
  rankText,
  refusedClaim,
} from '@trawl/core';
import type { CrawlKeys } from './crawl-keys.ts';

type Reply = Omit<Claim, 'control'> & Control & { now: number };

/** 112 bits are the most that Redis fits in 16 bytes. Among a trillion URLs, two collide with a chance of one in 10^10. */
const seenHash = (place: string): Buffer => hash('sha256', place, 'buffer').subarray(0, 14);

/** The arguments of enqueue.lua. */
export function enqueueArguments({ groups, roots, counts, visits }: Batch): [named: object, rest: (string | Buffer)[]] {
  const rest: (string | Buffer)[] = [visits ?? ''];
  for (const { places, entries } of groups) {
    for (const place of places) rest.push(seenHash(place));
    for (const entry of entries) rest.push(entry);
  }
  const heads = groups.map(({ site, host, rank, sitemap, counted, entries }) => {
    return { site, host, rank: rankText(rank), sitemap, counted, size: entries.length };
  });
  return [{ groups: heads, roots, counts }, rest];
}

/** One try. */
export async function exchangeOnce(keys: CrawlKeys, known: KnownLinks, exchange: Exchange): Promise<Claim> {
  const { settlements, siteOf, ...turn } = exchange;
  const connectionEpoch = keys.connection.epoch;
  known.enterEpoch(connectionEpoch);
  const batch = batchOf(settlements, known, siteOf);
  const [links, rest] = enqueueArguments(batch);
  const { finished, refunds, again } = batch;
  const named = {
    ...turn,
    ...links,
    finished,
    refunds,
    again,
    leaseMs: LEASE_MS,
    lossesUntilAlone: LOSSES_UNTIL_ALONE,
  };
  const [head, stored] = await keys.evaluate<[string, string[]]>('exchange', named, rest);

  const { stopped, ended, revision, rootCount, now, ...claim }: Reply = JSON.parse(head);
  const control = { stopped, ended, revision, rootCount, connectionEpoch };
  if (claim.result !== 'applied') return refusedClaim(claim.result, batch, control);
  if (!claim.counts.dropped) known.learn(batch);
  return {
    ...claim,
    control,
    leases: stored.map((lease, index) => leaseOf(lease, leaseId(turn.sequence, index, now))),
  };
}
