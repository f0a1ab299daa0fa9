import { type Batch, packWithdrawals, placeIn, type Requeue, rankText } from '@trawl/core';
import { appendVisits, wake } from './enqueue.ts';
import type { Order } from './order.ts';
import { forgetFailedRobots } from './robots.ts';

/** The twin of packages/redis/src/lua/requeue.lua. Gives the number of URLs that it queued. */
export function requeue(order: Order, requeues: Requeue[]): number {
  const { db, state } = order;
  const groups: Batch['groups'] = [];
  for (const { site: siteName, host, origin, rank, entry, retried, counters, isPaid } of requeues) {
    const place = placeIn(entry);
    if (Number(db.get(`retried ${place}`) ?? 0) !== retried) continue;
    db.put(`retried ${place}`, String(retried + 1));
    for (const name of counters) {
      order.addCount(name, -1);
      if (db.get(`count ${name}`) === '0') db.remove(`count ${name}`);
    }
    const site = order.site(siteName);
    if (isPaid) {
      site.paid--;
      state.paid--;
    }
    db.put(`seen ${place}`, rankText(rank));
    db.put(`queue ${siteName} ${rankText(rank)}${place}`, entry);
    order.addWaiting(site, 1);
    if (order.isTooDeep(rankText(rank))) site.tooDeep++;
    forgetFailedRobots(db, origin);
    groups.push({ site: siteName, host, rank, sitemap: false, counted: false, entries: [entry] });
  }
  if (groups.length > 0) appendVisits(db, packWithdrawals(requeues));
  wake(order, groups, []);
  return groups.length;
}
