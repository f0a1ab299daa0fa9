import { randomUUID } from 'node:crypto';
import {
  type Batch,
  type Claim,
  type Control,
  CrawlGoneError,
  controlOf,
  decodeEntry,
  type Entry,
  type Exchange,
  FEW_TURNS,
  type Frontier,
  HOSTS_VIEWED,
  type HostsView,
  KnownLinks,
  LEASE_MS,
  leaseOf,
  limitsOf,
  MEMBER_MS,
  type Member,
  OFFER_MS,
  offersOf,
  type Plan,
  parsePlan,
  type RobotsLookup,
  type RobotsRecord,
  SeedsLostError,
  SLOW_LEASE_MS,
  type Snapshot,
  type Sweep,
  snapshotOf,
} from '@trawl/core';
import type { Connection } from './connection.ts';
import { type CrawlKeys, metaKey, REGISTRY } from './crawl-keys.ts';
import { enqueueArguments, exchangeOnce } from './exchange.ts';

const ROLES = ['worker', 'declined', 'coordinator'] as const;
const PAGE = 2000;

export class RedisFrontier implements Frontier {
  readonly #keys: CrawlKeys;
  readonly #redis: Connection;
  readonly #known = new KnownLinks();

  constructor(keys: CrawlKeys) {
    this.#keys = keys;
    this.#redis = keys.connection;
  }

  async seed(batch: Batch): Promise<void> {
    await this.#keys.run('seed', ...enqueueArguments(batch));
  }

  async start(plan: Plan): Promise<void> {
    const runId = randomUUID();
    const maxTimeMs = plan.settings.maxTimeMs ?? undefined;
    const named = { runId, limits: limitsOf(plan), maxTimeMs, seeds: plan.seeds.count };
    const started = await this.#keys.run('start', named, [JSON.stringify(plan)]);
    if (!started) throw new SeedsLostError(this.#keys.name);
    await this.#redis.call((client) => client.hset(REGISTRY, this.#keys.name, runId));
  }

  async revise(change: (plan: Plan) => Plan): Promise<Plan> {
    for (;;) {
      const stored = await this.#storedPlan();
      const plan = change(parsePlan(stored));
      const named = { hostConcurrency: plan.settings.hostConcurrency };
      if (await this.#keys.run('revise', named, [stored, JSON.stringify(plan)])) return plan;
    }
  }

  async cancel(): Promise<void> {
    await this.#keys.run('cancel');
  }

  async plan(): Promise<Plan> {
    return parsePlan(await this.#storedPlan());
  }

  async #storedPlan(): Promise<string> {
    const plan = await this.#redis.call((client) => client.get(this.#keys.key('plan')));
    if (plan === null) throw new CrawlGoneError(this.#keys.name);
    return plan;
  }

  async control(): Promise<Control> {
    const [connectionEpoch, [id, state]] = await this.#redis.call(
      async (client) => [this.#redis.epoch, await client.hmget(metaKey(this.#keys.name), 'id', 'state')] as const,
    );
    if (id !== this.#keys.id || !state) throw new CrawlGoneError(this.#keys.name);
    return { ...controlOf(JSON.parse(state)), connectionEpoch };
  }

  roots(from: number): Promise<string[]> {
    return this.#redis.call((client) => client.lrange(this.#keys.key('roots'), from, from + 5 * PAGE - 1));
  }

  exchange(exchange: Exchange): Promise<Claim> {
    return this.#redis.retry(() => exchangeOnce(this.#keys, this.#known, exchange));
  }

  async renew(tokens: string[]): Promise<void> {
    if (tokens.length > 0) await this.#keys.run('renew', { tokens, leaseMs: LEASE_MS });
  }

  async sweep({ id, role, fault }: Member, room: number): Promise<Sweep> {
    const named = { member: id, role, fault, room, memberMs: MEMBER_MS, offerMs: OFFER_MS };
    const [nextInMs, expired, ended, hosts, lanes] = await this.#keys.run<[number, number, number, string[], number]>(
      'sweep',
      named,
    );
    return { offers: offersOf(hosts, lanes), nextInMs, expired, ended: ended === 1 };
  }

  async leave({ id, role }: Member): Promise<void> {
    await this.#redis.call((client) => client.zrem(this.#keys.key(`members:${role}`), id));
    await this.#redis.call((client) => client.hdel(this.#keys.key(`faults:${role}`), id));
  }

  async robots(origin: string, token: string): Promise<RobotsLookup> {
    const [record, freshMs, mine] = await this.#keys.run<[string, number, number]>('robots', { origin, token });
    return { record: record === '' ? undefined : JSON.parse(record), freshMs, mine: mine === 1 };
  }

  async putRobots(origin: string, record: RobotsRecord, freshMs: number): Promise<void> {
    await this.#keys.run('putRobots', { origin, freshMs }, [JSON.stringify(record)]);
  }

  async drop(unwanted: (entry: Entry) => boolean): Promise<number> {
    let dropped = 0;
    for await (const sites of this.#pagesOf('sites')) {
      for (const site of sites) {
        for await (const entries of this.#pagesOf(`queue:${site}`)) {
          const picked = entries.filter((text) => unwanted(decodeEntry(text)));
          if (picked.length > 0) dropped += await this.#keys.run<number>('drop', { site }, picked);
        }
      }
    }
    return dropped;
  }

  async snapshot(): Promise<Snapshot> {
    type Reply = [string, number, string[], [id: string, fault: string | null][][], number, number, Held | []];
    type Held = [site: string, lease: string, pages: number, waiting: number];
    const named = { fewTurns: FEW_TURNS, slowMs: SLOW_LEASE_MS };
    const [state, now, pairs, byRole, parkedHosts, throttledHosts, held] = await this.#keys.run<Reply>(
      'snapshot',
      named,
    );
    const heldUp =
      held.length === 0
        ? undefined
        : { site: held[0], url: leaseOf(held[1], '').url, pages: held[2], waiting: held[3] };
    const counts: Snapshot['counts'] = {};
    for (let i = 0; i < pairs.length; i += 2) counts[pairs[i] as string] = Number(pairs[i + 1]);
    const members = ROLES.flatMap((role, index) =>
      (byRole[index] ?? []).map(([id, fault]): Member => (fault === null ? { id, role } : { id, role, fault })),
    );
    return snapshotOf(JSON.parse(state), { counts, members, parkedHosts, throttledHosts, heldUp, now });
  }

  async hosts(): Promise<HostsView> {
    type Reply = [[string, number, number][], string[], string[]];
    const [turns, throttled, parked] = await this.#keys.run<Reply>('hosts', { most: HOSTS_VIEWED });
    return { turns: turns.map(([host, leased, settled]) => ({ host, leased, settled })), throttled, parked };
  }

  async *#pagesOf(suffix: string): AsyncGenerator<string[]> {
    for (let from = '-'; ; ) {
      const page = await this.#redis.call((client) =>
        client.zrangebylex(this.#keys.key(suffix), from, '+', 'LIMIT', 0, PAGE),
      );
      yield page;
      if (page.length < PAGE) return;
      from = `(${page.at(-1)}`;
    }
  }
}
