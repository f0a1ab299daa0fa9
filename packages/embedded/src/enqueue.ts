import { type Batch, type Counts, type Group, rankOf, rankText, Tier } from '@trawl/core';
import { padded } from './database.ts';
import { left, type Order } from './order.ts';

const FIRST_PAST_SEEDS = rankOf(Tier.linked, 1, 0);

/** About the most that a batch adds: each URL is stored three times, in pages that may be half empty. */
export function bytesFor({ groups, visits }: Batch): number {
  let bytes = visits?.length ?? 0;
  for (const { entries } of groups) for (const entry of entries) bytes += 6 * entry.length;
  return bytes;
}

/** Applies a batch's links, roots, visits and counts, and gives the groups that changed a queue. */
export function enqueue(order: Order, batch: Batch): Group[] {
  const { db, state } = order;
  const changed = batch.groups.filter((group) => enqueueGroup(order, group, batch.counts));
  for (const root of batch.roots) db.put(`root ${padded(state.rootCount++)}`, root);
  if (batch.visits !== undefined) {
    const length = Number(db.get('visits') ?? 0);
    db.visits.putSync(length, batch.visits, { append: true });
    db.put('visits', String(length + 1));
  }
  for (const [name, amount] of Object.entries(batch.counts)) order.addCount(name, amount);
  return changed;
}

/** A seen URL's value is the rank at which it was queued, which is all that is needed to move it up. */
function enqueueGroup(order: Order, group: Group, counts: Counts): boolean {
  const { db, state } = order;
  const count = (name: string, amount: number): void => {
    if (amount !== 0) counts[name] = (counts[name] ?? 0) + amount;
  };
  const rank = rankText(group.rank);
  const queue = `queue ${group.site} `;
  const exempt = group.sitemap || group.rank < FIRST_PAST_SEEDS;
  const room = exempt ? Number.POSITIVE_INFINITY : left(state.limits.maxFrontier, state.waiting);
  let fresh = 0;
  let changed = false;
  for (const [index, place] of group.places.entries()) {
    const before = db.get(`seen ${place}`);
    if (before !== undefined) {
      const movesUp = before > rank && db.remove(queue + before + place);
      // What was known only as an orphan or an asset is new as a link, whichever came first.
      if (group.counted && !(movesUp && before[0] !== rank[0])) count('duplicates', 1);
      if (!movesUp) continue;
    } else if (fresh < room) fresh++;
    else {
      count('dropped', 1);
      continue;
    }
    db.put(`seen ${place}`, rank);
    db.put(queue + rank + place, group.entries[index] as string);
    changed = true;
  }
  if (fresh > 0) order.addWaiting(order.site(group.site), fresh);
  if (!group.sitemap) count('known', fresh);
  return changed;
}
