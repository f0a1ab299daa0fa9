import { hostname } from 'node:os';
import { isRunning, MEMBER_MS, type Member, OFFER_MS, offersOf, type Sweep } from '@trawl/core';
import type { Database } from './database.ts';
import { Order, type Turn } from './order.ts';

const SITES_A_SWEEP = 500;

interface Membership extends Member {
  expires: number;
  machine: string;
  pid: number;
}

/** On one machine a dead process need not be waited out. */
export function liveMembers(db: Database): Member[] {
  return db
    .rows('member ')
    .map(({ value }): Membership => JSON.parse(value))
    .filter(({ expires, machine, pid }) => expires > db.now() && (machine !== hostname() || isRunning(pid)))
    .map(({ id, role, fault }) => (fault === undefined ? { id, role } : { id, role, fault }));
}

/** Takes back the leases of turns that have been silent since before `until`, and says how many. */
export function expireLeases(order: Order, until: number): number {
  let expired = 0;
  for (const { key: token, value: expires } of order.db.rows('lease ')) {
    if (Number(expires) > until) continue;
    const turn = order.db.json<Turn>(`turn ${token}`) as Turn;
    const host = order.host(turn.host);
    expired += order.handBack(turn, 1);
    order.closeTurn(token, host);
    if (!host.parked) order.setDue(turn.host, order.now);
  }
  return expired;
}

/** Takes back expired leases, names the hosts that need a turn, and decides whether the crawl has ended. */
export function applySweep(db: Database, member: Member, room: number): Sweep {
  const order = new Order(db);
  const { state, now } = order;
  if (state.endedAt > 0) return { offers: [], nextInMs: -1, expired: 0, ended: true };
  const membership: Membership = { ...member, expires: now + MEMBER_MS, machine: hostname(), pid: process.pid };
  db.put(`member ${member.role} ${member.id}`, JSON.stringify(membership));
  state.aliveAt = now;
  order.checkTime();
  // Workers count the leases that they take back, so others do it only to let a stopped crawl end.
  const expired = member.role === 'worker' || state.stop !== '' ? expireLeases(order, now) : 0;

  const running = state.sealed && state.stop === '';
  const rescanning = running && state.rescanning && order.budget > 0;
  if (rescanning) rescan(order);

  const workers = liveMembers(db).filter(({ role }) => role === 'worker').length;
  state.peakWorkers = Math.max(state.peakWorkers, workers);
  // With plenty of hosts to go round, no worker needs a share of another's.
  const plenty = db.rows('due ', 8 * workers + 1).length > 8 * workers;
  state.lanes = plenty ? 1 : Math.max(1, Math.min(workers, state.limits.hostConcurrency));

  const hosts = running ? offerDueHosts(order, room) : [];
  const times = db.rows('due ', 1).map(({ key }) => Number.parseInt(key, 10));
  if (rescanning && state.rescanning) times.push(now);
  if (state.deadline > 0) times.push(state.deadline);
  for (const { key, value } of db.rows('throttled ')) if (Number(value) <= now) db.remove(`throttled ${key}`);
  order.checkEnd();
  order.save();
  const nextInMs = running && times.length > 0 ? Math.max(0, Math.min(...times) - now) : -1;
  return { offers: offersOf(hosts, state.lanes), nextInMs, expired, ended: state.endedAt > 0 };
}

function rescan(order: Order): void {
  const { db, state } = order;
  for (let count = 0; count < SITES_A_SWEEP && state.rescanning; count++) {
    const key = db.rows('queue ', 1, `${state.rescanned}!`)[0]?.key;
    state.rescanning = key !== undefined;
    state.rescanned = key?.slice(0, key.indexOf(' ')) ?? '';
    if (key !== undefined) order.wakeSite(state.rescanned);
  }
}

function offerDueHosts(order: Order, room: number): string[] {
  const due = order.db.rows('due ', room).filter(({ key }) => Number.parseInt(key, 10) <= order.now);
  return due.flatMap(({ value: name }) => {
    const { turns } = order.host(name);
    order.setDue(name, order.now + (turns === 0 ? OFFER_MS : 1000));
    // A host without a turn gets one; that turn asks for the other lanes if there is enough to share.
    return Array.from({ length: turns === 0 ? 1 : Math.max(0, order.state.lanes - turns) }, () => name);
  });
}
