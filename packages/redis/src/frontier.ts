import {
  type Batch,
  type Control,
  CrawlGoneError,
  type CrossShard,
  decodeEntry,
  type Entry,
  type Frontier,
  type HostsView,
  leaseOf,
  type Member,
  type Plan,
  packWithdrawals,
  parsePlan,
  type Reading,
  type Requeue,
  rankText,
  type SiteQueues,
  type Snapshot,
  shardOf,
} from '@trawl/core';
import { RedisAwayError } from './connection.ts';
import { dropCredentialsIfFinished } from './credentials.ts';
import { digestOf } from './digests.ts';
import { enqueueArguments } from './enqueue-arguments.ts';
import { parcelsOf } from './parcels.ts';
import { adoptPlan, readPlan, startRun } from './runs.ts';
import type { ShardKeys, Shards } from './shard-keys.ts';
import { askEach, readHosts, readSnapshot } from './snapshot.ts';
import { heldIn, waitingIn } from './waiting.ts';

interface FrontierHooks {
  onStarted(runId: string): Promise<void>;
  onAdded(): Promise<void>;
}

export class RedisFrontier implements Frontier {
  readonly #shards: Shards;
  readonly #queues: SiteQueues[];
  readonly #crossShard: CrossShard | undefined;
  readonly #hooks: FrontierHooks;

  constructor(shards: Shards, queues: SiteQueues[], crossShard: CrossShard | undefined, hooks: FrontierHooks) {
    this.#shards = shards;
    this.#queues = queues;
    this.#crossShard = crossShard;
    this.#hooks = hooks;
  }

  async seed(batch: Batch): Promise<void> {
    const parcels = [...parcelsOf(batch, this.#shards.length)];
    await Promise.all(parcels.map(([shard, parcel]) => this.#shards[shard]?.run('seed', ...enqueueArguments(parcel))));
  }

  async add(batch: Batch): Promise<number> {
    let added = 0;
    for (const [index, parcel] of parcelsOf(batch, this.#shards.length)) {
      added += await (this.#shards[index] as ShardKeys).run<number>('add', ...enqueueArguments(parcel));
    }
    await this.#hooks.onAdded();
    return added;
  }

  async requeue(requeues: Requeue[]): Promise<number> {
    let queued = 0;
    for (const [index, shard] of this.#shards.entries()) {
      const own = requeues.filter(({ site }) => shardOf(site, this.#shards.length) === index);
      if (own.length === 0) continue;
      const named = { requeues: own.map((requeue) => ({ ...requeue, rank: rankText(requeue.rank) })) };
      queued += await shard.run<number>('requeue', named, [packWithdrawals(own)]);
    }
    return queued;
  }

  async *waiting(): AsyncGenerator<Entry> {
    // Links that are still in an outbox are known too.
    await this.#crossShard?.relay([...this.#shards.keys()]);
    for (const shard of this.#shards) {
      for await (const lease of heldIn(shard)) yield leaseOf(lease, '');
      for await (const { entries } of waitingIn(shard)) yield* entries.map(decodeEntry);
    }
  }

  async start(plan: Plan): Promise<void> {
    await this.#hooks.onStarted(await startRun(this.#shards, plan));
  }

  async revise(change: (plan: Plan) => Plan): Promise<Plan> {
    const [first, ...others] = this.#shards;
    for (;;) {
      const { plan: stored } = await readPlan(first);
      const plan = change(parsePlan(stored));
      const named = { hostConcurrency: plan.settings.hostConcurrency };
      if (!(await first.run('revise', named, [stored, JSON.stringify(plan)]))) continue;
      const revised = await readPlan(first);
      await Promise.all(others.map((shard) => adoptPlan(shard, revised)));
      return plan;
    }
  }

  async cancel(): Promise<void> {
    await Promise.all(this.#shards.map((shard) => shard.run('cancel')));
    await this.#standInForWorkers();
  }

  /** The first shard's, which has every change first. While that is away, the next one's that answers. */
  plan(): Promise<Plan> {
    const [{ connection }] = this.#shards;
    if (this.#shards.length === 1) return (this.#queues[0] as SiteQueues).plan();
    return connection.retry(async () => {
      for (const shard of this.#shards) {
        const plan = await shard.ifReachable(() => connection.send((client) => client.get(shard.key('plan'))));
        if (plan === null) throw new CrawlGoneError(shard.name);
        if (plan !== undefined) return parsePlan(plan);
      }
      throw new RedisAwayError();
    });
  }

  async control(reading?: Reading): Promise<Control> {
    const controls = await askEach(this.#shards, (_, index) => (this.#queues[index] as SiteQueues).control(), reading);
    const isWhole = controls.length === this.#shards.length;
    // The last member may have been killed before it could leave. A worker asks this of every crawl when it starts.
    if (isWhole && controls.every(({ ended }) => ended)) await dropCredentialsIfFinished(this.#shards);
    return {
      stopped: controls.every(({ stopped }) => stopped),
      ended: controls.every(({ ended }) => ended),
      revision: Math.max(...controls.map(({ revision }) => revision)),
    };
  }

  async attend(member: Member): Promise<{ ended: boolean }> {
    const sweeps = await askEach(
      this.#shards,
      (_, index) => (this.#queues[index] as SiteQueues).sweep({ member, room: 0 }),
      { partial: true },
    );
    if (sweeps.every(({ workers }) => workers === 0)) await this.#standInForWorkers();
    return { ended: sweeps.length === this.#shards.length && sweeps.every(({ control }) => control.ended) };
  }

  async leave({ id, role }: Member): Promise<void> {
    async function leaveShard(shard: ShardKeys): Promise<void> {
      await shard.connection.call((client) => client.zrem(shard.key(`members:${role}`), id));
      await shard.connection.call((client) => client.hdel(shard.key(`faults:${role}`), id));
      await shard.connection.call((client) => client.hdel(shard.key(`loads:${role}`), id));
    }
    await Promise.all(this.#shards.map(leaveShard));
    // The last worker to leave a cancelled crawl ends it.
    if (role === 'worker') await this.#standInForWorkers();
    await dropCredentialsIfFinished(this.#shards);
  }

  async drop(unwanted: (entry: Entry) => boolean): Promise<number> {
    let dropped = 0;
    for (const shard of this.#shards) {
      for await (const { site, entries } of waitingIn(shard)) {
        const picked = entries.filter((text) => unwanted(decodeEntry(text)));
        const withMarks = picked.flatMap((entry) => [entry, Buffer.from(digestOf(entry).mark, 'latin1')]);
        if (picked.length > 0) dropped += await shard.run<number>('drop', { site }, withMarks);
      }
    }
    return dropped;
  }

  snapshot(reading?: Reading): Promise<Snapshot> {
    return readSnapshot(this.#shards, reading);
  }

  hosts(reading?: Reading): Promise<HostsView> {
    return readHosts(this.#shards, reading);
  }

  /** Does once what workers do between shards, so that a crawl can end without them. */
  async #standInForWorkers(): Promise<void> {
    await this.#crossShard?.relay([...this.#shards.keys()]);
    await this.#crossShard?.balance();
  }
}
