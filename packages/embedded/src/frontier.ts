import {
  type Batch,
  batchOf,
  type Claim,
  type Control,
  controlOf,
  decodeEntry,
  type Entry,
  type Exchange,
  type Frontier,
  HOSTS_VIEWED,
  type HostsView,
  KnownLinks,
  LEASE_MS,
  limitsOf,
  type Member,
  type Plan,
  parsePlan,
  type RobotsLookup,
  type RobotsRecord,
  type Snapshot,
  type Sweep,
  snapshotOf,
} from '@trawl/core';
import { type Database, padded } from './database.ts';
import { bytesFor, enqueue } from './enqueue.ts';
import { applyExchange } from './exchange.ts';
import { heldUp } from './held-up.ts';
import { type Host, Order, readState, type Turn } from './order.ts';
import { applySweep, expireLeases, liveMembers } from './sweep.ts';

const PAGE = 2000;

interface StoredRobots {
  record: RobotsRecord;
  freshUntil: number;
}

const readPlan = (db: Database): Plan => parsePlan(db.get('plan') as string);

export class EmbeddedFrontier implements Frontier {
  readonly #db: Database;
  readonly #known = new KnownLinks();

  constructor(db: Database) {
    this.#db = db;
  }

  seed(batch: Batch): Promise<void> {
    return this.#change((order) => {
      if (!order.state.sealed) enqueue(order, batch);
    }, bytesFor(batch));
  }

  start(plan: Plan): Promise<void> {
    return this.#change((order) => {
      const { db, state, now } = order;
      db.put('plan', JSON.stringify(plan));
      // A cancel that came during the seeding is meant for this run.
      if (state.sealed) Object.assign(state, { stop: '', spentMs: state.spentMs + state.aliveAt - state.startedAt });
      Object.assign(state, { sealed: true, limits: limitsOf(plan), revision: state.revision + 1 });
      Object.assign(state, { startedAt: now, aliveAt: now, progressAt: now, endedAt: 0 });
      Object.assign(state, { rescanning: true, rescanned: '', siteBudgetSpent: false });
      state.deadline = plan.settings.maxTimeMs === null ? 0 : now + plan.settings.maxTimeMs;
      for (const { key: name, value: siteName } of db.rows('parked ')) {
        const [host, site] = [order.host(name), order.site(siteName)];
        host.parked = false;
        site.parked--;
        order.addBusy(site, host.held);
        order.wakeHost(name);
        db.remove(`parked ${name}`);
      }
    });
  }

  /** No worker is alive, so nothing that waits on one needs to run out first. */
  forgetWorkers(): Promise<void> {
    return this.#change((order) => {
      expireLeases(order, Number.POSITIVE_INFINITY);
      for (const { key } of order.db.rows('member ')) order.db.remove(`member ${key}`);
      for (const { value: host } of order.db.rows('due ', PAGE)) order.setDue(host, order.now);
    });
  }

  revise(change: (plan: Plan) => Plan): Promise<Plan> {
    return this.#change(({ db, state }) => {
      const plan = change(readPlan(db));
      db.put('plan', JSON.stringify(plan));
      state.revision++;
      state.limits.hostConcurrency = plan.settings.hostConcurrency;
      return plan;
    });
  }

  cancel(): Promise<void> {
    return this.#change((order) => {
      if (order.state.endedAt > 0) return;
      order.state.stop = 'cancel';
      order.checkEnd();
    });
  }

  plan(): Promise<Plan> {
    return this.#db.read(() => readPlan(this.#db));
  }

  control(): Promise<Control> {
    return this.#db.read(() => controlOf(readState(this.#db)));
  }

  roots(from: number): Promise<string[]> {
    return this.#db.read(() => this.#db.rows('root ', 5 * PAGE, padded(from)).map(({ value }) => value));
  }

  async exchange(exchange: Exchange): Promise<Claim> {
    const batch = batchOf(exchange.settlements, this.#known, exchange.siteOf);
    const claim = await this.#db.write(() => applyExchange(this.#db, exchange, batch), bytesFor(batch));
    if (claim.result === 'applied' && !claim.counts.dropped) this.#known.learn(batch);
    return claim;
  }

  async renew(tokens: string[]): Promise<void> {
    if (tokens.length === 0) return;
    const db = this.#db;
    await db.change(() => {
      const expires = String(db.now() + LEASE_MS);
      for (const token of tokens) if (db.get(`lease ${token}`) !== undefined) db.put(`lease ${token}`, expires);
    });
  }

  sweep(member: Member, room: number): Promise<Sweep> {
    return this.#db.write(() => applySweep(this.#db, member, room));
  }

  async leave({ id, role }: Member): Promise<void> {
    await this.#db.change(() => this.#db.remove(`member ${role} ${id}`));
  }

  robots(origin: string, token: string): Promise<RobotsLookup> {
    const db = this.#db;
    return db.write(() => {
      const stored = db.json<StoredRobots>(`robots ${origin}`);
      const freshMs = Math.max(0, (stored?.freshUntil ?? 0) - db.now());
      const owner = db.get(`robots-owner ${origin}`);
      const mine = freshMs === 0 && (owner === undefined || owner === token || db.get(`lease ${owner}`) === undefined);
      if (mine) db.put(`robots-owner ${origin}`, token);
      return { record: stored?.record, freshMs, mine };
    });
  }

  putRobots(origin: string, record: RobotsRecord, freshMs: number): Promise<void> {
    const db = this.#db;
    return db.write(() => {
      db.put(`robots ${origin}`, JSON.stringify({ record, freshUntil: db.now() + freshMs } satisfies StoredRobots));
      db.remove(`robots-owner ${origin}`);
    });
  }

  async drop(unwanted: (entry: Entry) => boolean): Promise<number> {
    let dropped = 0;
    for (let from: string | undefined = ''; from !== undefined; ) {
      await this.#change((order) => {
        const rows = order.db.rows('queue ', PAGE, from);
        from = rows.length === PAGE ? `${rows.at(-1)?.key} ` : undefined;
        const picked = rows.filter(({ value }) => unwanted(decodeEntry(value)));
        for (const { key } of picked) {
          order.db.remove(`queue ${key}`);
          order.addWaiting(order.site(key.slice(0, key.indexOf(' '))), -1);
        }
        for (const site of order.sites.keys()) order.wakeSite(site);
        order.addCount('known', -picked.length);
        dropped += picked.length;
      });
    }
    return dropped;
  }

  snapshot(): Promise<Snapshot> {
    const db = this.#db;
    return db.read(() =>
      snapshotOf(readState(db), {
        counts: Object.fromEntries(db.rows('count ').map(({ key, value }) => [key, Number(value)])),
        members: liveMembers(db),
        parkedHosts: db.count('parked '),
        throttledHosts: this.#throttled().length,
        heldUp: heldUp(new Order(db)),
        now: db.now(),
      }),
    );
  }

  hosts(): Promise<HostsView> {
    const db = this.#db;
    return db.read(() => ({
      turns: db
        .rows('lease ', HOSTS_VIEWED)
        .filter(({ value: expires }) => Number(expires) > db.now())
        .map(({ key: token }) => {
          const { host, leases } = db.json<Turn>(`turn ${token}`) as Turn;
          return { host, leased: Object.keys(leases).length, settled: db.json<Host>(`host ${host}`)?.settled ?? 0 };
        }),
      throttled: this.#throttled().slice(0, HOSTS_VIEWED),
      parked: db.rows('parked ', HOSTS_VIEWED).map(({ key }) => key),
    }));
  }

  #throttled(): string[] {
    return this.#db.rows('throttled ').flatMap(({ key, value }) => (Number(value) > this.#db.now() ? [key] : []));
  }

  #change<T>(step: (order: Order) => T, bytes = 0): Promise<T> {
    return this.#db.write(() => {
      const order = new Order(this.#db);
      const result = step(order);
      order.save();
      return result;
    }, bytes);
  }
}
