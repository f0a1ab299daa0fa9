import {
  controlOf,
  type Exchange,
  type ExchangeReply,
  exchangeAroundRefusals,
  KnownLinks,
  LEASE_MS,
  type Plan,
  parsePlan,
  type ShardControl,
  type SiteOf,
  type SiteQueues,
  type Sweep,
  type SweepRequest,
  unpackedBatchOf,
} from '@trawl/core';
import type { Committer } from './committer.ts';
import { type Database, padded } from './database.ts';
import { readState } from './order.ts';
import { applySweep } from './sweep.ts';

const ROOTS_PER_READ = 10_000;

export const readPlan = (db: Database): Plan => parsePlan(db.get('plan') as string);

/** The embedded store has one shard, whatever `--shards` says. */
export class EmbeddedSiteQueues implements SiteQueues {
  readonly #db: Database;
  readonly #committer: Committer;
  readonly #known = new KnownLinks();

  constructor(db: Database, committer: Committer) {
    this.#db = db;
    this.#committer = committer;
  }

  exchange(exchanges: Exchange[], siteOf: SiteOf): Promise<ExchangeReply> {
    return exchangeAroundRefusals(exchanges, siteOf, async (inOrder) => {
      const batch = unpackedBatchOf(inOrder, this.#known, siteOf);
      const reply = await this.#committer.commit(inOrder, batch);
      // A link that --max-frontier drops must be sent again when it is next found.
      if ('counts' in reply && !reply.counts.dropped) this.#known.learn(batch);
      return reply;
    });
  }

  async renew(tokens: string[]): Promise<void> {
    if (tokens.length === 0) return;
    const db = this.#db;
    await db.change(() => {
      const expires = String(db.now() + LEASE_MS);
      for (const token of tokens) if (db.get(`lease ${token}`) !== undefined) db.put(`lease ${token}`, expires);
    });
  }

  sweep(request: SweepRequest): Promise<Sweep> {
    return this.#db.write(() => applySweep(this.#db, request));
  }

  control(): Promise<ShardControl> {
    return this.#db.read(() => controlOf(readState(this.#db)));
  }

  plan(): Promise<Plan> {
    return this.#db.read(() => readPlan(this.#db));
  }

  roots(from: number): Promise<string[]> {
    return this.#db.read(() => this.#db.rows('root ', ROOTS_PER_READ, padded(from)).map(({ value }) => value));
  }
}
