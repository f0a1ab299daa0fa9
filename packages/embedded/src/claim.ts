import { type Claim, type Exchange, LEASE_MS, LOSSES_UNTIL_ALONE, leaseId, leaseOf, originOf } from '@trawl/core';
import type { Order, Turn } from './order.ts';
import { lookUpRobots } from './robots.ts';

/** Gives one turn its next leases, and closes it if it then holds none. claim.lua is its twin. */
export function claim(order: Order, exchange: Exchange, turn: Turn, want: number): Claim {
  const { db, state, now } = order;
  const { token, sequence } = exchange;
  const host = order.host(exchange.host);
  const holds = Object.keys(turn.leases).length;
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
    db.put(`turn ${token}`, JSON.stringify({ host: turn.host, site: exchange.site, sequence, leases: turn.leases }));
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

  const [first] = leases;
  return {
    result: 'applied',
    leases,
    closed,
    more,
    retryInMs: retryAt === undefined ? -1 : Math.max(0, retryAt - now),
    answered: host.answered,
    hasCookies: order.site(exchange.site).hasCookies,
    robots: exchange.wantsRobots && first ? lookUpRobots(db, originOf(first.url), token) : undefined,
  };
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

/** Says whether more could have been claimed. */
function claimNew(order: Order, exchange: Exchange, want: number, claimed: string[]): boolean {
  const { db, state } = order;
  const step = order.openStep(exchange.site);
  if (step === undefined) return false;
  const site = order.site(exchange.site);
  const stepStart = `queue ${exchange.site} ${step.rank}`;
  const own = `${stepStart}${exchange.host} `;
  let budget = Math.min(order.budget, order.siteBudget(site));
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
  if (taken < rows.length && order.budget === 0) state.starved = true;
  if (state.limits.fast && taken > 0 && taken === rows.length && order.openStep(exchange.site)?.rank !== step.rank) {
    // No settle will open the next step, so this claim does.
    order.wakeSite(exchange.site);
    return claimNew(order, exchange, want - taken, claimed);
  }
  return taken < Math.min(budget, rows.length);
}
