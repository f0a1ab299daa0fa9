import {
  type Batch,
  controlOf,
  type Exchange,
  type ExchangeReply,
  type Refusal,
  type Refused,
  type SettledLeases,
  type UnpackedBatch,
  withPackedVisits,
} from '@trawl/core';
import { claim } from './claim.ts';
import type { Database } from './database.ts';
import { bytesFor, enqueue, wake } from './enqueue.ts';
import { Order, type Turn } from './order.ts';
import { putRobots } from './robots.ts';

export function commitExchanges(
  db: Database,
  exchanges: Exchange[],
  unpacked: UnpackedBatch,
): Promise<ExchangeReply | Refused> {
  const batch = withPackedVisits(unpacked);
  return db.write(() => applyExchanges(db, exchanges, batch), bytesFor(batch));
}

/**
 * Settles the verdicts of several turns and claims their next leases, whole or not at all. If one turn's call is stale
 * or repeated, it changes nothing and says which. exchange.lua is its twin.
 */
function applyExchanges(db: Database, exchanges: Exchange[], batch: Batch): ExchangeReply | Refused {
  const order = new Order(db);
  const { state } = order;
  const calls = exchanges.map((exchange, index) => ({
    exchange,
    turn: db.json<Turn>(`turn ${exchange.token}`) ?? {
      host: exchange.host,
      site: exchange.site,
      sequence: 0,
      leases: {},
    },
    settled: batch.settled[index] as SettledLeases,
  }));
  const refusals = calls.map(({ exchange, settled, turn }) => refusalOf(exchange, settled, turn));
  if (refusals.some(Boolean)) return { refusals, control: controlOf(state) };

  for (const { exchange, turn, settled } of calls) {
    if (exchange.sequence === 1) order.host(exchange.host).turns++;
    settle(order, exchange, settled, turn);
    applyHostUpdate(order, exchange);
    order.claiming.add(exchange.host);
  }
  wake(
    order,
    enqueue(order, batch),
    exchanges.map(({ site }) => site),
  );

  order.checkTime();
  const { stopped } = controlOf(state);
  const claims = calls.map(({ exchange, turn }) => {
    const claimed = claim(order, exchange, turn, stopped ? 0 : exchange.want);
    order.claiming.delete(exchange.host);
    return claimed;
  });
  order.checkEnd();
  order.save();
  return { claims, counts: batch.counts, sweep: order.woke, control: controlOf(state) };
}

function refusalOf({ sequence }: Exchange, { finished, again }: SettledLeases, turn: Turn): Refusal | false {
  if (turn.sequence !== sequence - 1) return turn.sequence === sequence ? 'repeated' : 'lost';
  // A late copy of a turn's first call opens it again after it has expired, with other leases.
  return [...finished, ...again.map(({ id }) => id)].some((id) => !(id in turn.leases)) && 'lost';
}

function settle(order: Order, exchange: Exchange, { finished, again, refunds }: SettledLeases, turn: Turn): void {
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

function applyHostUpdate(order: Order, exchange: Exchange): void {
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
  for (const fetched of exchange.fetchedRobots ?? []) putRobots(order.db, fetched);
}
