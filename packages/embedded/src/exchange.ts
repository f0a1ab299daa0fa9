import {
  type Batch,
  type Claim,
  controlOf,
  type Exchange,
  LEASE_MS,
  LOSSES_UNTIL_ALONE,
  leaseId,
  leaseOf,
  rankText,
  refusedClaim,
} from '@trawl/core';
import type { Database } from './database.ts';
import { enqueue } from './enqueue.ts';
import { left, Order, type Turn } from './order.ts';

/** Settles a batch and claims the next, whole or not at all. A stale or repeated call changes nothing. */
export function applyExchange(db: Database, exchange: Exchange, batch: Batch): Claim {
  const { token, sequence } = exchange;
  const order = new Order(db, exchange.host);
  const { state, now } = order;
  const turn = db.json<Turn>(`turn ${token}`) ?? { host: exchange.host, sequence: 0, leases: {} };
  if (turn.sequence !== sequence - 1) {
    return refusedClaim(turn.sequence === sequence ? 'repeated' : 'lost', batch, controlOf(state));
  }
  // A late copy of a turn's first call opens it again after it has expired, with other leases.
  if (exchange.settlements.some(({ lease }) => !(lease.id in turn.leases))) {
    return refusedClaim('lost', batch, controlOf(state));
  }
  const host = order.host(exchange.host);
  if (sequence === 1) host.turns++;

  settle(order, exchange, batch, turn);
  noteHealth(order, exchange);
  for (const group of enqueue(order, batch)) {
    const site = order.site(group.site);
    if (site.busy > 0 && order.isOpen(site, rankText(group.rank))) order.wakeHost(group.host);
  }
  for (const [name, site] of order.sites) if (site.busy === 0) order.wakeSite(name);

  order.checkTime();
  const holds = Object.keys(turn.leases).length;
  const want = controlOf(state).stopped ? 0 : exchange.want;
  const claimed: string[] = [];
  const more =
    !host.parked &&
    (claimAgain(order, exchange.host, want, holds, claimed) ||
      claimNew(order, exchange, want - claimed.length, claimed));
  const [retry] = host.parked ? [] : db.rows(`again ${exchange.host} `, 1);
  const retryAt = retry && Number.parseInt(retry.key, 10);
  const closed = holds + claimed.length === 0;
  state.leased += claimed.length;

  const leases = claimed.map((stored, index) => {
    const id = leaseId(sequence, index, now);
    turn.leases[id] = stored;
    return leaseOf(stored, id);
  });
  if (closed) order.closeTurn(token, host);
  else {
    db.put(`turn ${token}`, JSON.stringify({ ...turn, site: exchange.site, sequence }));
    db.put(`lease ${token}`, String(now + LEASE_MS));
  }

  if (closed && (more || retryAt !== undefined)) {
    order.setDue(exchange.host, Math.max(more ? now : (retryAt ?? 0), now + (exchange.restMs ?? 0)));
    order.woke = true;
  } else if (!more) order.setDue(exchange.host, undefined);
  else if (host.dueAt === undefined || (sequence === 1 && host.turns === 1 && host.dueAt > now)) {
    // A first turn makes its host due at once, so that other workers are offered a share of it.
    order.setDue(exchange.host, now);
    if (host.turns < state.lanes) order.woke = true;
  }
  order.checkEnd();
  order.save();

  return {
    result: 'applied',
    leases,
    closed,
    more,
    sweep: order.woke,
    answered: host.answered,
    hasCookies: order.site(exchange.site).hasCookies,
    counts: batch.counts,
    retryInMs: retryAt === undefined ? -1 : Math.max(0, retryAt - now),
    control: controlOf(state),
  };
}

function settle(order: Order, exchange: Exchange, { finished, again, refunds }: Batch, turn: Turn): void {
  const { state, now } = order;
  const site = order.site(exchange.site);
  const host = order.host(exchange.host);
  for (const id of finished) delete turn.leases[id];
  for (const { id, afterMs, losses, entry } of again) {
    delete turn.leases[id];
    order.putAgain(exchange.host, afterMs > 0 ? now + afterMs : 0, losses, entry);
  }
  state.leased -= finished.length + again.length;
  order.addHeld(site, host, -finished.length);
  host.settled += finished.length;
  site.paid -= refunds;
  state.paid -= refunds;
  if (finished.length > 0) state.progressAt = now;
  if (exchange.release) order.handBack(turn, 0);
}

function noteHealth(order: Order, exchange: Exchange): void {
  const site = order.site(exchange.site);
  const host = order.host(exchange.host);
  if (exchange.answered && !host.answered) {
    host.answered = true;
    order.state.answeredHosts++;
  }
  if (exchange.hasCookies) site.hasCookies = true;
  if (exchange.throttledMs !== undefined)
    order.db.put(`throttled ${exchange.host}`, String(order.now + exchange.throttledMs));
  if (exchange.park && !host.parked) {
    order.addBusy(site, -host.held);
    host.parked = true;
    site.parked++;
    order.db.put(`parked ${exchange.host}`, exchange.site);
  }
}

/** Says whether to stop here: more are due, or one must be leased alone. */
function claimAgain({ db, now }: Order, host: string, want: number, holds: number, claimed: string[]): boolean {
  const due = db.rows(`again ${host} `, want + 1).filter(({ key }) => Number.parseInt(key, 10) <= now);
  for (const { key, value } of due.slice(0, want)) {
    const alone = Number.parseInt(value, 10) >= LOSSES_UNTIL_ALONE;
    if (!alone || holds + claimed.length === 0) {
      claimed.push(value);
      db.remove(`again ${host} ${key}`);
    }
    if (alone) return true;
  }
  return due.length > claimed.length;
}

function claimNew(order: Order, exchange: Exchange, want: number, claimed: string[]): boolean {
  const { db, state } = order;
  const step = order.openStep(exchange.site);
  if (step === undefined) return false;
  const site = order.site(exchange.site);
  const stepStart = `queue ${exchange.site} ${step.rank}`;
  const own = `${stepStart}${exchange.host} `;
  let budget = Math.min(order.budget, left(state.limits.maxPagesPerSite, site.paid));
  // What the site's earlier hosts will need is kept for them, so that a limit always falls on the same URLs.
  if (budget < site.waiting && site.parked === 0) budget = Math.max(0, budget - db.count(stepStart, own));
  const rows = db.rows(own, want + 1);
  const taken = Math.min(want, budget, rows.length);
  if (taken > 0) {
    for (const { key, value } of rows.slice(0, taken)) {
      db.remove(own + key);
      claimed.push(`0 ${value}`);
    }
    site.step = step.rank;
    site.paid += taken;
    state.paid += taken;
    order.addWaiting(site, -taken);
    order.addHeld(site, order.host(exchange.host), taken);
  }
  // If a refund brings budget back, every site is looked at again.
  if (taken < rows.length && order.budget === 0) Object.assign(state, { rescanning: true, rescanned: '' });
  if (state.limits.fast && taken > 0 && taken === rows.length) {
    // No settle will open the next step, so this claim does.
    order.wakeSite(exchange.site);
    return claimNew(order, exchange, want - taken, claimed);
  }
  return taken < Math.min(budget, rows.length);
}
