import {
  CrawlGoneError,
  type CrossShard,
  KnownLinks,
  type Plan,
  type Progress,
  type Store,
  type StoredCrawl,
  TrawlError,
  type Turns,
} from '@trawl/core';
import { parseAddress } from './address.ts';
import { Balancer } from './balancer.ts';
import { redisBaseline } from './baseline.ts';
import { redisBlocklist } from './blocklist.ts';
import { connect } from './client.ts';
import { RedisConnection, type RedisOptions } from './connection.ts';
import { cookieKeyPattern, redisCookies } from './cookies.ts';
import { Directory } from './directory.ts';
import { RedisFrontier } from './frontier.ts';
import { removeUnmigrated } from './migrations/index.ts';
import { redisPacer } from './pacer.ts';
import { QueueConnections } from './queue-connections.ts';
import { redisRecipes } from './recipes.ts';
import { relayer } from './relay.ts';
import { removeKeys } from './remove-keys.ts';
import { redisRobots } from './robots.ts';
import { rootsOfAwayShard } from './root-copies.ts';
import { field, infoOf, mastersOf, warningsOf } from './server-info.ts';
import { metaKey } from './shard-keys.ts';
import { createFirstShard, keyPatternsOf, openShards } from './shard-layout.ts';
import { RedisSiteQueues } from './site-queues.ts';
import { redisVisitLog } from './visit-log.ts';

async function connectToAny(url: string, options: RedisOptions): Promise<RedisConnection> {
  let address = parseAddress(url);
  let client = await connect(address);
  const info = await infoOf(client);
  const version = field(info, 'redis_version');
  if (version !== undefined && Number.parseFloat(version) < 6.2) {
    client.disconnect();
    throw new TrawlError(`Redis at ${address.shown} is version ${version}. Upgrade it to 6.2 or later.`);
  }
  if (address.topology === 'single' && field(info, 'cluster_enabled') === '1') {
    client.disconnect();
    address = { ...address, topology: 'cluster' };
    client = await connect(address);
  }
  const isReplica = address.topology === 'single' && field(info, 'role') === 'slave';
  return new RedisConnection(client, { ...address, isReplica }, options);
}

export async function openRedisStore(url: string, options: RedisOptions): Promise<Store> {
  const redis = await connectToAny(url, options);
  const pacer = redisPacer(redis);
  const queueConnections = new QueueConnections(redis.address);
  const blocklist = redisBlocklist(redis);
  const directory = new Directory(redis);

  async function open(name: string): Promise<StoredCrawl | undefined> {
    const keys = await openShards(redis, name, directory);
    if (keys === undefined) return undefined;
    const { id } = keys[0];
    const known = new KnownLinks();
    const shards = keys.map((shard, index) => ({
      queues: new RedisSiteQueues(shard, { index, count: keys.length }, known),
      robots: redisRobots(shard),
      visits: redisVisitLog(shard),
    }));
    const balancer = new Balancer(keys);
    const crossShard: CrossShard | undefined =
      keys.length === 1
        ? undefined
        : {
            relay: relayer(keys),
            balance: () => balancer.balance(),
            rootsIfAway: (shard) => rootsOfAwayShard(keys, shard),
          };
    const onAdded = async (): Promise<void> => crossShard && balancer.prepareForOutage();
    const onStarted = async (runId: string): Promise<void> => {
      // Reading the blocklist makes its copies.
      await Promise.all([onAdded(), directory.copy(keys), blocklist.read()]);
      await directory.register(name, runId);
    };
    const siteQueues = shards.map(({ queues }) => queues);
    const frontier = new RedisFrontier(keys, siteQueues, crossShard, { onStarted, onAdded });
    let turns: Promise<Turns & { close(): Promise<void> }> | undefined;
    return {
      name,
      id,
      pacer,
      blocklist,
      cookies: redisCookies(keys),
      baseline: redisBaseline(keys, () => frontier.plan()),
      frontier,
      shards,
      crossShard,
      turns(): Promise<Turns> {
        turns ??= import('./turns.ts').then(({ bullTurns }) => bullTurns(keys, queueConnections));
        return turns;
      },
      // Workers on other machines may be alive, so their leases are left to expire.
      takeOver: (): Promise<void> => Promise.resolve(),
      close: async (): Promise<void> => (await turns)?.close(),
    };
  }

  return {
    shared: true,
    isReachable: (): boolean => redis.client.status === 'ready',
    blocklist,
    recipes: redisRecipes(redis),
    timers: async (nextTime) => (await import('./timers.ts')).bullTimers(redis, nextTime),
    open,
    list: () => directory.list(),

    async create(name: string, plan: Plan): Promise<StoredCrawl> {
      // Listed first, so that no crawl can exist that `list` does not show.
      await directory.register(name, '');
      await createFirstShard(redis, name, plan);
      const crawl = await open(name);
      if (crawl === undefined) throw new CrawlGoneError(name);
      return crawl;
    },

    async remove(name: string): Promise<void> {
      // The meta keys go first: without them no script writes to the rest.
      await redis.call((client) => client.del(metaKey(name)));
      for (const pattern of [...keyPatternsOf(name), cookieKeyPattern(name)]) await removeKeys(redis, pattern);
      await removeUnmigrated(redis, name);
      await directory.unregister(name);
    },

    async memory(): Promise<Progress['memory']> {
      const infos = await Promise.all(mastersOf(redis.client).map(infoOf));
      const total = (name: string): number => infos.reduce((sum, info) => sum + Number(field(info, name) ?? 0), 0);
      return infos.includes('') ? undefined : { usedBytes: total('used_memory'), limitBytes: total('maxmemory') };
    },

    warnings: async (): Promise<string[]> => [
      ...new Set((await Promise.all(mastersOf(redis.client).map(warningsOf))).flat()),
    ],
    async close(): Promise<void> {
      redis.close();
      // ioredis destroys each socket, BullMQ's too, from a timer of `disconnectTimeout`; this one fires after those.
      await new Promise((closed) => setTimeout(closed, 2));
    },
  };
}
