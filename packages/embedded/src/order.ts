import { depthOf, RANK_LENGTH, type StoredState, Tier, tierOf } from '@trawl/core';
import { type Database, padded } from './database.ts';

export interface Site {
  /** The rank that was last claimed. */
  step: string;
  busy: number;
  paid: number;
  waiting: number;
  parked: number;
  hasCookies?: boolean;
}

export interface Host {
  /** Leased, or waiting for another try. */
  held: number;
  turns: number;
  settled: number;
  answered: boolean;
  parked: boolean;
  dueAt?: number;
}

export interface Turn {
  host: string;
  /** Missing in format 1. */
  site?: string;
  sequence: number;
  /** By lease id: its number of losses, a space and its entry. */
  leases: Record<string, string>;
}

interface Head {
  rank: string;
  host: string;
}

export const left = (limit: number, paid: number): number =>
  limit < 0 ? Number.POSITIVE_INFINITY : Math.max(0, limit - paid);

/** An entry's rank and place, which is its key in a queue. */
export const orderKey = (entry: string): string => entry.slice(0, entry.indexOf(' ', entry.indexOf(' ') + 1));

export function readState(db: Database): StoredState {
  return db.json<StoredState>('state') as StoredState;
}

/** Order and budget, within one transaction. packages/redis/src/lua/order.lua is its twin. */
export class Order {
  readonly db: Database;
  readonly now: number;
  readonly state: StoredState;
  readonly sites = new Map<string, Site>();
  /** A host became due, or the crawl ended. */
  woke = false;
  readonly #hosts = new Map<string, Host>();
  readonly #ownHost: string | undefined;

  constructor(db: Database, ownHost?: string) {
    this.db = db;
    this.now = db.now();
    this.state = readState(db);
    this.#ownHost = ownHost;
  }

  get budget(): number {
    return left(this.state.limits.maxPages, this.state.paid);
  }

  site(name: string): Site {
    const site = this.sites.get(name) ??
      this.db.json<Site>(`site ${name}`) ?? { step: '', busy: 0, paid: 0, waiting: 0, parked: 0 };
    this.sites.set(name, site);
    return site;
  }

  host(name: string): Host {
    const host = this.#hosts.get(name) ??
      this.db.json<Host>(`host ${name}`) ?? { held: 0, turns: 0, settled: 0, answered: false, parked: false };
    this.#hosts.set(name, host);
    return host;
  }

  save(): void {
    for (const [name, site] of this.sites) this.db.put(`site ${name}`, JSON.stringify(site));
    for (const [name, host] of this.#hosts) this.db.put(`host ${name}`, JSON.stringify(host));
    this.db.put('state', JSON.stringify(this.state));
  }

  addCount(name: string, amount: number): void {
    this.db.put(`count ${name}`, String(Number(this.db.get(`count ${name}`) ?? 0) + amount));
  }

  addBusy(site: Site, count: number): void {
    site.busy += count;
    this.state.busy += count;
  }

  addHeld(site: Site, host: Host, count: number): void {
    host.held += count;
    if (!host.parked) this.addBusy(site, count);
  }

  addWaiting(site: Site, count: number): void {
    site.waiting += count;
    this.state.waiting += count;
  }

  setDue(name: string, at: number | undefined): void {
    const host = this.host(name);
    if (host.dueAt !== undefined) this.db.remove(`due ${padded(host.dueAt)} ${name}`);
    if (at !== undefined) this.db.put(`due ${padded(at)} ${name}`, name);
    host.dueAt = at;
  }

  wakeHost(name: string): void {
    if (name === this.#ownHost || this.host(name).dueAt !== undefined) return;
    this.setDue(name, this.now);
    this.woke = true;
  }

  /** A step starts when the one before is settled; with --order fast, only a tier does. */
  isOpen(site: Site, rank: string): boolean {
    return site.busy === 0 || rank <= site.step || (this.state.limits.fast && rank[0] === site.step[0]);
  }

  /** The site has URLs that could be claimed if its step were settled. */
  waitsForStep(name: string): boolean {
    const head = this.#head(name, '');
    return head !== undefined && !this.isOpen(this.site(name), head.rank);
  }

  /** What a site may claim now. */
  openStep(name: string): Head | undefined {
    const site = this.site(name);
    const head = site.waiting > 0 ? this.#head(name, '') : undefined;
    return head && this.isOpen(site, head.rank) ? head : undefined;
  }

  wakeSite(name: string): void {
    const site = this.site(name);
    const step = this.openStep(name);
    if (step === undefined) return;
    if (left(this.state.limits.maxPagesPerSite, site.paid) === 0) {
      if (site.busy === 0) this.state.siteBudgetSpent = true;
      return;
    }
    // With no budget, a site's hosts would wake each other for ever. If a refund brings some back, sweeps look again.
    if (this.budget === 0) {
      Object.assign(this.state, { rescanning: true, rescanned: '' });
      return;
    }
    for (
      let head: Head | undefined = step;
      head?.rank === step.rank;
      head = this.#head(name, `${head.rank}${head.host}!`)
    ) {
      this.wakeHost(head.host);
    }
  }

  putAgain(host: string, at: number, losses: number, entry: string): void {
    this.db.put(`again ${host} ${padded(at)} ${losses} ${orderKey(entry)}`, `${losses} ${entry}`);
  }

  /** Puts a turn's remaining leases back, still paid. */
  handBack(turn: Turn, loss: number): number {
    const leases = Object.values(turn.leases);
    for (const lease of leases)
      this.putAgain(turn.host, 0, Number.parseInt(lease, 10) + loss, lease.slice(lease.indexOf(' ') + 1));
    turn.leases = {};
    this.state.leased -= leases.length;
    return leases.length;
  }

  closeTurn(token: string, host: Host): void {
    this.db.remove(`turn ${token}`);
    this.db.remove(`lease ${token}`);
    host.turns--;
  }

  checkTime(): void {
    const { state } = this;
    if (state.stop === '' && state.deadline > 0 && this.now >= state.deadline) state.stop = 'max-time';
  }

  checkEnd(): void {
    const { state } = this;
    if (state.endedAt > 0 || state.leased > 0) return;
    const drained =
      state.sealed &&
      state.busy === 0 &&
      (this.budget === 0 || (!state.rescanning && this.db.rows('due ', 1).length === 0));
    if (!drained && state.stop === '') return;
    state.endedAt = this.now;
    state.aliveAt = this.now;
    this.woke = true;
  }

  /** A site's first entry from `start` on that is within --depth and not parked. */
  #head(site: string, start: string): Head | undefined {
    const { depth } = this.state.limits;
    for (let from = start; ; ) {
      const key = this.db.rows(`queue ${site} `, 1, from)[0]?.key;
      if (key === undefined) return undefined;
      const head = { rank: key.slice(0, RANK_LENGTH), host: key.slice(RANK_LENGTH, key.indexOf(' ')) };
      const rank = Number.parseInt(head.rank, 16);
      const tier = tierOf(rank);
      if ((tier === Tier.linked || tier === Tier.orphan) && depth >= 0 && depthOf(rank) > depth)
        from = String(tier + 1);
      else if (this.site(site).parked > 0 && this.host(head.host).parked) from = `${head.rank}${head.host}!`;
      else return head;
    }
  }
}
